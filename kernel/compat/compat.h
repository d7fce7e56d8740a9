/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Weft's modules are written to the newest kernel's API. This header, which
 * kbuild includes ahead of every file, supplies that API on older kernels.
 *
 * Each difference has a probe of the same name in probes/. Nothing tests a
 * version, because vendors backport whole subsystems. What a shim cannot hide,
 * such as the signature of a callback, goes into the module's compat.c.
 */
#ifndef WEFT_COMPAT_H
#define WEFT_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "have.h"

#include <linux/bvec.h>
#include <linux/hrtimer.h>
#include <linux/netdevice.h>
#include <net/udp.h>
#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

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
#define netif_napi_add(dev, napi, poll) \
	netif_napi_add(dev, napi, poll, NAPI_POLL_WEIGHT)
#endif

#ifndef HAVE_RECV_UDP_FLAGS
#define __skb_recv_udp(sk, flags, off, err) \
	__skb_recv_udp(sk, flags, 0, off, err)
#endif

#ifndef HAVE_BVEC_SET_PAGE
static inline void bvec_set_page(struct bio_vec *vec, struct page *page,
				 unsigned int len, unsigned int offset)
{
	vec->bv_page = page;
	vec->bv_len = len;
	vec->bv_offset = offset;
}
#endif

#ifndef HAVE_IOV_ITER_GET_PAGES2
static inline ssize_t iov_iter_get_pages2(struct iov_iter *iter,
					  struct page **pages, size_t max_len,
					  unsigned int max_pages,
					  size_t *offset)
{
	ssize_t len = iov_iter_get_pages(iter, pages, max_len, max_pages,
					 offset);

	if (len > 0)
		iov_iter_advance(iter, len);
	return len;
}
#endif

/* Without it, the socket copies. */
#ifndef HAVE_MSG_SPLICE_PAGES
#define MSG_SPLICE_PAGES 0
#endif

/* The device, in the signature of a class's devnode(). */
#ifdef HAVE_CONST_DEVNODE
#define devnode_const const
#else
#define devnode_const
#endif

#ifndef HAVE_SOCKADDR_UNSIZED
#define sockaddr_unsized sockaddr
#endif

/* The last entry of a table of sysctls. */
#ifdef HAVE_SIZED_SYSCTL_TABLES
#define SYSCTL_END
#else
#define SYSCTL_END \
	{          \
	}
#endif

/* Memory for a user to map, charged to its cgroup wherever that is possible. */
#ifdef HAVE_KMEMCG_PAGE_TYPE
#define GFP_USER_RING GFP_KERNEL
#else
#define GFP_USER_RING GFP_KERNEL_ACCOUNT
#endif

/* A port number, in the signature of an operation. */
#ifdef HAVE_PORT_NUM_U32
#define rdma_port_t u32
#else
#define rdma_port_t u8
#endif

#ifndef HAVE_KERNEL_CAP_FLAGS
#define kernel_cap_flags     device_cap_flags
#define IBK_ALLOW_USER_UNREG IB_DEVICE_ALLOW_USER_UNREG
#define IBK_ON_DEMAND_PAGING IB_DEVICE_ON_DEMAND_PAGING
#endif

static inline void ib_set_device_group(struct ib_device *device,
				       const struct attribute_group *group)
{
#ifdef HAVE_OPS_DEVICE_GROUP
	device->ops.device_group = group;
#else
	rdma_set_device_sysfs_group(device, group);
#endif
}

#ifndef HAVE_IB_UMEM_GET_VA
#define ib_umem_get_va ib_umem_get
#endif

static inline struct sg_table *ib_umem_sg_table(struct ib_umem *umem)
{
#ifdef HAVE_UMEM_SGT_APPEND
	return &umem->sgt_append.sgt;
#else
	return &umem->sg_head;
#endif
}

/*
 * These values are user ABI. An older core refuses the flush rights at
 * registration, so a device cannot offer to be flushed there.
 */
#ifndef HAVE_IB_FLUSH
#define IB_WR_FLUSH		   14
#define IB_WR_ATOMIC_WRITE	   15
#define IB_WC_FLUSH		   8
#define IB_WC_ATOMIC_WRITE	   9
#define IB_ACCESS_FLUSH_GLOBAL	   BIT(8)
#define IB_ACCESS_FLUSH_PERSISTENT BIT(9)
#define IB_DEVICE_ATOMIC_WRITE	   BIT_ULL(40)
#define IB_DEVICE_FLUSH_GLOBAL	   0
#define IB_DEVICE_FLUSH_PERSISTENT 0
#endif

#ifndef HAVE_ODP_FLUSH
#define IB_ODP_SUPPORT_FLUSH	    (IB_DEVICE_FLUSH_GLOBAL ? BIT(6) : 0)
#define IB_ODP_SUPPORT_ATOMIC_WRITE BIT(7)
#endif

#endif /* WEFT_COMPAT_H */
