// SPDX-License-Identifier: GPL-2.0-only
/* RoCE never fragments, so a small MTU on the way to a peer stalls it silently. */
#include <errno.h>
#include <netdb.h>
#include <netinet/in.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"

#define ECHO_HEADERS(ipv6) ((ipv6) ? 48 : 28)
#define MAX_PACKET	   65535

static int route_mtu(const struct addrinfo *to)
{
	bool ipv6 = to->ai_family == AF_INET6;
	int fd = socket(to->ai_family, SOCK_DGRAM | SOCK_CLOEXEC, 0), mtu;
	socklen_t size = sizeof(mtu);

	if (fd < 0)
		return -errno;
	if (connect(fd, to->ai_addr, to->ai_addrlen) ||
	    getsockopt(fd, ipv6 ? IPPROTO_IPV6 : IPPROTO_IP,
		       ipv6 ? IPV6_MTU : IP_MTU, &mtu, &size))
		mtu = -errno;
	close(fd);
	return mtu < MAX_PACKET ? mtu : MAX_PACKET;
}

static int ping(const char *address, int payload)
{
	char size[16];
	const char *argv[] = { "ping", "-nq", "-c1",   "-i0.5", "-w5",
			       "-Mdo", size,  address, NULL };

	snprintf(size, sizeof(size), "-s%d", payload);
	return command_run(argv, NULL);
}

static void probe(const char *peer, const struct addrinfo *to)
{
	int mtu = route_mtu(to), status;
	char address[NI_MAXHOST] = "";

	getnameinfo(to->ai_addr, to->ai_addrlen, address, sizeof(address), NULL,
		    0, NI_NUMERICHOST);
	status = mtu < 0 ? EXIT_FAILURE : ping(address, 0);
	if (status < 0) {
		skip("the path to %s: cannot run ping: %s", peer,
		     strerror(-status));
	} else if (status) {
		find("unreachable", "%s does not answer a ping", peer);
		fix("check the addresses, routes and firewalls of both nodes");
	} else if (ping(address,
			mtu - ECHO_HEADERS(to->ai_family == AF_INET6))) {
		find("mtu",
		     "small packets reach %s, but not those of our MTU, %d",
		     peer, mtu);
		fix("give both nodes, and the switches between them, the same MTU");
	}
}

void check_path(const char *peer)
{
	struct addrinfo hints = { .ai_socktype = SOCK_DGRAM }, *to;
	int err = getaddrinfo(peer, "4791", &hints, &to);

	if (err) {
		find("unreachable", "%s has no address: %s", peer,
		     gai_strerror(err));
		fix("check the name, or give an address");
		return;
	}
	probe(peer, to);
	freeaddrinfo(to);
}
