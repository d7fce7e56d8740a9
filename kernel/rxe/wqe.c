// SPDX-License-Identifier: GPL-2.0-only
/* Work requests: out of their rings, into the transport, and on to a CQ. */
#include <linux/nospec.h>

#include "qp.h"

#define RC	  BIT(IB_QPT_RC)
#define CONNECTED (RC | BIT(IB_QPT_UC))
#define ANY	  (CONNECTED | BIT(IB_QPT_UD) | BIT(IB_QPT_GSI) | BIT(IB_QPT_SMI))

/* The suffix tells what the final packet carries besides. */
#define DATA(types, wc, op, suffix)                                 \
	{                                                           \
		types, RXE_WR_DATA, wc, RXE_OP_##op##_ONLY##suffix, \
			RXE_OP_##op##_FIRST, RXE_OP_##op##_MIDDLE,  \
			RXE_OP_##op##_LAST##suffix                  \
	}

static const struct rxe_wr_type wr_types[] = {
	[IB_WR_SEND] = DATA(ANY, IB_WC_SEND, SEND, /* none */),
	[IB_WR_SEND_WITH_IMM] = DATA(ANY, IB_WC_SEND, SEND, _IMM),
	[IB_WR_SEND_WITH_INV] = DATA(RC, IB_WC_SEND, SEND, _INV),
	[IB_WR_RDMA_WRITE] = DATA(CONNECTED, IB_WC_RDMA_WRITE, WRITE,
				  /* none */),
	[IB_WR_RDMA_WRITE_WITH_IMM] = DATA(CONNECTED, IB_WC_RDMA_WRITE, WRITE,
					   _IMM),

	[IB_WR_RDMA_READ] = { RC, RXE_WR_FETCH, IB_WC_RDMA_READ, RXE_OP_READ },
	[IB_WR_RDMA_READ_WITH_INV] = { RC, RXE_WR_FETCH, IB_WC_RDMA_READ,
				       RXE_OP_READ },
	[IB_WR_ATOMIC_CMP_AND_SWP] = { RC, RXE_WR_FETCH, IB_WC_COMP_SWAP,
				       RXE_OP_COMPARE_SWAP },
	[IB_WR_ATOMIC_FETCH_AND_ADD] = { RC, RXE_WR_FETCH, IB_WC_FETCH_ADD,
					 RXE_OP_FETCH_ADD },
	[IB_WR_ATOMIC_WRITE] = { RC, RXE_WR_FETCH, IB_WC_ATOMIC_WRITE,
				 RXE_OP_ATOMIC_WRITE },
	[IB_WR_FLUSH] = { RC, RXE_WR_FETCH, IB_WC_FLUSH, RXE_OP_FLUSH },

	[IB_WR_LOCAL_INV] = { CONNECTED, RXE_WR_LOCAL, IB_WC_LOCAL_INV },
	[IB_WR_BIND_MW] = { CONNECTED, RXE_WR_LOCAL, IB_WC_BIND_MW },
	[IB_WR_REG_MR] = { CONNECTED, RXE_WR_LOCAL, IB_WC_REG_MR },
};

/* Stands in for an opcode that the QP does not have. */
static const struct rxe_wr_type invalid_type = { .kind = RXE_WR_LOCAL };

const struct rxe_wr_type *rxe_wr_type_of(const struct rxe_qp *qp, u32 opcode)
{
	const struct rxe_wr_type *type;

	if (opcode >= ARRAY_SIZE(wr_types) ||
	    (opcode == IB_WR_REG_MR && qp->user))
		return NULL;
	type = &wr_types[array_index_nospec(opcode, ARRAY_SIZE(wr_types))];
	return type->qp_types & BIT(qp->ibqp->qp_type) ? type : NULL;
}

/* The compiler must not go back to the user's memory for what it has copied. */
static void copy_once(void *to, const void *from, size_t size)
{
	memcpy(to, from, size);
	barrier();
}

static u64 copy_sge_list(struct ib_sge *to, const struct ib_sge *from,
			 u32 count)
{
	u64 length = 0;

	copy_once(to, from, count * sizeof(*to));
	while (count--)
		length += to[count].length;
	return length;
}

