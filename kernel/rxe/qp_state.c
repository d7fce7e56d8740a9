// SPDX-License-Identifier: GPL-2.0-only
/* A QP's states and attributes. */
#include "qp.h"

/* There is no alternate path, and no rate limit. */
#define SUPPORTED_ATTRS ((IB_QP_DEST_QPN * 2 - 1) & ~IB_QP_ALT_PATH)

/* A peer that exceeds a small limit on fetches gets away with it. */
#define MIN_FETCH_SLOTS 16U

#define MAX_TIMER_CODE	31
#define MAX_RETRY_COUNT 7

/* Zero a structure from one member to its end. */
#define clear_from(ptr, member)                                     \
	memset((void *)(ptr) + offsetof(typeof(*(ptr)), member), 0, \
	       sizeof(*(ptr)) - offsetof(typeof(*(ptr)), member))

/* The caller runs the QP afterwards, which flushes what has to be flushed. */
void rxe_qp_set_state(struct rxe_qp *qp, enum ib_qp_state state)
{
	lockdep_assert_held(&qp->lock);

	if (state == qp->state)
		return;
	qp->draining = state == IB_QPS_SQD || state == IB_QPS_ERR;
	rxe_qp_stop_looking(qp);

	if (state == IB_QPS_ERR || state == IB_QPS_RESET) {
		rxe_reorder_clear(qp, &qp->req.early);
		rxe_reorder_clear(qp, &qp->resp.early);
	}

	/* Pairs with rxe_post_recv(): we see its entry, or it sees the state. */
	smp_store_mb(qp->state, state);
}

/* Back to how the QP was created. Work requests vanish with no completion. */
void rxe_qp_reset(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	struct rxe_responder *resp = &qp->resp;

	rxe_qp_set_state(qp, IB_QPS_RESET);
	rxe_tx_leave(qp);
	rxe_crowd_leave(qp);
	rxe_qp_set_path(qp, &(struct rxe_path){});

	rxe_ring_consume(&req->ring, rxe_ring_count(&req->ring));
	if (!qp->ibqp->srq)
		rxe_ring_consume(&resp->ring, rxe_ring_count(&resp->ring));

	kfree(req->pieces);
	kfree(resp->fetches);
	clear_from(req, head);
	clear_from(resp, has_wqe);
	qp->attr = (struct rxe_qp_attr){};
}

static bool within_limits(const struct rxe_dev *rxe,
			  const struct ib_qp_attr *attr, int mask)
{
	const struct {
		int mask;
		u32 value, min, max;
	} limits[] = {
		{ IB_QP_STATE, attr->qp_state, 0, IB_QPS_ERR },
		{ IB_QP_PORT, attr->port_num, RXE_PORT, RXE_PORT },
		{ IB_QP_PKEY_INDEX, attr->pkey_index, 0,
		  rxe_pkey_count(rxe) - 1 },
		{ IB_QP_PATH_MTU, attr->path_mtu, IB_MTU_256, IB_MTU_4096 },
		{ IB_QP_DEST_QPN, attr->dest_qp_num, 0, RXE_24_BITS },
		{ IB_QP_TIMEOUT, attr->timeout, 0, MAX_TIMER_CODE },
		{ IB_QP_MIN_RNR_TIMER, attr->min_rnr_timer, 0, MAX_TIMER_CODE },
		{ IB_QP_RETRY_CNT, attr->retry_cnt, 0, MAX_RETRY_COUNT },
		{ IB_QP_RNR_RETRY, attr->rnr_retry, 0, MAX_RETRY_COUNT },
		{ IB_QP_MAX_QP_RD_ATOMIC, attr->max_rd_atomic, 0,
		  RXE_MAX_FETCHES },
		{ IB_QP_MAX_DEST_RD_ATOMIC, attr->max_dest_rd_atomic, 0,
		  RXE_MAX_FETCHES },
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(limits); i++) {
		if (mask & limits[i].mask && (limits[i].value < limits[i].min ||
					      limits[i].value > limits[i].max))
			return false;
	}
	return true;
}

