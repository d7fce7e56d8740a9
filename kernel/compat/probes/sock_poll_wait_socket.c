// SPDX-License-Identifier: GPL-2.0-only
/* sock_poll_wait() takes the socket, not its wait queue. */
#include <net/sock.h>

void probe(struct socket *sock)
{
	sock_poll_wait(NULL, sock, NULL);
}
