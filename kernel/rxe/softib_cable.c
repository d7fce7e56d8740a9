// SPDX-License-Identifier: GPL-2.0-only
/*
 * The socket to the switch, and the hellos that train the link and keep it up.
 * One worker does all of it, once a second and whenever there is news.
 */
#include <linux/sched/mm.h>

#include "qp.h"

#define HOP_LIMIT 64

static void send(struct softib_port *port, u8 *packet, size_t size)
{
	struct msghdr msg = { .msg_flags = MSG_DONTWAIT };
	struct kvec vec = { packet, size };

	/* The last one may have been refused, and that would cost this one. */
	sock_error(port->sock->sk);
	kernel_sendmsg(port->sock, &msg, &vec, 1, size);
}

static void say_hello(struct softib_port *port, u32 epoch)
{
	struct softib_hello hello = {
		.guid = port->agents.guid,
		.port_epoch = epoch,
	};
	u8 packet[SOFTIB_HELLO_LEN];

	mutex_lock(&port->mutex);
	memcpy(hello.name, port->agents.description, sizeof(hello.name));
	mutex_unlock(&port->mutex);

	softib_hello_build(&hello, packet);
	send(port, packet, sizeof(packet));
}

static void read_address(const struct sockaddr_storage *address,
			 struct in6_addr *ip, u16 *udp_port)
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_in *v4 = (const void *)address;

	if (address->ss_family == AF_INET)
		ipv6_addr_set_v4mapped(v4->sin_addr.s_addr, ip);
	else
		*ip = v6->sin6_addr;
	*udp_port = ntohs(v4->sin_port);
}

/* Trains do not go through the socket, but they have its addresses. */
static int publish_envelope(struct softib_port *port, struct socket *sock)
{
	struct rxe_envelope envelope = {
		.ifindex = sock->sk->sk_bound_dev_if,
		.hop_limit = HOP_LIMIT,
	};
	struct sockaddr_storage own;
	int ret = kernel_getsockname(sock, (struct sockaddr *)&own);

	if (ret < 0)
		return ret;
	read_address(&own, &envelope.saddr, &envelope.sport);
	read_address(&port->address, &envelope.daddr, &envelope.dport);

	spin_lock_bh(&port->lock);
	port->envelope = envelope;
	spin_unlock_bh(&port->lock);
	return 0;
}

/* This fails for as long as there is no route to the switch. */
static void open_socket(struct softib_port *port)
{
	struct socket *sock;

	if (sock_create_kern(port->rxe->link.net, port->address.ss_family,
			     SOCK_DGRAM, 0, &sock))
		return;
	if (kernel_connect(sock, (struct sockaddr_unsized *)&port->address,
			   sizeof(port->address), 0) ||
	    publish_envelope(port, sock) ||
	    rxe_udp_listen(sock, softib_data_ready, port)) {
		sock_release(sock);
		return;
	}
	port->sock = sock;
	WRITE_ONCE(port->heard_at, jiffies);
}

/* Its callback may run until the next grace period, and the port outlasts that. */
static void close_socket(struct softib_port *port)
{
	if (!port->sock)
		return;
	say_hello(port, 0);
	sock_release(port->sock);
	port->sock = NULL;
}

/* Of our own accord, which the switch learns from the epoch. */
static void take_down(struct softib_port *port)
{
	lockdep_assert_held(&port->plugging);
	lockdep_assert_held(&port->mutex);

	mad_port_link_down(&port->state);
	port->state.changes &= ~MAD_RETRAIN;
	port->switch_epoch = 0;
	port->epoch = port->state.disabled ? 0 : get_random_u32() ?: 1;
}

/* The socket has the route that its last hello took. */
static void follow_mtu(struct softib_port *port)
{
	struct dst_entry *dst = sk_dst_get(port->sock->sk);
	u32 headers = RXE_UDP_LEN + (port->address.ss_family == AF_INET ?
					     RXE_IPV4_LEN :
					     RXE_IPV6_LEN);

	if (!dst)
		return;
	WRITE_ONCE(port->view.max_segment, dst_mtu(dst) - headers);
	dst_release(dst);
}

static void bring_up(struct softib_port *port, struct mad_rate rate)
{
	u8 mtu = port->view.max_segment >= SOFTIB_MAX_PACKET ? MAD_MTU_4096 :
							       MAD_MTU_2048;

	mad_set(port->state.info, PORT_MTU_CAP, mtu);
	mad_set(port->state.info, PORT_NEIGHBOR_MTU, mtu);
	mad_port_support(&port->state, rate);
	mad_port_link_up(&port->state, rate);
}

