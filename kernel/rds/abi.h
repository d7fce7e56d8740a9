/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The user ABI of RDS, as the newest kernel has it. A distribution that builds
 * no RDS lets its linux/rds.h grow old, so this supplies what came later, and
 * its own answers to the RDS_INFO queries, some of which have gained fields.
 *
 * Plain C: see compat/plain.h.
 */
#ifndef RDS_ABI_H
#define RDS_ABI_H

#include "compat/plain.h"

#include <linux/rds.h>

#ifndef RDS_TRANS_GAP
#define RDS_TRANS_GAP 1
#endif

#ifndef SIOCRDSSETTOS
#define SIOCRDSSETTOS SIOCPROTOPRIVATE
#define SIOCRDSGETTOS (SIOCPROTOPRIVATE + 1)
#endif

#ifndef SO_RDS_MSG_RXPATH_LATENCY
#define SO_RDS_MSG_RXPATH_LATENCY 10
#define RDS_CMSG_RXPATH_LATENCY	  11

enum {
	RDS_MSG_RX_HDR_TO_DGRAM_START,
	RDS_MSG_RX_DGRAM_REASSEMBLE,
	RDS_MSG_RX_DGRAM_DELIVERED,
	RDS_MSG_RX_DGRAM_TRACE_MAX
};

struct rds_rx_trace_so {
	u8 rx_traces, rx_trace_pos[RDS_MSG_RX_DGRAM_TRACE_MAX];
};

struct rds_cmsg_rx_trace {
	u8 rx_traces, rx_trace_pos[RDS_MSG_RX_DGRAM_TRACE_MAX];
	u64 rx_trace[RDS_MSG_RX_DGRAM_TRACE_MAX];
};
#endif

#ifndef RDS_CMSG_ZCOPY_COOKIE
#define RDS_CMSG_ZCOPY_COOKIE	  12
#define RDS_CMSG_ZCOPY_COMPLETION 13
#define RDS_MAX_ZCOOKIES	  8

struct rds_zcopy_cookies {
	u32 num, cookies[RDS_MAX_ZCOOKIES];
};
#endif

#ifndef RDS6_INFO_CONNECTIONS
#define RDS6_INFO_CONNECTIONS	   10011
#define RDS6_INFO_SEND_MESSAGES	   10012
#define RDS6_INFO_RETRANS_MESSAGES 10013
#define RDS6_INFO_RECV_MESSAGES	   10014
#define RDS6_INFO_SOCKETS	   10015
#define RDS6_INFO_TCP_SOCKETS	   10016
#define RDS6_INFO_IB_CONNECTIONS   10017
#endif

struct rds_conn_record {
	u64 next_tx_seq, next_rx_seq;
	__be32 laddr, faddr;
	u8 transport[TRANSNAMSIZ];
	u8 flags;
	u8 tos;
} __packed;

struct rds6_conn_record {
	u64 next_tx_seq, next_rx_seq;
	struct in6_addr laddr, faddr;
	u8 transport[TRANSNAMSIZ];
	u8 flags;
} __packed;

struct rds_message_record {
	u64 seq;
	u32 len;
	__be32 laddr, faddr;
	__be16 lport, fport;
	u8 flags, tos;
} __packed;

struct rds6_message_record {
	u64 seq;
	u32 len;
	struct in6_addr laddr, faddr;
	__be16 lport, fport;
	u8 flags, tos;
} __packed;

struct rds_socket_record {
	u32 sndbuf;
	__be32 bound_addr, connected_addr;
	__be16 bound_port, connected_port;
	u32 rcvbuf;
	u64 inum;
} __packed;

struct rds6_socket_record {
	u32 sndbuf;
	struct in6_addr bound_addr, connected_addr;
	__be16 bound_port, connected_port;
	u32 rcvbuf;
	u64 inum;
} __packed;

struct rds_tcp_record {
	__be32 local_addr;
	__be16 local_port;
	__be32 peer_addr;
	__be16 peer_port;
	u64 hdr_rem, data_rem;
	u32 last_sent_nxt, last_expected_una, last_seen_una;
	u8 tos;
} __packed;

struct rds6_tcp_record {
	struct in6_addr local_addr;
	__be16 local_port;
	struct in6_addr peer_addr;
	__be16 peer_port;
	u64 hdr_rem, data_rem;
	u32 last_sent_nxt, last_expected_una, last_seen_una;
} __packed;

/* These two alone are padded. */
struct rds_rdma_record {
	__be32 src_addr, dst_addr;
	u8 src_gid[RDS_IB_GID_LEN], dst_gid[RDS_IB_GID_LEN];
	u32 max_send_wr, max_recv_wr, max_send_sge;
	u32 rdma_mr_max, rdma_mr_size;
	u8 tos, sl;
	u32 cache_allocs;
};

struct rds6_rdma_record {
	struct in6_addr src_addr, dst_addr;
	u8 src_gid[RDS_IB_GID_LEN], dst_gid[RDS_IB_GID_LEN];
	u32 max_send_wr, max_recv_wr, max_send_sge;
	u32 rdma_mr_max, rdma_mr_size;
	u8 tos, sl;
	u32 cache_allocs;
};

#endif /* RDS_ABI_H */
