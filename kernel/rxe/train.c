// SPDX-License-Identifier: GPL-2.0-only
/*
 * Making up trains, and holding QPs back while the netdev has enough to do.
 *
 * The transport reserves room for a packet, fills it and commits it. The first
 * packet of a train is in the skb's linear part, and the others follow in page
 * fragments, each of them contiguous.
 */
#include <linux/module.h>
#include <net/sock.h>

#include "qp.h"

#define TRAIN_MAX_PACKETS 64
#define TRAIN_MAX_BYTES	  (U16_MAX - RXE_IPV6_LEN - RXE_UDP_LEN)

/* The truesize that a device may have queued in the stack. */
#define TX_LIMIT SZ_1M
/* How many waiting QPs get their turn in one run of the worker. */
#define TX_WAKE_BUDGET 16

#define HEADROOM (NET_SKB_PAD + RXE_IPV6_LEN + RXE_UDP_LEN)

static bool trains = true;
module_param(trains, bool, 0644);
MODULE_PARM_DESC(trains,
		 "Send runs of packets by UDP segmentation (default: Y)");

/* Used with BHs off, from a reserve to its commit. */
static DEFINE_PER_CPU(struct page_frag, train_pages);

static bool below(const struct rxe_tx *tx, int limit)
{
	return sk_wmem_alloc_get(tx->sock->sk) < limit;
}

/* Called for each skb that is freed, in any context. */
static void write_space(struct sock *sk)
{
	struct rxe_tx *tx;

	rcu_read_lock();
	tx = rcu_dereference_sk_user_data(sk);
	/* Pairs with may_send(): it sees the room, or we see the waiter. */
	smp_mb__after_atomic();
	if (tx && !list_empty(&tx->waiters) && below(tx, TX_LIMIT / 2))
		queue_work(rxe_wq, &tx->wake);
	rcu_read_unlock();
}

static bool wake_next(struct rxe_tx *tx)
{
	struct rxe_qp *qp;

	/* Off the list, the QP may be destroyed; RCU keeps it lockable. */
	rcu_read_lock();
	spin_lock_bh(&tx->lock);
	qp = list_first_entry_or_null(&tx->waiters, struct rxe_qp, flow.waiter);
	if (qp)
		list_del_init(&qp->flow.waiter);
	spin_unlock_bh(&tx->lock);

	if (qp) {
		rxe_qp_lock(qp);
		qp->flow.its_turn = true;
		rxe_qp_run(qp);
		qp->flow.its_turn = false;
		rxe_qp_unlock(qp);
	}
	rcu_read_unlock();
	return qp;
}

static void wake_waiters(struct work_struct *work)
{
	struct rxe_tx *tx = container_of(work, struct rxe_tx, wake);
	int budget = TX_WAKE_BUDGET;

	while (below(tx, TX_LIMIT) && wake_next(tx)) {
		cond_resched();
		if (!--budget) {
			queue_work(rxe_wq, work);
			break;
		}
	}
}

/* If not, the QP is run again when there is room, after those ahead of it. */
static bool may_send(struct rxe_qp *qp)
{
	struct rxe_tx *tx = &qp->rxe->link.tx;

	if (below(tx, TX_LIMIT) &&
	    (qp->flow.its_turn || list_empty(&tx->waiters)))
		return true;

	spin_lock(&tx->lock);
	if (list_empty(&qp->flow.waiter)) {
		list_add_tail(&qp->flow.waiter, &tx->waiters);
		rxe_count(qp->rxe, RXE_CNT_TX_BLOCKED);
	}
	spin_unlock(&tx->lock);

	/* Pairs with write_space(). */
	smp_mb();
	if (below(tx, TX_LIMIT / 2))
		queue_work(rxe_wq, &tx->wake);
	return false;
}

void rxe_tx_leave(struct rxe_qp *qp)
{
	struct rxe_tx *tx = &qp->rxe->link.tx;

	lockdep_assert_held(&qp->lock);

	spin_lock(&tx->lock);
	list_del_init(&qp->flow.waiter);
	spin_unlock(&tx->lock);
}

int rxe_tx_init(struct rxe_tx *tx, struct net *net)
{
	int err = sock_create_kern(net, AF_INET, SOCK_DGRAM, 0, &tx->sock);

	if (err)
		return err;

	INIT_WORK(&tx->wake, wake_waiters);
	INIT_LIST_HEAD(&tx->waiters);
	spin_lock_init(&tx->lock);
	rcu_assign_sk_user_data(tx->sock->sk, tx);
	tx->stock_write_space = tx->sock->sk->sk_write_space;
	tx->sock->sk->sk_write_space = write_space;
	return 0;
}

/* Skbs may linger in the stack. They keep the sock, which forgets us here. */
void rxe_tx_free(struct rxe_tx *tx)
{
	struct sock *sk = tx->sock->sk;

	WRITE_ONCE(sk->sk_write_space, tx->stock_write_space);
	rcu_assign_sk_user_data(sk, NULL);
	synchronize_net();
	cancel_work_sync(&tx->wake);
	sock_release(tx->sock);
}

static void drop_page(struct page_frag *pages)
{
	if (pages->page)
		put_page(pages->page);
	pages->page = NULL;
}

void rxe_tx_exit(void)
{
	int cpu;

	for_each_possible_cpu(cpu)
		drop_page(per_cpu_ptr(&train_pages, cpu));
}

/*
 * Skbs for a dead neighbour wait seconds, in a queue that has its own limit. If
 * they counted against the device, a few dead peers would stop all its QPs.
 */