static enum ib_wc_status copy_buffers(struct rxe_qp *qp, struct rxe_wqe *wqe,
				      const struct rxe_abi_send *entry)
{
	u32 num_sge = READ_ONCE(entry->buffers.num_sge);
	u64 length = READ_ONCE(entry->buffers.length);
	u8 op = wqe->type->only;

	if (op == RXE_OP_FLUSH) {
		wqe->length = length;
		return IB_WC_SUCCESS;
	}

	/* ibv_wr_set_inline_data() gives a length and no list, but no flag. */
	if (op == RXE_OP_ATOMIC_WRITE)
		wqe->is_inline = true;
	else if (wqe->type->kind == RXE_WR_DATA)
		wqe->is_inline = wqe->wr.flags & IB_SEND_INLINE || !num_sge;
	else if (wqe->wr.flags & IB_SEND_INLINE)
		return IB_WC_LOC_QP_OP_ERR;

	if (wqe->is_inline) {
		if (length > qp->cap.max_inline_data)
			return IB_WC_LOC_LEN_ERR;
		copy_once(wqe->sge, entry->sge, length);
	} else {
		if (num_sge > qp->cap.max_send_sge)
			return IB_WC_LOC_QP_OP_ERR;
		length = copy_sge_list(wqe->sge, entry->sge, num_sge);
	}

	if (wqe->type->kind == RXE_WR_FETCH && op != RXE_OP_READ) {
		if (length < sizeof(u64))
			return IB_WC_LOC_LEN_ERR;
		length = sizeof(u64);
	}
	if (length > RXE_MAX_MESSAGE)
		return IB_WC_LOC_LEN_ERR;
	if (wqe->wr.opcode == IB_WR_RDMA_READ_WITH_INV && !num_sge)
		return IB_WC_LOC_QP_OP_ERR;

	wqe->length = length;
	return IB_WC_SUCCESS;
}

static u32 psns_needed(const struct rxe_qp *qp, const struct rxe_wqe *wqe)
{
	if (wqe->status != IB_WC_SUCCESS || wqe->type->kind == RXE_WR_LOCAL)
		return 0;
	/* A QP that is being flushed may never have had an MTU. */
	if (!qp->attr.mtu || wqe->type->only == RXE_OP_FLUSH)
		return 1;
	return rxe_packet_count(wqe->length, qp->attr.mtu);
}

/*
 * Copy the next send work request, check it, and give it its PSNs. It keeps its
 * place in the ring until it completes, so the ring tells when the queue is full.
 */
struct rxe_wqe *rxe_wqe_fetch(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	u32 held = req->tail - req->head;
	const struct rxe_abi_send *entry = rxe_ring_peek(&req->ring, held);
	struct rxe_wqe *wqe;

	if (!entry || held > req->wqe_mask)
		return NULL;

	wqe = rxe_wqe_at(req, req->tail++);
	copy_once(&wqe->wr, &entry->wr, sizeof(wqe->wr));
	wqe->type = rxe_wr_type_of(qp, wqe->wr.opcode) ?: &invalid_type;
	wqe->status = IB_WC_SUCCESS;
	wqe->started = false;
	wqe->is_inline = false;
	wqe->length = 0;

	if (wqe->type == &invalid_type)
		wqe->status = IB_WC_LOC_QP_OP_ERR;
	else if (wqe->type->kind != RXE_WR_LOCAL)
		wqe->status = copy_buffers(qp, wqe, entry);

	wqe->psn = req->assigned;
	wqe->end = wqe->psn + psns_needed(qp, wqe);
	req->assigned = wqe->end;
	return wqe;
}

/* The WQE that has @psn, which is between una and max. */
struct rxe_wqe *rxe_wqe_find(const struct rxe_requester *req, u32 psn)
{
	u32 n = req->head;

	while (n + 1 != req->tail &&
	       !rxe_psn_before(psn, rxe_wqe_at(req, n)->end))
		n++;
	return rxe_wqe_at(req, n);
}

static void push(struct rxe_qp *qp, struct ib_cq *cq, struct ib_wc *wc,
		 bool solicited)
{
	wc->qp = qp->ibqp;
	wc->port_num = RXE_PORT;
	if (rxe_cq_push(to_rxe_cq(cq), wc, solicited) &&
	    qp->state != IB_QPS_ERR) {
		rxe_qp_raise(qp, IB_EVENT_QP_FATAL);
		rxe_qp_set_state(qp, IB_QPS_ERR);
	}
}

