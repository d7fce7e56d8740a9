// SPDX-License-Identifier: GPL-2.0-only
/* When a QP runs, and how much it does each time. */
#include "qp.h"

#define OUT_OF_MEMORY_PAUSE_MS 4
#define LOOK_MIN_US	       100
#define LOOK_MAX_US	       (2 * USEC_PER_SEC)

/* Have the worker run the QP. Safe in any context. */
void rxe_qp_defer(struct rxe_qp *qp)
{
	queue_work(rxe_wq, &qp->work);
}

void rxe_qp_raise(struct rxe_qp *qp, enum ib_event_type event)
{
	lockdep_assert_held(&qp->lock);

	qp->events |= BIT(event);
	rxe_qp_defer(qp);
}

/*
 * Deadlines move later with every ACK. The timer does not follow them: it fires
 * early, finds nothing due, and is set again.
 */
void rxe_qp_wake_at(struct rxe_qp *qp, ktime_t when)
{
	lockdep_assert_held(&qp->lock);

	if (when < qp->timer_at) {
		qp->timer_at = when;
		hrtimer_start(&qp->timer, when, HRTIMER_MODE_ABS_SOFT);
	}
}

/* For what gives no notice: run the QP soon, and then ever less often. */
void rxe_qp_look_again(struct rxe_qp *qp)
{
	ktime_t now = ktime_get();

	if (now >= qp->look_at) {
		qp->look_us = clamp_t(u32, 2 * qp->look_us, LOOK_MIN_US,
				      LOOK_MAX_US);
		qp->look_at = ktime_add_us(now, qp->look_us);
	}
	rxe_qp_wake_at(qp, qp->look_at);
}

static int flush_sends(struct rxe_qp *qp)
{
	struct rxe_requester *req = &qp->req;
	int count = 0;

	for (; count < RXE_RUN_BUDGET; count++) {
		if (req->head == req->tail && !rxe_wqe_fetch(qp))
			break;
		rxe_wqe_complete(qp, IB_WC_WR_FLUSH_ERR);
	}
	return count;
}

static int flush_receives(struct rxe_qp *qp)
{
	int count = 0;

	if (qp->ibqp->srq) {
		if (qp->resp.has_wqe)
			rxe_recv_fail(qp, IB_WC_WR_FLUSH_ERR);
		if (qp->draining)
			rxe_qp_raise(qp, IB_EVENT_QP_LAST_WQE_REACHED);
		qp->draining = false;
		return 0;
	}

	for (; count < RXE_RUN_BUDGET && rxe_recv_take(qp); count++)
		rxe_recv_fail(qp, IB_WC_WR_FLUSH_ERR);

	/* Users post receives with no doorbell. */
	if (qp->user)
		rxe_qp_look_again(qp);
	return count;
}

static void finish_sending(struct rxe_qp *qp)
{
	rxe_retry_schedule(qp);

	if (qp->draining && qp->req.head == qp->req.tail) {
		qp->draining = false;
		if (qp->attr.report_drained)
			rxe_qp_raise(qp, IB_EVENT_SQ_DRAINED);
	}
}

/*
 * Do what the QP has to do, up to a budget for each half. Any stage can change
 * the state for those after it. Returns roughly the packets sent.
 */
int rxe_qp_run(struct rxe_qp *qp)
{
	int receive_side = 0, send_side = 0;
	struct rxe_train train;

	lockdep_assert_held(&qp->lock);

	rxe_train_begin(&train, qp);
	rxe_responder_resume(qp);
	if (rxe_qp_can_receive(qp))
		receive_side = rxe_reply_run(qp, &train);
	if (rxe_qp_can_send(qp) && qp->service == RXE_RC)
		rxe_retry_check_gaps(qp);
	if (rxe_qp_can_send(qp))
		send_side = rxe_requester_run(qp, &train);
	rxe_train_depart(&train);

	if (rxe_qp_can_send(qp))
		finish_sending(qp);
	if (qp->state == IB_QPS_SQE || qp->state == IB_QPS_ERR)
		send_side = flush_sends(qp);
	if (qp->state == IB_QPS_ERR)
		receive_side = flush_receives(qp);
	rxe_crowd_settle(qp);

	if (send_side == RXE_RUN_BUDGET || receive_side == RXE_RUN_BUDGET)
		rxe_qp_defer(qp);
	else if (train.out_of_memory)
		rxe_qp_wake_at(qp, ktime_add_ms(ktime_get(),
						OUT_OF_MEMORY_PAUSE_MS));
	return send_side + receive_side;
}

static void run_from_worker(struct work_struct *work)
{
	struct rxe_qp *qp = container_of(work, struct rxe_qp, work);
	struct ib_qp *ibqp = qp->ibqp;
	struct ib_event event = { .device = ibqp->device, .element.qp = ibqp };
	unsigned long events;

	rxe_qp_lock(qp);
	rxe_qp_run(qp);
	events = qp->events;
	qp->events = 0;
	rxe_qp_unlock(qp);

	for (; events && ibqp->event_handler; events &= events - 1) {
		event.event = __ffs(events);
		ibqp->event_handler(&event, ibqp->qp_context);
	}
}

static enum hrtimer_restart run_from_timer(struct hrtimer *timer)
{
	struct rxe_qp *qp = container_of(timer, struct rxe_qp, timer);

	rxe_qp_lock(qp);
	qp->timer_at = KTIME_MAX;
	if (rxe_qp_can_send(qp))
		rxe_retry_expire(qp);

	/*
	 * Timers have no budget of their own, and thousands can fall due at
	 * once. So they give way as soon as a task is waiting for the CPU.
	 */
	if (need_resched() && qp->state != IB_QPS_RESET)
		rxe_qp_defer(qp);
	else
		rxe_qp_run(qp);
	rxe_qp_unlock(qp);
	return HRTIMER_NORESTART;
}

void rxe_engine_init(struct rxe_qp *qp)
{
	INIT_WORK(&qp->work, run_from_worker);
	hrtimer_setup(&qp->timer, run_from_timer, CLOCK_MONOTONIC,
		      HRTIMER_MODE_ABS_SOFT);
	qp->timer_at = KTIME_MAX;
}

/* The QP is in RESET, where neither of these rouses the other or itself. */
void rxe_engine_stop(struct rxe_qp *qp)
{
	hrtimer_cancel(&qp->timer);
	cancel_work_sync(&qp->work);
}
