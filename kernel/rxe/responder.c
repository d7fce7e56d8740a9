// SPDX-License-Identifier: GPL-2.0-only
/*
 * Executing the requests that reach a connected QP, in order and once each.
 * Nothing is sent from here: what is owed is noted for reply.c, which runs at
 * the end of the batch.
 */
#include "qp.h"

#define SLOW_FAULT_US 50000
/* How long early packets wait for the one that is missing. */
#define MAX_GAP_MS 2000

enum verdict {
	DONE,
	NO_BUFFER, /* no receive WQE */
	NO_ROOM,   /* for another fetch's responses */
	PAGING,
	INVALID,
	FORBIDDEN,
	BROKEN, /* our own receive WQE is at fault */
};

static enum verdict verdict_of(int err)
{
	if (!err)
		return DONE;
	if (err == -EAGAIN)
		return PAGING;
	return err == -EACCES ? FORBIDDEN : INVALID;
}

static void complete_message(struct rxe_qp *qp, const struct rxe_packet *pkt)
{
	struct ib_wc wc = {
		.byte_len = qp->resp.offset + pkt->len,
		.src_qp = qp->attr.dest_qpn,
	};

	rxe_recv_complete(qp, &wc, pkt);
}

static enum verdict execute_send(struct rxe_qp *qp,
				 const struct rxe_packet *pkt)
{
	enum ib_wc_status status;

	if (!rxe_recv_take(qp))
		return NO_BUFFER;

	status = rxe_recv_place(qp, qp->resp.offset, pkt->payload, pkt->len);
	if (status == RXE_WC_PAGING)
		return PAGING;
	if (status == IB_WC_SUCCESS && pkt->flags & RXE_IETH &&
	    rxe_region_invalidate(qp, pkt->imm))
		status = IB_WC_REM_INV_REQ_ERR;

	if (status == IB_WC_SUCCESS) {
		if (pkt->flags & RXE_LAST)
			complete_message(qp, pkt);
		return DONE;
	}

	qp->resp.reported = true;
	rxe_recv_fail(qp, status);
	if (status == IB_WC_LOC_LEN_ERR || status == IB_WC_REM_INV_REQ_ERR)
		return INVALID;
	return BROKEN;
}

static enum verdict execute_write(struct rxe_qp *qp,
				  const struct rxe_packet *pkt)
{
	struct rxe_access *write = &qp->resp.write;
	struct rxe_access piece;
	u32 rest;
	int err;

	if (pkt->flags & RXE_FIRST) {
		*write = (struct rxe_access){
			.key = pkt->rkey,
			.rights = IB_ACCESS_REMOTE_WRITE,
			.iova = pkt->va,
			.len = pkt->dma_len,
		};
		if (!(qp->attr.access & write->rights) ||
		    write->len > RXE_MAX_MESSAGE)
			return INVALID;
	}

	rest = write->len - qp->resp.offset;
	if (pkt->flags & RXE_LAST ? pkt->len != rest : pkt->len >= rest)
		return INVALID;
	/* A write that would fail half way must not begin. */
	if (pkt->flags & RXE_FIRST && write->len && rxe_mem_check(qp, write))
		return FORBIDDEN;
	if (pkt->flags & RXE_IMM && !rxe_recv_take(qp))
		return NO_BUFFER;

	piece = *write;
	piece.iova += qp->resp.offset;
	piece.len = pkt->len;
	err = rxe_mem_copy(qp, &piece, (void *)pkt->payload);
	if (err)
		return verdict_of(err);

	if (pkt->flags & RXE_IMM)
		complete_message(qp, pkt);
	return DONE;
}

/* What a fetch asks of memory. It asks for no rights if it is ill formed. */
static struct rxe_access fetch_access(const struct rxe_packet *pkt)
{
	struct rxe_access access = {
		.key = pkt->rkey,
		.iova = pkt->va,
		.len = pkt->flags & RXE_RETH ? pkt->dma_len : sizeof(u64),
	};

