// SPDX-License-Identifier: GPL-2.0-only
/* The socket operations whose shape depends on the kernel. */
#include "rds.h"

#ifdef HAVE_GETNAME_RETURNS_LENGTH
int rds_getname_op(struct socket *sock, struct sockaddr *addr, int peer)
{
	return rds_getname(sock, addr, peer);
}
#else
int rds_getname_op(struct socket *sock, struct sockaddr *addr, int *len,
		   int peer)
{
	*len = rds_getname(sock, addr, peer);
	return min(*len, 0);
}
#endif

#ifdef HAVE_SENDMSG_WITHOUT_KIOCB
int rds_sendmsg_op(struct socket *sock, struct msghdr *msg, size_t len)
{
	return rds_sendmsg(sock, msg, len);
}

int rds_recvmsg_op(struct socket *sock, struct msghdr *msg, size_t size,
		   int flags)
{
	return rds_recvmsg(sock, msg, size, flags);
}
#else
int rds_sendmsg_op(struct kiocb *iocb, struct socket *sock, struct msghdr *msg,
		   size_t len)
{
	return rds_sendmsg(sock, msg, len);
}

int rds_recvmsg_op(struct kiocb *iocb, struct socket *sock, struct msghdr *msg,
		   size_t size, int flags)
{
	return rds_recvmsg(sock, msg, size, flags);
}
#endif
