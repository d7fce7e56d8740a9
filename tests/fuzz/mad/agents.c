// SPDX-License-Identifier: GPL-2.0-only
/*
 * MADs, into the agents of an adapter's port. Only a request is answered, and
 * the answer is none. An input is a run of steps:
 *
 *	flags | method | attribute | pairs of an offset and a byte
 */
#include <assert.h>
#include <stdlib.h>

#include "mad/agent.h"

#define STEP_HEAD 3
#define STEP_LEN  (STEP_HEAD + 2 * 12)

enum {
	PERFORMANCE = 1,
	TRUSTED = 2,
	LINK_UP = 4,
	LINK_DOWN = 8
};

static const struct mad_rate rate = { MAD_4X, MAD_QDR };

static enum mad_verdict ask(struct mad_node *node, u8 flags, u8 *mad, u64 now)
{
	if (flags & PERFORMANCE)
		return mad_performance_agent(node, 1, mad);
	return mad_subnet_agent(node, 1, mad, now, flags & TRUSTED);
}

static void take_step(struct mad_node *node, const u8 *step, u8 *mad, u64 now)
{
	struct mad_port *port = node->ports;
	u64 guid = port->guids[0];
	u8 flags = step[0];
	bool request;

	if (flags & LINK_UP)
		mad_port_link_up(port, rate);
	else if (flags & LINK_DOWN)
		mad_port_link_down(port);

	/* As a manager does, it changes what the last answer said. */
	memset(mad, 0, MAD_DATA);
	mad_set(mad, MAD_BASE_VERSION, 1);
	mad_set(mad, MAD_CLASS_VERSION, 1);
	mad_set(mad, MAD_METHOD, step[1]);
	mad_set(mad, MAD_ATTRIBUTE, step[2]);
	for (int i = STEP_HEAD; i < STEP_LEN; i += 2)
		if (step[i])
			mad[step[i]] = step[i + 1];

	request = mad_get(mad, MAD_METHOD) < 0x80;
	if (ask(node, flags, mad, now) == MAD_ANSWERED) {
		assert(request);
		assert(ask(node, flags, mad, now) != MAD_ANSWERED);
	}
	assert(mad_port_state(port) >= MAD_DOWN &&
	       mad_port_state(port) <= MAD_ACTIVE);
	assert(mad_get(port->info, PORT_LID) < MAD_FIRST_MULTICAST_LID);
	assert(port->guids[0] == guid);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct mad_node node = {
		.type = MAD_ADAPTER,
		.nr_ports = 1,
		.ports = calloc(1, sizeof(*node.ports)),
	};
	u8 *mad = calloc(1, MAD_LEN);

	mad_port_init(node.ports, 1, rate);
	for (size_t at = 0; at + STEP_LEN <= size; at += STEP_LEN)
		take_step(&node, data + at, mad, 1 + at * 100);
	free(node.ports);
	free(mad);
	return 0;
}
