// SPDX-License-Identifier: GPL-2.0-only
/*
 * What an RC responder sends: the responses to fetches, in order, and then one
 * ACK or NAK for everything else. The latest fetches are remembered, so that a
 * duplicate is answered again but an atomic is never executed twice.
 */
#include "qp.h"

/* The oldest fetch is forgotten for a new one, once it has been answered. */
bool rxe_reply_has_room(const struct rxe_qp *qp)
{
	const struct rxe_responder *resp = &qp->resp;
	const struct rxe_fetch *oldest = rxe_fetch_at(resp, resp->fetch_tail);

	return oldest->fresh == oldest->end;
}

void rxe_reply_add(struct rxe_qp *qp, const struct rxe_fetch *accepted)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_fetch *fetch = rxe_fetch_at(resp, resp->fetch_tail);

	if (resp->fetch_tail++ - resp->fetch_next == resp->fetch_slots)
		resp->fetch_next++;

	*fetch = *accepted;
	fetch->fresh = fetch->psn;
	fetch->from = fetch->psn;
	fetch->next = fetch->psn;
	fetch->to = fetch->end;
}

/* Only the PSN and the length of a duplicate count; the original has the rest. */
static void replay(struct rxe_qp *qp, struct rxe_fetch *fetch,
		   const struct rxe_packet *pkt, u32 psn)
{
	bool sending = fetch->next != fetch->to;
	u32 count = 1, to;

	if (pkt->opcode == RXE_OP_READ)
		count = rxe_packet_count(pkt->dma_len, qp->attr.mtu);
	to = psn + min(count, fetch->end - psn);

	if (!sending || rxe_psn_before(fetch->to, to))
		fetch->to = to;
	if (!sending || rxe_psn_before(psn, fetch->next)) {
		fetch->from = psn;
		fetch->next = psn;
	}
}

void rxe_reply_again(struct rxe_qp *qp, const struct rxe_packet *pkt, u32 psn)
{
	struct rxe_responder *resp = &qp->resp;
	u32 age;

	for (age = 1; age <= resp->fetch_slots; age++) {
		struct rxe_fetch *fetch = rxe_fetch_at(resp,
						       resp->fetch_tail - age);

		if (psn - fetch->psn < fetch->end - fetch->psn) {
			replay(qp, fetch, pkt, psn);
			if (age > resp->fetch_tail - resp->fetch_next)
				resp->fetch_next = resp->fetch_tail - age;
			return;
		}
	}
}

/* Returns where the payload goes, if the link has room. */
static u8 *begin_packet(struct rxe_qp *qp, struct rxe_train *train,
			struct rxe_packet *pkt, u8 opcode, unsigned int flags)
{
	u8 *room;

	rxe_packet_set_opcode(pkt, opcode);
	pkt->pkey = rxe_qp_pkey(qp, qp->attr.pkey_index);
	pkt->qpn = qp->attr.dest_qpn;
	pkt->solicited = false;
	pkt->ack_request = false;

	room = rxe_train_reserve(train, rxe_packet_size(pkt), flags);
	return room ? rxe_packet_build(pkt, room) : NULL;
}

static u8 response_opcode(const struct rxe_fetch *fetch)
{
	bool last = fetch->next + 1 == fetch->to;

	if (fetch->atomic)
		return RXE_OP_ATOMIC_ACK;
	if (fetch->next == fetch->from)
		return last ? RXE_OP_READ_ONLY : RXE_OP_READ_FIRST;
	return last ? RXE_OP_READ_LAST : RXE_OP_READ_MIDDLE;
}

/*
 * A read's memory has gone. For a late duplicate of a read that is long done
 * that is nobody's fault, and it is only dropped.
 */
static void abandon(struct rxe_qp *qp, struct rxe_fetch *fetch)
{
	if (fetch->fresh != fetch->end) {
		rxe_responder_refuse(qp, RXE_NAK_ACCESS, fetch->next);
		qp->resp.fetch_next = qp->resp.fetch_tail;
	}
	fetch->to = fetch->next;
}

static bool send_response(struct rxe_qp *qp, struct rxe_train *train,
			  struct rxe_fetch *fetch)
{
	bool again = fetch->next != fetch->fresh;
	u32 index = fetch->next - fetch->psn;
	struct rxe_access access = {
		.key = fetch->rkey,
		.rights = IB_ACCESS_REMOTE_READ,
		.iova = fetch->value + (u64)index * qp->attr.mtu,
		.len = rxe_packet_share(fetch->length, qp->attr.mtu, index),
	};
	struct rxe_packet pkt;
	u8 *payload;
	int err;

	pkt.psn = fetch->next;
	pkt.syndrome = RXE_ACK_NO_CREDITS;
	pkt.msn = fetch->msn;
	pkt.operand = fetch->value;
	pkt.len = access.len;
	payload = begin_packet(qp, train, &pkt, response_opcode(fetch),
			       again ? RXE_ALONE : 0);
	if (!payload)
		return false;

	err = rxe_mem_copy(qp, &access, payload);
	if (err == -EAGAIN)
		return false;
	if (err) {
		abandon(qp, fetch);
		return true;
	}
	rxe_train_commit(train);

	fetch->next++;
	if (again)
		rxe_count(qp->rxe, RXE_CNT_RESENT_PACKETS);
	else
		fetch->fresh++;
	return true;
}

/* If a receive completion has not told the owner why, an event does. */
static void end_connection(struct rxe_qp *qp)
{
	if (!qp->resp.reported)
		rxe_qp_raise(qp, qp->resp.nak == RXE_NAK_ACCESS ?
					 IB_EVENT_QP_ACCESS_ERR :
					 IB_EVENT_QP_REQ_ERR);
	rxe_qp_set_state(qp, IB_QPS_ERR);
}

static void acknowledge(struct rxe_qp *qp, struct rxe_train *train)
{
	struct rxe_responder *resp = &qp->resp;
	struct rxe_packet pkt;

	if (resp->nak) {
		pkt.syndrome = resp->nak;
		pkt.psn = resp->nak_psn;
	} else if (resp->gap && !resp->nak_sent &&
		   !rxe_reorder_peek(&resp->early, resp->psn)) {
		pkt.syndrome = RXE_NAK_SEQUENCE;
		pkt.psn = resp->psn;
	} else if (resp->ack_due) {
		pkt.syndrome = RXE_ACK_NO_CREDITS;
		pkt.psn = resp->ack_psn;
	} else {
		return;
	}
	pkt.msn = resp->msn;
	pkt.len = 0;

	if (!begin_packet(qp, train, &pkt, RXE_OP_ACK, RXE_ALONE | RXE_URGENT))
		return;
	rxe_train_commit(train);

	if (rxe_nak_is_fatal(resp->nak))
		end_connection(qp);
	resp->nak_sent |= pkt.syndrome == RXE_NAK_SEQUENCE;
	resp->ack_due = false;
	resp->nak = 0;
}

/* Returns the responses sent: RXE_RUN_BUDGET means that there may be more. */
int rxe_reply_run(struct rxe_qp *qp, struct rxe_train *train)
{
	struct rxe_responder *resp = &qp->resp;
	int sent = 0;

	while (resp->fetch_next != resp->fetch_tail) {
		struct rxe_fetch *fetch = rxe_fetch_at(resp, resp->fetch_next);

		if (fetch->next == fetch->to)
			resp->fetch_next++;
		else if (sent < RXE_RUN_BUDGET &&
			 send_response(qp, train, fetch))
			sent++;
		else
			return sent;
	}
	acknowledge(qp, train);
	return sent;
}
