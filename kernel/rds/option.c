// SPDX-License-Identifier: GPL-2.0-only
/* Socket options and ioctls. */
#include <linux/kmod.h>

#include "rds.h"

union option {
	int flag;
	u64 mask;
	struct sockaddr_in6 address;
	struct rds_get_mr_args mr;
	struct rds_get_mr_for_dest_args mr_for_dest;
	struct rds_free_mr_args free_mr;
	struct rds_rx_trace_so traces;
};

static int cancel_sent(struct rds_sock *rs, union option *option,
		       unsigned int len)
{
	struct rds_addr addr;
	u16 port = 0;

	if (!rds_sock_local(rs))
		return -ENOTCONN;
	if (len && rds_addr_parse(&addr, &port, &option->address,
				  min_t(size_t, len, sizeof(option->address))))
		return -EINVAL;
	rds_send_cancel(rs, len ? &addr : NULL, port);
	return 0;
}

static int get_mr(struct rds_sock *rs, union option *option, unsigned int len)
{
	u64 cookie;

	return rds_mr_get(rs, &option->mr, &cookie);
}

/* The device is that of the socket's own address, whatever the destination. */
static int get_mr_for_dest(struct rds_sock *rs, union option *option,
			   unsigned int len)
{
	struct rds_get_mr_args args = {
		.vec = option->mr_for_dest.vec,
		.cookie_addr = option->mr_for_dest.cookie_addr,
		.flags = option->mr_for_dest.flags,
	};
	u64 cookie;

	return rds_mr_get(rs, &args, &cookie);
}

/* A cookie of 0 asks to invalidate what has been freed. That is never put off. */
static int free_mr(struct rds_sock *rs, union option *option, unsigned int len)
{
	u64 cookie = option->free_mr.cookie;

	return cookie ? rds_mr_put(rs, rds_cookie_key(cookie)) : 0;
}

static int set_recverr(struct rds_sock *rs, union option *option,
		       unsigned int len)
{
	WRITE_ONCE(rs->recverr, option->flag);
	return 0;
}

/* rds(7) has a mask here. Inbox has an int, for the ports that refuse a send. */
static int set_monitor(struct rds_sock *rs, union option *option,
		       unsigned int len)
{
	bool is_mask = len >= sizeof(option->mask);

	spin_lock_bh(&rs->lock);
	rs->monitor_refusals = !is_mask && option->flag;
	if (!rs->monitor_refusals) {
		WRITE_ONCE(rs->monitor, is_mask ? option->mask : 0);
		rs->relief &= rs->monitor;
	}
	spin_unlock_bh(&rs->lock);
	if (is_mask)
		rds_congestion_watch(rs, 0);
	return 0;
}

static int set_transport(struct rds_sock *rs, union option *option,
			 unsigned int len)
{
	int type = option->flag, err = 0;

	if (type < 0 || type >= RDS_TRANS_COUNT)
		return -EINVAL;
	if (type != RDS_TRANS_GAP && !rs->transport)
		request_module(type == RDS_TRANS_TCP ? "rds_tcp" : "rds_rdma");

	lock_sock(&rs->sk);
	if (rs->transport || rs->local) {
		err = -EOPNOTSUPP;
	} else {
		rs->transport = rds_transport_get(type);
		if (!rs->transport)
			err = -ENOPROTOOPT;
	}
	release_sock(&rs->sk);
	return err;
}

/* The error is not the obvious one, but it is the one that inbox gives. */
static int set_traces(struct rds_sock *rs, union option *option,
		      unsigned int len)
{
	int i;

	if (option->traces.rx_traces > RDS_MSG_RX_DGRAM_TRACE_MAX)
		return -EFAULT;
	for (i = 0; i < option->traces.rx_traces; i++)
		if (option->traces.rx_trace_pos[i] >=
		    RDS_MSG_RX_DGRAM_TRACE_MAX)
			return -EFAULT;

	spin_lock_bh(&rs->lock);
	rs->traces = option->traces;
	spin_unlock_bh(&rs->lock);
	return 0;
}

