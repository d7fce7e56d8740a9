// SPDX-License-Identifier: GPL-2.0-only
/*
 * A packet's journey. Each step returns the port that the packet leaves by next,
 * or NULL when the journey is over.
 */
#include <stdlib.h>

#include "fabric.h"

/* Enough for a directed route with a stretch by LID at each end. */
#define MAX_HOPS (3 * (MAD_MAX_HOPS + 1))

#define BTH_PKEY MAD_FIELD(16, 16)

static bool is_smp(const struct packet *packet)
{
	return packet->route.vl == SOFTIB_VL15;
}

static struct port *drop(struct port *port, enum mad_counter why)
{
	port->state->counters[why]++;
	return NULL;
}

/*
 * Whether it is a MAD. One is changed on its way, and sealed again at the end,
 * so its ICRC is checked the first time.
 */
bool packet_open(struct packet *packet, struct rxe_packet *transport)
{
	size_t skip = softib_route_size(packet->route.global);

	if (rxe_packet_parse(transport, packet->bytes + skip,
			     packet->size - skip) != RXE_PARSE_OK ||
	    transport->opcode != (RXE_UD | RXE_OP_SEND_ONLY) ||
	    transport->len != MAD_LEN ||
	    transport->qpn != (is_smp(packet) ? RXE_SMI_QPN : RXE_GSI_QPN) ||
	    (!packet->mad && !softib_icrc_valid(packet->bytes, packet->size)))
		return false;
	packet->mad = packet->bytes + (transport->payload - packet->bytes);
	return true;
}

/*
 * A port's table is that of the adapter behind it. That may claim no more than
 * it has, and is sent nothing that it would refuse.
 */
static bool keeps_partitions(const struct port *port,
			     const struct packet *packet, bool inbound)
{
	const struct mad_port *state = port->state;
	u16 pkey;

	if (is_smp(packet) ||
	    !mad_get(state->info, inbound ? PORT_ENFORCE_IN : PORT_ENFORCE_OUT))
		return true;

	pkey = mad_get(packet->bytes + softib_route_size(packet->route.global),
		       BTH_PKEY);
	if (!inbound)
		return mad_port_find_pkey(state, pkey) >= 0;
	for (int i = 0; i < MAD_PKEYS; i++)
		if (state->pkeys[i] == pkey ||
		    state->pkeys[i] == (pkey | MAD_PKEY_FULL))
			return pkey & ~MAD_PKEY_FULL;
	return false;
}

/* Of a real node's port we know only whether its link is up. */
static bool carries(const struct port *port, const struct packet *packet,
		    enum mad_port_state needed)
{
	return mad_port_state(port->state) >=
	       (is_smp(packet) || port->node->peer ? MAD_INIT : needed);
}

static bool fits(const struct port *port, const struct packet *packet)
{
	size_t mtu = 128 << mad_get(port->state->info, PORT_NEIGHBOR_MTU);

	return packet->size <= mtu + SOFTIB_MAX_PACKET - RXE_MAX_PAYLOAD;
}

/* Returns the port at the other end, if the packet gets in there. */
static struct port *cross(struct port *out, const struct packet *packet)
{
	bool multicast = softib_is_multicast(packet->route.dlid);
	struct port *in = out->far;
	u64 *counters;

	if (!carries(out, packet, MAD_ACTIVE) || !fits(out, packet))
		return drop(out, MAD_SEND_DISCARDS);
	if (!keeps_partitions(out, packet, false))
		return drop(out, MAD_SEND_CONSTRAINTS);
	counters = out->state->counters;
	counters[MAD_SENT_WORDS] += packet->size / 4;
	counters[multicast ? MAD_SENT_MULTICAST : MAD_SENT_UNICAST]++;

	if (in->loss && drand48() < in->loss)
		return drop(in->node->peer ? out : in, MAD_RECEIVE_ERRORS);
	counters = in->state->counters;
	counters[MAD_RECEIVED_WORDS] += packet->size / 4;
	counters[multicast ? MAD_RECEIVED_MULTICAST : MAD_RECEIVED_UNICAST]++;

	if (!carries(in, packet, MAD_ARMED))
		return NULL;
	if (!keeps_partitions(in, packet, true))
		return drop(in, MAD_RECEIVE_CONSTRAINTS);
	return in;
}

static void hand_over(const struct peer *peer, struct packet *packet)
{
	if (packet->mad)
		softib_seal(&packet->route, packet->bytes, packet->size);
	net_send(&peer->route, packet->bytes, packet->size);
}

/* Each switch passes it on once, so tables with a loop cannot multiply it. */
static void flood(struct fabric *fabric, struct port *first,
		  struct packet *packet)
{
	struct {
		struct port **item;
		size_t count;
	} arrivals = { 0 };

