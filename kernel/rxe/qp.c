// SPDX-License-Identifier: GPL-2.0-only
/* Creating and destroying QPs. */
#include "qp.h"

#define FIRST_QPN 17 /* hardware keeps the lowest numbers for itself, too */

/* However deep the ring, no more of it is under way at once. */
#define MAX_ACTIVE_WQES 256U

static atomic64_t serials;

static int choose_service(struct rxe_qp *qp, const struct ib_qp_init_attr *init)
{
	switch (init->qp_type) {
	case IB_QPT_RC:
		qp->service = RXE_RC;
		return 0;
	case IB_QPT_UC:
		qp->service = RXE_UC;
		return 0;
	case IB_QPT_SMI:
		qp->service = RXE_UD;
		return rxe_is_ib(qp->rxe) ? 0 : -EOPNOTSUPP;
	case IB_QPT_UD:
	case IB_QPT_GSI:
		qp->service = RXE_UD;
		return 0;
	default:
		return -EOPNOTSUPP;
	}
}

static int check_request(const struct ib_qp_init_attr *init)
{
	const struct ib_qp_cap *cap = &init->cap;

	if (init->create_flags)
		return -EOPNOTSUPP;
	if (!init->send_cq || !init->recv_cq || cap->max_send_wr > RXE_MAX_WR ||
	    cap->max_send_sge > RXE_MAX_SGE ||
	    cap->max_inline_data > RXE_MAX_INLINE)
		return -EINVAL;
	if (!init->srq &&
	    (cap->max_recv_wr > RXE_MAX_WR || cap->max_recv_sge > RXE_MAX_SGE))
		return -EINVAL;
	return 0;
}

static int create_send_queue(struct rxe_qp *qp, const struct ib_qp_cap *want,
			     struct ib_udata *udata,
			     struct rxe_abi_mapping *reply)
{
	struct rxe_requester *req = &qp->req;
	u32 inline_sges = DIV_ROUND_UP(want->max_inline_data,
				       sizeof(struct ib_sge));
	u32 room;
	int err;

	/* The list and inline data share their room. */
	qp->cap.max_send_sge = max3(want->max_send_sge, inline_sges, 1U);
	room = qp->cap.max_send_sge * sizeof(struct ib_sge);
	qp->cap.max_inline_data = room;

	err = rxe_ring_init(&req->ring, want->max_send_wr,
			    sizeof(struct rxe_abi_send) + room, udata, reply);
	if (err)
		return err;
	qp->cap.max_send_wr = req->ring.mask;

	req->wqe_mask = min(req->ring.mask, MAX_ACTIVE_WQES - 1);
	req->wqe_size = sizeof(struct rxe_wqe) + room;
	req->wqes = kvcalloc(req->wqe_mask + 1, req->wqe_size,
			     GFP_KERNEL_ACCOUNT);
	return req->wqes ? 0 : -ENOMEM;
}

static int create_receive_queue(struct rxe_qp *qp,
				const struct ib_qp_init_attr *init,
				struct ib_udata *udata,
				struct rxe_abi_mapping *reply)
{
	struct rxe_responder *resp = &qp->resp;
	u32 max_sge = init->srq ? to_rxe_srq(init->srq)->max_sge :
				  max(init->cap.max_recv_sge, 1U);
	int err;

	resp->wqe = kzalloc(struct_size(resp->wqe, sge, max_sge), GFP_KERNEL);
	if (!resp->wqe)
		return -ENOMEM;
	if (init->srq)
		return 0;

	err = rxe_recv_ring_init(&resp->ring, init->cap.max_recv_wr, max_sge,
				 udata, reply);
	qp->cap.max_recv_wr = resp->ring.mask;
	qp->cap.max_recv_sge = max_sge;
	return err;
}

static int publish(struct rxe_qp *qp)
{
	enum ib_qp_type type = qp->ibqp->qp_type;
	struct rxe_dev *rxe = qp->rxe;
	int err;

	if (type == IB_QPT_SMI || type == IB_QPT_GSI) {
		qp->qpn = type == IB_QPT_SMI ? RXE_SMI_QPN : RXE_GSI_QPN;
		return xa_insert(&rxe->qps, qp->qpn, qp, GFP_KERNEL);
	}
	err = xa_alloc_cyclic(&rxe->qps, &qp->qpn, qp,
			      XA_LIMIT(FIRST_QPN, RXE_MULTICAST_QPN - 1),
			      &rxe->next_qp, GFP_KERNEL);
	return min(err, 0);
}

static void qp_free(struct rxe_qp *qp)
{
	rxe_ring_free(&qp->req.ring);
	rxe_ring_free(&qp->resp.ring);
	kvfree(qp->req.wqes);
	kfree(qp->resp.wqe);
	rxe_quota_put(qp->rxe, RXE_OBJECT_QP);
	kfree_rcu(qp, rcu);
}

int rxe_create_qp(struct ib_qp *ibqp, struct ib_qp_init_attr *init,
		  struct ib_udata *udata)
{
	struct rxe_dev *rxe = to_rxe(ibqp->device);
	struct rxe_abi_create_qp reply = {};
	struct rxe_qp *qp;
	int err;

	err = rxe_quota_get(rxe, RXE_OBJECT_QP);
	if (err)
		return err;
	qp = kzalloc(sizeof(*qp), GFP_KERNEL_ACCOUNT);
	if (!qp) {
		rxe_quota_put(rxe, RXE_OBJECT_QP);
		return -ENOMEM;
	}

	qp->ibqp = ibqp;
	qp->rxe = rxe;
	qp->serial = atomic64_inc_return(&serials);
	qp->signal_all = init->sq_sig_type == IB_SIGNAL_ALL_WR;
	qp->user = udata;
	qp->state = IB_QPS_RESET;
	spin_lock_init(&qp->lock);
	spin_lock_init(&qp->post_lock);
	INIT_LIST_HEAD(&qp->flow.waiter);
	rxe_engine_init(qp);

	err = choose_service(qp, init) ?: check_request(init);
	if (!err)
		err = create_send_queue(qp, &init->cap, udata, &reply.sq);
	if (!err)
		err = create_receive_queue(qp, init, udata, &reply.rq);
	if (!err)
		err = rxe_respond(udata, &reply, sizeof(reply));
	if (!err)
		err = publish(qp);
	if (err) {
		qp_free(qp);
		return err;
	}

	qp->cap.max_rdma_ctxs = init->cap.max_rdma_ctxs;
	init->cap = qp->cap;
	ibqp->qp_num = qp->qpn;
	container_of(ibqp, struct rxe_ibqp, ibqp)->qp = qp;
	return 0;
}

int rxe_destroy_qp(struct ib_qp *ibqp, struct ib_udata *udata)
{
	struct rxe_qp *qp = to_rxe_qp(ibqp);

	/* No new packet finds it. */
	xa_erase(&qp->rxe->qps, qp->qpn);

	/* Whoever found it already, and takes the lock later, does nothing. */
	rxe_qp_lock(qp);
	rxe_qp_reset(qp);
	rxe_qp_unlock(qp);

	/* So its timer and worker stay stopped, and it raises no more events. */
	rxe_engine_stop(qp);

	/*
	 * ib_free_cq() stops its polling before it calls us, and takes it that
	 * no handler of a CQ without QPs will start that again.
	 */
	flush_work(&to_rxe_cq(ibqp->send_cq)->work);
	flush_work(&to_rxe_cq(ibqp->recv_cq)->work);

	qp_free(qp);
	return 0;
}
