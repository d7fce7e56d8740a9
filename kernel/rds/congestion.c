// SPDX-License-Identifier: GPL-2.0-only
/*
 * A reader that falls behind must not hold up the connection, which others
 * share. So its port is marked in its address's map, the map goes to every peer,
 * and senders there wait or are refused. What is on its way is still taken in.
 */
#include "rds.h"

/* The sockets that monitor congestion, or have run into it. */
static LIST_HEAD(watchers);
static DEFINE_SPINLOCK(watchers_lock);

/* Call before looking at a map, so that no change after the look is missed. */
void rds_congestion_watch(struct rds_sock *rs, u64 refused)
{
	spin_lock_bh(&watchers_lock);
	spin_lock(&rs->lock);
	if (rs->monitor_refusals)
		WRITE_ONCE(rs->monitor, rs->monitor | refused);
	spin_unlock(&rs->lock);
	if (list_empty(&rs->watcher))
		list_add_tail(&rs->watcher, &watchers);
	spin_unlock_bh(&watchers_lock);
}

void rds_congestion_unwatch(struct rds_sock *rs)
{
	spin_lock_bh(&watchers_lock);
	list_del_init(&rs->watcher);
	spin_unlock_bh(&watchers_lock);
}

/* Ports in the groups of @mask are no longer congested. */
static void relieve(struct net *net, u64 mask)
{
	struct rds_sock *rs, *next;

	spin_lock_bh(&watchers_lock);
	list_for_each_entry_safe(rs, next, &watchers, watcher) {
		if (!net_eq(sock_net(&rs->sk), net))
			continue;

		spin_lock(&rs->lock);
		rs->relief |= rs->monitor & mask;
		if (rs->monitor_refusals)
			WRITE_ONCE(rs->monitor, rs->monitor & ~mask);
		else if (!rs->monitor)
			WRITE_ONCE(rs->relieved, true);
		if (!rs->monitor)
			list_del_init(&rs->watcher);
		spin_unlock(&rs->lock);
		rs->sk.sk_state_change(&rs->sk);
	}
	spin_unlock_bh(&watchers_lock);
}

/*
 * After a change to the receive queue. Returns true if the map has changed, and
 * must be announced. Each change costs 8 KiB to each peer, so a port stays
 * congested until its queue is half empty.
 */
bool rds_congestion_update(struct rds_sock *rs)
{
	u64 load = rds_load(rs->received_bytes, rs->received_count);
	u32 limit = rds_rcvbuf(rs);
	bool congested = !rs->closed &&
			 (rs->congested ? load >= limit / 2 : load > limit);

	lockdep_assert_held(&rs->lock);

	if (congested == rs->congested)
		return false;
	rs->congested = congested;
	if (congested)
		set_bit_le(rs->port, rds_local_map(rs->local));
	else
		clear_bit_le(rs->port, rds_local_map(rs->local));
	return true;
}

void rds_congestion_announce(struct rds_local *local, u16 port)
{
	struct rds_peer *peer;

	rcu_read_lock();
	list_for_each_entry_rcu(peer, &local->peers, local_node)
		rds_peer_send_map(peer);
	rcu_read_unlock();

	if (!test_bit_le(port, rds_local_map(local)))
		relieve(local->net, RDS_CONG_MONITOR_MASK(port));
}

/* Returns the groups in which ports have been cleared. */
static u64 update_map(__le64 *map, const __le64 *update)
{
	__le64 cleared = 0;
	int i;

	for (i = 0; i < RDS_MAP_LEN / sizeof(*map); i++) {
		cleared |= map[i] & ~update[i];
		WRITE_ONCE(map[i], update[i]);
	}
	return le64_to_cpu(cleared);
}

/* A map that cannot be taken in could leave a sender blocked, so reconnect. */
void rds_congestion_receive(struct rds_peer *peer, struct rds_inc *inc)
{
	void *map = rds_inc_flatten(inc, GFP_ATOMIC | __GFP_NOWARN);
	u64 cleared = 0;

	rds_count(cong_update_received);
	if (!map) {
		weft_rds_peer_drop(peer, -ENOMEM);
		return;
	}

	spin_lock_bh(&peer->lock);
	if (peer->congested) {
		cleared = update_map((__le64 *)peer->congested, map);
	} else if (memchr_inv(map, 0, RDS_MAP_LEN)) {
		/* Senders look without the lock: see is_congested(). */
		smp_store_release(&peer->congested, map);
		map = NULL;
	}
	spin_unlock_bh(&peer->lock);

	kfree(map);
	if (cleared)
		relieve(peer->net, cleared);
}
