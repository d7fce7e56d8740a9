// SPDX-License-Identifier: GPL-2.0-only
/*
 * The table of peers, and each one's worker, which connects it or destroys it.
 *
 * A peer that has been up knows which messages it has had, so it stays, and is
 * reconnected for ever. One that has not lasts as long as it has messages.
 */
#include <linux/module.h>
#include <linux/random.h>
#include <linux/rhashtable.h>
#include <linux/user_namespace.h>

#include "rds.h"

/* That other nodes have made, in the namespaces of the system's own. */
#define MAX_CALLERS 16384
/* Types of service other than 0 between two addresses. Each has its own rings. */
#define MAX_SERVICES 8

static unsigned int max_user_peers = 1024;
module_param(max_user_peers, uint, 0644);
MODULE_PARM_DESC(max_user_peers,
		 "Connections that one unprivileged user can cause (1024)");

static const struct rhashtable_params table_params = {
	.head_offset = offsetof(struct rds_peer, hash_node),
	.key_offset = offsetof(struct rds_peer, key),
	.key_len = sizeof(struct rds_peer_key),
	.automatic_shrinking = true,
};

static struct rhashtable table;
static LIST_HEAD(peers);
static DEFINE_MUTEX(peers_lock);

static atomic_t deaths;
static DECLARE_WAIT_QUEUE_HEAD(death_wait);

/* Call under RCU. */
struct rds_peer *rds_peer_find(const struct rds_peer_key *key)
{
	return rhashtable_lookup(&table, key, table_params);
}

static void free_peer(struct rcu_head *rcu)
{
	struct rds_peer *peer = container_of(rcu, struct rds_peer, rcu);

	kfree(peer->congested);
	kfree(peer);
}

void weft_rds_peer_put(struct rds_peer *peer)
{
	if (refcount_dec_and_test(&peer->refs))
		call_rcu(&peer->rcu, free_peer);
}
EXPORT_SYMBOL_GPL(weft_rds_peer_put);

static bool is_wanted(const struct rds_peer *peer)
{
	return !peer->doomed &&
	       (peer->established || peer->messages || peer->called);
}

/* Have the worker look at the peer, without cutting a backoff short. */
void rds_peer_wake(struct rds_peer *peer)
{
	lockdep_assert_held(&peer->lock);

	if (peer->dead)
		return;
	if (is_wanted(peer))
		queue_delayed_work(weft_rds_wq, &peer->work, 0);
	else
		mod_delayed_work(weft_rds_wq, &peer->work, 0);
}

/* An attempt has ended. The delay is random, in case both ends are trying. */
void rds_peer_retry(struct rds_peer *peer)
{
	unsigned int least = READ_ONCE(rds_sysctl.reconnect_min_ms);
	unsigned int most = READ_ONCE(rds_sysctl.reconnect_max_ms);
	unsigned int ms = min(max(2 * peer->backoff_ms, least), most);

	lockdep_assert_held(&peer->lock);

	WRITE_ONCE(peer->backoff_ms, ms);
	ms = max(least, ms - get_random_u32() % (ms / 2 + 1));
	mod_delayed_work(weft_rds_wq, &peer->work,
			 is_wanted(peer) ? msecs_to_jiffies(ms) : 0);
}

/* Returns true if there are links, closed or not. */
static bool close_links(struct rds_peer *peer, bool incoming_too, int error)
{
	const struct rds_transport *transport = peer->key.transport;
	struct rds_link *link;
	bool any = false;
	unsigned int i;

	lockdep_assert_held(&peer->lock);

	for (i = 0; i < transport->max_paths; i++) {
		list_for_each_entry(link, &peer->paths[i].links, node) {
			if (incoming_too || link->outgoing)
				transport->close(link, error);
			any = true;
		}
	}
	return any;
}

/* Close every link. The peer must have one, or be in the table otherwise. */
void weft_rds_peer_drop(struct rds_peer *peer, int error)
{
	spin_lock_bh(&peer->lock);
	close_links(peer, true, error);
	spin_unlock_bh(&peer->lock);
}
EXPORT_SYMBOL_GPL(weft_rds_peer_drop);