	switch (pkt->opcode) {
	case RXE_OP_READ:
		if (access.len <= RXE_MAX_MESSAGE)
			access.rights = IB_ACCESS_REMOTE_READ;
		break;
	case RXE_OP_ATOMIC_WRITE:
		if (access.len == sizeof(u64) && pkt->len == sizeof(u64))
			access.rights = IB_ACCESS_REMOTE_WRITE;
		break;
	case RXE_OP_FLUSH:
		if (pkt->feth & RXE_FLUSH_GLOBAL)
			access.rights |= IB_ACCESS_FLUSH_GLOBAL;
		if (pkt->feth & RXE_FLUSH_PERSISTENT)
			access.rights |= IB_ACCESS_FLUSH_PERSISTENT;
		if (pkt->feth & RXE_FLUSH_REGION)
			access.len = 0;
		break;
	default:
		access.rights = IB_ACCESS_REMOTE_ATOMIC;
		break;
	}
	return access;
}

/* All but a read take effect now. A read's data is taken as it is sent. */
static enum verdict execute_fetch(struct rxe_qp *qp,
				  const struct rxe_packet *pkt, u32 *psns)
{
	struct rxe_access access = fetch_access(pkt);
	struct rxe_responder *resp = &qp->resp;
	bool read = pkt->opcode == RXE_OP_READ;
	u64 value = access.iova;
	int err;

	if (!access.rights || access.rights & ~qp->attr.access ||
	    !qp->attr.max_dest_rd_atomic)
		return INVALID;
	if (!rxe_reply_has_room(qp))
		return NO_ROOM;

	if (read)
		err = access.len ? rxe_mem_check(qp, &access) : 0;
	else if (pkt->opcode == RXE_OP_FLUSH)
		err = rxe_mem_flush(qp, &access);
	else
		err = rxe_mem_atomic(qp, &access, pkt, &value);
	if (err)
		return verdict_of(err);

	if (read)
		*psns = rxe_packet_count(access.len, qp->attr.mtu);
	rxe_reply_add(qp, &(struct rxe_fetch){
				  .psn = resp->psn,
				  .end = resp->psn + *psns,
				  .msn = resp->msn + 1,
				  .rkey = access.key,
				  .length = read ? access.len : 0,
				  .atomic = pkt->flags & RXE_ATOMIC_ETH,
				  .value = value,
			  });
	return DONE;
}

/* Is this a packet that can come next, and of a size that fits its place? */
static bool fits(const struct rxe_qp *qp, const struct rxe_packet *pkt)
{
	if (pkt->flags & RXE_FIRST ? qp->resp.message :
				     !(pkt->flags & qp->resp.message))
		return false;
	if (!(pkt->flags & RXE_LAST))
		return pkt->len == qp->attr.mtu;
	return pkt->len <= qp->attr.mtu && (pkt->len || pkt->flags & RXE_FIRST);
}

/* Execute the packet that has the expected PSN. @pkt may be freed after it. */
static enum verdict execute(struct rxe_qp *qp, const struct rxe_packet *pkt)
{
	struct rxe_responder *resp = &qp->resp;
	enum verdict verdict;
	u32 psns = 1;

	if (!fits(qp, pkt))
		return INVALID;
	if (pkt->flags & RXE_FIRST)
		resp->offset = 0;

	if (pkt->flags & RXE_SEND)
		verdict = execute_send(qp, pkt);
	else if (pkt->flags & RXE_WRITE)
		verdict = execute_write(qp, pkt);
	else
		verdict = execute_fetch(qp, pkt, &psns);
	/* A completion that overflows its CQ ends the QP, and frees @pkt. */
	if (verdict != DONE || !rxe_qp_can_receive(qp))
		return verdict;

	resp->offset += pkt->len;
	resp->message = pkt->flags & (RXE_SEND | RXE_WRITE);
	if (pkt->flags & RXE_LAST) {
		resp->message = 0;
		resp->msn++;
	}

	/*
	 * A fetch's responses acknowledge all that came before it. No ACK may
	 * have its PSN: the inbox requester would take that for the response.
	 */
	if (pkt->flags & RXE_FETCH) {
		resp->ack_due = false;
	} else if (qp->service == RXE_RC) {
		if (resp->ack_due && pkt->ack_request)
			rxe_count(qp->rxe, RXE_CNT_ACK_DEFERRED);
		resp->ack_due |= pkt->ack_request;
		resp->ack_psn = resp->psn;
	}

