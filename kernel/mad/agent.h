/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The subnet and performance management agents, and the state that they manage.
 * rdma_rxe has one such node for each soft InfiniBand port, and weft-switchd has
 * one for each switch and each simulated adapter.
 *
 * The agents only change memory. They note in mad_port.changes what their owner
 * has to act on, and the owner tells them what the link does. It also provides
 * the locking, the clock and the transport.
 *
 * Plain C: see compat/plain.h.
 */
#ifndef MAD_AGENT_H
#define MAD_AGENT_H

#include "wire.h"

#define MAD_PKEYS	    64
#define MAD_GUIDS	    8
#define MAD_DESCRIPTION_LEN 64
#define MAD_PKEY_FULL	    0x8000

enum mad_node_type {
	MAD_ADAPTER = 1,
	MAD_SWITCH,
	MAD_ROUTER,
};

enum mad_port_state {
	MAD_DOWN = 1,
	MAD_INIT,
	MAD_ARMED,
	MAD_ACTIVE,
};

enum mad_physical_state {
	MAD_SLEEP = 1,
	MAD_POLLING,
	MAD_DISABLED,
	MAD_LINK_UP = 5,
};

enum mad_mtu {
	MAD_MTU_256 = 1,
	MAD_MTU_2048 = 4,
	MAD_MTU_4096,
};

enum mad_width {
	MAD_1X = 1 << 0,
	MAD_4X = 1 << 1,
	MAD_8X = 1 << 2,
	MAD_12X = 1 << 3,
	MAD_2X = 1 << 4,
};

/* PortInfo has the first three in one field, and the fast ones in another. */
enum mad_speed {
	MAD_SDR = 1 << 0,
	MAD_DDR = 1 << 1,
	MAD_QDR = 1 << 2,
	MAD_FDR = 1 << 4,
	MAD_EDR = 1 << 5,
	MAD_HDR = 1 << 6,
	MAD_NDR = 1 << 7,
};

/* One width and one speed, or a set of each. */
struct mad_rate {
	u8 width;
	u8 speed;
};

enum mad_change {
	MAD_CHANGED_LID = 1 << 0,
	MAD_CHANGED_SM = 1 << 1,
	MAD_CHANGED_GIDS = 1 << 2,
	MAD_CHANGED_PKEYS = 1 << 3,
	MAD_REREGISTER = 1 << 4,
	/* Once the response has left, take the link down and train it again. */
	MAD_RETRAIN = 1 << 5,
};

/* Data is counted in words of four bytes. */
enum mad_counter {
	MAD_SENT_WORDS,
	MAD_RECEIVED_WORDS,
	MAD_SENT_UNICAST,
	MAD_RECEIVED_UNICAST,
	MAD_SENT_MULTICAST,
	MAD_RECEIVED_MULTICAST,
	MAD_SYMBOL_ERRORS,
	MAD_LINK_DOWNED,
	MAD_RECEIVE_ERRORS,
	MAD_RELAY_ERRORS,
	MAD_SEND_DISCARDS,
	MAD_SEND_CONSTRAINTS,
	MAD_RECEIVE_CONSTRAINTS,
	MAD_VL15_DROPPED,
	MAD_NR_COUNTERS
};

#define MAD_NR_READINGS 20 /* of those counters, in all attributes */

struct mad_port {
	u8 info[MAD_SMP_DATA_LEN]; /* PortInfo, as on the wire */
	u16 pkeys[MAD_PKEYS];
	u64 guids[MAD_GUIDS];
	u64 counters[MAD_NR_COUNTERS]; /* only ever go up */
	u64 cleared_at[MAD_NR_READINGS];
	u64 lease_end; /* 0 unless a wrong M_Key has started it */
	u8 changes;
	bool disabled;
};

struct mad_node {
	enum mad_node_type type;
	u8 nr_ports;
	u16 device;
	u32 vendor;
	u64 guid;
	u64 system_guid;
	char description[MAD_DESCRIPTION_LEN];

	/* For the attributes that only a switch has. May be NULL. */
	enum mad_status (*more)(struct mad_node *node, u8 *mad);
	/* A switch's start with port 0, and any other node's with port 1. */
	struct mad_port *ports;

	u64 trap_tid; /* of the last trap made */
	bool trap_repressed;
};

enum mad_verdict {
	MAD_NOT_OURS, /* a manager on this port may want it */
	MAD_CONSUMED,
	MAD_ANSWERED, /* the buffer now holds the response */
};

enum mad_trap {
	MAD_TRAP_LINK_CHANGED = 128,
	MAD_TRAP_NODE_CHANGED = 144,
};

/* NULL if there is no such port. */
static inline struct mad_port *mad_node_port(const struct mad_node *node,
					     u32 number)
{
	u32 first = node->type != MAD_SWITCH;

	if (number < first || number > node->nr_ports)
		return NULL;
	return &node->ports[number - first];
}

/* The port that has the address of what arrives through port @number. */
static inline struct mad_port *mad_node_end_port(const struct mad_node *node,
						 u32 number)
{
	return mad_node_port(node, node->type == MAD_SWITCH ? 0 : number);
}

static inline enum mad_port_state mad_port_state(const struct mad_port *port)
{
	return mad_get(port->info, PORT_STATE);
}

static inline bool mad_port_has_lid(const struct mad_port *port, u16 lid)
{
	u8 lmc = mad_get(port->info, PORT_LMC);

	return lid && !((lid ^ mad_get(port->info, PORT_LID)) >> lmc);
}

/* The same partition, and not two limited members of it. */
static inline bool mad_pkeys_match(u16 a, u16 b)
{
	return (a | MAD_PKEY_FULL) == (b | MAD_PKEY_FULL) &&
	       a & ~MAD_PKEY_FULL && (a | b) & MAD_PKEY_FULL;
}

/* port.c */
void mad_port_init(struct mad_port *port, u64 guid, struct mad_rate best);
void mad_port_support(struct mad_port *port, struct mad_rate best);
struct mad_rate mad_port_rate(const struct mad_port *port);
struct mad_rate mad_port_negotiate(const struct mad_port *a,
				   const struct mad_port *b);
void mad_port_link_up(struct mad_port *port, struct mad_rate rate);
void mad_port_link_down(struct mad_port *port);
void mad_port_add_violations(struct mad_port *port, u32 field, u64 count);
int mad_port_find_pkey(const struct mad_port *port, u16 pkey);
enum mad_status mad_port_configure(struct mad_port *port, const u8 *wanted,
				   bool end_port);

/* subnet.c */
enum mad_verdict mad_subnet_agent(struct mad_node *node, u8 arrival, u8 *mad,
				  u64 now, bool trusted);
bool mad_make_trap(struct mad_node *node, u8 number, enum mad_trap trap,
		   u8 *mad);

/* performance.c */
enum mad_verdict mad_performance_agent(struct mad_node *node, u8 arrival,
				       u8 *mad);

#endif /* MAD_AGENT_H */
