// SPDX-License-Identifier: GPL-2.0-only
/*
 * The UDP socket. A train comes in whole, and those of its packets that go to
 * one node go out as a train again, from the same buffer.
 */
#include <err.h>
#include <errno.h>
#include <netinet/udp.h>
#include <stdlib.h>
#include <string.h>
#include <sys/socket.h>

#include "fabric.h"
#include "inet.h"

/* RHEL 8 has these in its kernel, and not in its C library. */
#ifndef UDP_GRO
#define UDP_SEGMENT 103
#define UDP_GRO	    104
#endif

#define SOCKET_BUFFER	  (8 << 20)
#define RECEIVE_BUDGET	  64
#define TRAIN_MAX_PACKETS 64

union ancillary {
	struct cmsghdr align;
	char bytes[CMSG_SPACE(sizeof(struct in6_pktinfo)) +
		   CMSG_SPACE(sizeof(int))];
};

static int sock;

static struct {
	const struct route *to;
	const u8 *bytes;
	size_t size, segment;
} train;

static int set_option(int level, int name, int value)
{
	return setsockopt(sock, level, name, &value, sizeof(value));
}

int net_open(const struct sockaddr_storage *address)
{
	bool v4 = address->ss_family == AF_INET;
	char text[INET_TEXT_SIZE];

	sock = socket(address->ss_family,
		      SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);
	if (sock < 0 ||
	    set_option(v4 ? SOL_IP : SOL_IPV6,
		       v4 ? IP_PKTINFO : IPV6_RECVPKTINFO, 1) ||
	    bind(sock, (const struct sockaddr *)address, sizeof(*address)))
		err(EXIT_FAILURE, "cannot listen on %s",
		    inet_text(address, text));

	/* These only make it faster, and the sysctls cap the buffers. */
	set_option(SOL_UDP, UDP_GRO, 1);
	set_option(SOL_SOCKET, SO_RCVBUF, SOCKET_BUFFER);
	set_option(SOL_SOCKET, SO_SNDBUF, SOCKET_BUFFER);
	return sock;
}

static void add_ancillary(struct msghdr *msg, int level, int type,
			  const void *data, size_t len)
{
	struct cmsghdr *cmsg = msg->msg_control + msg->msg_controllen;

	cmsg->cmsg_level = level;
	cmsg->cmsg_type = type;
	cmsg->cmsg_len = CMSG_LEN(len);
	memcpy(CMSG_DATA(cmsg), data, len);
	msg->msg_controllen += CMSG_SPACE(len);
}

/* A node listens only to the address that it has sent to. */
static bool transmit(const u8 *bytes, size_t size, u16 segment)
{
	const struct route *to = train.to;
	struct iovec vec = { (void *)bytes, size };
	union ancillary control = { 0 };
	struct msghdr msg = {
		.msg_name = (void *)&to->remote,
		.msg_namelen = sizeof(to->remote),
		.msg_iov = &vec,
		.msg_iovlen = 1,
		.msg_control = &control,
	};

	if (to->remote.ss_family == AF_INET)
		add_ancillary(&msg, SOL_IP, IP_PKTINFO, &to->local.v4,
			      sizeof(to->local.v4));
	else
		add_ancillary(&msg, SOL_IPV6, IPV6_PKTINFO, &to->local.v6,
			      sizeof(to->local.v6));
	if (size > segment)
		add_ancillary(&msg, SOL_UDP, UDP_SEGMENT, &segment,
			      sizeof(segment));

	/* A full buffer is a loss, which the transport knows what to do with. */
	return sendmsg(sock, &msg, 0) >= 0 || errno == EAGAIN;
}

void net_flush(void)
{
	size_t size = train.size, segment = train.segment;

	train.size = 0;
	if (!size || transmit(train.bytes, size, segment) || size == segment)
		return;

	/* Packets that need IP fragments cannot make a train. */
	for (size_t at = 0; at < size; at += segment)
		transmit(train.bytes + at,
			 size - at < segment ? size - at : segment, segment);
}

void net_send(const struct route *to, const u8 *bytes, size_t size)
{
	if (train.size && to == train.to && bytes == train.bytes + train.size &&
	    size <= train.segment && !(train.size % train.segment) &&
	    train.size / train.segment < TRAIN_MAX_PACKETS) {
		train.size += size;
		return;
	}

	net_flush();
	train.to = to;
	train.bytes = bytes;
	train.size = size;
	train.segment = size;
}

/* Returns the size of the train's segments, or 0 for a lone datagram. */
static int read_ancillary(struct msghdr *msg, struct route *from)
{
	int segment = 0;

	for (struct cmsghdr *cmsg = CMSG_FIRSTHDR(msg); cmsg;
	     cmsg = CMSG_NXTHDR(msg, cmsg)) {
		if (cmsg->cmsg_level == SOL_UDP) {
			memcpy(&segment, CMSG_DATA(cmsg), sizeof(segment));
		} else if (cmsg->cmsg_level == SOL_IP) {
			memcpy(&from->local.v4, CMSG_DATA(cmsg),
			       sizeof(from->local.v4));
			from->local.v4.ipi_ifindex = 0;
		} else {
			memcpy(&from->local.v6, CMSG_DATA(cmsg),
			       sizeof(from->local.v6));
			from->local.v6.ipi6_ifindex = 0;
		}
	}
	return segment;
}

void net_receive(struct fabric *fabric)
{
	static u8 buffer[UINT16_MAX];

	for (int budget = RECEIVE_BUDGET; budget; budget--) {
		struct iovec vec = { buffer, sizeof(buffer) };
		union ancillary control;
		struct route from = { 0 };
		struct msghdr msg = {
			.msg_name = &from.remote,
			.msg_namelen = sizeof(from.remote),
			.msg_iov = &vec,
			.msg_iovlen = 1,
			.msg_control = &control,
			.msg_controllen = sizeof(control),
		};
		ssize_t size = recvmsg(sock, &msg, 0);

		if (size < 0)
			return;
		peer_receive(fabric, &from, buffer, size,
			     read_ancillary(&msg, &from) ?: size);
	}
}
