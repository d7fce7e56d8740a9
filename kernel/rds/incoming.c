// SPDX-License-Identifier: GPL-2.0-only
/* Gathering a message as it arrives, and finding where it goes. */
#include <linux/sched/clock.h>

#include "rds.h"

/*
 * How far past its limit a socket can get, by what was on its way before the
 * senders heard. Beyond this a sender is ignoring the map, and its link waits.
 */
#define OVERRUN_BYTES (64 << 20)
#define OVERRUN_COUNT 65536

/* A piece is copied if it is less than this, or a small part of its skb. */
#define MIN_CLONE 1024

/* False, and counted, if the link must be closed. */
bool weft_rds_header_check(struct rds_header *header, const u8 *wire)
{
	enum rds_parse_result result = weft_rds_header_parse(header, wire);

	if (result == RDS_PARSE_BAD_CHECKSUM)
		rds_count(recv_drop_bad_checksum);
	else if (result == RDS_PARSE_BAD_HEADER)
		rds_count(recv_drop_bad_header);
	return result == RDS_PARSE_OK;
}
EXPORT_SYMBOL_GPL(weft_rds_header_check);

struct rds_inc *weft_rds_inc_alloc(const struct rds_header *header, gfp_t gfp)
{
	u32 inline_len = header->len <= RDS_MAX_INLINE ? header->len : 0;
	u64 heard = local_clock();
	struct rds_inc *inc = kmalloc(struct_size(inc, data, inline_len), gfp);

	if (!inc)
		return NULL;
	inc->header = *header;
	inc->missing = header->len;
	inc->arrival = 0;
	inc->spent = NULL;
	inc->stamps[RDS_HEARD] = heard;
	inc->stamps[RDS_BEGUN] = local_clock();
	__skb_queue_head_init(&inc->pieces);
	return inc;
}
EXPORT_SYMBOL_GPL(weft_rds_inc_alloc);

/* Sleeps only if the message has been on a socket. */
void weft_rds_inc_free(struct rds_inc *inc)
{
	struct sk_buff *piece;

	if (!inc)
		return;
	while ((piece = __skb_dequeue(&inc->pieces)))
		consume_skb(piece);
	rds_mr_free_spent(inc->spent);
	kfree(inc);
}
EXPORT_SYMBOL_GPL(weft_rds_inc_free);

/* The part of an skb that is payload of its message. */
struct piece {
	u32 offset, len;
	bool ours; /* not a clone, so it can be added to */
};

static struct piece *piece_of(const struct sk_buff *skb)
{
	return (struct piece *)skb->cb;
}

static struct sk_buff *add_piece(struct rds_inc *inc, struct sk_buff *skb,
				 u32 offset)
{
	if (skb) {
		*piece_of(skb) = (struct piece){ .offset = offset };
		__skb_queue_tail(&inc->pieces, skb);
	}
	return skb;
}

static void *inline_end(struct rds_inc *inc)
{
	return inc->data + inc->header.len - inc->missing;
}

/*
 * Add @len bytes at @data. A message that is not inline takes a reference to
 * their page, which nobody may change until that reference is gone.
 */
int weft_rds_inc_add_data(struct rds_inc *inc, const void *data, u32 len,
			  gfp_t gfp)
{
	struct sk_buff *skb = skb_peek_tail(&inc->pieces);
	struct page *page = virt_to_head_page(data);

	if (rds_inc_is_inline(inc)) {
		memcpy(inline_end(inc), data, len);
		inc->missing -= len;
		return 0;
	}

	if (!skb || skb_shinfo(skb)->nr_frags == MAX_SKB_FRAGS)
		skb = add_piece(inc, alloc_skb(0, gfp), 0);
	if (!skb)
		return -ENOMEM;

	get_page(page);
	skb_add_rx_frag(skb, skb_shinfo(skb)->nr_frags, page,
			data - page_address(page), len, len);
	piece_of(skb)->len += len;
	inc->missing -= len;
	return 0;
}
EXPORT_SYMBOL_GPL(weft_rds_inc_add_data);

