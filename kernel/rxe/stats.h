/* SPDX-License-Identifier: GPL-2.0-only */
/* The counters of "rdma statistic". They are also the reasons in traces. */
#ifndef RXE_STATS_H
#define RXE_STATS_H

#include <rdma/ib_verbs.h>

/* Up to rdma_recvs, scripts know these names from the inbox module. */
/* clang-format off */
#define RXE_COUNTERS(X)					\
	X(SENT_PACKETS, sent_pkts)			\
	X(RECEIVED_PACKETS, rcvd_pkts)			\
	X(SENT_BYTES, sent_bytes)			\
	X(RECEIVED_BYTES, rcvd_bytes)			\
	X(DUPLICATE_REQUEST, duplicate_request)		\
	X(EARLY_REQUEST, out_of_seq_request)		\
	X(RNR_RECEIVED, rcvd_rnr_err)			\
	X(RNR_SENT, send_rnr_err)			\
	X(NAK_RECEIVED, rcvd_seq_err)			\
	X(ACK_DEFERRED, ack_deferred)			\
	X(RETRIES_EXCEEDED, retry_exceeded_err)		\
	X(RNR_RETRIES_EXCEEDED, retry_rnr_exceeded_err)	\
	X(TIMEOUT, completer_retry_err)			\
	X(SEND_ERROR, send_err)				\
	X(LINK_DOWNED, link_downed)			\
	X(SENDS, rdma_sends)				\
	X(RECEIVES, rdma_recvs)				\
	X(SENT_TRAINS, sent_trains)			\
	X(RECEIVED_TRAINS, rcvd_trains)			\
	X(TX_BLOCKED, tx_blocked)			\
	X(CROWD_BLOCKED, peer_blocked)			\
	X(RESENT_PACKETS, resent_pkts)			\
	X(PROBE, probes)				\
	X(RESPONSE_MISSING, response_missing)		\
	X(GO_BACK, go_back)				\
	X(INVALID_REQUEST, invalid_request)		\
	X(ACCESS_VIOLATION, access_violation)		\
	X(OPERATION_ERROR, operation_err)		\
	X(CQ_OVERFLOW, cq_overflow)			\
	X(DROP_BACKLOG, drop_backlog)			\
	X(DROP_MALFORMED, drop_malformed)		\
	X(DROP_ICRC, drop_icrc)				\
	X(DROP_OPCODE, drop_opcode)			\
	X(DROP_NO_QP, drop_no_qp)			\
	X(DROP_QP_STATE, drop_qp_state)			\
	X(DROP_ADDRESS, drop_address)			\
	X(DROP_PKEY, drop_pkey)				\
	X(DROP_QKEY, drop_qkey)				\
	X(DROP_NO_BUFFER, drop_no_buffer)		\
	X(DROP_TOO_LONG, drop_too_long)			\
	X(DROP_SEQUENCE, drop_sequence)			\
	X(DROP_STALE_RESPONSE, drop_stale_response)
/* clang-format on */

#define RXE_COUNTER_ID(id, name) RXE_CNT_##id,

enum rxe_counter {
	RXE_COUNTERS(RXE_COUNTER_ID) RXE_NR_COUNTERS
};

struct rxe_stats {
	u64 counters[RXE_NR_COUNTERS];
};

struct rxe_dev;

u64 rxe_stats_sum(struct rxe_dev *rxe, enum rxe_counter counter);
int rxe_get_hw_stats(struct ib_device *ibdev, struct rdma_hw_stats *stats,
		     rdma_port_t port, int index);

/* Count and trace a packet that is not acted on, or the cause of a resend. */
void rxe_note_drop(struct rxe_dev *rxe, enum rxe_counter why, u32 qpn, u32 psn);
void rxe_note_retry(struct rxe_dev *rxe, enum rxe_counter why, u32 qpn,
		    u32 psn);

#endif /* RXE_STATS_H */
