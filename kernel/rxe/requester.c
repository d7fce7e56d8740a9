// SPDX-License-Identifier: GPL-2.0-only
/*
 * From send WQEs to request packets. A packet is a function of its WQE and its
 * PSN alone, so sending one again needs no state to be rewound.
 */
#include "qp.h"

#define QKEY_USE_OWN BIT(31)
#define MAX_UNASKED  64U /* packets from one ACK request to the next */

/* Fill in the extension headers; the opcode decides which of them are sent. */
static void describe(const struct rxe_qp *qp, const struct rxe_wqe *wqe,
		     struct rxe_packet *pkt)
{
	const struct rxe_abi_send_wr *wr = &wqe->wr;

	pkt->pkey = rxe_qp_pkey(qp, qp->qpn == RXE_GSI_QPN ?
					    wr->ud.pkey_index :
					    qp->attr.pkey_index);
	pkt->qpn = qp->attr.dest_qpn;
	pkt->imm = pkt->flags & RXE_IMM ? be32_to_cpu(wr->imm) :
					  wr->invalidate_key;
	pkt->solicited = wr->flags & IB_SEND_SOLICITED &&
			 pkt->flags & RXE_LAST &&
			 pkt->flags & (RXE_SEND | RXE_IMM);

	if (pkt->flags & RXE_DETH) {
		pkt->qpn = wr->ud.qpn;
		pkt->qkey = wr->ud.qkey & QKEY_USE_OWN ? qp->attr.qkey :
							 wr->ud.qkey;
		pkt->src_qpn = qp->qpn;
	} else if (pkt->flags & RXE_ATOMIC_ETH) {
		bool swap = pkt->opcode == RXE_OP_COMPARE_SWAP;

		pkt->va = wr->atomic.va;
		pkt->rkey = wr->atomic.rkey;
		pkt->operand = swap ? wr->atomic.swap : wr->atomic.compare_add;
		pkt->compare = swap ? wr->atomic.compare_add : 0;
	} else if (pkt->flags & RXE_FETH) {
		pkt->feth = wr->flush.placement & RXE_FLUSH_PLACEMENT;
		pkt->feth |= wr->flush.selectivity ? RXE_FLUSH_REGION : 0;
		pkt->va = wr->flush.va;
		pkt->rkey = wr->flush.rkey;
		pkt->dma_len = wqe->length;
	} else if (pkt->flags & RXE_RETH) {
		pkt->va = wr->rdma.va;
		pkt->rkey = wr->rdma.rkey;
		pkt->dma_len = wqe->length;
	}
}

static u8 operation_at(const struct rxe_wqe *wqe, u32 psn)
{
	bool last = psn + 1 == wqe->end;

	if (wqe->type->kind == RXE_WR_FETCH)
		return wqe->type->only;
	if (psn == wqe->psn)
		return last ? wqe->type->only : wqe->type->first;
	return last ? wqe->type->last : wqe->type->middle;
}

/*
 * Send the packet of @wqe that has the PSNs from @psn to @end: one, unless it
 * asks for a read. False if that must wait, or the WQE has failed.
 */
static bool send_packet(struct rxe_qp *qp, struct rxe_train *train,
			struct rxe_wqe *wqe, u32 psn, u32 end, bool ask)
{
	bool again = rxe_psn_before(psn, qp->req.max);
	u32 offset = (psn - wqe->psn) * qp->attr.mtu;
	u32 rest = wqe->length - offset;
	struct rxe_packet pkt;
	u8 *payload;
	int err = 0;

	rxe_packet_set_opcode(&pkt, qp->service | operation_at(wqe, psn));
	describe(qp, wqe, &pkt);
	pkt.psn = psn;
	pkt.ack_request = ask;
	pkt.len = 0;
	if (pkt.flags & RXE_PAYLOAD)
		pkt.len = pkt.flags & RXE_LAST ? rest : qp->attr.mtu;
	if (pkt.opcode == RXE_OP_READ) {
		pkt.va += offset;
		pkt.dma_len = min(rest, (end - psn) * qp->attr.mtu);
	}

	payload = rxe_train_reserve(train, rxe_packet_size(&pkt),
				    again ? RXE_ALONE : 0);
	if (!payload)
		return false;

	payload = rxe_packet_build(&pkt, payload);
	if (wqe->is_inline)
		memcpy(payload, (u8 *)wqe->sge + offset, pkt.len);
	else
		err = rxe_sge_read(qp, wqe->sge, offset, payload, pkt.len);
	if (err && err != -EAGAIN)
		wqe->status = IB_WC_LOC_PROT_ERR;
	if (err)
		return false;
	rxe_train_commit(train);

