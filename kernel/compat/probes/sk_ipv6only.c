// SPDX-License-Identifier: GPL-2.0-only
/* The flag of IPV6_V6ONLY moved into struct sock. */
#include <net/sock.h>

bool probe(struct sock *sk)
{
	return sk->sk_ipv6only;
}
