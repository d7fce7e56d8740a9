// SPDX-License-Identifier: GPL-2.0-only
/*
 * Posting. A user fills the rings itself, and calls post_send() with no work
 * request as a doorbell. For the kernel we fill them in the same format, so
 * that the transport has one way in.
 */
#include "qp.h"

static void encode_operands(const struct rxe_qp *qp, struct rxe_abi_send_wr *to,
			    const struct ib_send_wr *wr)
{
	if (qp->service == RXE_UD) {
		to->ud.qpn = ud_wr(wr)->remote_qpn;
		to->ud.qkey = ud_wr(wr)->remote_qkey;
		to->ud.pkey_index = ud_wr(wr)->pkey_index;
		to->ud.ah = to_rxe_ah(ud_wr(wr)->ah)->number;
		return;
	}

	switch (wr->opcode) {
	case IB_WR_RDMA_WRITE:
	case IB_WR_RDMA_WRITE_WITH_IMM:
	case IB_WR_RDMA_READ:
	case IB_WR_RDMA_READ_WITH_INV:
		to->rdma.va = rdma_wr(wr)->remote_addr;
		to->rdma.rkey = rdma_wr(wr)->rkey;
		break;
	case IB_WR_ATOMIC_CMP_AND_SWP:
	case IB_WR_ATOMIC_FETCH_AND_ADD:
		to->atomic.va = atomic_wr(wr)->remote_addr;
		to->atomic.compare_add = atomic_wr(wr)->compare_add;
		to->atomic.swap = atomic_wr(wr)->swap;
		to->atomic.rkey = atomic_wr(wr)->rkey;
		break;
	case IB_WR_REG_MR:
		to->reg.mr_key = reg_wr(wr)->mr->lkey;
		to->reg.new_key = reg_wr(wr)->key;
		to->reg.access = reg_wr(wr)->access;
		break;
	default:
		break;
	}
}

static int encode_buffers(const struct rxe_qp *qp, struct rxe_abi_send *entry,
			  const struct ib_send_wr *wr)
{
	u32 length = 0;
	int i;

	if ((u32)wr->num_sge > qp->cap.max_send_sge)
		return -EINVAL;

	if (!(wr->send_flags & IB_SEND_INLINE)) {
		entry->buffers.num_sge = wr->num_sge;
		memcpy(entry->sge, wr->sg_list,
		       wr->num_sge * sizeof(*wr->sg_list));
		return 0;
	}

	for (i = 0; i < wr->num_sge; i++) {
		const struct ib_sge *sge = &wr->sg_list[i];

		if (sge->length > qp->cap.max_inline_data - length)
			return -EINVAL;
		memcpy((u8 *)entry->sge + length, (void *)(uintptr_t)sge->addr,
		       sge->length);
		length += sge->length;
	}
	entry->buffers.length = length;
	return 0;
}

static int encode(struct rxe_qp *qp, struct rxe_abi_send *entry,
		  const struct ib_send_wr *wr)
{
	u32 opcode = wr->opcode;
	const struct rxe_wr_type *type = rxe_wr_type_of(qp, opcode);

	entry->wr.wr_id = wr->wr_id;
	entry->wr.opcode = opcode;
	entry->wr.flags = wr->send_flags;
	entry->wr.imm = wr->ex.imm_data;
	entry->buffers = (struct rxe_abi_buffers){};

	/* It will only be flushed. ib_drain_sq() posts a write to any QP. */
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		return 0;

	/* The kernel's verbs have no structure for the operands of these. */
	if (!type || opcode == IB_WR_BIND_MW || opcode == IB_WR_FLUSH ||
	    opcode == IB_WR_ATOMIC_WRITE)
		return -EINVAL;

	encode_operands(qp, &entry->wr, wr);
	return type->kind == RXE_WR_LOCAL ? 0 : encode_buffers(qp, entry, wr);
}

static int post_one_send(struct rxe_qp *qp, const struct ib_send_wr *wr)
{
	struct rxe_abi_send *entry = rxe_ring_reserve(&qp->req.ring);
	int err = entry ? encode(qp, entry, wr) : -ENOMEM;

	if (!err)
		rxe_ring_produce(&qp->req.ring);
	return err;
}

/*
 * The answer that is due will run the QP, and what has been posted by then goes
 * out together, for one ACK. That is little loss of time while packets queue
 * anyway. A user may count microseconds, so it must also be sending a stream.
 */
