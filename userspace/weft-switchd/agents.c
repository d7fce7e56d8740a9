// SPDX-License-Identifier: GPL-2.0-only
/* A packet has reached a switch's own port, or a simulated adapter. */
#include <string.h>

#include "fabric.h"

static enum mad_verdict ask_subnet_agent(struct fabric *fabric, struct port *in,
					 u8 *mad)
{
	u8 class = mad_get(mad, MAD_CLASS);
	struct node *node = in->node;
	enum mad_verdict verdict;
	struct port *target;

	if (class != MAD_CLASS_SUBNET && class != MAD_CLASS_DIRECTED)
		return MAD_CONSUMED;
	verdict = mad_subnet_agent(&node->agents, in->number, mad,
				   fabric->now / 1000, false);

	/* A switch's own port has no link. */
	target = is_switch(node) ?
			 node_port(node, (u8)mad_get(mad, MAD_MODIFIER)) :
			 in;
	if (target && target->number && target->state->changes & MAD_RETRAIN)
		fabric->to_retrain = target;
	return verdict;
}

static enum mad_verdict ask_general_agents(struct port *in, u8 *mad,
					   struct rxe_packet *transport)
{
	struct mad_node *agents = &in->node->agents;
	struct mad_port *end = mad_node_end_port(agents, in->number);
	int index = mad_port_find_pkey(end, transport->pkey);

	if (index < 0 || transport->qkey != MAD_GSI_QKEY) {
		mad_port_add_violations(end,
					index < 0 ? PORT_P_KEY_VIOLATIONS :
						    PORT_Q_KEY_VIOLATIONS,
					1);
		return MAD_CONSUMED;
	}
	transport->pkey = end->pkeys[index];

	if (mad_get(mad, MAD_CLASS) != MAD_CLASS_PERFORMANCE)
		return MAD_NOT_OURS;
	return mad_performance_agent(agents, in->number, mad);
}

static void turn_around(struct packet *packet, struct rxe_packet *transport)
{
	struct softib_route *route = &packet->route, request = *route;
	u32 qpn = transport->qpn;

	route->dlid = request.slid;
	route->slid = request.dlid;
	memcpy(route->dgid, request.sgid, sizeof(route->dgid));
	memcpy(route->sgid, request.dgid, sizeof(route->sgid));
	transport->qpn = transport->src_qpn;
	transport->src_qpn = qpn;
	rxe_packet_build(transport,
			 packet->bytes + softib_route_size(route->global));
	packet->hops = 0;
}

/* Returns whether the packet is now a response, which has yet to be sent. */
bool agents_answer(struct fabric *fabric, struct port *in,
		   struct packet *packet)
{
	bool smp = packet->route.vl == SOFTIB_VL15;
	struct rxe_packet transport;
	enum mad_verdict verdict;

	if (!packet_open(packet, &transport))
		return false;

	verdict = smp ? ask_subnet_agent(fabric, in, packet->mad) :
			ask_general_agents(in, packet->mad, &transport);
	if (verdict == MAD_NOT_OURS && mad_wants_answer(packet->mad))
		mad_answer(packet->mad, MAD_BAD_ATTRIBUTE);
	else if (verdict != MAD_ANSWERED)
		return false;

	turn_around(packet, &transport);
	return true;
}
