// SPDX-License-Identifier: GPL-2.0-only
/*
 * The RDS_INFO queries. Each answers with an array of records and returns their
 * size. If they do not fit it fails with ENOSPC, and tells the room needed.
 */
#include <linux/module.h>

#include "rds.h"

void weft_rds_info_add(struct rds_info *info, const void *record)
{
	if (info->needed + info->each <= info->room)
		memcpy(info->buffer + info->needed, record, info->each);
	info->needed += info->each;
}
EXPORT_SYMBOL_GPL(weft_rds_info_add);

static void list_counters(struct rds_info *info)
{
#define NAME(name) #name,
	static const char *const names[] = { RDS_COUNTERS(NAME) };
	int i, cpu;

	for (i = 0; i < RDS_NR_COUNTERS; i++) {
		struct rds_info_counter record = {};

		strscpy((char *)record.name, names[i], sizeof(record.name));
		for_each_possible_cpu(cpu)
			record.value += per_cpu_ptr(weft_rds_counters, cpu)[i];
		weft_rds_info_add(info, &record);
	}
}

static void add_socket(struct rds_sock *rs, struct rds_info *info)
{
	struct rds6_socket_record v6 = {
		.sndbuf = rds_sndbuf(rs),
		.rcvbuf = rds_rcvbuf(rs),
		.bound_addr = rs->addr.ip,
		.bound_port = htons(rs->port),
		.connected_addr = rs->peer_addr.ip,
		.connected_port = htons(rs->peer_port),
		.inum = SOCK_INODE(rs->sk.sk_socket)->i_ino,
	};
	struct rds_socket_record v4 = {
		.sndbuf = v6.sndbuf,
		.rcvbuf = v6.rcvbuf,
		.bound_addr = rds_addr_v4(&rs->addr),
		.bound_port = v6.bound_port,
		.connected_addr = rds_addr_v4(&rs->peer_addr),
		.connected_port = v6.connected_port,
		.inum = v6.inum,
	};

	weft_rds_info_add(info, info->v6 ? (void *)&v6 : &v4);
}

static void add_message(struct rds_info *info, const struct rds_header *header,
			const struct rds_addr *local, u16 local_port,
			const struct rds_addr *remote, u16 remote_port, u8 tos)
{
	struct rds6_message_record v6 = {
		.seq = header->sequence,
		.len = header->len,
		.laddr = local->ip,
		.faddr = remote->ip,
		.lport = htons(local_port),
		.fport = htons(remote_port),
		.tos = tos,
	};
	struct rds_message_record v4 = {
		.seq = v6.seq,
		.len = v6.len,
		.laddr = rds_addr_v4(local),
		.faddr = rds_addr_v4(remote),
		.lport = v6.lport,
		.fport = v6.fport,
		.tos = tos,
	};

	weft_rds_info_add(info, info->v6 ? (void *)&v6 : &v4);
}

static void add_received(struct rds_sock *rs, struct rds_info *info)
{
	struct rds_inc *inc;

	list_for_each_entry(inc, &rs->received, node)
		add_message(info, &inc->header, &rs->addr, rs->port, &inc->from,
			    inc->header.sport, inc->tos);
}

static void add_messages(struct rds_peer *peer, struct list_head *list,
			 struct rds_info *info)
{
	struct rds_msg *msg;

	list_for_each_entry(msg, list, path_node)
		add_message(info, &msg->header, &peer->local, msg->header.sport,
			    &peer->key.remote, msg->header.dport,
			    peer->key.tos);
}

static void add_unsent(struct rds_peer *peer, struct rds_info *info)
{
	unsigned int i;

	add_messages(peer, &peer->waiting, info);
	for (i = 0; i < peer->nr_paths; i++)
		add_messages(peer, &peer->paths[i].queue, info);
}

static void add_unacked(struct rds_peer *peer, struct rds_info *info)
{
	unsigned int i;

	for (i = 0; i < peer->nr_paths; i++)
		add_messages(peer, &peer->paths[i].unacked, info);
}

/* Its first path stands for it. */
static void add_connection(struct rds_peer *peer, struct rds_info *info)
{
	struct rds_path *path = &peer->paths[0];
	struct rds6_conn_record v6 = {
		.next_tx_seq = path->next_tx,
		.next_rx_seq = READ_ONCE(path->next_rx),
		.laddr = peer->local.ip,
		.faddr = peer->key.remote.ip,
	};
	struct rds_conn_record v4 = {
		.next_tx_seq = v6.next_tx_seq,
		.next_rx_seq = v6.next_rx_seq,
		.laddr = rds_addr_v4(&peer->local),
		.faddr = rds_addr_v4(&peer->key.remote),
		.tos = peer->key.tos,
	};

	if (path->up)
		v6.flags = RDS_INFO_CONNECTION_FLAG_CONNECTED;
	else if (!list_empty(&path->links))
		v6.flags = RDS_INFO_CONNECTION_FLAG_CONNECTING;
	if (mutex_is_locked(&path->transmitting))
		v6.flags |= RDS_INFO_CONNECTION_FLAG_SENDING;
	v4.flags = v6.flags;
	strscpy((char *)v6.transport, peer->key.transport->name, TRANSNAMSIZ);
	memcpy(v4.transport, v6.transport, TRANSNAMSIZ);

	weft_rds_info_add(info, info->v6 ? (void *)&v6 : &v4);
}