/* Returns whether there was one. An answer to an earlier epoch says nothing. */
static bool follow_answer(struct softib_port *port)
{
	struct softib_hello answer;
	bool answered;

	spin_lock_bh(&port->lock);
	answer = port->answer;
	answered = port->answered;
	port->answered = false;
	spin_unlock_bh(&port->lock);

	if (!answered || !port->epoch || answer.port_epoch != port->epoch ||
	    answer.switch_epoch == port->switch_epoch)
		return answered;

	/* The core must hear of the fall, even if the link is up again. */
	softib_port_lock(port);
	mad_port_link_down(&port->state);
	softib_port_unlock(port);

	port->switch_epoch = answer.switch_epoch;
	if (port->switch_epoch) {
		softib_port_lock(port);
		bring_up(port, answer.rate);
		softib_port_unlock(port);
	}
	return true;
}

/* A manager on this very port reads the news at its next sweep. */
static void send_trap(struct softib_port *port)
{
	u8 mad[MAD_LEN], packet[SOFTIB_SMP_LEN];
	u16 lid, sm_lid;
	bool due;

	softib_port_lock(port);
	lid = mad_get(port->state.info, PORT_LID);
	sm_lid = mad_get(port->state.info, PORT_SM_LID);
	due = port->traps_due && !port->agents.trap_repressed &&
	      mad_port_state(&port->state) == MAD_ACTIVE && sm_lid != lid &&
	      mad_make_trap(&port->agents, RXE_PORT, MAD_TRAP_NODE_CHANGED,
			    mad);
	port->traps_due = due ? port->traps_due - 1 : 0;
	softib_port_unlock(port);

	if (due) {
		softib_build_smp(packet, mad, lid, sm_lid);
		send(port, packet, sizeof(packet));
		softib_count(port, MAD_SENT_WORDS, sizeof(packet) / 4);
		softib_count(port, MAD_SENT_UNICAST, 1);
	}
}

static void tend(struct softib_port *port)
{
	bool silent = port->sock &&
		      time_after(jiffies,
				 READ_ONCE(port->heard_at) +
					 msecs_to_jiffies(SOFTIB_SILENCE_MS));
	bool answered = follow_answer(port);
	bool retrain;

	softib_port_lock(port);
	retrain = silent || port->state.changes & MAD_RETRAIN;
	if (retrain)
		take_down(port);
	softib_port_unlock(port);

	/* Our own address may be what has changed, so start afresh. */
	if (silent)
		close_socket(port);
	if (!port->sock && port->address.ss_family)
		open_socket(port);
	if (!port->sock)
		return;

	/* A hello draws an answer, so an answer must not draw a hello. */
	if (!answered || retrain ||
	    time_after_eq(jiffies,
			  port->said_at + msecs_to_jiffies(SOFTIB_HELLO_MS))) {
		port->said_at = jiffies;
		say_hello(port, port->epoch);
		follow_mtu(port);
		send_trap(port);
	}
}

void softib_cable_work(struct work_struct *work)
{
	struct softib_port *port = container_of(work, struct softib_port,
						work.work);
	/* Writeback may be waiting for the work that is behind ours. */
	unsigned int flags = memalloc_noio_save();

	mutex_lock(&port->plugging);
	tend(port);
	if (port->address.ss_family)
		queue_delayed_work(rxe_wq, &port->work,
				   msecs_to_jiffies(SOFTIB_HELLO_MS));
	mutex_unlock(&port->plugging);
	memalloc_noio_restore(flags);
}

/* Plug into another switch, or into none if @address has no family. */
void softib_cable_move(struct softib_port *port,
		       const struct sockaddr_storage *address)
{
	mutex_lock(&port->plugging);
	if (memcmp(&port->address, address, sizeof(*address))) {
		close_socket(port);
		port->address = *address;

		softib_port_lock(port);
		take_down(port);
		softib_wake(port, 0);
		softib_port_unlock(port);
	}
	mutex_unlock(&port->plugging);
}

/* From the lane. Only news is worth waking the worker for. */
void softib_cable_heard(struct softib_port *port, const u8 *packet, size_t size)
{
	struct softib_hello answer;

	if (!softib_hello_parse(&answer, packet, size) ||
	    answer.guid != port->agents.guid)
		return;

	spin_lock(&port->lock);
	if (answer.port_epoch != port->answer.port_epoch ||
	    answer.switch_epoch != port->answer.switch_epoch) {
		port->answer = answer;
		port->answered = true;
		softib_wake(port, 0);
	}
	spin_unlock(&port->lock);
}
