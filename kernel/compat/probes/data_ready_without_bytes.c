// SPDX-License-Identifier: GPL-2.0-only
/* sk_data_ready() lost its count of bytes. */
#include <net/sock.h>

void probe(struct sock *sk)
{
	sk->sk_data_ready(sk);
}
