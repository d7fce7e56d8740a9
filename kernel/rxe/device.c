// SPDX-License-Identifier: GPL-2.0-only
/* The device as the RDMA core sees it: what it can do, whatever its link. */
#include <linux/etherdevice.h>
#include <linux/module.h>
#include <net/addrconf.h>

#include "qp.h"

/* The xarrays of a file share one class, but only this one nests in a QP. */
static struct lock_class_key ahs_key;

/* 4.096 us * 2^15: a loaded host can take that long to get round to an ACK. */
#define ACK_DELAY 15

#define DEVICE_CAPS                                                   \
	(IB_DEVICE_BAD_PKEY_CNTR | IB_DEVICE_BAD_QKEY_CNTR |          \
	 IB_DEVICE_UD_AV_PORT_ENFORCE | IB_DEVICE_PORT_ACTIVE_EVENT | \
	 IB_DEVICE_SYS_IMAGE_GUID | IB_DEVICE_RC_RNR_NAK_GEN |        \
	 IB_DEVICE_SRQ_RESIZE | IB_DEVICE_MEM_MGT_EXTENSIONS |        \
	 IB_DEVICE_MEM_WINDOW | IB_DEVICE_MEM_WINDOW_TYPE_2B |        \
	 IB_DEVICE_FLUSH_GLOBAL | IB_DEVICE_FLUSH_PERSISTENT |        \
	 IB_DEVICE_ATOMIC_WRITE)

#define RC_ODP_CAPS                                                            \
	(IB_ODP_SUPPORT_SEND | IB_ODP_SUPPORT_RECV | IB_ODP_SUPPORT_SRQ_RECV | \
	 IB_ODP_SUPPORT_WRITE | IB_ODP_SUPPORT_READ | IB_ODP_SUPPORT_ATOMIC |  \
	 IB_ODP_SUPPORT_FLUSH | IB_ODP_SUPPORT_ATOMIC_WRITE)

static int rxe_query_device(struct ib_device *ibdev,
			    struct ib_device_attr *attr, struct ib_udata *udata)
{
	*attr = (struct ib_device_attr){
		.sys_image_guid = ibdev->node_guid,
		.vendor_id = RXE_VENDOR,
		.device_cap_flags = DEVICE_CAPS,
		.max_mr_size = U64_MAX,
		.page_size_cap = GENMASK(31, 12),
		.max_pd = RXE_MAX_OBJECTS,
		.max_ah = RXE_MAX_OBJECTS,
		.max_cq = RXE_MAX_OBJECTS,
		.max_srq = RXE_MAX_OBJECTS,
		.max_qp = RXE_MAX_OBJECTS,
		.max_mr = RXE_MAX_OBJECTS,
		.max_mw = RXE_MAX_OBJECTS,
		.max_cqe = RXE_MAX_CQE,
		.max_qp_wr = RXE_MAX_WR,
		.max_srq_wr = RXE_MAX_WR,
		.max_send_sge = RXE_MAX_SGE,
		.max_recv_sge = RXE_MAX_SGE,
		.max_srq_sge = RXE_MAX_SGE,
		.max_sge_rd = RXE_MAX_SGE,
		.max_qp_rd_atom = RXE_MAX_FETCHES,
		.max_qp_init_rd_atom = RXE_MAX_FETCHES,
		.max_res_rd_atom = RXE_MAX_FETCHES * RXE_MAX_OBJECTS,
		.atomic_cap = IB_ATOMIC_HCA,
		.max_mcast_grp = RXE_MAX_GROUPS,
		.max_mcast_qp_attach = RXE_MAX_GROUP_QPS,
		.max_total_mcast_qp_attach = RXE_MAX_GROUPS * RXE_MAX_GROUP_QPS,
		.max_fast_reg_page_list_len = RXE_MAX_FAST_REG_PAGES,
		.max_pkeys = rxe_pkey_count(to_rxe(ibdev)),
		.local_ca_ack_delay = ACK_DELAY,
	};
	attr->kernel_cap_flags |= IBK_ALLOW_USER_UNREG;

	if (MMU_INTERVAL_NOTIFIERS) {
		attr->kernel_cap_flags |= IBK_ON_DEMAND_PAGING;
		attr->odp_caps.general_caps = IB_ODP_SUPPORT;
		attr->odp_caps.per_transport_caps.rc_odp_caps = RC_ODP_CAPS;
		/* A datagram cannot wait for its receive buffer. */
		attr->odp_caps.per_transport_caps.ud_odp_caps =
			IB_ODP_SUPPORT_SEND;
	}
	return 0;
}

int rxe_modify_device(struct ib_device *ibdev, int mask,
		      struct ib_device_modify *attr)
{
	if (mask & ~IB_DEVICE_MODIFY_NODE_DESC)
		return -EOPNOTSUPP;
	if (mask)
		memcpy(ibdev->node_desc, attr->node_desc,
		       sizeof(ibdev->node_desc));
	return 0;
}

/* A context has no state of ours: its rings' mappings are the core's. */
static int rxe_alloc_ucontext(struct ib_ucontext *context,
			      struct ib_udata *udata)
{
	return 0;
}

/* As disassociate_ucontext(), this lets a device go while users have it open. */
static void rxe_release_ucontext(struct ib_ucontext *context)
{
}

static int rxe_alloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	return rxe_quota_get(to_rxe(pd->device), RXE_OBJECT_PD);
}

int rxe_dealloc_pd(struct ib_pd *pd, struct ib_udata *udata)
{
	rxe_quota_put(to_rxe(pd->device), RXE_OBJECT_PD);
	return 0;
}