/* The remote end cannot make the connection itself, and asks us to. */
void weft_rds_peer_called(struct rds_peer *peer)
{
	spin_lock_bh(&peer->lock);
	peer->called = true;
	if (!peer->dead)
		mod_delayed_work(weft_rds_wq, &peer->work, 0);
	spin_unlock_bh(&peer->lock);
}
EXPORT_SYMBOL_GPL(weft_rds_peer_called);

/* The peer is dead: it takes no message or link, and queues no work. */
static void destroy(struct rds_peer *peer)
{
	unsigned int i;

	cancel_delayed_work(&peer->work);
	for (i = 0; i < peer->key.transport->max_paths; i++)
		cancel_work_sync(&peer->paths[i].work);
	rds_peer_discard(peer);

	mutex_lock(&peers_lock);
	rhashtable_remove_fast(&table, &peer->hash_node, table_params);
	list_del(&peer->node);
	rds_local_remove_peer(peer);
	mutex_unlock(&peers_lock);

	atomic_inc(&deaths);
	wake_up_all(&death_wait);
	weft_rds_peer_put(peer);
}

static void manage(struct work_struct *work)
{
	struct rds_peer *peer = container_of(work, struct rds_peer, work.work);
	bool connect = false;

	spin_lock_bh(&peer->lock);
	if (is_wanted(peer))
		connect = !peer->key.twin && list_empty(&peer->paths[0].links);
	else if (!close_links(peer, peer->doomed, -ECANCELED))
		peer->dead = true;
	peer->called = false;
	spin_unlock_bh(&peer->lock);

	if (peer->dead) {
		destroy(peer);
	} else if (connect && peer->key.transport->connect(&peer->paths[0])) {
		spin_lock_bh(&peer->lock);
		rds_peer_retry(peer);
		spin_unlock_bh(&peer->lock);
	}
}

static bool within_limits(const struct rds_peer_key *key, kuid_t owner,
			  unsigned int limit)
{
	unsigned int owned = 0, services = 0;
	struct rds_peer *peer;

	list_for_each_entry(peer, &peers, node) {
		owned += uid_eq(peer->owner, owner);
		services += peer->key.local == key->local &&
			    peer->key.twin == key->twin && peer->key.tos &&
			    rds_addr_equal(&peer->key.remote, &key->remote);
	}
	return owned < limit && (!key->tos || services < MAX_SERVICES);
}

static struct rds_peer *add(struct net *net, const struct rds_addr *local,
			    const struct rds_peer_key *key, kuid_t owner)
{
	unsigned int i, max_paths = key->transport->max_paths;
	struct rds_peer *peer;
	int err;

	peer = kzalloc(struct_size(peer, paths, max_paths), GFP_KERNEL_ACCOUNT);
	if (!peer)
		return ERR_PTR(-ENOMEM);
	peer->key = *key;
	peer->net = net;
	peer->local = *local;
	peer->owner = owner;
	peer->nr_paths = max_paths == 1;
	refcount_set(&peer->refs, 2); /* the table's and the caller's */
	spin_lock_init(&peer->lock);
	INIT_LIST_HEAD(&peer->waiting);
	INIT_DELAYED_WORK(&peer->work, manage);
	for (i = 0; i < max_paths; i++)
		rds_path_init(&peer->paths[i], peer);

	err = rds_local_add_peer(peer);
	if (!err) {
		err = rhashtable_insert_fast(&table, &peer->hash_node,
					     table_params);
		if (!err) {
			list_add_tail(&peer->node, &peers);
			return peer;
		}
		rds_local_remove_peer(peer);
	}
	call_rcu(&peer->rcu, free_peer);
	return ERR_PTR(err);
}

/*
 * Returns a reference. The caller must give a new peer a message or a link, or
 * call it, since nothing else would ever make its worker look at it.
 */
