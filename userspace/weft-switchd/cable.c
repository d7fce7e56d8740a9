// SPDX-License-Identifier: GPL-2.0-only
/* Which links are up, and the traps that tell the subnet manager of a change. */
#include "fabric.h"

/* After these, a manager still finds the change at its next sweep. */
#define TRAP_TRIES    3
#define TRAP_PAUSE_MS 1000

void cable_connect(struct port *a, struct port *b, struct mad_rate rate)
{
	a->far = b;
	b->far = a;
	mad_port_support(a->state, rate);
	mad_port_support(b->state, rate);
}

static bool is_willing(const struct port *port)
{
	const struct peer *peer = port->node->peer;

	if (!port->node->simulated)
		return peer && peer->present && peer->place == port &&
		       peer->port_epoch;
	return !port->state->disabled;
}

static void retrain_end(struct fabric *fabric, struct port *port, bool up)
{
	bool was_up = mad_port_state(port->state) != MAD_DOWN;
	struct node *node = port->node;

	port->state->changes = 0;
	mad_port_link_down(port->state);
	if (up)
		mad_port_link_up(port->state,
				 mad_port_negotiate(port->state,
						    port->far->state));

	if (node->peer && node->peer->place == port)
		peer_link_changed(node->peer, up);
	if (is_switch(node) && (up || was_up)) {
		mad_set(node->tables.info, SWITCH_PORT_CHANGED, 1);
		node->agents.trap_repressed = false;
		node->traps_due = TRAP_TRIES;
		fabric->traps_at = fabric->now;
	}
}

/* Take the link down, and bring it up again if both ends and the cable allow. */
void cable_retrain(struct fabric *fabric, struct port *port)
{
	bool up = port->far && !port->pulled && is_willing(port) &&
		  is_willing(port->far);

	retrain_end(fabric, port, up);
	if (port->far)
		retrain_end(fabric, port->far, up);
}

void cables_power_on(struct fabric *fabric)
{
	for (size_t i = 0; i < fabric->nodes.count; i++)
		for_each_outer_port(port, fabric->nodes.item[i])
			if (mad_port_state(port->state) == MAD_DOWN)
				cable_retrain(fabric, port);
}

static bool send_trap(struct fabric *fabric, struct node *node)
{
	const u8 *info = node_port(node, 0)->state->info;
	u8 mad[MAD_LEN], packet[SOFTIB_SMP_LEN];

	if (node->agents.trap_repressed ||
	    !mad_make_trap(&node->agents, 0, MAD_TRAP_LINK_CHANGED, mad))
		return false;
	softib_build_smp(packet, mad, mad_get(info, PORT_LID),
			 mad_get(info, PORT_SM_LID));
	forward_from_switch(fabric, node, packet, sizeof(packet));
	net_flush();
	return true;
}

void cables_send_traps(struct fabric *fabric)
{
	if (!fabric->traps_at || fabric->now < fabric->traps_at)
		return;

	fabric->traps_at = 0;
	for (size_t i = 0; i < fabric->nodes.count; i++) {
		struct node *node = fabric->nodes.item[i];

		if (!node->traps_due)
			continue;
		if (send_trap(fabric, node) && --node->traps_due)
			fabric->traps_at = fabric->now + TRAP_PAUSE_MS;
		else
			node->traps_due = 0;
	}
}
