/* SPDX-License-Identifier: GPL-2.0-only */
/* Netdevs and sockets. */
#ifndef WEFT_COMPAT_NET_H
#define WEFT_COMPAT_NET_H

#include <linux/inetdevice.h>
#include <linux/ipv6.h>
#include <linux/netdevice.h>
#include <linux/tcp.h>
#include <net/sock.h>
#include <net/udp.h>

#ifdef HAVE_ALLOC_NETDEV_DUMMY
#define free_netdev_dummy free_netdev
#else
static inline struct net_device *alloc_netdev_dummy(int sizeof_priv)
{
	struct net_device *dev = kzalloc(sizeof(*dev), GFP_KERNEL);

	if (dev)
		init_dummy_netdev(dev);
	return dev;
}

#define free_netdev_dummy kfree
#endif

#ifndef HAVE_NAPI_DEFAULT_WEIGHT
static inline void compat_napi_add(struct net_device *dev,
				   struct napi_struct *napi,
				   int (*poll)(struct napi_struct *, int))
{
	netif_napi_add(dev, napi, poll, NAPI_POLL_WEIGHT);
}

#undef netif_napi_add
#define netif_napi_add compat_napi_add
#endif

/* This one waits for a grace period itself, which only costs time. */
#ifndef HAVE_NAPI_DEL_WITHOUT_SYNC
#define __netif_napi_del netif_napi_del
#endif

#ifndef HAVE_RECV_UDP_FLAGS
#define __skb_recv_udp(sk, flags, off, err) \
	__skb_recv_udp(sk, flags, 0, off, err)
#endif

/* Without it, the socket copies. */
#ifndef HAVE_MSG_SPLICE_PAGES
#define MSG_SPLICE_PAGES 0
#endif

#ifndef HAVE_SOCKADDR_UNSIZED
#define sockaddr_unsized sockaddr
#endif

/* RHEL 8 has the type, but does not use it here. */
#ifndef HAVE_SETSOCKOPT_SOCKPTR
#define sockptr_t	  char __user *
#define copy_from_sockptr copy_from_user
#endif

#ifndef SO_TIMESTAMP_NEW
#define SO_TIMESTAMP_OLD SO_TIMESTAMP
#define SO_TIMESTAMP_NEW SO_TIMESTAMP_OLD
#endif

/* The last member of a class of RPC transports that no netid is to find. */
#ifdef HAVE_XPRT_CLASS_NETID
#define NO_NETIDS .netid = { "" },
#else
#define NO_NETIDS
#endif

/* They came one by one, and kernel_setsockopt() went only after the last. */
#ifndef HAVE_SOCKOPT_HELPERS
static inline void sock_set_int(struct sock *sk, int level, int name, int value)
{
	kernel_setsockopt(sk->sk_socket, level, name, (char *)&value,
			  sizeof(value));
}

static inline void compat_sock_set_rcvbuf(struct sock *sk, int size)
{
	lock_sock(sk);
	sk->sk_userlocks |= SOCK_RCVBUF_LOCK;
	WRITE_ONCE(sk->sk_rcvbuf, 2 * size);
	release_sock(sk);
}

#define sock_set_rcvbuf		     compat_sock_set_rcvbuf
#define sock_set_keepalive(sk)	     sock_set_int(sk, SOL_SOCKET, SO_KEEPALIVE, 1)
#define sock_set_reuseaddr(sk)	     sock_set_int(sk, SOL_SOCKET, SO_REUSEADDR, 1)
#define tcp_sock_set_nodelay(sk)     sock_set_int(sk, SOL_TCP, TCP_NODELAY, 1)
#define tcp_sock_set_syncnt(sk, n)   sock_set_int(sk, SOL_TCP, TCP_SYNCNT, n)
#define tcp_sock_set_keepidle(sk, s) sock_set_int(sk, SOL_TCP, TCP_KEEPIDLE, s)
#define tcp_sock_set_keepintvl(sk, s) \
	sock_set_int(sk, SOL_TCP, TCP_KEEPINTVL, s)
#define tcp_sock_set_user_timeout(sk, ms) \
	sock_set_int(sk, SOL_TCP, TCP_USER_TIMEOUT, ms)
#endif

#ifndef MSG_BATCH
#define MSG_BATCH 0
#endif

#ifndef for_each_cmsghdr
#define for_each_cmsghdr(cmsg, msg) \
	for (cmsg = CMSG_FIRSTHDR(msg); cmsg; cmsg = CMSG_NXTHDR(msg, cmsg))
#endif

#ifndef in_dev_for_each_ifa_rcu
#define in_dev_for_each_ifa_rcu(ifa, in_dev)                     \
	for (ifa = rcu_dereference_raw((in_dev)->ifa_list); ifa; \
	     ifa = rcu_dereference_raw(ifa->ifa_next))
#endif

/* Counting pinned pages against their user came with sending from them. */
#ifndef MSG_ZEROCOPY
#define MSG_ZEROCOPY  0
#define SOCK_ZEROCOPY 0

struct mmpin {
	const struct cred *cred;
	unsigned long pages;
};

static inline void mm_unaccount_pinned_pages(struct mmpin *pin)
{
	if (!pin->cred)
		return;
	atomic_long_sub(pin->pages, &pin->cred->user->locked_vm);
	put_cred(pin->cred);
}

/* Once for each @pin, which is zeroed. */
static inline int mm_account_pinned_pages(struct mmpin *pin, size_t len)
{
	unsigned long pages = (len >> PAGE_SHIFT) + 2;
	atomic_long_t *total = &current_user()->locked_vm;

	if (capable(CAP_IPC_LOCK))
		return 0;
	if (atomic_long_add_return(pages, total) > rlimit(RLIMIT_MEMLOCK) >>
	    PAGE_SHIFT) {
		atomic_long_sub(pages, total);
		return -ENOBUFS;
	}
	pin->cred = get_current_cred();
	pin->pages = pages;
	return 0;
}
#endif

/*
 * Every socket once held its namespace, so one that lasts as long as that
 * would keep it for ever. Then the kernel has sockets in the first alone.
 */
#ifdef HAVE_KERNEL_SOCKET_NET
#define net_has_kernel_sockets(net) true
#else
#define net_has_kernel_sockets(net) net_eq(net, &init_net)
#define sock_create_kern(net, family, type, protocol, sock) \
	sock_create_kern(family, type, protocol, sock)
#define sk_alloc(net, family, gfp, proto, kern) \
	sk_alloc(net, family, gfp, proto)
#endif

#ifndef HAVE_SOCK_POLL_WAIT_SOCKET
#define sock_poll_wait(file, sock, table) \
	sock_poll_wait(file, sk_sleep((sock)->sk), table)
#endif

/* Every ABI lets a function ignore an argument, here a count of bytes. */
#ifdef HAVE_DATA_READY_WITHOUT_BYTES
#define data_ready_fn(fn) fn
#else
#define data_ready_fn(fn) ((void (*)(struct sock *, int))fn)
#define sk_data_ready(sk) sk_data_ready(sk, 0)
#endif

static inline void sock_set_dual_stack(struct sock *sk)
{
#ifdef HAVE_SK_IPV6ONLY
	sk->sk_ipv6only = false;
#else
	if (sk->sk_family == AF_INET6)
		inet6_sk(sk)->ipv6only = false;
#endif
}

#endif /* WEFT_COMPAT_NET_H */