static bool counts_as_queued(const struct rxe_tx *tx, struct sk_buff *skb)
{
	struct neighbour *neighbour;
	bool alive;

	if (below(tx, TX_LIMIT / 4) || !skb_dst(skb))
		return true;

	neighbour = dst_neigh_lookup_skb(skb_dst(skb), skb);
	if (!neighbour)
		return true;
	alive = READ_ONCE(neighbour->nud_state) & NUD_VALID;
	neigh_release(neighbour);
	return alive;
}

void rxe_tx_charge(struct rxe_tx *tx, struct sk_buff *skb)
{
	if (counts_as_queued(tx, skb))
		skb_set_owner_w(skb, tx->sock->sk);
}

void rxe_train_begin(struct rxe_train *train, struct rxe_qp *qp)
{
	train->qp = qp;
	train->skb = NULL;
	train->out_of_memory = false;
	/* Each datagram may take another path. */
	train->allowed = READ_ONCE(trains) && qp->service != RXE_UD;
}

/* Send what has been committed, if anything. The next reserve starts anew. */
void rxe_train_depart(struct rxe_train *train)
{
	struct sk_buff *skb = train->skb;
	struct rxe_qp *qp = train->qp;

	if (!skb)
		return;
	train->skb = NULL;
	if (!train->count) {
		consume_skb(skb);
		return;
	}

	if (train->count > 1) {
		skb_shinfo(skb)->gso_type = SKB_GSO_UDP_L4;
		skb_shinfo(skb)->gso_size = train->segment_size;
		skb_shinfo(skb)->gso_segs = train->count;
		rxe_count(qp->rxe, RXE_CNT_SENT_TRAINS);
	}

	if (rxe_is_ib(qp->rxe) ? softib_train_send(train, skb) :
				 roce_train_send(train, skb)) {
		rxe_note_drop(qp->rxe, RXE_CNT_SEND_ERROR, qp->qpn, 0);
		return;
	}
	rxe_count_add(qp->rxe, RXE_CNT_SENT_PACKETS, train->count);
	rxe_count_add(qp->rxe, RXE_CNT_SENT_BYTES, train->bytes);
}

static u8 *reserve_first(struct rxe_train *train, size_t size, bool alone)
{
	struct sk_buff *skb;

	skb = alloc_skb(HEADROOM + size, GFP_ATOMIC | __GFP_NOWARN);
	if (!skb) {
		train->out_of_memory = true;
		return NULL;
	}
	skb_reserve(skb, HEADROOM);

	train->skb = skb;
	train->count = 0;
	train->bytes = 0;
	train->segment_size = size;
	train->closed = alone || !train->allowed;
	if (rxe_is_ib(train->qp->rxe))
		softib_train_open(train);
	else
		roce_train_open(train);
	return skb_tail_pointer(skb);
}

static u8 *reserve_next(struct rxe_train *train, size_t size)
{
	struct page_frag *pages = this_cpu_ptr(&train_pages);
	struct sk_buff *skb = train->skb;

	if (!skb || !train->count || train->closed ||
	    size > train->segment_size || train->count == TRAIN_MAX_PACKETS ||
	    train->bytes + size > TRAIN_MAX_BYTES ||
	    skb_shinfo(skb)->nr_frags == MAX_SKB_FRAGS)
		return NULL;

	if (!skb_page_frag_refill(size, pages, GFP_ATOMIC | __GFP_NOWARN))
		return NULL;
	/* Short of memory it gives one page, too small at the largest MTU. */
	if (pages->offset + size > pages->size) {
		drop_page(pages);
		return NULL;
	}
	return page_address(pages->page) + pages->offset;
}

/*
 * Room for @size bytes from the BTH on, in this train or else in a new one. NULL
 * means that the QP must stop; it is run again when it makes sense to. A
 * reservation that is not committed leaves no trace.
 */
u8 *rxe_train_reserve(struct rxe_train *train, size_t size, unsigned int flags)
{
	struct rxe_qp *qp = train->qp;
	size_t prefix = 0;
	u8 *room;

	if (rxe_is_ib(qp->rxe))
		prefix = softib_route_size(qp->flow.path.global);
	size += prefix;

	room = flags & RXE_ALONE ? NULL : reserve_next(train, size);
	if (!room) {
		rxe_train_depart(train);
		if (flags & RXE_URGENT || may_send(qp))
			room = reserve_first(train, size, flags & RXE_ALONE);
	}
	train->packet = room;
	train->packet_size = size;
	return room ? room + prefix : NULL;
}

static void append_fragment(struct sk_buff *skb, unsigned int size)
{
	struct page_frag *pages = this_cpu_ptr(&train_pages);
	int frags = skb_shinfo(skb)->nr_frags;

	if (skb_can_coalesce(skb, frags, pages->page, pages->offset)) {
		skb_coalesce_rx_frag(skb, frags - 1, size, size);
	} else {
		get_page(pages->page);
		skb_add_rx_frag(skb, frags, pages->page, pages->offset, size,
				size);
	}
	pages->offset += size;
}

void rxe_train_commit(struct rxe_train *train)
{
	unsigned int size = train->packet_size;

	if (rxe_is_ib(train->qp->rxe))
		softib_seal(&train->route, train->packet, size);
	else
		rxe_icrc_seal(&train->icrc, train->count, train->packet, size);
	train->bytes += size;
	if (train->count++)
		append_fragment(train->skb, size);
	else
		skb_put(train->skb, size);

	if (size < train->segment_size)
		train->closed = true;
}