/* Scraps are packed together, or a slow sender could hold a page for each byte. */
static int copy_scrap(struct rds_inc *inc, struct sk_buff *from, u32 offset,
		      u32 len, gfp_t gfp)
{
	struct sk_buff *skb = skb_peek_tail(&inc->pieces);

	if (!skb || !piece_of(skb)->ours || skb_tailroom(skb) < len) {
		skb = add_piece(inc, alloc_skb(max_t(u32, len, MIN_CLONE), gfp),
				0);
		if (!skb)
			return -ENOMEM;
		piece_of(skb)->ours = true;
	}
	return skb_copy_bits(from, offset, skb_put(skb, len), len);
}

/* Add part of an skb. After an error, the same part can be added again. */
int weft_rds_inc_add_skb(struct rds_inc *inc, struct sk_buff *skb, u32 offset,
			 u32 len, gfp_t gfp)
{
	int err = 0;

	if (rds_inc_is_inline(inc))
		err = skb_copy_bits(skb, offset, inline_end(inc), len);
	else if (len < MIN_CLONE || len < skb->truesize / 16)
		err = copy_scrap(inc, skb, offset, len, gfp);
	else if (!add_piece(inc, skb_clone(skb, gfp), offset))
		err = -ENOMEM;
	if (err)
		return err;

	if (!rds_inc_is_inline(inc))
		piece_of(skb_peek_tail(&inc->pieces))->len += len;
	inc->missing -= len;
	return 0;
}
EXPORT_SYMBOL_GPL(weft_rds_inc_add_skb);

int rds_inc_copy(const struct rds_inc *inc, struct iov_iter *to, u32 len)
{
	const struct sk_buff *skb;

	if (rds_inc_is_inline(inc))
		return copy_to_iter(inc->data, len, to) == len ? 0 : -EFAULT;

	skb_queue_walk(&inc->pieces, skb) {
		u32 part = min(len, piece_of(skb)->len);

		if (skb_copy_datagram_iter(skb, piece_of(skb)->offset, to,
					   part))
			return -EFAULT;
		len -= part;
	}
	return 0;
}

/* A copy of a payload that is not inline, for kfree(). */
void *rds_inc_flatten(const struct rds_inc *inc, gfp_t gfp)
{
	u8 *copy = kmalloc(inc->header.len, gfp), *to = copy;
	const struct sk_buff *skb;

	if (!copy)
		return NULL;
	skb_queue_walk(&inc->pieces, skb) {
		skb_copy_bits(skb, piece_of(skb)->offset, to,
			      piece_of(skb)->len);
		to += piece_of(skb)->len;
	}
	return copy;
}

static bool is_overrun(const struct rds_sock *rs, u32 times)
{
	u32 limit = rds_rcvbuf(rs), count = rs->received_count;

	return rs->received_bytes > limit + times * OVERRUN_BYTES ||
	       (count > times * OVERRUN_COUNT &&
		rds_load(0, count - times * OVERRUN_COUNT) > limit);
}

/* Takes @inc, unless it returns an error. Call under RCU. */
static int queue(struct rds_local *local, struct rds_inc *inc, bool force)
{
	u16 port = inc->header.dport;
	struct rds_sock *rs = local ? xa_load(&local->ports, port) : NULL;
	bool changed;

	if (!rs)
		goto no_socket;
	spin_lock_bh(&rs->lock);
	/* Pongs heed no map. Unread, they would end up stalling the link. */
	if (rs->closed ||
	    (rs->congested && inc->header.sport == RDS_PING_PORT)) {
		spin_unlock_bh(&rs->lock);
		goto no_socket;
	}
	if (is_overrun(rs, force ? 4 : 1)) {
		spin_unlock_bh(&rs->lock);
		rds_count(recv_refused);
		return -ENOBUFS;
	}

	if (inc->header.extensions & RDS_HAS(USED_KEY))
		inc->spent = rds_mr_spend(rs, inc->header.used_key);
	if (sock_flag(&rs->sk, SOCK_RCVTSTAMP))
		inc->arrival = ktime_get_real_ns();
	inc->stamps[RDS_QUEUED] = local_clock();

	list_add_tail(&inc->node, &rs->received);
	rs->received_bytes += inc->header.len;
	rs->received_count++;
	changed = rds_congestion_update(rs);
	spin_unlock_bh(&rs->lock);

	rds_count(recv_queued);
	rs->sk.sk_data_ready(&rs->sk);
	if (changed)
		rds_congestion_announce(local, port);
	return 0;

no_socket:
	rds_count(recv_drop_no_sock);
	weft_rds_inc_free(inc);
	return 0;
}