static const struct setter {
	int (*set)(struct rds_sock *rs, union option *option, unsigned int len);
	unsigned int min_len;
} setters[] = {
	[RDS_CANCEL_SENT_TO] = { cancel_sent, 0 },
	[RDS_GET_MR] = { get_mr, sizeof(struct rds_get_mr_args) },
	[RDS_GET_MR_FOR_DEST] = { get_mr_for_dest,
				  sizeof(struct rds_get_mr_for_dest_args) },
	[RDS_FREE_MR] = { free_mr, sizeof(struct rds_free_mr_args) },
	[RDS_RECVERR] = { set_recverr, sizeof(int) },
	[RDS_CONG_MONITOR] = { set_monitor, sizeof(int) },
	[SO_RDS_TRANSPORT] = { set_transport, sizeof(int) },
	[SO_RDS_MSG_RXPATH_LATENCY] = { set_traces,
					sizeof(struct rds_rx_trace_so) },
};

int rds_setsockopt(struct socket *sock, int level, int name, sockptr_t value,
		   unsigned int len)
{
	const struct setter *setter;
	union option option;

	if (level != SOL_RDS)
		return -ENOPROTOOPT;
	if (name == SO_TIMESTAMP_OLD || name == SO_TIMESTAMP_NEW)
		return sock_setsockopt(sock, SOL_SOCKET, name, value, len);
	if (name < 0 || name >= ARRAY_SIZE(setters) || !setters[name].set)
		return -ENOPROTOOPT;

	setter = &setters[name];
	if (len < setter->min_len)
		return -EINVAL;
	memset(&option, 0, sizeof(option));
	if (copy_from_sockptr(&option, value,
			      min_t(size_t, len, sizeof(option))))
		return -EFAULT;
	return setter->set(rds_sk(sock->sk), &option, len);
}

int rds_getsockopt(struct socket *sock, int level, int name, char __user *value,
		   int __user *lenp)
{
	struct rds_sock *rs = rds_sk(sock->sk);
	int room, len = sizeof(int);
	union option option;

	if (level != SOL_RDS)
		return -ENOPROTOOPT;
	if (get_user(room, lenp))
		return -EFAULT;
	if (room < 0)
		return -EINVAL;

	switch (name) {
	case RDS_RECVERR:
		option.flag = READ_ONCE(rs->recverr);
		break;
	case RDS_CONG_MONITOR:
		option.mask = READ_ONCE(rs->monitor);
		len = sizeof(option.mask);
		break;
	case SO_RDS_TRANSPORT:
		lock_sock(&rs->sk);
		if (rs->transport)
			option.flag = rs->transport->type;
		else /* Loopback has the number after the others. */
			option.flag = rs->local ? RDS_TRANS_COUNT :
						  RDS_TRANS_NONE;
		release_sock(&rs->sk);
		break;
	default:
		return rds_info_get(sock_net(&rs->sk), name, value, room, lenp);
	}

	if (room < len)
		return -EINVAL;
	return copy_to_user(value, &option, len) ? -EFAULT :
						   put_user(len, lenp);
}

/* It picks the connection, so it must not change under messages in flight. */
static int set_tos(struct rds_sock *rs, u8 tos)
{
	int err = 0;

	lock_sock(&rs->sk);
	if (!rs->transport)
		err = -ENOTTY;
	else if (rs->tos || READ_ONCE(rs->has_sent))
		err = -EINVAL;
	else if (!rs->transport->stream)
		WRITE_ONCE(rs->tos, tos);
	release_sock(&rs->sk);
	return err;
}

int rds_ioctl(struct socket *sock, unsigned int command, unsigned long arg)
{
	u8 __user *pointer = (u8 __user *)arg;
	struct rds_sock *rs = rds_sk(sock->sk);
	u8 tos;

	switch (command) {
	case SIOCRDSSETTOS:
		return get_user(tos, pointer) ?: set_tos(rs, tos);
	case SIOCRDSGETTOS:
		return put_user(READ_ONCE(rs->tos), pointer);
	default:
		return -ENOIOCTLCMD;
	}
}
