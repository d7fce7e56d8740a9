// SPDX-License-Identifier: GPL-2.0-only
/*
 * The performance management agent. Each reading of a counter is cleared by
 * itself, and stops at the most that its field can hold.
 */
#include "agent.h"

#define CAP_EXTENDED_WIDTH (1 << 9)
#define RESPONSE_TIME	   18

struct reading {
	u16 attribute;
	u32 field;
	u8 select;    /* the bit that clears it */
	u16 counters; /* the set whose sum it is */
};

#define OF(name)      (1 << MAD_##name)
#define PACKETS(verb) (OF(verb##_UNICAST) | OF(verb##_MULTICAST))

#define NARROW(bit, width, select, counters)                               \
	{                                                                  \
		MAD_PORT_COUNTERS, MAD_FIELD(bit, width), select, counters \
	}
#define WIDE(select, counters)                                                 \
	{                                                                      \
		MAD_PORT_COUNTERS_EXTENDED, MAD_FIELD(64 + 64 * (select), 64), \
			select, counters                                       \
	}

static const struct reading readings[MAD_NR_READINGS] = {
	NARROW(32, 16, 0, OF(SYMBOL_ERRORS)),
	NARROW(56, 8, 2, OF(LINK_DOWNED)),
	NARROW(64, 16, 3, OF(RECEIVE_ERRORS)),
	NARROW(96, 16, 5, OF(RELAY_ERRORS)),
	NARROW(112, 16, 6, OF(SEND_DISCARDS)),
	NARROW(128, 8, 7, OF(SEND_CONSTRAINTS)),
	NARROW(136, 8, 8, OF(RECEIVE_CONSTRAINTS)),
	NARROW(176, 16, 11, OF(VL15_DROPPED)),
	NARROW(192, 32, 12, OF(SENT_WORDS)),
	NARROW(224, 32, 13, OF(RECEIVED_WORDS)),
	NARROW(256, 32, 14, PACKETS(SENT)),
	NARROW(288, 32, 15, PACKETS(RECEIVED)),

	WIDE(0, OF(SENT_WORDS)),
	WIDE(1, OF(RECEIVED_WORDS)),
	WIDE(2, PACKETS(SENT)),
	WIDE(3, PACKETS(RECEIVED)),
	WIDE(4, OF(SENT_UNICAST)),
	WIDE(5, OF(RECEIVED_UNICAST)),
	WIDE(6, OF(SENT_MULTICAST)),
	WIDE(7, OF(RECEIVED_MULTICAST)),
};

static u64 total(const struct mad_port *port, const struct reading *reading)
{
	u64 sum = 0;
	int i;

	for (i = 0; i < MAD_NR_COUNTERS; i++)
		if (reading->counters & 1 << i)
			sum += port->counters[i];
	return sum;
}

static enum mad_status port_counters(struct mad_node *node, u8 arrival, u8 *mad)
{
	u16 attribute = mad_get(mad, MAD_ATTRIBUTE);
	bool set = mad_get(mad, MAD_METHOD) == MAD_SET;
	u8 *data = mad + MAD_DATA;
	u16 select = mad_get(data, COUNTERS_SELECT);
	u8 number = mad_get(data, COUNTERS_PORT);
	struct mad_port *port = number ? mad_node_port(node, number) :
					 mad_node_end_port(node, arrival);
	int i;

	if (!port)
		return MAD_BAD_VALUE;

	memset(data, 0, MAD_LEN - MAD_DATA);
	mad_set(data, COUNTERS_PORT, number);
	mad_set(data, COUNTERS_SELECT, select);
	for (i = 0; i < MAD_NR_READINGS; i++) {
		const struct reading *reading = &readings[i];
		u64 value, most = mad_field_max(reading->field);

		if (reading->attribute != attribute)
			continue;
		value = total(port, reading);
		if (set && select & 1 << reading->select)
			port->cleared_at[i] = value;
		value -= port->cleared_at[i];
		mad_set(data, reading->field, value < most ? value : most);
	}
	return MAD_OK;
}

static enum mad_status class_port_info(u8 *mad)
{
	u8 *data = mad + MAD_DATA;

	if (mad_get(mad, MAD_METHOD) != MAD_GET)
		return MAD_BAD_ATTRIBUTE;

	memset(data, 0, MAD_LEN - MAD_DATA);
	mad_set(data, CLASS_BASE_VERSION, 1);
	mad_set(data, CLASS_VERSION, 1);
	mad_set(data, CLASS_CAPS, CAP_EXTENDED_WIDTH);
	mad_set(data, CLASS_RESPONSE_TIME, RESPONSE_TIME);
	return MAD_OK;
}

static enum mad_status dispatch(struct mad_node *node, u8 arrival, u8 *mad)
{
	if (!mad_is_version_1(mad))
		return MAD_BAD_VERSION;

	switch (mad_get(mad, MAD_ATTRIBUTE)) {
	case MAD_CLASS_PORT_INFO:
		return class_port_info(mad);
	case MAD_PORT_COUNTERS:
	case MAD_PORT_COUNTERS_EXTENDED:
		return port_counters(node, arrival, mad);
	default:
		return MAD_BAD_ATTRIBUTE;
	}
}

enum mad_verdict mad_performance_agent(struct mad_node *node, u8 arrival,
				       u8 *mad)
{
	if (!mad_wants_answer(mad))
		return MAD_NOT_OURS;
	mad_answer(mad, dispatch(node, arrival, mad));
	return MAD_ANSWERED;
}
