// SPDX-License-Identifier: GPL-2.0-only
/* Completion queues. A user polls the ring itself; the kernel calls us. */
#include "rxe.h"

/* Bits of rxe_cq.pending. */
enum {
	CQ_COMPLETION,
	CQ_OVERFLOW,
};

static void call_handlers(struct work_struct *work)
{
	struct rxe_cq *cq = container_of(work, struct rxe_cq, work);
	struct ib_cq *ibcq = &cq->ibcq;
	struct ib_event overflow = {
		.device = ibcq->device,
		.element.cq = ibcq,
		.event = IB_EVENT_CQ_ERR,
	};

	/* A softirq that a handler raises then runs at once. */
	local_bh_disable();
	if (test_and_clear_bit(CQ_COMPLETION, &cq->pending) &&
	    ibcq->comp_handler)
		ibcq->comp_handler(ibcq, ibcq->cq_context);
	if (test_and_clear_bit(CQ_OVERFLOW, &cq->pending) &&
	    ibcq->event_handler)
		ibcq->event_handler(&overflow, ibcq->cq_context);
	local_bh_enable();
}

static void defer_handler(struct rxe_cq *cq, int which)
{
	set_bit(which, &cq->pending);
	queue_work(rxe_wq, &cq->work);
}

static int init_ring(struct rxe_ring *ring, unsigned int cqe,
		     struct ib_udata *udata)
{
	size_t entry_size = udata ? sizeof(struct ib_uverbs_wc) :
				    sizeof(struct ib_wc);
	struct rxe_abi_mapping reply = {};
	int err;

	if (!cqe || cqe > RXE_MAX_CQE)
		return -EINVAL;

	err = rxe_ring_init(ring, cqe, entry_size, udata, &reply);
	if (err)
		return err;
	err = rxe_respond(udata, &reply, sizeof(reply));
	if (err)
		rxe_ring_free(ring);
	return err;
}

int rxe_create_cq(struct ib_cq *ibcq, const struct ib_cq_init_attr *attr,
		  struct ib_udata *udata)
{
	struct rxe_dev *rxe = to_rxe(ibcq->device);
	struct rxe_cq *cq = to_rxe_cq(ibcq);
	int err;

	if (attr->flags)
		return -EOPNOTSUPP;

	err = rxe_quota_get(rxe, RXE_OBJECT_CQ);
	if (err)
		return err;
	err = init_ring(&cq->ring, attr->cqe, udata);
	if (err) {
		rxe_quota_put(rxe, RXE_OBJECT_CQ);
		return err;
	}

	spin_lock_init(&cq->lock);
	INIT_WORK(&cq->work, call_handlers);
	cq->user = udata;
	ibcq->cqe = cq->ring.mask;
	return 0;
}

int rxe_resize_cq(struct ib_cq *ibcq, unsigned int cqe, struct ib_udata *udata)
{
	struct rxe_cq *cq = to_rxe_cq(ibcq);
	struct rxe_ring fresh;
	int err;

	err = init_ring(&fresh, cqe, udata);
	if (err)
		return err;

	err = rxe_ring_replace(&cq->ring, &fresh, &cq->lock);
	ibcq->cqe = READ_ONCE(cq->ring.mask);
	rxe_ring_free(&fresh);
	return err;
}

int rxe_destroy_cq(struct ib_cq *ibcq, struct ib_udata *udata)
{
	struct rxe_cq *cq = to_rxe_cq(ibcq);

	cancel_work_sync(&cq->work);
	rxe_ring_free(&cq->ring);
	rxe_quota_put(to_rxe(ibcq->device), RXE_OBJECT_CQ);
	return 0;
}

int rxe_poll_cq(struct ib_cq *ibcq, int max, struct ib_wc *wc)
{
	struct rxe_cq *cq = to_rxe_cq(ibcq);
	unsigned long flags;
	int count, i;

	spin_lock_irqsave(&cq->lock, flags);
	count = min_t(int, max, rxe_ring_count(&cq->ring));
	for (i = 0; i < count; i++) {
		wc[i] = *(const struct ib_wc *)rxe_ring_peek(&cq->ring, 0);
		rxe_ring_consume(&cq->ring, 1);
	}
	spin_unlock_irqrestore(&cq->lock, flags);
	return count;
}

int rxe_req_notify_cq(struct ib_cq *ibcq, enum ib_cq_notify_flags how)
{
	struct rxe_cq *cq = to_rxe_cq(ibcq);
	unsigned long flags;
	bool missed;

	spin_lock_irqsave(&cq->lock, flags);
	cq->armed |= how & IB_CQ_SOLICITED_MASK;
	missed = cq->ring.producer != rxe_ring_their_consumer(&cq->ring);
	spin_unlock_irqrestore(&cq->lock, flags);
	return missed && how & IB_CQ_REPORT_MISSED_EVENTS;
}

static void write_for_user(struct ib_uverbs_wc *entry, const struct ib_wc *wc)
{
	*entry = (struct ib_uverbs_wc){
		.wr_id = wc->wr_id,
		.status = wc->status,
		.opcode = wc->opcode,
		.byte_len = wc->byte_len,
		.ex.imm_data = wc->ex.imm_data,
		.qp_num = wc->qp->qp_num,
		.src_qp = wc->src_qp,
		.pkey_index = wc->pkey_index,
		.slid = wc->slid,
		.sl = wc->sl,
		.dlid_path_bits = wc->dlid_path_bits,
		.wc_flags = wc->wc_flags & (IB_WC_GRH | IB_WC_WITH_IMM),
	};
	if (wc->wc_flags & IB_WC_WITH_INVALIDATE)
		entry->wc_flags |= RXE_ABI_WC_WITH_INV;
}

/*
 * The handler of a user's CQ is uverbs', which wakes a reader. That of a CQ which
 * ib_alloc_cq() polls is the core's, which schedules the poll.
 */
static bool handler_only_wakes(const struct rxe_cq *cq)
{
	return cq->user || (cq->ibcq.wc && cq->ibcq.poll_ctx != IB_POLL_DIRECT);
}

/* An overflow loses the completion, and is reported once. */
int rxe_cq_push(struct rxe_cq *cq, const struct ib_wc *wc, bool solicited)
{
	enum ib_cq_notify_flags wakes = IB_CQ_NEXT_COMP;
	unsigned long flags;
	void *entry;
	bool notify;

	if (solicited || wc->status != IB_WC_SUCCESS)
		wakes |= IB_CQ_SOLICITED;

	spin_lock_irqsave(&cq->lock, flags);
	entry = rxe_ring_reserve(&cq->ring);
	if (!entry) {
		if (!cq->overflowed)
			defer_handler(cq, CQ_OVERFLOW);
		cq->overflowed = true;
		spin_unlock_irqrestore(&cq->lock, flags);
		rxe_count(to_rxe(cq->ibcq.device), RXE_CNT_CQ_OVERFLOW);
		return -ENOSPC;
	}

	if (cq->user)
		write_for_user(entry, wc);
	else
		*(struct ib_wc *)entry = *wc;
	rxe_ring_produce(&cq->ring);

	notify = cq->armed & wakes;
	if (notify)
		cq->armed = 0;
	spin_unlock_irqrestore(&cq->lock, flags);

	if (notify && handler_only_wakes(cq))
		cq->ibcq.comp_handler(&cq->ibcq, cq->ibcq.cq_context);
	else if (notify)
		defer_handler(cq, CQ_COMPLETION);
	return 0;
}
