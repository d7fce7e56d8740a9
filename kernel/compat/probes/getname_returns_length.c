// SPDX-License-Identifier: GPL-2.0-only
/* getname() returns the length of the address. */
#include <linux/net.h>

int probe(struct socket *sock)
{
	return sock->ops->getname(sock, NULL, 0);
}
