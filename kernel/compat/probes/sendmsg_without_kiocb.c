// SPDX-License-Identifier: GPL-2.0-only
/* sendmsg() and recvmsg() lost their kiocb. */
#include <linux/net.h>

int probe(struct socket *sock)
{
	return sock->ops->sendmsg(sock, NULL, 0);
}
