// SPDX-License-Identifier: GPL-2.0-only
/* Between an address handle's attributes and a path, on either link. */
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "qp.h"

#define DEFAULT_HOP_LIMIT 64

static int find_ifindex(const struct ib_gid_attr *sgid)
{
	struct net_device *netdev;
	int ifindex = 0;

	rcu_read_lock();
	netdev = rdma_read_gid_attr_ndev_rcu(sgid);
	if (!IS_ERR(netdev))
		ifindex = netdev->ifindex;
	rcu_read_unlock();
	return ifindex;
}

/*
 * A path keeps the source address itself, not its place in the GID table, so
 * that a connection outlives the address going away and coming back.
 */
int rxe_path_init(struct rxe_dev *rxe, struct rxe_path *path,
		  const struct rdma_ah_attr *attr)
{
	const struct ib_global_route *grh = rdma_ah_read_grh(attr);

	*path = (struct rxe_path){
		.global = !rxe_is_ib(rxe) ||
			  rdma_ah_get_ah_flags(attr) & IB_AH_GRH,
		.valid = true,
	};
	if (path->global) {
		if (!grh->sgid_attr)
			return -EINVAL;
		memcpy(&path->saddr, &grh->sgid_attr->gid, sizeof(path->saddr));
		memcpy(&path->daddr, &grh->dgid, sizeof(path->daddr));
		path->flow_label = grh->flow_label & IB_GRH_FLOWLABEL_MASK;
		path->sgid_index = grh->sgid_attr->index;
		path->hop_limit = grh->hop_limit;
		path->traffic_class = grh->traffic_class;
	}

	if (rxe_is_ib(rxe)) {
		path->dlid = rdma_ah_get_dlid(attr);
		path->sl = rdma_ah_get_sl(attr);
		path->path_bits = rdma_ah_get_path_bits(attr);
		return path->sl <= SOFTIB_MAX_SL ? 0 : -EINVAL;
	}

	path->hop_limit = path->hop_limit ?: DEFAULT_HOP_LIMIT;
	path->ifindex = find_ifindex(grh->sgid_attr);
	return path->ifindex ? 0 : -ENODEV;
}

void rxe_path_to_attr(const struct rxe_dev *rxe, const struct rxe_path *path,
		      struct rdma_ah_attr *attr)
{
	*attr = (struct rdma_ah_attr){
		.type = rxe_is_ib(rxe) ? RDMA_AH_ATTR_TYPE_IB :
					 RDMA_AH_ATTR_TYPE_ROCE,
	};
	rdma_ah_set_port_num(attr, RXE_PORT);
	rdma_ah_set_dlid(attr, path->dlid);
	rdma_ah_set_sl(attr, path->sl);
	rdma_ah_set_path_bits(attr, path->path_bits);
	if (path->global) {
		rdma_ah_set_grh(attr, NULL, path->flow_label, path->sgid_index,
				path->hop_limit, path->traffic_class);
		memcpy(&attr->grh.dgid, &path->daddr, sizeof(path->daddr));
	}
}

/* Not while a train is being made up. */
void rxe_qp_set_path(struct rxe_qp *qp, const struct rxe_path *path)
{
	lockdep_assert_held(&qp->lock);

	qp->flow.path = *path;
	if (!path->valid)
		rxe_flow_set_envelope(&qp->flow, &(struct rxe_envelope){});
	else if (!rxe_is_ib(qp->rxe))
		roce_address(qp);
}

enum ib_mtu rxe_link_mtu(const struct rxe_dev *rxe)
{
	if (rxe_is_ib(rxe))
		return READ_ONCE(rxe->link.ib->view.mtu);
	return iboe_get_mtu(READ_ONCE(rxe->link.netdev->mtu)) ?: IB_MTU_256;
}