	if (again)
		rxe_count(qp->rxe, RXE_CNT_RESENT_PACKETS);
	return true;
}

static struct rxe_piece *piece_of(struct rxe_requester *req, u32 psn)
{
	u32 n = req->fetch_head;

	while (n + 1 != req->fetch_tail &&
	       !rxe_psn_before(psn, rxe_piece_at(req, n)->end))
		n++;
	return rxe_piece_at(req, n);
}

/*
 * The first response that is missing, or else the end of the piece. Every repeat
 * starts there: once inbox has answered one, it ignores any that starts earlier.
 */
u32 rxe_piece_gap(struct rxe_requester *req, struct rxe_piece *piece)
{
	if (rxe_psn_before(piece->missing, req->una))
		piece->missing = req->una;
	while (piece->missing != piece->end &&
	       rxe_reorder_peek(&req->early, piece->missing))
		piece->missing++;
	return piece->missing;
}

u32 rxe_piece_gap_end(struct rxe_requester *req, const struct rxe_piece *piece)
{
	u32 end = piece->missing;

	while (end != piece->end && !rxe_reorder_peek(&req->early, end))
		end++;
	return end;
}

/* Send again the packet that has @psn, or ask for the first gap of its piece. */
static bool send_repeat(struct rxe_qp *qp, struct rxe_train *train, u32 psn)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_wqe *wqe = rxe_wqe_find(req, psn);
	u32 end = psn + 1;

	if (wqe->type->kind == RXE_WR_FETCH) {
		struct rxe_piece *piece = piece_of(req, psn);

		psn = rxe_piece_gap(req, piece);
		end = rxe_piece_gap_end(req, piece);
	}
	if (psn == end || wqe->status != IB_WC_SUCCESS)
		return true;
	if (psn == req->nak_psn)
		req->nak_end = end;
	return send_packet(qp, train, wqe, psn, end, true);
}

/* Those that retry.c has picked. */
static bool send_repeats(struct rxe_qp *qp, struct rxe_train *train)
{
	struct rxe_requester *req = &qp->req;

	for (; req->resend_count; req->resend_count--) {
		u32 psn = req->resend[req->resend_count - 1];

		if (psn - req->una < req->nxt - req->una &&
		    !send_repeat(qp, train, psn))
			return false;
	}
	return true;
}

/*
 * How many PSNs the next new request of a fetch may take, if any. A responder
 * sends a read as fast as it can, so a long one is asked for in pieces that fit
 * the window.
 */
static u32 fetch_size(struct rxe_qp *qp, const struct rxe_wqe *wqe, u32 room)
{
	struct rxe_requester *req = &qp->req;
	u32 rest = wqe->end - req->nxt;

	if (req->fetch_tail - req->fetch_head >= (qp->attr.max_rd_atomic ?: 1))
		return 0;
	if (rest <= room)
		return rest;
	return room >= req->window.size / 4 || req->crawl ? room : 0;
}

static bool send_reliable(struct rxe_qp *qp, struct rxe_train *train,
			  struct rxe_wqe *wqe)
{
	struct rxe_requester *req = &qp->req;
	u32 window = req->crawl ? 1 : req->window.size;
	bool fetch = wqe->type->kind == RXE_WR_FETCH;
	u32 flight = req->nxt - req->una;
	bool fresh = req->nxt == req->max;
	u32 psn = req->nxt, end = psn + 1;
	bool ask;

	/* Responses that wait behind a gap have left the network. */
	if (!req->crawl && fresh)
		window = min(window + req->early.count, RXE_WINDOW_MAX);
	if (flight >= window)
		return false;
	/* Stop for others only where an answer has been asked for. */
	if (fresh && !req->unasked &&
	    !rxe_crowd_admits(qp, wqe->end - req->una))
		return false;
	if (fetch && fresh) {
		end = psn + fetch_size(qp, wqe, window - flight);
		if (end == psn)
			return false;
	} else if (fetch) {
		struct rxe_piece *piece = piece_of(req, psn);

		psn = rxe_piece_gap(req, piece);
		end = piece->end;
	}

	/* Often enough to keep the window moving, and wherever we may stop. */
	ask = fetch || end == wqe->end || flight + 1 == window ||
	      req->unasked + 1 >= min(window / 4, MAX_UNASKED);
	if (psn != end && !send_packet(qp, train, wqe, psn, end, ask))
		return false;

