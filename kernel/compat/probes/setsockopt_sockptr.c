// SPDX-License-Identifier: GPL-2.0-only
/* setsockopt() takes a pointer to either user or kernel memory. */
#include <linux/net.h>

int probe(struct socket *sock, sockptr_t value)
{
	return sock->ops->setsockopt(sock, 0, 0, value, 0);
}
