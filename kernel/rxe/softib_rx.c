// SPDX-License-Identifier: GPL-2.0-only
/* From the cable to the transport: LIDs, GIDs, P_Keys and ICRCs. */
#include "qp.h"

/* As roce_rx_data_ready(). The socket is connected, so this is the switch. */
void softib_data_ready(struct sock *sk)
{
	struct softib_port *port = sk->sk_user_data;
	struct sk_buff *skb;
	int budget = 2;

	spin_lock_bh(&port->intake);
	while (budget-- && (skb = rxe_udp_take(sk))) {
		WRITE_ONCE(port->heard_at, jiffies);
		if (!rxe_lane_offer(&port->lane, skb)) {
			rxe_note_drop(port->rxe, RXE_CNT_DROP_BACKLOG, 0, 0);
			kfree_skb(skb);
		}
	}
	spin_unlock_bh(&port->intake);
}

/* Of a GID, the prefix is a router's business. */
static bool has_gid(const struct softib_port *port, const u8 *gid)
{
	u64 guid = mad_get(gid, MAD_FIELD(64, 64));
	int i;

	for (i = 0; guid && i < MAD_GUIDS; i++)
		if (guid == READ_ONCE(port->view.guids[i]))
			return true;
	return false;
}

/*
 * The answer to a request that has no way back would stay in this node. The core
 * then hands it to whichever agent its ID names, with a send that is not that
 * agent's, and the core's own agents crash on it.
 */
static bool is_sane_smp(const struct rxe_packet *pkt)
{
	const u8 *mad = pkt->payload;

	if (!pkt->flags || pkt->len != MAD_LEN)
		return false;
	if (mad_get(mad, MAD_CLASS) != MAD_CLASS_DIRECTED ||
	    !mad_wants_answer(mad))
		return true;
	return !mad_get(mad, MAD_RETURNING) &&
	       (mad_get(mad, MAD_HOP_COUNT) ||
		mad_get(mad, MAD_DR_SLID) != MAD_PERMISSIVE_LID);
}

static bool is_for_us(const struct softib_port *port,
		      const struct softib_route *route, u32 qpn)
{
	if ((route->vl == SOFTIB_VL15) != (qpn == RXE_SMI_QPN))
		return false;
	if (softib_is_multicast(route->dlid))
		return route->global && qpn == RXE_MULTICAST_QPN;
	if (route->dlid == MAD_PERMISSIVE_LID)
		return qpn == RXE_SMI_QPN;
	return softib_has_lid(port, route->dlid) &&
	       (!route->global || has_gid(port, route->dgid));
}

static void deliver(struct rxe_dev *rxe, struct rxe_rx *rx,
		    const struct rxe_packet *pkt,
		    const struct rxe_origin *origin)
{
	struct rxe_group *group;
	struct in6_addr gid;

	if (!softib_is_multicast(origin->route->dlid)) {
		rxe_receive(rx, rxe, pkt->qpn, pkt, origin);
		return;
	}
	memcpy(&gid, origin->route->dgid, sizeof(gid));
	group = rxe_group_find(rxe, &gid);
	if (group)
		rxe_receive_multicast(rx, group, pkt, origin);
}

