// SPDX-License-Identifier: GPL-2.0-only
/*
 * A node's packets, into a ring of switches that carries data. They reach the
 * parsers and the agents that rdma_rxe has too. An input is a run of steps:
 *
 *	class | method | attribute | LID | path | pairs of an offset and a byte
 */
#include <stdlib.h>

#include "net_stub.h"

#define STEP_HEAD 8
#define STEP_LEN  (STEP_HEAD + 2 * 8)

static const char ring[] =
	"Switch 4 \"A\"\n[1] \"B\"[2]\n[3] \"node\"[1]\n[4] \"fake\"[1]\n"
	"Switch 20 \"B\"\n[1] \"A\"[2]\n[3] \"fake\"[2]\n"
	"Ca 1 \"node\"\nCa 2 \"fake\"\n";

static const struct route from = { .remote.ss_family = AF_INET };

/* As a manager would leave it, with the LIDs 1 to 4. */
static void activate(struct fabric *fabric)
{
	static const u8 tables[][5] = { { 0, 0, 1, 3, 4 }, { 0, 2, 0, 2, 3 } };

	for (size_t i = 0; i < fabric->nodes.count; i++) {
		struct node *node = fabric->nodes.item[i];

		mad_set(node->ports[0].state->info, PORT_LID, i + 1);
		mad_set(node->ports[0].state->info, PORT_SM_LID, 3);
		for_each_outer_port(port, node)
			if (port->far)
				mad_set(port->state->info, PORT_STATE,
					MAD_ACTIVE);
		if (!is_switch(node))
			continue;
		node->tables.linear = memcpy(xcalloc(1, 64), tables[i], 5);
		node->tables.linear_len = 64;
		mad_set(node->tables.info, SWITCH_LINEAR_TOP, 4);
	}
}

static void take_step(struct fabric *fabric, const u8 *step)
{
	u16 dlid = step[3] < 0x80 ? step[3] : step[3] == 0xff ? 0xffff : 0xc000;
	bool smp = (step[0] & 0x7f) == MAD_CLASS_SUBNET;
	u8 mad[MAD_LEN] = { 1, step[0], 1, step[1] }, packet[SOFTIB_SMP_LEN];
	struct softib_route route;

	mad_set(mad, MAD_ATTRIBUTE, step[2]);
	mad_set(mad, MAD_HOP_POINTER, 1);
	mad_set(mad, MAD_HOP_COUNT, step[4]);
	mad_set(mad, MAD_DR_SLID, MAD_PERMISSIVE_LID);
	mad_set(mad, MAD_DR_DLID, MAD_PERMISSIVE_LID);
	memcpy(mad + MAD_INITIAL_PATH + 2, step + 5, 3);
	for (int i = STEP_HEAD; i < STEP_LEN; i += 2)
		if (step[i])
			mad[step[i]] = step[i + 1];

	softib_build_smp(packet, mad, 3, dlid);
	if (!smp && softib_route_parse(&route, packet, sizeof(packet))) {
		route.vl = 0;
		mad_set(packet + SOFTIB_LRH_LEN, MAD_FIELD(40, 24),
			RXE_GSI_QPN);
		mad_set(packet + SOFTIB_LRH_LEN, MAD_FIELD(96, 32),
			MAD_GSI_QKEY);
		softib_seal(&route, packet, sizeof(packet));
	}

	/* Nothing multiplies on the way to one node. */
	packets_sent = 0;
	peer_receive(fabric, &from, packet, sizeof(packet), sizeof(packet));
	assert(packets_sent <= 1);
	fabric->now += 1000;
	cables_send_traps(fabric);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct softib_hello hello = { .guid = 1,
				      .port_epoch = 1,
				      .name = "node" };
	u8 *raw = memcpy(xcalloc(1, size), data, size);
	struct fabric fabric = { .now = 1 };
	char text[sizeof(ring)];
	u8 plug[SOFTIB_HELLO_LEN];

	assert(!topology_parse(&fabric, memcpy(text, ring, sizeof(ring)),
			       strlen(ring)));
	cables_power_on(&fabric);
	softib_hello_build(&hello, plug);
	peer_receive(&fabric, &from, plug, sizeof(plug), sizeof(plug));
	activate(&fabric);

	for (size_t at = 0; at + STEP_LEN <= size; at += STEP_LEN)
		take_step(&fabric, data + at);
	peer_receive(&fabric, &from, raw, size, size);

	fabric_free(&fabric);
	free(raw);
	return 0;
}