	rxe_reorder_discard(qp, &resp->early, resp->psn, psns);
	resp->psn += psns;
	return DONE;
}

/*
 * End the connection with a NAK. The QP executes nothing more, and enters the
 * error state once the NAK has followed the responses that are still owed.
 */
void rxe_responder_refuse(struct rxe_qp *qp, u8 syndrome, u32 psn)
{
	enum rxe_counter why = RXE_CNT_OPERATION_ERROR;

	if (syndrome == RXE_NAK_INVALID)
		why = RXE_CNT_INVALID_REQUEST;
	else if (syndrome == RXE_NAK_ACCESS)
		why = RXE_CNT_ACCESS_VIOLATION;
	rxe_note_drop(qp->rxe, why, qp->qpn, psn);

	qp->resp.nak = syndrome;
	qp->resp.nak_psn = psn;
}

static void not_ready(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;

	rxe_note_drop(qp->rxe, RXE_CNT_RNR_SENT, qp->qpn, resp->psn);
	resp->nak = RXE_AETH_RNR | qp->attr.min_rnr_timer;
	resp->nak_psn = resp->psn;
	resp->not_ready = true;
}

static void receive_expected(struct rxe_qp *qp, const struct rxe_packet *pkt)
{
	struct rxe_responder *resp = &qp->resp;
	enum verdict verdict;

	resp->nak = 0;
	resp->nak_sent = false;
	resp->not_ready = false;
	resp->gap_deadline = 0;

	do {
		verdict = execute(qp, pkt);
		if (verdict != DONE)
			break;
		pkt = rxe_reorder_peek(&resp->early, resp->psn);
	} while (pkt && rxe_qp_can_receive(qp));

	/* Ask for patience before the requester runs out of retries. */
	if (verdict == PAGING && qp->look_us > SLOW_FAULT_US)
		verdict = NO_BUFFER;

	switch (verdict) {
	case DONE:
		resp->gap = resp->early.count;
		return;
	case PAGING:
		/* It waits with the early ones, or else counts as lost. */
		rxe_reorder_keep(qp, &resp->early, pkt, resp->psn, resp->psn);
		resp->gap = true;
		return;
	case NO_ROOM:
		/* As if it had been lost. */
		resp->gap = true;
		rxe_reorder_discard(qp, &resp->early, resp->psn, 1);
		return;
	case NO_BUFFER:
		not_ready(qp);
		break;
	case INVALID:
		rxe_responder_refuse(qp, RXE_NAK_INVALID, resp->psn);
		break;
	case FORBIDDEN:
		rxe_responder_refuse(qp, RXE_NAK_ACCESS, resp->psn);
		break;
	case BROKEN:
		rxe_responder_refuse(qp, RXE_NAK_OPERATION, resp->psn);
		break;
	}
	resp->gap = false;
	rxe_reorder_clear(qp, &resp->early);
}

/* A peer that has gone must not keep the device's room from other QPs. */
static void expire_early(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	ktime_t now = ktime_get();

	if (!resp->gap_deadline)
		resp->gap_deadline = ktime_add_ms(now, MAX_GAP_MS);
	if (now < resp->gap_deadline) {
		rxe_qp_wake_at(qp, resp->gap_deadline);
		return;
	}
	rxe_note_drop(qp->rxe, RXE_CNT_DROP_SEQUENCE, qp->qpn, resp->psn);
	rxe_reorder_clear(qp, &resp->early);
}

/* See to the packets that are waiting: for their pages, or for their turn. */
void rxe_responder_resume(struct rxe_qp *qp)
{
	const struct rxe_packet *pkt = rxe_reorder_peek(&qp->resp.early,
							qp->resp.psn);

	if (pkt && !rxe_nak_is_fatal(qp->resp.nak))
		receive_expected(qp, pkt);
	if (qp->resp.early.count)
		expire_early(qp);
}