static bool may_change(const struct rxe_qp *qp, const struct ib_qp_attr *attr,
		       int mask)
{
	enum ib_qp_state next = mask & IB_QP_STATE ? attr->qp_state : qp->state;

	if (mask & IB_QP_CUR_STATE && attr->cur_qp_state != qp->state)
		return false;
	if (!ib_modify_qp_is_ok(qp->state, next, qp->ibqp->qp_type, mask))
		return false;
	if (qp->state != IB_QPS_SQD || next == IB_QPS_RESET ||
	    next == IB_QPS_ERR)
		return true;

	/* In SQD, the responder may be using the memory that it has. */
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC && qp->resp.fetches &&
	    attr->max_dest_rd_atomic > qp->resp.fetch_slots)
		return false;
	return !qp->draining || next == IB_QPS_RTS;
}

static void store_attributes(struct rxe_qp *qp, const struct ib_qp_attr *attr,
			     int mask)
{
	struct rxe_qp_attr *own = &qp->attr;

	if (mask & IB_QP_ACCESS_FLAGS)
		own->access = attr->qp_access_flags;
	if (mask & IB_QP_DEST_QPN)
		own->dest_qpn = attr->dest_qp_num;
	if (mask & IB_QP_PKEY_INDEX)
		own->pkey_index = attr->pkey_index;
	if (mask & IB_QP_QKEY)
		own->qkey = attr->qkey;
	if (mask & IB_QP_PATH_MTU)
		own->mtu = ib_mtu_enum_to_int(attr->path_mtu);
	if (mask & IB_QP_TIMEOUT)
		own->timeout = attr->timeout;
	if (mask & IB_QP_RETRY_CNT)
		own->retry_cnt = attr->retry_cnt;
	if (mask & IB_QP_RNR_RETRY)
		own->rnr_retry = attr->rnr_retry;
	if (mask & IB_QP_MIN_RNR_TIMER)
		own->min_rnr_timer = attr->min_rnr_timer;
	if (mask & IB_QP_MAX_QP_RD_ATOMIC)
		own->max_rd_atomic = attr->max_rd_atomic;
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC)
		own->max_dest_rd_atomic = attr->max_dest_rd_atomic;
	if (mask & IB_QP_STATE)
		own->report_drained = mask & IB_QP_EN_SQD_ASYNC_NOTIFY &&
				      attr->en_sqd_async_notify;
	if (mask & IB_QP_RQ_PSN) {
		qp->resp.psn = attr->rq_psn & RXE_24_BITS;
		qp->resp.ack_psn = qp->resp.psn - 1;
	}
	if (mask & IB_QP_SQ_PSN)
		rxe_retry_start(qp, attr->sq_psn & RXE_24_BITS);
}

/* All that was posted in SQE is flushed, and its PSNs were never used. */
static void leave_sqe(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	u32 count = rxe_ring_count(&req->ring);

	while (req->head != req->tail || (count && rxe_wqe_fetch(qp))) {
		rxe_wqe_complete(qp, IB_WC_WR_FLUSH_ERR);
		count -= !!count;
	}
	rxe_retry_start(qp, req->max);
}

static void enter(struct rxe_qp *qp, enum ib_qp_state state)
{
	if (state == IB_QPS_RESET) {
		rxe_qp_reset(qp);
		return;
	}

	if (qp->state == IB_QPS_SQE)
		leave_sqe(qp);
	/* Only a reset leaves ERR, where an overflowing flush can put it. */
	if (qp->state != IB_QPS_ERR)
		rxe_qp_set_state(qp, state);
}

/* Room for as many fetches as the attributes allow, made outside the lock. */
struct fetch_room {
	struct rxe_piece *pieces;
	struct rxe_fetch *fetches;
	u32 piece_slots, fetch_slots;
};

static int make_room(struct fetch_room *room, const struct ib_qp_attr *attr,
		     int mask)
{
	if (mask & IB_QP_MAX_QP_RD_ATOMIC) {
		room->piece_slots = roundup_pow_of_two(attr->max_rd_atomic ?:
									     1);
		room->pieces = kcalloc(room->piece_slots, sizeof(*room->pieces),
				       GFP_KERNEL_ACCOUNT);
		if (!room->pieces)
			return -ENOMEM;
	}
	if (mask & IB_QP_MAX_DEST_RD_ATOMIC && attr->max_dest_rd_atomic) {
		room->fetch_slots = roundup_pow_of_two(
			max_t(u32, attr->max_dest_rd_atomic, MIN_FETCH_SLOTS));
		room->fetches = kcalloc(room->fetch_slots,
					sizeof(*room->fetches),
					GFP_KERNEL_ACCOUNT);
		if (!room->fetches)
			return -ENOMEM;
	}
	return 0;
}