/* A pong comes from the ping port itself, so nothing ever answers an answer. */
static bool wants_pong(const struct rds_header *ping)
{
	if (ping->sport == RDS_PING_PORT || !READ_ONCE(rds_sysctl.ping_enable))
		return false;
	rds_count(recv_ping);
	rds_count(send_pong);
	return true;
}

static bool is_probe(const struct rds_header *header)
{
	return header->sport + header->dport == RDS_PING_PORT + RDS_PROBE_PORT;
}

/*
 * A message is complete. Takes @inc, unless its socket is overrun: then it
 * returns an error, and the message has not been received. @force allows more.
 */
int weft_rds_link_deliver(struct rds_link *link, struct rds_inc *inc,
			  bool force)
{
	const struct rds_header *header = &inc->header;
	u64 sequence = header->sequence;
	struct rds_path *path = link->path;
	struct rds_peer *peer = path->peer;
	int err;

	/* This can come before the link is up, and must be remembered. */
	if (!READ_ONCE(peer->established)) {
		spin_lock_bh(&peer->lock);
		WRITE_ONCE(peer->established, true);
		spin_unlock_bh(&peer->lock);
	}

	if (header->flags & RDS_FLAG_MAP) {
		rds_congestion_receive(peer, inc);
	} else if (header->flags & RDS_FLAG_RETRANSMITTED &&
		   sequence < path->next_rx) {
		rds_count(recv_drop_old_seq);
	} else if (is_probe(header) && peer->key.transport->probed) {
		WRITE_ONCE(path->next_rx, sequence + 1);
		peer->key.transport->probed(link, header);
	} else if (header->dport == RDS_PING_PORT) {
		WRITE_ONCE(path->next_rx, sequence + 1);
		if (wants_pong(header))
			weft_rds_path_ping(path, &(struct rds_header){
							 .dport = header->sport,
						 });
	} else {
		inc->from = peer->key.remote;
		inc->tos = peer->key.tos;
		rcu_read_lock();
		err = queue(peer->key.local, inc, force);
		rcu_read_unlock();
		if (!err) {
			WRITE_ONCE(path->next_rx, sequence + 1);
			WRITE_ONCE(peer->backoff_ms, 0);
		}
		return err;
	}

	weft_rds_inc_free(inc);
	return 0;
}
EXPORT_SYMBOL_GPL(weft_rds_link_deliver);

static struct rds_inc *inc_from_msg(const struct rds_msg *msg)
{
	struct rds_inc *inc = weft_rds_inc_alloc(&msg->header,
						 GFP_KERNEL_ACCOUNT);
	u32 i;

	for (i = 0; inc && i < msg->nr_vecs; i++) {
		const struct bio_vec *vec = &msg->vecs[i];

		if (weft_rds_inc_add_data(
			    inc, page_address(vec->bv_page) + vec->bv_offset,
			    vec->bv_len, GFP_KERNEL_ACCOUNT)) {
			weft_rds_inc_free(inc);
			return NULL;
		}
	}
	return inc;
}

/* Deliver a socket's message on this node, at once. */
int rds_loop_back(struct rds_sock *rs, const struct rds_addr *to,
		  struct rds_msg *msg)
{
	struct rds_header pong = { .dport = rs->port };
	bool ping = msg->header.dport == RDS_PING_PORT;
	struct net *net = sock_net(&rs->sk);
	struct rds_inc *inc;
	int err;

	if (!ping ||
	    (weft_rds_addr_is_local(net, to) && wants_pong(&msg->header))) {
		inc = ping ? weft_rds_inc_alloc(&pong, GFP_KERNEL_ACCOUNT) :
			     inc_from_msg(msg);
		if (!inc)
			return -ENOMEM;
		inc->from = ping ? *to : rs->addr;
		inc->tos = 0;

		rcu_read_lock();
		err = queue(ping ? rs->local : rds_local_find(net, to), inc,
			    false);
		rcu_read_unlock();
		if (err) {
			weft_rds_inc_free(inc);
			return err;
		}
	}

	/* For its receipt. */
	sock_hold(&rs->sk);
	msg->rs = rs;
	rds_count(send_queued);
	return 0;
}
