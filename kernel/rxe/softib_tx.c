// SPDX-License-Identifier: GPL-2.0-only
/* What is InfiniBand's own in sending a train. */
#include <net/ip.h>

#include "qp.h"

/* Each packet gets these headers, in the room that is reserved ahead of it. */
void softib_train_open(struct rxe_train *train)
{
	const struct softib_view *view = &train->qp->rxe->link.ib->view;
	const struct rxe_path *path = &train->qp->flow.path;
	struct softib_route *route = &train->route;

	*route = (struct softib_route){
		.dlid = path->dlid,
		.slid = READ_ONCE(view->lid) |
			(path->path_bits & READ_ONCE(view->lid_mask)),
		.sl = path->sl,
		.global = path->global,
		.traffic_class = path->traffic_class,
		.hop_limit = path->hop_limit,
		.flow_label = path->flow_label,
	};
	memcpy(route->sgid, &path->saddr, sizeof(route->sgid));
	memcpy(route->dgid, &path->daddr, sizeof(route->dgid));

	if (train->qp->qpn == RXE_SMI_QPN) {
		route->vl = SOFTIB_VL15;
		if (path->dlid == MAD_PERMISSIVE_LID || !route->slid)
			route->slid = MAD_PERMISSIVE_LID;
	}
	if (train->segment_size > READ_ONCE(view->max_segment))
		train->closed = true;
}

/* It counts as queued until it has been received, which holds the sender back. */
static int loop_back(struct softib_port *port, struct sk_buff *skb)
{
	if (!skb)
		return -ENOMEM;
	rxe_tx_charge(&port->rxe->link.tx, skb);
	if (rxe_lane_offer(&port->lane, skb))
		return 0;
	kfree_skb(skb);
	return -ENOBUFS;
}

/* IPoIB needs an MTU of 2048, which is more than plain Ethernet has. */
static void allow_fragments(struct sk_buff *skb, struct net *net)
{
	skb->ignore_df = true;
	if (skb->protocol == htons(ETH_P_IP)) {
		ip_hdr(skb)->frag_off = 0;
		__ip_select_ident(net, ip_hdr(skb),
				  skb_shinfo(skb)->gso_segs ?: 1);
	}
}

static int send_to_switch(struct softib_port *port, struct rxe_train *train,
			  struct sk_buff *skb)
{
	struct rxe_flow *flow = &train->qp->flow;

	softib_count(port, MAD_SENT_WORDS, skb->len / 4);
	softib_count(port,
		     softib_is_multicast(train->route.dlid) ?
			     MAD_SENT_MULTICAST :
			     MAD_SENT_UNICAST,
		     train->count);

	spin_lock(&port->lock);
	rxe_flow_set_envelope(flow, &port->envelope);
	spin_unlock(&port->lock);

	rxe_udp_push_headers(skb, flow);
	allow_fragments(skb, port->rxe->link.net);
	return rxe_udp_transmit(train, skb, true);
}

int softib_train_send(struct rxe_train *train, struct sk_buff *skb)
{
	struct softib_port *port = train->qp->rxe->link.ib;
	const struct softib_route *route = &train->route;

	if (softib_has_lid(port, route->dlid))
		return loop_back(port, skb);
	if (!softib_carries(port, route->vl, MAD_ACTIVE)) {
		softib_count(port, MAD_SEND_DISCARDS, train->count);
		kfree_skb(skb);
		return -ENETDOWN;
	}

	/* A switch sends nothing back through the port that it came from. */
	if (softib_is_multicast(route->dlid))
		loop_back(port, skb_copy(skb, GFP_ATOMIC | __GFP_NOWARN));
	return send_to_switch(port, train, skb);
}
