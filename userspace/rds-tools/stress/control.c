// SPDX-License-Identifier: GPL-2.0-only
/* The TCP connection between the two parents. */
#include <err.h>
#include <errno.h>
#include <netinet/tcp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "clock.h"
#include "stress.h"

/* A change to the plan, a notice or a message takes a new number. */
#define MAGIC "weft-stress 1"

#define PLAN_WORDS (sizeof(struct plan) / sizeof(uint32_t))

struct greeting {
	char magic[16];
	uint32_t plan[PLAN_WORDS];
};

static void set_option(int fd, int level, int option, int value)
{
	if (setsockopt(fd, level, option, &value, sizeof(value)))
		err(EXIT_FAILURE, "cannot set up the control connection");
}

/* The limit applies to connect() too. */
static void limit_waits(int fd, uint32_t seconds)
{
	struct timeval limit = { .tv_sec = seconds };

	if (setsockopt(fd, SOL_SOCKET, SO_SNDTIMEO, &limit, sizeof(limit)) ||
	    setsockopt(fd, SOL_SOCKET, SO_RCVTIMEO, &limit, sizeof(limit)))
		err(EXIT_FAILURE, "cannot set up the control connection");
}

static void announce(const char *what, const union address *addr)
{
	printf(addr->any.sa_family == AF_INET ? "%s %s:%u\n" : "%s [%s]:%u\n",
	       what, address_name(addr), address_port(addr));
}

static int open_at(const union address *local)
{
	int fd = socket(local->any.sa_family, SOCK_STREAM, 0);

	if (fd < 0)
		err(EXIT_FAILURE, "cannot open a TCP socket");
	set_option(fd, SOL_SOCKET, SO_REUSEADDR, 1);
	set_option(fd, IPPROTO_TCP, TCP_NODELAY, 1);
	if (local->any.sa_family == AF_INET6)
		set_option(fd, IPPROTO_IPV6, IPV6_V6ONLY, 0);
	if (bind(fd, &local->any, address_size(local)))
		err(EXIT_FAILURE, "cannot bind to %s, TCP port %u",
		    address_name(local), address_port(local));
	return fd;
}

/* IPv6's wildcard takes both families, unless the node has booted without. */
static union address wildcard(void)
{
	bool has_v6 = !access("/proc/net/if_inet6", F_OK);

	return address_resolve(has_v6 ? "::" : "0.0.0.0", AF_UNSPEC);
}

static int await_peer(const struct options *options)
{
	union address local, peer;
	int listener, fd;

	local = options->local ? address_resolve(options->local, AF_UNSPEC) :
				 wildcard();
	local = address_with_port(&local, options->port);
	listener = open_at(&local);
	if (listen(listener, 1))
		err(EXIT_FAILURE, "cannot listen on TCP port %u",
		    options->port);
	announce("waiting for incoming connection on", &local);

	fd = accept(listener, NULL, NULL);
	if (fd < 0)
		err(EXIT_FAILURE, "cannot accept a connection");
	close(listener);
	limit_waits(fd, options->plan.timeout);
	peer = address_peer(fd);
	announce("accepted connection from", &peer);
	return fd;
}

static int call_peer(const struct options *options)
{
	union address local = { 0 }, peer;

	if (options->local)
		local = address_resolve(options->local, AF_UNSPEC);
	peer = address_resolve(options->peer, local.any.sa_family);
	peer = address_with_port(&peer, options->port);
	if (!options->local)
		local = address_towards(&peer);
	announce("connecting to", &peer);

	for (uint32_t retries = options->connect_retries;; retries--) {
		int fd = open_at(&local), error;

		limit_waits(fd, options->plan.timeout);
		if (!connect(fd, &peer.any, address_size(&peer)))
			return fd;
		error = errno == EINPROGRESS ? ETIMEDOUT : errno;
		if (!retries)
			errx(EXIT_FAILURE,
			     "cannot connect to %s, TCP port %u: %s; start rds-stress there first",
			     options->peer, options->port, strerror(error));
		close(fd);
		sleep(1);
	}
}

static void send_plan(int fd, struct plan *plan)
{
	struct greeting greeting = { .magic = MAGIC };

	plan->id = clock_now();
	memcpy(greeting.plan, plan, sizeof(*plan));
	for (size_t i = 0; i < PLAN_WORDS; i++)
		greeting.plan[i] = htonl(greeting.plan[i]);
	if (send(fd, &greeting, sizeof(greeting), MSG_NOSIGNAL) < 0)
		err(EXIT_FAILURE, "cannot send the options to the peer");
}

static void receive_plan(int fd, struct options *options)
{
	struct greeting greeting;
	const char *fault;

	if (recv(fd, &greeting, sizeof(greeting), MSG_WAITALL) !=
		    sizeof(greeting) ||
	    memcmp(greeting.magic, MAGIC, sizeof(MAGIC)))
		errx(EXIT_FAILURE,
		     "the peer sent no options that this program knows; run Weft's rds-stress on both nodes");
	for (size_t i = 0; i < PLAN_WORDS; i++)
		greeting.plan[i] = ntohl(greeting.plan[i]);
	memcpy(&options->plan, greeting.plan, sizeof(options->plan));

	fault = options_fault(options);
	if (fault)
		errx(EXIT_FAILURE, "cannot take the peer's options: %s", fault);
}

int control_open(struct side *side)
{
	struct options *options = &side->options;
	bool active = options->peer;
	int fd = active ? call_peer(options) : await_peer(options);
	union address local = address_local(fd), peer = address_peer(fd);
	uint16_t passive_port = options->port + 1, active_port = passive_port;

	if (active)
		send_plan(fd, &options->plan);
	else
		receive_plan(fd, options);

	if (address_same_host(&local, &peer))
		active_port += options->plan.tasks;
	side->local = address_with_port(&local,
					active ? active_port : passive_port);
	side->peer = address_with_port(&peer,
				       active ? passive_port : active_port);
	return fd;
}

/* A connection that is broken shows itself to control_receive(). */
void control_send(int fd, enum notice_kind kind, const char *text)
{
	struct notice notice = { .kind = kind };

	snprintf(notice.text, sizeof(notice.text), "%s", text);
	send(fd, &notice, sizeof(notice), MSG_NOSIGNAL);
}

bool control_receive(int fd, struct notice *notice)
{
	if (recv(fd, notice, sizeof(*notice), MSG_WAITALL) != sizeof(*notice))
		return false;
	notice->text[sizeof(notice->text) - 1] = '\0';
	return true;
}