/* Retire the oldest send WQE. */
void rxe_wqe_complete(struct rxe_qp *qp, enum ib_wc_status status)
{
	struct rxe_requester *req = &qp->req;
	const struct rxe_wqe *wqe = rxe_wqe_at(req, req->head);

	if (req->next == req->head)
		req->next++;
	req->head++;
	/* First, because whoever sees the completion may post at once. */
	rxe_ring_consume(&req->ring, 1);

	if (status == IB_WC_SUCCESS && wqe->type->wc_opcode == IB_WC_SEND)
		rxe_count(qp->rxe, RXE_CNT_SENDS);

	if (status != IB_WC_SUCCESS || qp->signal_all ||
	    wqe->wr.flags & IB_SEND_SIGNALED) {
		struct ib_wc wc = {
			.wr_id = wqe->wr.wr_id,
			.status = status,
			.opcode = wqe->type->wc_opcode,
			.byte_len = wqe->length,
		};

		push(qp, qp->ibqp->send_cq, &wc, false);
	}
}

int rxe_recv_ring_init(struct rxe_ring *ring, u32 max_wr, u32 max_sge,
		       struct ib_udata *udata, struct rxe_abi_mapping *reply)
{
	return rxe_ring_init(ring, max_wr,
			     sizeof(struct rxe_abi_recv) +
				     max_sge * sizeof(struct ib_sge),
			     udata, reply);
}

bool rxe_recv_ring_take(struct rxe_ring *ring, u32 max_sge,
			struct rxe_recv_wqe *wqe)
{
	const struct rxe_abi_recv *entry = rxe_ring_peek(ring, 0);
	u32 num_sge;

	if (!entry)
		return false;

	num_sge = READ_ONCE(entry->buffers.num_sge);
	wqe->wr_id = entry->wr_id;
	wqe->malformed = num_sge > max_sge;
	wqe->length = copy_sge_list(wqe->sge, entry->sge,
				    wqe->malformed ? 0 : num_sge);
	rxe_ring_consume(ring, 1);
	return true;
}

/* Have a receive WQE in hand. One from an abandoned message is used again. */
bool rxe_recv_take(struct rxe_qp *qp)
{
	struct rxe_responder *resp = &qp->resp;
	struct ib_srq *srq = qp->ibqp->srq;

	if (!resp->has_wqe && srq)
		resp->has_wqe = rxe_srq_take(to_rxe_srq(srq), resp->wqe);
	else if (!resp->has_wqe)
		resp->has_wqe = rxe_recv_ring_take(
			&resp->ring, qp->cap.max_recv_sge, resp->wqe);
	return resp->has_wqe;
}

enum ib_wc_status rxe_recv_place(struct rxe_qp *qp, u32 offset,
				 const void *data, u32 len)
{
	const struct rxe_recv_wqe *wqe = qp->resp.wqe;
	struct ib_pd *pd = qp->ibqp->srq ? qp->ibqp->srq->pd : qp->ibqp->pd;

	if (wqe->malformed)
		return IB_WC_LOC_QP_OP_ERR;
	if (offset + len > min_t(u64, wqe->length, RXE_MAX_MESSAGE))
		return IB_WC_LOC_LEN_ERR;
	return rxe_access_status(
		rxe_sge_write(qp, pd, wqe->sge, offset, data, len));
}

static void retire_recv(struct rxe_qp *qp, struct ib_wc *wc, bool solicited)
{
	wc->wr_id = qp->resp.wqe->wr_id;
	qp->resp.has_wqe = false;
	push(qp, qp->ibqp->recv_cq, wc, solicited);
}

/* @wc has what the message's @last packet does not tell. */
void rxe_recv_complete(struct rxe_qp *qp, struct ib_wc *wc,
		       const struct rxe_packet *last)
{
	wc->opcode = last->flags & RXE_WRITE ? IB_WC_RECV_RDMA_WITH_IMM :
					       IB_WC_RECV;
	if (last->flags & RXE_IMM) {
		wc->wc_flags |= IB_WC_WITH_IMM;
		wc->ex.imm_data = cpu_to_be32(last->imm);
	} else if (last->flags & RXE_IETH) {
		wc->wc_flags |= IB_WC_WITH_INVALIDATE;
		wc->ex.invalidate_rkey = last->imm;
	}
	rxe_count(qp->rxe, RXE_CNT_RECEIVES);
	retire_recv(qp, wc, last->solicited);
}

void rxe_recv_fail(struct rxe_qp *qp, enum ib_wc_status status)
{
	struct ib_wc wc = { .status = status, .opcode = IB_WC_RECV };

	retire_recv(qp, &wc, false);
}