static void add_links(struct rds_peer *peer, struct rds_info *info)
{
	unsigned int i;

	if (peer->key.transport != info->transport)
		return;
	for (i = 0; i < info->transport->max_paths; i++)
		if (peer->paths[i].up)
			info->transport->describe(peer->paths[i].up, info);
}

#define QUERY(v4_name, v6_name, kind, ...)                                     \
	[v4_name -                                                             \
		RDS_INFO_FIRST] = { sizeof(struct rds_##kind##_record), false, \
				    __VA_ARGS__ },                             \
		[v6_name - RDS_INFO_FIRST] = {                                 \
			sizeof(struct rds6_##kind##_record), true, __VA_ARGS__ \
		}

static const struct query {
	size_t each;
	bool v6;
	void (*of_socket)(struct rds_sock *rs, struct rds_info *info);
	void (*of_peer)(struct rds_peer *peer, struct rds_info *info);
	int transport; /* for add_links() */
} queries[] = {
	[RDS_INFO_COUNTERS -
	 RDS_INFO_FIRST] = { sizeof(struct rds_info_counter) },
	QUERY(RDS_INFO_SOCKETS, RDS6_INFO_SOCKETS, socket, add_socket),
	QUERY(RDS_INFO_RECV_MESSAGES, RDS6_INFO_RECV_MESSAGES, message,
	      add_received),
	QUERY(RDS_INFO_SEND_MESSAGES, RDS6_INFO_SEND_MESSAGES, message, NULL,
	      add_unsent),
	QUERY(RDS_INFO_RETRANS_MESSAGES, RDS6_INFO_RETRANS_MESSAGES, message,
	      NULL, add_unacked),
	QUERY(RDS_INFO_CONNECTIONS, RDS6_INFO_CONNECTIONS, conn, NULL,
	      add_connection),
	QUERY(RDS_INFO_TCP_SOCKETS, RDS6_INFO_TCP_SOCKETS, tcp, NULL, add_links,
	      RDS_TRANS_TCP),
	QUERY(RDS_INFO_IB_CONNECTIONS, RDS6_INFO_IB_CONNECTIONS, rdma, NULL,
	      add_links, RDS_TRANS_IB),
};

static void gather(const struct query *query, struct rds_info *info)
{
	info->needed = 0;
	if (query->of_socket)
		rds_sockets_each(info, query->of_socket);
	else if (query->of_peer)
		rds_peers_each(info, query->of_peer);
	else
		list_counters(info);
}

/* The buffer is sized by what there is to tell, not by what the user offers. */
static int answer(const struct query *query, struct rds_info *info,
		  char __user *value, size_t room)
{
	int err = 0;

	for (;;) {
		gather(query, info);
		if (info->needed <= info->room)
			break;
		if (info->needed > room) {
			err = -ENOSPC;
			break;
		}
		kvfree(info->buffer);
		info->room = min(room, 2 * info->needed);
		info->buffer = kvmalloc(info->room, GFP_KERNEL_ACCOUNT);
		if (!info->buffer)
			return -ENOMEM;
	}

	if (!err && copy_to_user(value, info->buffer, info->needed))
		err = -EFAULT;
	kvfree(info->buffer);
	return err;
}

int rds_info_get(struct net *net, int name, char __user *value, int room,
		 int __user *lenp)
{
	unsigned int index = name - (unsigned int)RDS_INFO_FIRST;
	struct rds_info info = { .net = net };
	const struct query *query;
	int err;

	if (index >= ARRAY_SIZE(queries) || !queries[index].each)
		return -ENOPROTOOPT;
	query = &queries[index];
	info.each = query->each;
	info.v6 = query->v6;

	if (query->of_peer == add_links) {
		info.transport = rds_transport_get(query->transport);
		if (!info.transport)
			return -ENOPROTOOPT;
	}
	err = answer(query, &info, value, room);
	if (info.transport)
		module_put(info.transport->owner);

	if ((!err || err == -ENOSPC) &&
	    put_user(min_t(size_t, info.needed, INT_MAX), lenp))
		return -EFAULT;
	return err ?: info.each;
}
