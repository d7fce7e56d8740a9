// SPDX-License-Identifier: GPL-2.0-only
/*
 * Real nodes. A hello takes a place and binds it to the address that it came
 * from. Nothing from another address is heard there until that one has left, or
 * has fallen silent.
 */
#include <inttypes.h>
#include <search.h>
#include <stdlib.h>
#include <string.h>

#include "fabric.h"
#include "inet.h"

/* A node says hello each second, and is refused aloud only once. */
#define REFUSALS_KEPT 61
/* Each looks at every adapter. A node that is left out says hello again. */
#define SEARCHES_PER_SECOND 100

static int compare_addresses(const void *a, const void *b)
{
	return memcmp(&((const struct route *)a)->remote,
		      &((const struct route *)b)->remote,
		      sizeof(struct sockaddr_in6));
}

static void answer(const struct peer *peer)
{
	struct softib_hello hello = {
		.guid = peer->guid,
		.port_epoch = peer->port_epoch,
		.switch_epoch = peer->switch_epoch,
		.rate = mad_port_rate(peer->place->state),
	};
	u8 packet[SOFTIB_HELLO_LEN];

	softib_hello_build(&hello, packet);
	net_send(&peer->route, packet, sizeof(packet));
	net_flush();
}

void peer_link_changed(struct peer *peer, bool up)
{
	peer->switch_epoch = up ? (u32)mrand48() ?: 1 : 0;
	if (peer->present)
		answer(peer);
}

static void announce(const struct peer *peer, const char *what)
{
	char name[MAD_DESCRIPTION_LEN + 1], far[MAD_DESCRIPTION_LEN + 1];
	char address[INET_TEXT_SIZE];

	say("\"%s\" at %s %s port %u of \"%s\"",
	    node_name(peer->place->node, name),
	    inet_text(&peer->route.remote, address), what,
	    peer->place->far->number, node_name(peer->place->far->node, far));
}

static void leave(struct fabric *fabric, struct peer *peer, const char *how)
{
	announce(peer, how);
	tdelete(peer, &fabric->peers_by_address, compare_addresses);
	peer->present = false;
	cable_retrain(fabric, peer->place);
}

/* Once a second, while anything happens. */
void peers_expire(struct fabric *fabric)
{
	fabric->searches = 0;
	for (size_t i = 0; i < fabric->peers.count; i++) {
		struct peer *peer = fabric->peers.item[i];

		if (peer->present &&
		    fabric->now - peer->heard_at > SOFTIB_SILENCE_MS)
			leave(fabric, peer, "has fallen silent on");
	}
}

/* How well a place suits a node. The best one wins. */
enum claim {
	NO_CLAIM,
	ABANDONED, /* by another node, on the lone switch */
	EMPTY,
	BY_HOST_NAME,
	BY_NAME,
	BY_GUID,
	BY_PORT_GUID,
	HAD_IT,
};

static enum claim claim_on(const struct port *port,
			   const struct softib_hello *hello, const char *name)
{
	const struct node *node = port->node;
	const struct peer *peer = node->peer;

	if (peer && peer->guid == hello->guid)
		return peer->place == port ? HAD_IT : NO_CLAIM;
	if (peer && peer->present)
		return NO_CLAIM;
	if (!node->agents.guid)
		return peer ? ABANDONED : EMPTY;
	if (port->state->guids[0] == hello->guid)
		return BY_PORT_GUID;
	if (node->agents.guid == hello->guid)
		return BY_GUID;
	if (node_is_called(node, name, true))
		return BY_NAME;
	return node_is_called(node, name, false) ? BY_HOST_NAME : NO_CLAIM;
}

static struct port *find_place(const struct fabric *fabric,
			       const struct softib_hello *hello,
			       const char *name)
{
	enum claim best = NO_CLAIM;
	struct port *place = NULL;

	for (size_t i = 0; i < fabric->nodes.count; i++) {
		const struct node *node = fabric->nodes.item[i];

		if (node->agents.type != MAD_ADAPTER)
			continue;
		for_each_outer_port(port, node) {
			enum claim claim = claim_on(port, hello, name);

			if (port->far && claim > best) {
				best = claim;
				place = port;
			}
		}
	}
	return place;
}

static void refuse(const struct route *from, u64 guid, const char *name,
		   const char *why)
{
	static u64 refused[REFUSALS_KEPT];
	char address[INET_TEXT_SIZE];

	if (refused[guid % REFUSALS_KEPT] != guid)
		say("\"%s\" at %s, with the GUID 0x%016" PRIx64 ", %s", name,
		    inet_text(&from->remote, address), (uint64_t)guid, why);
	refused[guid % REFUSALS_KEPT] = guid;
}

static struct peer *admit(struct fabric *fabric, const struct route *from,
			  const struct softib_hello *hello)
{
	char name[MAD_DESCRIPTION_LEN + 1];
	struct port *place;
	struct node *node;

	if (fabric->searches++ >= SEARCHES_PER_SECOND)
		return NULL;
	snprintf(name, sizeof(name), "%.*s", MAD_DESCRIPTION_LEN, hello->name);
	place = find_place(fabric, hello, name);
	if (!place) {
		refuse(from, hello->guid, name,
		       "has no place; put its GUID or name in the topology, or give more --ports");
		return NULL;
	}
	node = place->node;
	if (node->peer && node->peer->present) {
		refuse(from, hello->guid, name,
		       "must wait until the node that has that GUID leaves");
		return NULL;
	}

	if (!node->peer) {
		node->peer = xcalloc(1, sizeof(*node->peer));
		*list_append(&fabric->peers) = node->peer;
	}
	*node->peer = (struct peer){ .route = *from,
				     .place = place,
				     .guid = hello->guid,
				     .present = true };
	if (!tsearch(node->peer, &fabric->peers_by_address, compare_addresses))
		out_of_memory();

	/* It has only the one port, so the adapter's others are dead. */
	node->simulated = false;
	for_each_outer_port(port, node)
		if (port != place)
			cable_retrain(fabric, port);
	if (!node->agents.guid)
		node_describe(node, name, sizeof(name));
	announce(node->peer, "has plugged into");
	return node->peer;
}

static void hear_hello(struct fabric *fabric, const struct route *from,
		       struct peer *peer, const struct softib_hello *hello)
{
	if (peer && (peer->guid != hello->guid || !hello->port_epoch)) {
		leave(fabric, peer, "has left");
		return;
	}
	if (!peer && hello->port_epoch)
		peer = admit(fabric, from, hello);
	if (!peer)
		return;

	peer->heard_at = fabric->now;
	if (peer->port_epoch == hello->port_epoch) {
		answer(peer);
	} else {
		peer->port_epoch = hello->port_epoch;
		cable_retrain(fabric, peer->place);
	}
}

static struct peer *find_peer(struct fabric *fabric, const struct route *from)
{
	struct peer **found = tfind(from, &fabric->peers_by_address,
				    compare_addresses);

	return found ? *found : NULL;
}

/* A train of datagrams, each of @segment bytes but the last. */
void peer_receive(struct fabric *fabric, const struct route *from, u8 *bytes,
		  size_t size, size_t segment)
{
	struct peer *peer = find_peer(fabric, from);
	struct softib_hello hello;

	if (peer)
		peer->heard_at = fabric->now;

	for (size_t part; size; bytes += part, size -= part) {
		part = size < segment ? size : segment;
		if (softib_hello_parse(&hello, bytes, part)) {
			hear_hello(fabric, from, peer, &hello);
			peer = find_peer(fabric, from);
		} else if (peer) {
			forward_from_peer(fabric, peer->place, bytes, part);
		}
	}
	net_flush();
}
