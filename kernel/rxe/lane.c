// SPDX-License-Identifier: GPL-2.0-only
/* Lanes: where received trains wait for their turn, and are taken apart. */
#include "qp.h"

/* The truesize that a lane may hold. More is dropped, as by a full switch. */
#define LANE_LIMIT SZ_8M

/*
 * NAPI's budget is in skbs, each of which may be a whole train. Here a unit of it
 * is an skb or so many packets, and those sent in answer count too. A poll ends
 * in an ACK, so this also sets how few of those a busy QP sends.
 */
#define PACKETS_PER_UNIT 4

static int poll(struct napi_struct *napi, int budget)
{
	struct rxe_lane *lane = container_of(napi, struct rxe_lane, napi);
	const int limit = budget * PACKETS_PER_UNIT;
	struct rxe_rx rx = {};
	struct sk_buff *skb;

	rcu_read_lock();
	while (rx.work < limit && (skb = skb_dequeue(&lane->queue))) {
		int before = rx.work;

		atomic_sub(skb->truesize, &lane->backlog);
		lane->receive(lane, &rx, skb);
		consume_skb(skb);
		rx.work = max(rx.work, before + PACKETS_PER_UNIT);
	}
	rxe_receive_end(&rx);
	rcu_read_unlock();

	if (rx.work >= limit)
		return budget;
	napi_complete_done(napi, rx.work / PACKETS_PER_UNIT);
	return rx.work / PACKETS_PER_UNIT;
}

/* The caller has filled in @receive and @owner. */
void rxe_lane_init(struct rxe_lane *lane, struct net_device *napi_dev)
{
	skb_queue_head_init(&lane->queue);
	set_bit(NAPI_STATE_NO_BUSY_POLL, &lane->napi.state);
	netif_napi_add(napi_dev, &lane->napi, poll);
	napi_enable(&lane->napi);
}

/* Nothing feeds it any more. It may be freed after synchronize_net(). */
void rxe_lane_stop(struct rxe_lane *lane)
{
	napi_disable(&lane->napi);
	__netif_napi_del(&lane->napi);
	skb_queue_purge(&lane->queue);
}

/* With BHs off. Takes @skb, unless the lane is full. */
bool rxe_lane_offer(struct rxe_lane *lane, struct sk_buff *skb)
{
	if (atomic_read(&lane->backlog) > LANE_LIMIT)
		return false;
	atomic_add(skb->truesize, &lane->backlog);
	skb_queue_tail(&lane->queue, skb);
	napi_schedule(&lane->napi);
	return true;
}

/* False if no packet can have that size. Otherwise unpack it to the end. */
bool rxe_unpack_begin(struct rxe_unpacker *unpacker, struct rxe_lane *lane,
		      struct sk_buff *skb)
{
	unpacker->bounce = lane->bounce;
	unpacker->offset = 0;
	unpacker->end = skb->len;
	unpacker->segment = skb_shinfo(skb)->gso_size ?: skb->len;
	if (unpacker->segment < RXE_BTH_LEN + RXE_ICRC_LEN ||
	    unpacker->segment > sizeof(lane->bounce))
		return false;
	skb_prepare_seq_read(skb, 0, skb->len, &unpacker->seq);
	return true;
}

/* The next packet in one piece, until the next call. NULL after the last. */
const u8 *rxe_unpack(struct rxe_unpacker *unpacker, unsigned int *size)
{
	unsigned int from = unpacker->offset, run, done = 0;
	const u8 *data;

	*size = min(unpacker->segment, unpacker->end - from);
	unpacker->offset += *size;

	while (*size &&
	       (run = skb_seq_read(from + done, &data, &unpacker->seq))) {
		if (!done && run >= *size)
			return data;
		run = min(run, *size - done);
		memcpy(unpacker->bounce + done, data, run);
		done += run;
		if (done == *size)
			return unpacker->bounce;
	}
	skb_abort_seq_read(&unpacker->seq);
	return NULL;
}
