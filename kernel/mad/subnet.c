// SPDX-License-Identifier: GPL-2.0-only
/* The subnet management agent. Routing an SMP to it is its owner's job. */
#include "agent.h"

#define PKEYS_PER_BLOCK 32

/* Values of PORT_M_KEY_PROTECTION: what a Get with a wrong key is given. */
#define HIDES_KEY 1
#define HIDES_ALL 2

#define NOTICE_URGENT	     1
#define NOTICE_INFORMATIONAL 4

struct smp_request {
	struct mad_node *node;
	struct mad_port *end; /* the port whose agent has been asked */
	u8 arrival;
	bool set;
	bool knows_key;
	u32 modifier;
	u8 *data;
};

static enum mad_status node_description(const struct smp_request *req)
{
	if (req->set)
		return MAD_BAD_ATTRIBUTE;
	memcpy(req->data, req->node->description, MAD_DESCRIPTION_LEN);
	return MAD_OK;
}

static enum mad_status node_info(const struct smp_request *req)
{
	const struct mad_node *node = req->node;
	u8 *data = req->data;

	if (req->set)
		return MAD_BAD_ATTRIBUTE;

	memset(data, 0, MAD_SMP_DATA_LEN);
	mad_set(data, NODE_BASE_VERSION, 1);
	mad_set(data, NODE_CLASS_VERSION, 1);
	mad_set(data, NODE_TYPE, node->type);
	mad_set(data, NODE_PORTS, node->nr_ports);
	mad_set(data, NODE_SYSTEM_GUID, node->system_guid);
	mad_set(data, NODE_GUID, node->guid);
	mad_set(data, NODE_PORT_GUID, req->end->guids[0]);
	mad_set(data, NODE_PARTITIONS, MAD_PKEYS);
	mad_set(data, NODE_DEVICE, node->device);
	mad_set(data, NODE_LOCAL_PORT, req->arrival);
	mad_set(data, NODE_VENDOR, node->vendor);
	return MAD_OK;
}

static enum mad_status port_info(const struct smp_request *req)
{
	u8 number = req->modifier;
	struct mad_port *port = number ? mad_node_port(req->node, number) :
					 req->end;
	bool is_switch = req->node->type == MAD_SWITCH;
	bool reregister = req->set && mad_get(req->data, PORT_REREGISTER);
	enum mad_status status = MAD_OK;

	/* Each port of an adapter has a key, which opens no other. */
	if (!port || (req->set && !is_switch && port != req->end))
		return MAD_BAD_VALUE;
	if (req->set)
		status = mad_port_configure(port, req->data, port == req->end);

	memcpy(req->data, port->info, sizeof(port->info));
	mad_set(req->data, PORT_LOCAL_PORT, req->arrival);
	mad_set(req->data, PORT_REREGISTER, reregister);
	if (port != req->end ||
	    (!req->knows_key &&
	     mad_get(port->info, PORT_M_KEY_PROTECTION) == HIDES_KEY))
		mad_set(req->data, PORT_M_KEY, 0);
	return status;
}

static enum mad_status guid_info(const struct smp_request *req)
{
	struct mad_port *port = req->end;
	int i;

	if (req->modifier)
		return MAD_BAD_VALUE;

	for (i = 0; i < MAD_GUIDS; i++) {
		u32 field = MAD_FIELD(64 * i, 64);
		u64 guid = mad_get(req->data, field);

		/* The first is the port's own. */
		if (req->set && i && guid != port->guids[i]) {
			port->guids[i] = guid;
			port->changes |= MAD_CHANGED_GIDS;
		}
		mad_set(req->data, field, port->guids[i]);
	}
	return MAD_OK;
}

static enum mad_status pkey_table(const struct smp_request *req)
{
	u32 first = (req->modifier & 0xffff) * PKEYS_PER_BLOCK;
	struct mad_port *port = req->end;
	int i;

	if (req->node->type == MAD_SWITCH)
		port = mad_node_port(req->node, req->modifier >> 16);
	if (!port || first >= MAD_PKEYS)
		return MAD_BAD_VALUE;

	for (i = 0; i < PKEYS_PER_BLOCK; i++) {
		u32 field = MAD_FIELD(16 * i, 16);
		u16 pkey = mad_get(req->data, field);

		if (req->set && pkey != port->pkeys[first + i]) {
			port->pkeys[first + i] = pkey;
			port->changes |= MAD_CHANGED_PKEYS;
		}
		mad_set(req->data, field, port->pkeys[first + i]);
	}
	return MAD_OK;
}

static enum mad_status dispatch(const struct smp_request *req, u8 *mad)
{
	if (!mad_is_version_1(mad))
		return MAD_BAD_VERSION;