/* The port's own counters are of what has crossed the cable. */
static void receive_packet(struct softib_port *port, struct rxe_rx *rx,
			   const u8 *packet, size_t size, bool looped)
{
	struct softib_route route;
	struct rxe_origin origin = { .route = &route };
	struct rxe_dev *rxe = port->rxe;
	struct rxe_packet pkt;
	size_t skip;

	if (!softib_route_parse(&route, packet, size))
		goto malformed;
	skip = softib_route_size(route.global);
	origin.size = size - skip;
	if (rxe_packet_parse(&pkt, packet + skip, origin.size) ==
		    RXE_PARSE_MALFORMED ||
	    (route.vl == SOFTIB_VL15 && !is_sane_smp(&pkt)))
		goto malformed;
	if (!softib_icrc_valid(packet, size)) {
		softib_count(port, MAD_RECEIVE_ERRORS, 1);
		rxe_note_drop(rxe, RXE_CNT_DROP_ICRC, pkt.qpn, pkt.psn);
		return;
	}

	if (!looped) {
		softib_count(port, MAD_RECEIVED_WORDS, size / 4);
		softib_count(port,
			     softib_is_multicast(route.dlid) ?
				     MAD_RECEIVED_MULTICAST :
				     MAD_RECEIVED_UNICAST,
			     1);
	}
	if (is_for_us(port, &route, pkt.qpn) &&
	    (looped || softib_carries(port, route.vl, MAD_ARMED)))
		deliver(rxe, rx, &pkt, &origin);
	else
		rxe_note_drop(rxe, RXE_CNT_DROP_ADDRESS, pkt.qpn, pkt.psn);
	return;

malformed:
	softib_count(port, MAD_RECEIVE_ERRORS, 1);
	rxe_note_drop(rxe, RXE_CNT_DROP_MALFORMED, 0, 0);
}

void softib_receive(struct rxe_lane *lane, struct rxe_rx *rx,
		    struct sk_buff *skb)
{
	struct softib_port *port = lane->owner;
	bool looped = !skb->protocol; /* it has never had an IP header */
	struct rxe_unpacker unpacker;
	unsigned int size, count = 0;
	const u8 *packet;

	/* UDP may leave that to its reader, and the ICRC does not cover all. */
	if ((!looped && udp_lib_checksum_complete(skb)) ||
	    !rxe_unpack_begin(&unpacker, lane, skb)) {
		rxe_note_drop(port->rxe, RXE_CNT_DROP_MALFORMED, 0, 0);
		return;
	}
	while ((packet = rxe_unpack(&unpacker, &size))) {
		if (softib_is_hello(packet, size)) {
			softib_cable_heard(port, packet, size);
		} else {
			receive_packet(port, rx, packet, size, looped);
			count++;
		}
	}
	if (count)
		rxe_note_train(rx, port->rxe, count, skb->len);
}

/* The entry of the port's table that lets @pkey into @qp, or -1. */
int softib_pkey_index(const struct rxe_qp *qp, u16 pkey)
{
	const u16 *pkeys = qp->rxe->link.ib->view.pkeys;
	int i = qp->attr.pkey_index;

	if (qp->qpn == RXE_SMI_QPN)
		return 0;
	if (qp->qpn != RXE_GSI_QPN)
		return mad_pkeys_match(READ_ONCE(pkeys[i]), pkey) ? i : -1;

	/* QP 1 is in every partition that the port is. */
	for (i = 0; i < MAD_PKEYS; i++)
		if (mad_pkeys_match(READ_ONCE(pkeys[i]), pkey))
			return i;
	return -1;
}

/* A UD receive buffer starts with room for a GRH, whether there is one or not. */
void softib_origin_to_grh(const struct rxe_qp *qp, const struct rxe_packet *pkt,
			  const struct rxe_origin *origin,
			  union rdma_network_hdr *grh, struct ib_wc *wc)
{
	const struct softib_route *route = origin->route;

	wc->slid = route->slid;
	wc->sl = route->sl;
	wc->pkey_index = max(softib_pkey_index(qp, pkt->pkey), 0);
	if (route->dlid < MAD_FIRST_MULTICAST_LID)
		wc->dlid_path_bits = route->dlid &
				     READ_ONCE(qp->rxe->link.ib->view.lid_mask);

	memset(grh, 0, sizeof(*grh));
	if (!route->global)
		return;
	wc->wc_flags |= IB_WC_GRH;
	grh->ibgrh.version_tclass_flow = cpu_to_be32(
		6 << 28 | route->traffic_class << 20 | route->flow_label);
	grh->ibgrh.paylen = cpu_to_be16(origin->size);
	grh->ibgrh.next_hdr = SOFTIB_GRH_NEXT_BTH;
	grh->ibgrh.hop_limit = route->hop_limit;
	memcpy(&grh->ibgrh.sgid, route->sgid, sizeof(route->sgid));
	memcpy(&grh->ibgrh.dgid, route->dgid, sizeof(route->dgid));
}