	req->unasked = ask ? 0 : req->unasked + 1;
	req->nxt = end;
	if (fresh) {
		req->max = end;
		if (fetch)
			*rxe_piece_at(req, req->fetch_tail++) =
				(struct rxe_piece){ psn, end, psn };
		if (ask)
			rxe_retry_sent(qp, psn);
	}
	return true;
}

/* Nothing acknowledges UC and UD, so a packet is done with once it is made. */
static void pass_unreliable(struct rxe_requester *req)
{
	req->max = ++req->nxt;
	req->executed = req->nxt;
}

static bool send_unreliable(struct rxe_qp *qp, struct rxe_train *train,
			    struct rxe_wqe *wqe)
{
	struct rxe_requester *req = &qp->req;

	if (!send_packet(qp, train, wqe, req->nxt, req->nxt + 1, false))
		return false;
	pass_unreliable(req);
	return true;
}

static bool send_datagram(struct rxe_qp *qp, struct rxe_train *train,
			  struct rxe_wqe *wqe)
{
	struct rxe_path path;

	if (rxe_ah_find_path(qp->ibqp->pd, &wqe->wr, &path)) {
		wqe->status = IB_WC_LOC_QP_OP_ERR;
		return false;
	}

	/* The specification wants neither a packet nor an error for this. */
	if (wqe->length > ib_mtu_enum_to_int(rxe_link_mtu(qp->rxe))) {
		rxe_note_drop(qp->rxe, RXE_CNT_DROP_TOO_LONG, qp->qpn,
			      wqe->psn);
		pass_unreliable(&qp->req);
		return true;
	}

	rxe_train_depart(train);
	rxe_qp_set_path(qp, &path);
	return send_unreliable(qp, train, wqe);
}

static int execute_locally(struct rxe_qp *qp, const struct rxe_abi_send_wr *wr)
{
	switch (wr->opcode) {
	case IB_WR_REG_MR:
		return rxe_mr_register(qp, wr);
	case IB_WR_BIND_MW:
		return rxe_mw_bind(qp, wr);
	default:
		return rxe_region_invalidate(qp, wr->invalidate_key);
	}
}

/*
 * A fence waits for earlier fetches. On an invalidation it waits for all that
 * is earlier, which may have to be read again from that very region.
 */
static bool start(struct rxe_qp *qp, struct rxe_wqe *wqe)
{
	struct rxe_requester *req = &qp->req;

	if (wqe->wr.flags & IB_SEND_FENCE &&
	    (wqe->wr.opcode == IB_WR_LOCAL_INV ?
		     req->head != req->next :
		     req->fetch_head != req->fetch_tail))
		return false;

	if (wqe->type->kind == RXE_WR_LOCAL && execute_locally(qp, &wqe->wr)) {
		wqe->status = IB_WC_MW_BIND_ERR;
		return false;
	}
	wqe->started = true;
	return true;
}

static bool send_next(struct rxe_qp *qp, struct rxe_train *train,
		      struct rxe_wqe *wqe)
{
	switch (qp->service) {
	case RXE_RC:
		return send_reliable(qp, train, wqe);
	case RXE_UC:
		return send_unreliable(qp, train, wqe);
	default:
		return send_datagram(qp, train, wqe);
	}
}

/* One packet, or one local operation. False if there is nothing to do now. */
static bool step(struct rxe_qp *qp, struct rxe_train *train)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_wqe *wqe = rxe_wqe_at(req, req->next);

	if (req->next == req->tail &&
	    (qp->state != IB_QPS_RTS || !rxe_wqe_fetch(qp)))
		return false;
	if (wqe->status != IB_WC_SUCCESS || (!wqe->started && !start(qp, wqe)))
		return false;
	if (req->nxt != wqe->end && !send_next(qp, train, wqe))
		return false;

	if (req->nxt == wqe->end) {
		req->next++;
		if (req->executed == wqe->end)
			rxe_completer_advance(qp);
	}
	return true;
}

/* Returns the steps taken: RXE_RUN_BUDGET means that there may be more. */
int rxe_requester_run(struct rxe_qp *qp, struct rxe_train *train)
{
	struct rxe_requester *req = &qp->req;
	int steps = 0;
	u32 una;

	if (req->wait != RXE_WAIT_RNR && send_repeats(qp, train)) {
		while (steps < RXE_RUN_BUDGET && rxe_qp_can_send(qp) &&
		       step(qp, train))
			steps++;
	}

	/*
	 * A WQE that went wrong here may be the oldest already. Or responses
	 * that waited for their pages may go in, and make room for more.
	 */
	una = req->una;
	rxe_completer_advance(qp);
	if (una != req->una)
		rxe_qp_defer(qp);
	return steps;
}