static bool can_wait_for_answer(const struct rxe_qp *qp)
{
	const struct rxe_requester *req = &qp->req;

	if (qp->user && req->nxt - req->una < RXE_WINDOW_MIN)
		return false;
	return qp->state == IB_QPS_RTS && req->wait == RXE_WAIT_ACK &&
	       req->timed_at && rxe_window_is_queueing(&req->window);
}

static int user_doorbell(struct rxe_qp *qp)
{
	struct rxe_ring *ring = &qp->req.ring;
	int err = 0;

	rxe_qp_lock(qp);
	if (qp->state < IB_QPS_RTS) {
		/* The post fails, so its entries must not be sent later. */
		rxe_ring_consume(ring, rxe_ring_count(ring));
		err = -EINVAL;
	} else if (!can_wait_for_answer(qp)) {
		rxe_qp_run(qp);
	}
	rxe_qp_unlock(qp);
	return err;
}

/*
 * The network stack cannot be entered with interrupts off. Nor can it from
 * IPoIB's transmit path, which a train may have led to.
 */
static void kernel_doorbell(struct rxe_qp *qp)
{
	if (irqs_disabled() || (rxe_is_ib(qp->rxe) && in_softirq())) {
		rxe_qp_defer(qp);
		return;
	}
	rxe_qp_lock(qp);
	if (!can_wait_for_answer(qp))
		rxe_qp_run(qp);
	rxe_qp_unlock(qp);
}

/* Callers look at *@bad_wr after a success too, and expect it untouched. */
int rxe_post_send(struct ib_qp *ibqp, const struct ib_send_wr *wr,
		  const struct ib_send_wr **bad_wr)
{
	struct rxe_qp *qp = to_rxe_qp(ibqp);
	unsigned long flags;
	int err = 0;

	if (qp->user && !wr)
		return user_doorbell(qp);
	if (qp->user || READ_ONCE(qp->state) < IB_QPS_RTS) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&qp->post_lock, flags);
	for (; wr && !err; wr = wr->next) {
		err = post_one_send(qp, wr);
		if (err)
			*bad_wr = wr;
	}
	spin_unlock_irqrestore(&qp->post_lock, flags);

	kernel_doorbell(qp);
	return err;
}

static int post_one_receive(struct rxe_ring *ring, u32 max_sge,
			    const struct ib_recv_wr *wr)
{
	struct rxe_abi_recv *entry = rxe_ring_reserve(ring);

	/* A user's ring has a producer already. */
	if (ring->mapping || (u32)wr->num_sge > max_sge)
		return -EINVAL;
	if (!entry)
		return -ENOMEM;

	entry->wr_id = wr->wr_id;
	entry->buffers.num_sge = wr->num_sge;
	memcpy(entry->sge, wr->sg_list, wr->num_sge * sizeof(*wr->sg_list));
	rxe_ring_produce(ring);
	return 0;
}

static int post_receives(struct rxe_ring *ring, u32 max_sge,
			 const struct ib_recv_wr *wr,
			 const struct ib_recv_wr **bad_wr)
{
	int err = 0;

	for (; wr && !err; wr = wr->next) {
		err = post_one_receive(ring, max_sge, wr);
		if (err)
			*bad_wr = wr;
	}
	return err;
}

int rxe_post_recv(struct ib_qp *ibqp, const struct ib_recv_wr *wr,
		  const struct ib_recv_wr **bad_wr)
{
	struct rxe_qp *qp = to_rxe_qp(ibqp);
	unsigned long flags;
	int err;

	if (ibqp->srq || READ_ONCE(qp->state) == IB_QPS_RESET) {
		*bad_wr = wr;
		return -EINVAL;
	}

	spin_lock_irqsave(&qp->post_lock, flags);
	err = post_receives(&qp->resp.ring, qp->cap.max_recv_sge, wr, bad_wr);
	spin_unlock_irqrestore(&qp->post_lock, flags);

	/* Pairs with rxe_qp_set_state(), so that one of us sees to the flush. */
	smp_mb();
	if (READ_ONCE(qp->state) == IB_QPS_ERR)
		rxe_qp_defer(qp);
	return err;
}

int rxe_post_srq_recv(struct ib_srq *ibsrq, const struct ib_recv_wr *wr,
		      const struct ib_recv_wr **bad_wr)
{
	struct rxe_srq *srq = to_rxe_srq(ibsrq);
	unsigned long flags;
	int err;

	spin_lock_irqsave(&srq->lock, flags);
	err = post_receives(&srq->ring, srq->max_sge, wr, bad_wr);
	spin_unlock_irqrestore(&srq->lock, flags);
	return err;
}