/*
 * After a loss, the inbox requester sends everything again. An ACK for what it
 * has not yet got back to makes it lose count: it stalls, or gives a read other
 * PSNs than before and takes the wrong data. It is known by MigReq, which is
 * set by every QP that has no alternate path armed, but not by inbox.
 */
static bool may_be_overtaken(const struct rxe_packet *pkt)
{
	return pkt->migrated;
}

static void receive_duplicate(struct rxe_qp *qp, const struct rxe_packet *pkt,
			      u32 psn)
{
	struct rxe_responder *resp = &qp->resp;

	rxe_qp_drop(qp, RXE_CNT_DUPLICATE_REQUEST, pkt);
	if (pkt->flags & RXE_FETCH) {
		rxe_reply_again(qp, pkt, psn);
	} else if (pkt->ack_request) {
		if (!may_be_overtaken(pkt) &&
		    (!resp->ack_due || rxe_psn_before(resp->ack_psn, psn)))
			resp->ack_psn = psn;
		resp->ack_due = true;
	}
}

static void receive_early(struct rxe_qp *qp, const struct rxe_packet *pkt,
			  u32 psn)
{
	struct rxe_responder *resp = &qp->resp;
	/* Behind a packet that only waits for its pages, nothing is lost. */
	bool of_use = may_be_overtaken(pkt) ||
		      rxe_reorder_peek(&resp->early, psn - 1);

	rxe_count(qp->rxe, RXE_CNT_EARLY_REQUEST);
	resp->gap = !resp->not_ready;
	if (resp->not_ready || !of_use ||
	    !rxe_reorder_keep(qp, &resp->early, pkt, psn, resp->psn))
		rxe_qp_drop(qp, RXE_CNT_DROP_SEQUENCE, pkt);
}

static void receive_reliable(struct rxe_qp *qp, const struct rxe_packet *pkt)
{
	struct rxe_responder *resp = &qp->resp;
	u32 psn = rxe_psn_expand(pkt->psn, resp->psn);

	if (rxe_nak_is_fatal(resp->nak))
		rxe_qp_drop(qp, RXE_CNT_DROP_QP_STATE, pkt);
	else if (psn == resp->psn)
		receive_expected(qp, pkt);
	else if (rxe_psn_before(psn, resp->psn))
		receive_duplicate(qp, pkt, psn);
	else
		receive_early(qp, pkt, psn);
}

/* UC gives up on a message that has a hole, and starts afresh with the next. */
static void receive_unreliable(struct rxe_qp *qp, const struct rxe_packet *pkt)
{
	static const enum rxe_counter reasons[] = {
		[NO_BUFFER] = RXE_CNT_DROP_NO_BUFFER,
		[PAGING] = RXE_CNT_DROP_NO_BUFFER,
		[INVALID] = RXE_CNT_INVALID_REQUEST,
		[FORBIDDEN] = RXE_CNT_ACCESS_VIOLATION,
		[BROKEN] = RXE_CNT_OPERATION_ERROR,
	};
	struct rxe_responder *resp = &qp->resp;
	u32 psn = rxe_psn_expand(pkt->psn, resp->psn);
	enum verdict verdict;

	if (pkt->flags & RXE_FIRST) {
		resp->message = 0;
		resp->psn = psn;
	} else if (psn != resp->psn || !resp->message) {
		resp->message = 0;
		rxe_qp_drop(qp, RXE_CNT_DROP_SEQUENCE, pkt);
		return;
	}

	verdict = execute(qp, pkt);
	if (verdict == DONE)
		return;
	resp->message = 0;
	rxe_qp_drop(qp, reasons[verdict], pkt);
	if (resp->reported)
		rxe_qp_set_state(qp, IB_QPS_ERR);
}

void rxe_responder_receive(struct rxe_qp *qp, const struct rxe_packet *pkt)
{
	if (qp->state == IB_QPS_RTR && !qp->resp.established) {
		qp->resp.established = true;
		rxe_qp_raise(qp, IB_EVENT_COMM_EST);
	}

	if (qp->service == RXE_RC)
		receive_reliable(qp, pkt);
	else
		receive_unreliable(qp, pkt);
}