/* Every verbs object and GID has gone, or the device was never registered. */
static void rxe_dealloc_driver(struct ib_device *ibdev)
{
	struct rxe_dev *rxe = to_rxe(ibdev);
	struct rxe_link *link = &rxe->link;

	/* This outwaits any packet that has found the device by its address. */
	if (link->tx.sock)
		rxe_tx_free(&link->tx);
	if (link->roce)
		roce_link_free(rxe);
	if (link->ib)
		softib_link_free(rxe);
	dev_put(link->netdev);

	xa_destroy(&rxe->qps);
	xa_destroy(&rxe->regions);
	xa_destroy(&rxe->ahs);
	free_percpu(rxe->stats);
}

static ssize_t parent_show(struct device *device, struct device_attribute *attr,
			   char *buf)
{
	struct rxe_dev *rxe = rdma_device_to_drv_device(device, struct rxe_dev,
							ibdev);

	return sysfs_emit(buf, "%s\n", rxe->link.netdev->name);
}
DEVICE_ATTR_RO(parent);

/* compat.c adds the operations whose shape depends on the kernel. */
static const struct ib_device_ops rxe_ops = {
	.owner = THIS_MODULE,
	.driver_id = RDMA_DRIVER_RXE,
	.uverbs_abi_ver = RXE_ABI_VERSION,

	.advise_mr = MMU_INTERVAL_NOTIFIERS ? rxe_advise_mr : NULL,
	.alloc_pd = rxe_alloc_pd,
	.alloc_ucontext = rxe_alloc_ucontext,
	.attach_mcast = rxe_attach_mcast,
	.create_srq = rxe_create_srq,
	.dealloc_driver = rxe_dealloc_driver,
	.dealloc_ucontext = rxe_release_ucontext,
	.dereg_mr = rxe_dereg_mr,
	.detach_mcast = rxe_detach_mcast,
	.disassociate_ucontext = rxe_release_ucontext,
	.get_dma_mr = rxe_get_dma_mr,
	.get_hw_stats = rxe_get_hw_stats,
	.map_mr_sg = rxe_map_mr_sg,
	.mmap = rxe_mmap,
	.mmap_free = rxe_mmap_free,
	.modify_ah = rxe_modify_ah,
	.modify_qp = rxe_modify_qp,
	.modify_srq = rxe_modify_srq,
	.poll_cq = rxe_poll_cq,
	.post_recv = rxe_post_recv,
	.post_send = rxe_post_send,
	.post_srq_recv = rxe_post_srq_recv,
	.query_ah = rxe_query_ah,
	.query_device = rxe_query_device,
	.query_qp = rxe_query_qp,
	.query_srq = rxe_query_srq,
	.req_notify_cq = rxe_req_notify_cq,

	INIT_RDMA_OBJ_SIZE(ib_ah, rxe_ah, ibah),
	INIT_RDMA_OBJ_SIZE(ib_cq, rxe_cq, ibcq),
	INIT_RDMA_OBJ_SIZE(ib_pd, rxe_pd, ibpd),
	INIT_RDMA_OBJ_SIZE(ib_srq, rxe_srq, ibsrq),
	INIT_RDMA_OBJ_SIZE(ib_ucontext, rxe_ucontext, ibucontext),
};

static void describe(struct ib_device *ibdev, const struct net_device *netdev)
{
	u8 mac[ETH_ALEN];

	if (netdev->addr_len == ETH_ALEN)
		memcpy(mac, netdev->dev_addr, ETH_ALEN);
	else
		eth_random_addr(mac);
	addrconf_addr_eui48((u8 *)&ibdev->node_guid, mac);

	strscpy(ibdev->node_desc, "rxe", sizeof(ibdev->node_desc));
	ibdev->node_type = RDMA_NODE_IB_CA;
	ibdev->phys_port_cnt = 1;
	ibdev->num_comp_vectors = num_possible_cpus();
	ibdev->uverbs_cmd_mask |= BIT_ULL(IB_USER_VERBS_CMD_POST_SEND) |
				  BIT_ULL(IB_USER_VERBS_CMD_REQ_NOTIFY_CQ);
	ib_set_device_ops(ibdev, &rxe_ops);
	rxe_compat_set_ops(ibdev);
}

/* The caller gives it a link, and then passes it to rxe_device_register(). */
struct rxe_dev *rxe_device_alloc(struct net_device *netdev)
{
	struct rxe_dev *rxe = ib_alloc_device(rxe_dev, ibdev);

	if (!rxe)
		return NULL;

	describe(&rxe->ibdev, netdev);
	xa_init_flags(&rxe->qps, XA_FLAGS_ALLOC);
	xa_init_flags(&rxe->regions, XA_FLAGS_ALLOC);
	xa_init_flags(&rxe->ahs, XA_FLAGS_ALLOC1 | XA_FLAGS_LOCK_IRQ);
	lockdep_set_class(&rxe->ahs.xa_lock, &ahs_key);
	rxe_crowds_init(rxe);
	dev_hold(netdev);
	rxe->link.netdev = netdev;
	rxe->link.net = dev_net(netdev);

	rxe->stats = alloc_percpu(struct rxe_stats);
	if (rxe->stats)
		return rxe;
	ib_dealloc_device(&rxe->ibdev);
	return NULL;
}

/* If this fails, or @err says that the caller has, the device is freed. */
int rxe_device_register(struct rxe_dev *rxe, const char *name, int err)
{
	if (!err)
		err = rxe_tx_init(&rxe->link.tx, rxe->link.net);
	if (!err)
		err = ib_register_device(&rxe->ibdev, name, NULL);
	if (err)
		ib_dealloc_device(&rxe->ibdev);
	return err;
}