	switch (mad_get(mad, MAD_ATTRIBUTE)) {
	case MAD_NODE_DESCRIPTION:
		return node_description(req);
	case MAD_NODE_INFO:
		return node_info(req);
	case MAD_PORT_INFO:
		return port_info(req);
	case MAD_GUID_INFO:
		return guid_info(req);
	case MAD_PKEY_TABLE:
		return pkey_table(req);
	default:
		return req->node->more ? req->node->more(req->node, mad) :
					 MAD_BAD_ATTRIBUTE;
	}
}

/*
 * A wrong key starts the lease, and the right one stops it. If it runs out, the
 * manager is taken for dead, and the next one may read the key.
 */
static bool admit(struct smp_request *req, const u8 *mad, u64 now)
{
	struct mad_port *port = req->end;
	u64 key = mad_get(port->info, PORT_M_KEY);
	u16 lease = mad_get(port->info, PORT_M_KEY_LEASE);

	if (port->lease_end && now >= port->lease_end) {
		mad_set(port->info, PORT_M_KEY_PROTECTION, 0);
		port->lease_end = 0;
	}

	req->knows_key = !key || key == mad_get(mad, MAD_M_KEY);
	if (req->knows_key) {
		port->lease_end = 0;
		return true;
	}
	if (mad_get(mad, MAD_METHOD) == MAD_GET &&
	    mad_get(port->info, PORT_M_KEY_PROTECTION) < HIDES_ALL)
		return true;

	mad_port_add_violations(port, PORT_M_KEY_VIOLATIONS, 1);
	if (lease && !port->lease_end)
		port->lease_end = now + lease;
	return false;
}

/*
 * An SMP has come through port @arrival. @now is in seconds. A @trusted caller,
 * which is the node's own kernel, needs no key.
 */
enum mad_verdict mad_subnet_agent(struct mad_node *node, u8 arrival, u8 *mad,
				  u64 now, bool trusted)
{
	u8 method = mad_get(mad, MAD_METHOD);
	struct smp_request req = {
		.node = node,
		.end = mad_node_end_port(node, arrival),
		.arrival = arrival,
		.set = method == MAD_SET,
		.knows_key = true,
		.modifier = mad_get(mad, MAD_MODIFIER),
		.data = mad + MAD_DATA,
	};

	if (!mad_wants_answer(mad) && method != MAD_TRAP_REPRESS)
		return MAD_NOT_OURS;
	if (!trusted && !admit(&req, mad, now))
		return MAD_CONSUMED;

	if (method == MAD_TRAP_REPRESS) {
		if (mad_get(mad, MAD_TID) == node->trap_tid)
			node->trap_repressed = true;
		return MAD_CONSUMED;
	}
	if (mad_get(mad, MAD_ATTRIBUTE) == MAD_SM_INFO)
		return MAD_NOT_OURS;

	mad_answer(mad, dispatch(&req, mad));
	return MAD_ANSWERED;
}

/* A trap from the end port @number. False if that has no manager to tell. */
bool mad_make_trap(struct mad_node *node, u8 number, enum mad_trap trap,
		   u8 *mad)
{
	const u8 *info = mad_node_port(node, number)->info;
	u16 lid = mad_get(info, PORT_LID);
	u8 *notice = mad + MAD_DATA;

	if (!lid || !mad_get(info, PORT_SM_LID))
		return false;
	node->trap_repressed = false;

	memset(mad, 0, MAD_LEN);
	mad_set(mad, MAD_BASE_VERSION, 1);
	mad_set(mad, MAD_CLASS, MAD_CLASS_SUBNET);
	mad_set(mad, MAD_CLASS_VERSION, 1);
	mad_set(mad, MAD_METHOD, MAD_TRAP);
	mad_set(mad, MAD_TID, ++node->trap_tid);
	mad_set(mad, MAD_ATTRIBUTE, MAD_NOTICE);
	mad_set(mad, MAD_M_KEY, mad_get(info, PORT_M_KEY));

	mad_set(notice, NOTICE_GENERIC, 1);
	mad_set(notice, NOTICE_PRODUCER, node->type);
	mad_set(notice, NOTICE_TRAP, trap);
	mad_set(notice, NOTICE_ISSUER, lid);
	if (trap == MAD_TRAP_LINK_CHANGED) {
		mad_set(notice, NOTICE_TYPE, NOTICE_URGENT);
		mad_set(notice, NOTICE_128_LID, lid);
	} else {
		/* Either may have changed, and the manager reads both again. */
		mad_set(notice, NOTICE_TYPE, NOTICE_INFORMATIONAL);
		mad_set(notice, NOTICE_144_LID, lid);
		mad_set(notice, NOTICE_144_CAPS, mad_get(info, PORT_CAPS));
		mad_set(notice, NOTICE_144_OTHER_CHANGES, 1);
		mad_set(notice, NOTICE_144_DESCRIPTION, 1);
	}
	return true;
}
