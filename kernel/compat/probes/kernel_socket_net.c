// SPDX-License-Identifier: GPL-2.0-only
/* The kernel's sockets can be in any namespace, and do not hold it. */
#include <linux/net.h>

int probe(struct net *net, struct socket **sock)
{
	return sock_create_kern(net, 0, 0, 0, sock);
}