static struct rds_peer *get(struct net *net, const struct rds_addr *local,
			    struct rds_peer_key *key, kuid_t owner,
			    unsigned int limit)
{
	struct rds_peer *peer;

	mutex_lock(&peers_lock);
	rcu_read_lock();
	key->local = rds_local_find(net, local);
	peer = rds_peer_find(key);
	rcu_read_unlock();

	if (peer)
		refcount_inc(&peer->refs);
	else if (within_limits(key, owner, limit))
		peer = add(net, local, key, owner);
	else
		peer = ERR_PTR(-ENOBUFS);
	mutex_unlock(&peers_lock);

	if (IS_ERR(peer))
		rds_count(conn_refused);
	return peer;
}

struct rds_peer *rds_peer_create(struct rds_sock *rs,
				 const struct rds_peer_key *key)
{
	bool trusted = ns_capable_noaudit(&init_user_ns, CAP_NET_ADMIN);
	struct rds_peer_key copy = *key;

	return get(sock_net(&rs->sk), &rs->addr, &copy, current_uid(),
		   trusted ? UINT_MAX : READ_ONCE(max_user_peers));
}

/* The peer for a connection that comes in. */
struct rds_peer *weft_rds_peer_accept(const struct rds_transport *transport,
				      struct net *net,
				      const struct rds_addr *local,
				      const struct rds_addr *remote, u8 tos)
{
	struct rds_peer_key key = {
		.transport = transport,
		.remote = *remote,
		.tos = tos,
		.twin = rds_addr_equal(local, remote),
	};

	/* In a user's own namespace, the other nodes are that user's too. */
	if (net->user_ns != &init_user_ns)
		return get(net, local, &key, net->user_ns->owner,
			   READ_ONCE(max_user_peers));
	return get(net, local, &key, INVALID_UID, MAX_CALLERS);
}
EXPORT_SYMBOL_GPL(weft_rds_peer_accept);

/* Returns true if there are none left. */
static bool doom(const struct rds_transport *transport, struct net *net)
{
	struct rds_peer *peer;
	bool none = true;

	mutex_lock(&peers_lock);
	list_for_each_entry(peer, &peers, node) {
		if (peer->key.transport != transport || !net_eq(peer->net, net))
			continue;
		none = false;
		spin_lock_bh(&peer->lock);
		if (!peer->doomed) {
			peer->doomed = true;
			rds_peer_wake(peer);
		}
		spin_unlock_bh(&peer->lock);
	}
	mutex_unlock(&peers_lock);
	return none;
}

/*
 * Destroy a transport's peers in a namespace, which has no socket of that
 * transport and no listener. No link's end depends on another node.
 */
void weft_rds_peers_end(const struct rds_transport *transport, struct net *net)
{
	for (;;) {
		unsigned int seen = atomic_read(&deaths);

		if (doom(transport, net))
			return;
		wait_event(death_wait, atomic_read(&deaths) != seen);
	}
}
EXPORT_SYMBOL_GPL(weft_rds_peers_end);

/* Visit the peers that a query covers, each with its lock held. */
void rds_peers_each(struct rds_info *info,
		    void (*visit)(struct rds_peer *peer, struct rds_info *info))
{
	struct rds_peer *peer;

	mutex_lock(&peers_lock);
	list_for_each_entry(peer, &peers, node) {
		if (!net_eq(peer->net, info->net) ||
		    !(info->v6 || rds_addr_is_v4(&peer->local)))
			continue;
		spin_lock_bh(&peer->lock);
		visit(peer, info);
		spin_unlock_bh(&peer->lock);
		cond_resched();
	}
	mutex_unlock(&peers_lock);
}

static int reconnect(const char *value, const struct kernel_param *param)
{
	struct rds_peer *peer;
	bool yes;

	if (kstrtobool(value, &yes))
		return -EINVAL;

	mutex_lock(&peers_lock);
	list_for_each_entry(peer, &peers, node)
		if (yes)
			weft_rds_peer_drop(peer, -ECONNABORTED);
	mutex_unlock(&peers_lock);
	return 0;
}

static const struct kernel_param_ops reconnect_ops = { .set = reconnect };
module_param_cb(reconnect, &reconnect_ops, NULL, 0200);
MODULE_PARM_DESC(reconnect, "Write 1 to make every connection anew");

int rds_peers_init(void)
{
	return rhashtable_init(&table, &table_params);
}

void rds_peers_exit(void)
{
	rhashtable_destroy(&table);
}
