// SPDX-License-Identifier: GPL-2.0-only
/* kernel_setsockopt() gave way to a function for each option. */
#include <linux/tcp.h>
#include <net/sock.h>

void probe(struct sock *sk)
{
	sock_set_keepalive(sk);
	sock_set_rcvbuf(sk, 1);
	sock_set_reuseaddr(sk);
	tcp_sock_set_keepidle(sk, 1);
	tcp_sock_set_keepintvl(sk, 1);
	tcp_sock_set_nodelay(sk);
	tcp_sock_set_syncnt(sk, 1);
	tcp_sock_set_user_timeout(sk, 1);
}
