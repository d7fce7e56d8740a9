// SPDX-License-Identifier: GPL-2.0-only
/* A packet with a good ICRC finds its QP, and the half of it that it is for. */
#include "qp.h"

/* Send what the batch has earned: one ACK for all of it, and new requests. */
void rxe_receive_end(struct rxe_rx *rx)
{
	struct rxe_qp *qp = rx->qp;

	if (!qp)
		return;
	rx->work += rxe_qp_run(qp);
	rx->qp = NULL;
	__acquire(RCU);
	__acquire(&qp->lock);
	rxe_qp_unlock(qp);
}

/* The lock passes to @rx, where sparse cannot follow it. */
static struct rxe_qp *lock_qp(struct rxe_rx *rx, struct rxe_dev *rxe, u32 qpn)
{
	struct rxe_qp *qp = rx->qp;

	if (qp && qp->qpn == qpn && qp->rxe == rxe)
		return qp;

	rxe_receive_end(rx);
	qp = xa_load(&rxe->qps, qpn);
	if (qp) {
		rxe_qp_lock(qp);
		__release(&qp->lock);
		__release(RCU);
	}
	rx->qp = qp;
	return qp;
}

static bool from_peer(const struct rxe_qp *qp, const struct rxe_origin *origin)
{
	if (origin->route)
		return origin->route->slid == qp->flow.path.dlid;
	return ipv6_addr_equal(&origin->saddr, &qp->flow.path.daddr) &&
	       ipv6_addr_equal(&origin->daddr, &qp->flow.path.saddr);
}

static bool in_partition(const struct rxe_qp *qp, u16 pkey)
{
	if (rxe_is_ib(qp->rxe))
		return softib_pkey_index(qp, pkey) >= 0;
	return mad_pkeys_match(RXE_DEFAULT_PKEY, pkey);
}

static void receive_connected(struct rxe_qp *qp, const struct rxe_packet *pkt,
			      const struct rxe_origin *origin)
{
	if (!from_peer(qp, origin))
		rxe_qp_drop(qp, RXE_CNT_DROP_ADDRESS, pkt);
	else if (!(pkt->flags & RXE_RESPONSE))
		rxe_responder_receive(qp, pkt);
	else if (rxe_qp_can_send(qp))
		rxe_completer_receive(qp, pkt);
	else
		rxe_qp_drop(qp, RXE_CNT_DROP_QP_STATE, pkt);
}

/* @qpn is the packet's, unless that is multicast. Call under RCU. */
void rxe_receive(struct rxe_rx *rx, struct rxe_dev *rxe, u32 qpn,
		 const struct rxe_packet *pkt, const struct rxe_origin *origin)
{
	struct rxe_qp *qp = lock_qp(rx, rxe, qpn);

	if (!qp)
		rxe_note_drop(rxe, RXE_CNT_DROP_NO_QP, qpn, pkt->psn);
	else if (!rxe_qp_can_receive(qp))
		rxe_note_drop(rxe, RXE_CNT_DROP_QP_STATE, qpn, pkt->psn);
	else if (!in_partition(qp, pkt->pkey))
		rxe_qp_drop(qp, RXE_CNT_DROP_PKEY, pkt);
	/* RC answers an operation that it does not know with a NAK. */
	else if ((pkt->opcode & RXE_SERVICE_MASK) != qp->service ||
		 (!pkt->flags && qp->service != RXE_RC))
		rxe_qp_drop(qp, RXE_CNT_DROP_OPCODE, pkt);
	else if (qp->service == RXE_UD)
		rxe_datagram_receive(qp, pkt, origin);
	else
		receive_connected(qp, pkt, origin);
}

void rxe_receive_multicast(struct rxe_rx *rx, const struct rxe_group *group,
			   const struct rxe_packet *pkt,
			   const struct rxe_origin *origin)
{
	const struct rxe_member *member;

	list_for_each_entry_rcu(member, &group->members, node)
		rxe_receive(rx, group->rxe, member->qpn, pkt, origin);
}

/* A train has been taken apart, whatever became of its packets. */
void rxe_note_train(struct rxe_rx *rx, struct rxe_dev *rxe, u32 packets,
		    u32 bytes)
{
	rx->work += packets;
	rxe_count_add(rxe, RXE_CNT_RECEIVED_PACKETS, packets);
	rxe_count_add(rxe, RXE_CNT_RECEIVED_BYTES, bytes);
	if (packets > 1)
		rxe_count(rxe, RXE_CNT_RECEIVED_TRAINS);
}
