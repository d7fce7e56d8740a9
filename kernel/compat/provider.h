/* SPDX-License-Identifier: GPL-2.0-only */
/* The RDMA core, as a device driver sees it. Only rxe includes this. */
#ifndef WEFT_COMPAT_PROVIDER_H
#define WEFT_COMPAT_PROVIDER_H

#include <rdma/ib_umem.h>
#include <rdma/ib_verbs.h>

/* A port number, in the signature of an operation. */
#ifdef HAVE_PORT_NUM_U32
#define rdma_port_t u32
#else
#define rdma_port_t u8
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

#ifndef HAVE_AH_INIT_ATTR
struct rdma_ah_init_attr {
	struct rdma_ah_attr *ah_attr;
	u32 flags;
};
#endif

/* With no @dma_device, an address for DMA is the kernel's own address. */
#ifndef HAVE_REGISTER_DMA_DEVICE
static inline int compat_register_device(struct ib_device *device,
					 const char *name,
					 struct device *dma_device)
{
	static struct device_dma_parameters parameters = {
		.max_segment_size = UINT_MAX,
	};

	device->dev.dma_ops = &dma_virt_ops;
	device->dev.dma_parms = &parameters;
	device->dev.dma_mask = &device->dev.coherent_dma_mask;
	device->dev.coherent_dma_mask = ULONG_MAX;
	return ib_register_device(device, name);
}

#define ib_register_device compat_register_device
#endif

#ifndef HAVE_ETH_SPEED_U16
static inline int compat_get_eth_speed(struct ib_device *device, u8 port,
				       u16 *speed, u8 *width)
{
	u8 narrow = *speed;
	int err = ib_get_eth_speed(device, port, &narrow, width);

	*speed = narrow;
	return err;
}

#define ib_get_eth_speed compat_get_eth_speed
#endif

/* Peers take any source port, so these need not give the core's values. */
#ifndef HAVE_FLOW_LABEL_HELPERS
#define IB_GRH_FLOWLABEL_MASK GENMASK(19, 0)
#define rdma_calc_flow_label(qpn, remote_qpn) \
	hash_64((u64)(qpn) * (remote_qpn), 20)
#define rdma_flow_label_to_udp_sport(label) (0xc000 | hash_32(label, 14))
#endif

static inline struct ib_umem *ib_umem_pin(struct ib_device *device,
					  struct ib_udata *udata,
					  unsigned long start, size_t length,
					  int access)
{
#if defined(HAVE_IB_UMEM_GET_VA)
	return ib_umem_get_va(device, start, length, access);
#elif defined(HAVE_IB_UMEM_GET_DEVICE)
	return ib_umem_get(device, start, length, access);
#else
	return ib_umem_get(udata, start, length, access);
#endif
}

static inline struct sg_table *ib_umem_sg_table(struct ib_umem *umem)
{
#ifdef HAVE_UMEM_SGT_APPEND
	return &umem->sgt_append.sgt;
#else
	return &umem->sg_head;
#endif
}

#ifndef HAVE_IB_ACCESS_OPTIONAL
#define IB_ACCESS_OPTIONAL 0
#endif

/* User ABI, for which the kernel had no name while it had no windows of its own. */
#ifndef HAVE_IB_WR_BIND_MW
#define IB_WR_BIND_MW 8
#define IB_WC_BIND_MW 5
#endif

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

#endif /* WEFT_COMPAT_PROVIDER_H */
