// SPDX-License-Identifier: GPL-2.0-only
/*
 * Receiving on UD QPs, QPs 0 and 1 among them. Anyone can send to those, so nothing
 * that a packet contains may cost the QP its state, or even a buffer.
 */
#include "qp.h"

void rxe_datagram_receive(struct rxe_qp *qp, const struct rxe_packet *pkt,
			  const struct rxe_origin *origin)
{
	union rdma_network_hdr grh;
	struct ib_wc wc = {
		.byte_len = sizeof(grh) + pkt->len,
		.src_qp = pkt->src_qpn,
	};
	enum ib_wc_status status;

	if (pkt->qkey != qp->attr.qkey && qp->qpn != RXE_SMI_QPN) {
		rxe_qp_drop(qp, RXE_CNT_DROP_QKEY, pkt);
		return;
	}
	if (!rxe_recv_take(qp)) {
		rxe_qp_drop(qp, RXE_CNT_DROP_NO_BUFFER, pkt);
		if (qp->qpn == RXE_SMI_QPN)
			softib_count(qp->rxe->link.ib, MAD_VL15_DROPPED, 1);
		return;
	}

	/* The payload goes first, so that its length is the first check. */
	status = rxe_recv_place(qp, sizeof(grh), pkt->payload, pkt->len);
	if (status == IB_WC_SUCCESS) {
		if (origin->route)
			softib_origin_to_grh(qp, pkt, origin, &grh, &wc);
		else
			roce_origin_to_grh(origin, &grh, &wc);
		status = rxe_recv_place(qp, 0, &grh, sizeof(grh));
	}

	if (status == IB_WC_SUCCESS) {
		rxe_recv_complete(qp, &wc, pkt);
	} else if (status == RXE_WC_PAGING) {
		rxe_qp_drop(qp, RXE_CNT_DROP_NO_BUFFER, pkt);
	} else if (status == IB_WC_LOC_LEN_ERR) {
		rxe_qp_drop(qp, RXE_CNT_DROP_TOO_LONG, pkt);
	} else {
		rxe_qp_drop(qp, RXE_CNT_OPERATION_ERROR, pkt);
		rxe_qp_set_state(qp, IB_QPS_ERR);
		rxe_recv_fail(qp, status);
	}
}