/* What is left in @room is the caller's to free. */
static void take_room(struct rxe_qp *qp, struct fetch_room *room)
{
	/* No piece is in use: the QP is in RTR, or has drained. */
	if (room->pieces) {
		swap(qp->req.pieces, room->pieces);
		qp->req.piece_slots = room->piece_slots;
	}
	if (room->fetches && !qp->resp.fetches) {
		swap(qp->resp.fetches, room->fetches);
		qp->resp.fetch_slots = room->fetch_slots;
	}
}

int rxe_modify_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		  struct ib_udata *udata)
{
	struct rxe_qp *qp = to_rxe_qp(ibqp);
	struct fetch_room room = {};
	struct rxe_path path;
	int err;

	if (mask & ~SUPPORTED_ATTRS)
		return -EOPNOTSUPP;
	if (!within_limits(qp->rxe, attr, mask))
		return -EINVAL;
	if (mask & IB_QP_AV) {
		err = rxe_path_init(qp->rxe, &path, &attr->ah_attr);
		if (err)
			return err;
	}
	err = make_room(&room, attr, mask);
	if (err)
		goto free_room;

	rxe_qp_lock(qp);
	err = may_change(qp, attr, mask) ? 0 : -EINVAL;
	if (!err) {
		store_attributes(qp, attr, mask);
		if (mask & IB_QP_AV) {
			rxe_qp_set_path(qp, &path);
			rxe_crowd_join(qp);
		}
		take_room(qp, &room);
		if (mask & IB_QP_STATE)
			enter(qp, attr->qp_state);
		rxe_qp_run(qp);
	}
	rxe_qp_unlock(qp);

free_room:
	kfree(room.pieces);
	kfree(room.fetches);
	return err;
}

int rxe_query_qp(struct ib_qp *ibqp, struct ib_qp_attr *attr, int mask,
		 struct ib_qp_init_attr *init)
{
	struct rxe_qp *qp = to_rxe_qp(ibqp);
	const struct rxe_qp_attr *own = &qp->attr;

	rxe_qp_lock(qp);
	*attr = (struct ib_qp_attr){
		.qp_state = qp->state,
		.cur_qp_state = qp->state,
		.path_mtu = own->mtu ? ib_mtu_int_to_enum(own->mtu) :
				       rxe_link_mtu(qp->rxe),
		.path_mig_state = IB_MIG_MIGRATED,
		.pkey_index = own->pkey_index,
		.qkey = own->qkey,
		.rq_psn = qp->resp.psn & RXE_24_BITS,
		.sq_psn = qp->req.max & RXE_24_BITS,
		.dest_qp_num = own->dest_qpn,
		.qp_access_flags = own->access,
		.cap = qp->cap,
		.en_sqd_async_notify = own->report_drained,
		.sq_draining = qp->state == IB_QPS_SQD && qp->draining,
		.max_rd_atomic = own->max_rd_atomic,
		.max_dest_rd_atomic = own->max_dest_rd_atomic,
		.min_rnr_timer = own->min_rnr_timer,
		.port_num = RXE_PORT,
		.timeout = own->timeout,
		.retry_cnt = own->retry_cnt,
		.rnr_retry = own->rnr_retry,
	};
	if (qp->service != RXE_UD && qp->flow.path.valid)
		rxe_path_to_attr(qp->rxe, &qp->flow.path, &attr->ah_attr);
	rxe_qp_unlock(qp);

	*init = (struct ib_qp_init_attr){
		.event_handler = ibqp->event_handler,
		.qp_context = ibqp->qp_context,
		.send_cq = ibqp->send_cq,
		.recv_cq = ibqp->recv_cq,
		.srq = ibqp->srq,
		.cap = qp->cap,
		.sq_sig_type = qp->signal_all ? IB_SIGNAL_ALL_WR :
						IB_SIGNAL_REQ_WR,
		.qp_type = ibqp->qp_type,
		.port_num = RXE_PORT,
	};
	return 0;
}
