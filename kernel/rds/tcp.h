/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * RDS over TCP. Each link is a TCP connection, made by the end with the lower
 * address. The other end asks for one by knocking: it connects, and hangs up.
 *
 * TCP's own ACK acknowledges a message. So whatever a socket has acknowledged
 * must be delivered, and a link reads its socket dry before it resets it.
 *
 * A link's worker does all that sleeps, and frees the link. Reading happens in
 * the socket's callback, and in the worker when that could not finish.
 */
#ifndef RDS_TCP_H
#define RDS_TCP_H

#include <net/tcp.h>

#include "transport.h"

#define RDS_TCP_PORT  16385
#define RDS_TCP_PATHS 8

enum {
	RDS_TCP_STARTED,
	RDS_TCP_CLOSING,
	RDS_TCP_FAN_OUT, /* the other paths are to be connected */
	RDS_TCP_BLOCKED, /* transmit() waits for room */
};

struct rds_tcp_link {
	struct rds_link link;
	struct socket *sock;
	struct delayed_work work;
	unsigned long flags;
	int error;

	/* Under rds_path.transmitting. */
	struct rds_msg *msg;
	u32 written, total; /* of that message, with its header */
	u8 out_header[RDS_HEADER_LEN];

	/* Under the socket's lock. */
	bool hooked, streaming;
	bool heard;   /* a header has come */
	bool garbled; /* a bad one has, so the rest means nothing */
	u8 offered;   /* the paths that our last probe named */
	u32 una;      /* TCP's, when @acked was counted */
	u64 acked;    /* bytes */
	struct rds_inc *inc;
	u32 in_header_len, in_missing;
	u8 in_header[RDS_HEADER_LEN];

	/* The socket's own callbacks, while ours are hooked in. */
	typeof_member(struct sock, sk_data_ready) data_ready;
	void (*write_space)(struct sock *sk);
	void (*state_change)(struct sock *sk);
};

static inline struct rds_tcp_link *to_tcp_link(struct rds_link *link)
{
	return container_of(link, struct rds_tcp_link, link);
}

/* Have the worker look at the link within @delay. */
static inline void rds_tcp_schedule(struct rds_tcp_link *tcp,
				    unsigned long delay)
{
	if (delay)
		queue_delayed_work(weft_rds_wq, &tcp->work, delay);
	else
		mod_delayed_work(weft_rds_wq, &tcp->work, 0);
}

/* tcp_main.c */
extern const struct rds_transport rds_tcp_transport;
void rds_tcp_tune(struct sock *sk);

/* tcp_link.c */
int rds_tcp_connect(struct rds_path *path);
void rds_tcp_accept(struct socket *sock);
void rds_tcp_start(struct rds_link *link);
void rds_tcp_close(struct rds_link *link, int error);
void rds_tcp_fail(struct rds_tcp_link *tcp, int error);
void rds_tcp_describe(struct rds_link *link, struct rds_info *info);

/* tcp_paths.c */
int rds_tcp_bind_for(struct socket *sock, const struct rds_path *path);
struct rds_path *rds_tcp_path_for(struct rds_peer *peer, const struct sock *sk);
void rds_tcp_probe(struct rds_tcp_link *tcp);
void rds_tcp_probed(struct rds_link *link, const struct rds_header *probe);
int rds_tcp_fan_out(struct rds_peer *peer);

/* tcp_stream.c */
bool rds_tcp_transmit(struct rds_link *link);
void rds_tcp_count_acks(struct rds_tcp_link *tcp);
void rds_tcp_receive(struct rds_tcp_link *tcp, gfp_t gfp);
void rds_tcp_receive_rest(struct rds_tcp_link *tcp);

#endif /* RDS_TCP_H */