	first->node->flooded = ++fabric->floods;
	*list_append(&arrivals) = first;

	for (size_t i = 0; i < arrivals.count; i++) {
		struct port *came = arrivals.item[i];

		for_each_outer_port(out, came->node) {
			struct port *in = NULL;

			if (out != came &&
			    tables_multicast(came->node, packet->route.dlid,
					     out->number))
				in = cross(out, packet);
			if (!in)
				continue;
			if (in->node->peer) {
				hand_over(in->node->peer, packet);
			} else if (in->node->flooded == fabric->floods) {
				drop(in, MAD_RELAY_ERRORS);
			} else if (is_switch(in->node)) {
				in->node->flooded = fabric->floods;
				*list_append(&arrivals) = in;
			}
		}
	}
	free(arrivals.item);
}

/* @in is port 0 for what the switch sends itself. */
static struct port *relay(struct port *in, const struct packet *packet)
{
	struct port *out = tables_unicast(in->node, packet->route.dlid);

	if (!out || !out->number || out == in)
		return drop(in, MAD_RELAY_ERRORS);
	return out;
}

static struct port *send_by_lid(struct port *in, const struct packet *packet)
{
	return is_switch(in->node) ? relay(node_port(in->node, 0), packet) : in;
}

static struct port *follow_path(struct fabric *fabric, struct port *in,
				struct packet *packet)
{
	struct node *node = in->node;
	const u8 *own = mad_node_end_port(&node->agents, in->number)->info;
	enum directed_step step;
	u16 next;

	step = directed_step(packet->mad, is_switch(node), in->number, &next);
	if (step == DIRECTED_TO_AGENT) {
		if (!agents_answer(fabric, in, packet))
			return NULL;
		if (mad_get(packet->mad, MAD_DR_DLID) != MAD_PERMISSIVE_LID)
			return send_by_lid(in, packet);
		step = directed_step(packet->mad, is_switch(node), in->number,
				     &next);
	}

	if (step == DIRECTED_TO_LID) {
		packet->route.slid = mad_get(own, PORT_LID);
		packet->route.dlid = next;
		return send_by_lid(in, packet);
	}
	packet->route.slid = MAD_PERMISSIVE_LID;
	packet->route.dlid = MAD_PERMISSIVE_LID;
	return step == DIRECTED_TO_PORT && next ? node_port(node, next) : NULL;
}

static struct port *arrive(struct fabric *fabric, struct port *in,
			   struct packet *packet)
{
	struct node *node = in->node;
	u16 dlid = packet->route.dlid;

	if (node->peer) {
		hand_over(node->peer, packet);
		return NULL;
	}
	if (softib_is_multicast(dlid)) {
		if (is_switch(node) && !is_smp(packet))
			flood(fabric, in, packet);
		return NULL;
	}
	if (!(dlid == MAD_PERMISSIVE_LID && is_smp(packet)) &&
	    !mad_port_has_lid(mad_node_end_port(&node->agents, in->number),
			      dlid))
		return is_switch(node) ? relay(in, packet) : NULL;

	if (is_smp(packet) &&
	    mad_get(packet->mad, MAD_CLASS) == MAD_CLASS_DIRECTED)
		return follow_path(fabric, in, packet);
	return agents_answer(fabric, in, packet) ? send_by_lid(in, packet) :
						   NULL;
}

/* A packet is answered at most once, so this bounds the work for each. */
static void travel(struct fabric *fabric, struct port *out,
		   struct packet *packet)
{
	struct port *in;

	while (out && (in = cross(out, packet))) {
		if (++packet->hops > MAX_HOPS)
			out = drop(in, MAD_RELAY_ERRORS);
		else
			out = arrive(fabric, in, packet);
	}

	if (fabric->to_retrain)
		cable_retrain(fabric, fabric->to_retrain);
	fabric->to_retrain = NULL;
}

static bool parse(struct packet *packet)
{
	struct rxe_packet transport;

	return softib_route_parse(&packet->route, packet->bytes,
				  packet->size) &&
	       (!is_smp(packet) || packet_open(packet, &transport));
}

void forward_from_peer(struct fabric *fabric, struct port *place, u8 *bytes,
		       size_t size)
{
	struct packet packet = { .bytes = bytes, .size = size };

	if (parse(&packet))
		travel(fabric, place, &packet);
	else
		drop(place->far, MAD_RECEIVE_ERRORS);
}

void forward_from_switch(struct fabric *fabric, struct node *node, u8 *bytes,
			 size_t size)
{
	struct packet packet = { .bytes = bytes, .size = size };

	if (parse(&packet))
		travel(fabric, relay(node_port(node, 0), &packet), &packet);
}
