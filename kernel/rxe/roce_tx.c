// SPDX-License-Identifier: GPL-2.0-only
/* What is RoCEv2's own in sending a train. */
#include "qp.h"

/* The UDP source port is how switches and lanes tell flows apart. */
void roce_address(struct rxe_qp *qp)
{
	const struct rxe_path *path = &qp->flow.path;
	u32 label = path->flow_label ?:
				       rdma_calc_flow_label(qp->qpn,
						    qp->attr.dest_qpn ?: 1);
	struct rxe_envelope envelope = {
		.saddr = path->saddr,
		.daddr = path->daddr,
		.ifindex = path->ifindex,
		.flow_label = path->flow_label,
		.sport = rdma_flow_label_to_udp_sport(label),
		.dport = ROCE_V2_UDP_DPORT,
		.hop_limit = path->hop_limit,
		.traffic_class = path->traffic_class,
	};

	rxe_flow_set_envelope(&qp->flow, &envelope);
}

/* Ask for a local address on its own netdev, to get the loopback. */
int roce_way_out(struct roce_net *rn, const struct rxe_envelope *to)
{
	struct roce_gid *local;

	local = roce_find_gid(rn, &to->daddr, to->ifindex) ?:
			roce_find_gid(rn, &to->daddr, LOOPBACK_IFINDEX);
	return local ? local->ifindex : to->ifindex;
}

/* Each packet's ICRC covers the headers, so they come first. */
void roce_train_open(struct rxe_train *train)
{
	struct sk_buff *skb = train->skb;

	rxe_udp_push_headers(skb, &train->qp->flow);
	rxe_icrc_init(&train->icrc, skb_network_header(skb), udp_hdr(skb));
}

/*
 * RoCEv2 prefers no UDP checksum, but GSO needs one. A flow that has trains then
 * needs it on lone packets too, or the peer's GRO lets them overtake a train.
 */
int roce_train_send(struct rxe_train *train, struct sk_buff *skb)
{
	return rxe_udp_transmit(train, skb, train->allowed);
}
