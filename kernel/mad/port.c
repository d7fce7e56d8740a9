// SPDX-License-Identifier: GPL-2.0-only
/* A port's PortInfo: what its link does to it, and what a manager may. */
#include "agent.h"

#define CAP_TRAPS	(1 << 3)
#define CAP_SYSTEM_GUID (1 << 11)
#define CAP_FAST_SPEEDS (1 << 14)
#define CAP_CAPS2	(1 << 15)
#define CAP_REREGISTER	(1 << 25)
#define CAP2_2X		(1 << 4)
#define CAP2_HDR	(1 << 5)
#define CAP2_NDR	(1 << 10)

#define FAST_SHIFT    4
#define SLOW_SPEEDS   (MAD_SDR | MAD_DDR | MAD_QDR)
#define NO_FAST_SPEED 30 /* as a value for PORT_FAST_ENABLED */
#define ONE_DATA_VL   1
#define RESPONSE_TIME 18 /* 4.096 us * 2^18, or about a second */

static const u8 widths[] = { MAD_12X, MAD_8X, MAD_4X, MAD_2X, MAD_1X };

static u8 widest(u8 set)
{
	size_t i;

	for (i = 0; i < sizeof(widths); i++)
		if (set & widths[i])
			return widths[i];
	return 0;
}

static u8 fastest(u8 set)
{
	while (set & (set - 1))
		set &= set - 1;
	return set;
}

static void set_speeds(u8 *info, u32 slow, u32 fast, u8 speeds)
{
	mad_set(info, slow, speeds & SLOW_SPEEDS);
	mad_set(info, fast, speeds >> FAST_SHIFT);
}

static u8 get_speeds(const u8 *info, u32 slow, u32 fast)
{
	return mad_get(info, slow) | mad_get(info, fast) << FAST_SHIFT;
}

/* A fast link also shows the best of the older speeds. */
static void set_active(struct mad_port *port, struct mad_rate rate)
{
	mad_set(port->info, PORT_WIDTH_ACTIVE, rate.width);
	set_speeds(port->info, PORT_SPEED_ACTIVE, PORT_FAST_ACTIVE,
		   rate.speed & SLOW_SPEEDS ? rate.speed :
					      rate.speed | MAD_QDR);
}

/* The port can do @best, a single lane, and every slower speed. */
void mad_port_support(struct mad_port *port, struct mad_rate best)
{
	u8 speeds = best.speed | (best.speed - 1);

	mad_set(port->info, PORT_WIDTH_SUPPORTED, best.width | MAD_1X);
	mad_set(port->info, PORT_WIDTH_ENABLED, best.width | MAD_1X);
	set_speeds(port->info, PORT_SPEED_SUPPORTED, PORT_FAST_SUPPORTED,
		   speeds);
	set_speeds(port->info, PORT_SPEED_ENABLED, PORT_FAST_ENABLED, speeds);
	set_active(port, best);
}

/* A switch's outer ports have no @guid, and no address of any kind. */
void mad_port_init(struct mad_port *port, u64 guid, struct mad_rate best)
{
	u8 *info = port->info;

	memset(port, 0, sizeof(*port));
	port->pkeys[0] = 0xffff;
	port->guids[0] = guid;
	if (guid) {
		mad_set(info, PORT_GID_PREFIX, MAD_DEFAULT_PREFIX);
		mad_set(info, PORT_CAPS,
			CAP_TRAPS | CAP_SYSTEM_GUID | CAP_FAST_SPEEDS |
				CAP_CAPS2 | CAP_REREGISTER);
		mad_set(info, PORT_CAPS2, CAP2_2X | CAP2_HDR | CAP2_NDR);
		mad_set(info, PORT_GUID_CAP, MAD_GUIDS);
		mad_set(info, PORT_RESPONSE_TIME, RESPONSE_TIME);
	}
	mad_set(info, PORT_STATE, MAD_DOWN);
	mad_set(info, PORT_PHYSICAL_STATE, MAD_POLLING);
	mad_set(info, PORT_DOWN_DEFAULT, MAD_POLLING);
	mad_set(info, PORT_MTU_CAP, MAD_MTU_4096);
	mad_set(info, PORT_NEIGHBOR_MTU, MAD_MTU_4096);
	mad_set(info, PORT_VL_CAP, ONE_DATA_VL);
	mad_set(info, PORT_OPERATIONAL_VLS, ONE_DATA_VL);
	mad_port_support(port, best);
}

struct mad_rate mad_port_rate(const struct mad_port *port)
{
	return (struct mad_rate){
		mad_get(port->info, PORT_WIDTH_ACTIVE),
		fastest(get_speeds(port->info, PORT_SPEED_ACTIVE,
				   PORT_FAST_ACTIVE)),
	};
}

/* The best that both have enabled. Any two ports can agree on 1x SDR. */
struct mad_rate mad_port_negotiate(const struct mad_port *a,
				   const struct mad_port *b)
{
	u8 width = mad_get(a->info, PORT_WIDTH_ENABLED) &
		   mad_get(b->info, PORT_WIDTH_ENABLED);
	u8 speed = get_speeds(a->info, PORT_SPEED_ENABLED, PORT_FAST_ENABLED) &
		   get_speeds(b->info, PORT_SPEED_ENABLED, PORT_FAST_ENABLED);

	return (struct mad_rate){ widest(width | MAD_1X),
				  fastest(speed | MAD_SDR) };
}

void mad_port_link_up(struct mad_port *port, struct mad_rate rate)
{
	mad_set(port->info, PORT_STATE, MAD_INIT);
	mad_set(port->info, PORT_PHYSICAL_STATE, MAD_LINK_UP);
	set_active(port, rate);
}

/* The port keeps its LIDs and its tables. */
void mad_port_link_down(struct mad_port *port)
{
	if (mad_port_state(port) != MAD_DOWN)
		port->counters[MAD_LINK_DOWNED]++;
	mad_set(port->info, PORT_STATE, MAD_DOWN);
	mad_set(port->info, PORT_PHYSICAL_STATE,
		port->disabled ? MAD_DISABLED : MAD_POLLING);
}

void mad_port_add_violations(struct mad_port *port, u32 field, u64 count)
{
	count += mad_get(port->info, field);
	mad_set(port->info, field,
		count < mad_field_max(field) ? count : mad_field_max(field));
}

/* The index of an entry that admits @pkey, a full member's if any, or -1. */
int mad_port_find_pkey(const struct mad_port *port, u16 pkey)
{
	int i, found = -1;

	for (i = 0; i < MAD_PKEYS; i++) {
		if (!mad_pkeys_match(port->pkeys[i], pkey))
			continue;
		if (port->pkeys[i] & MAD_PKEY_FULL)
			return i;
		found = i;
	}
	return found;
}

/* In each of these, 0 changes nothing, and all ones enables what is there. */
static const struct {
	u32 enabled, supported;
} choices[] = {
	{ PORT_WIDTH_ENABLED, PORT_WIDTH_SUPPORTED },
	{ PORT_SPEED_ENABLED, PORT_SPEED_SUPPORTED },
	{ PORT_FAST_ENABLED, PORT_FAST_SUPPORTED },
};

static bool choose_rates(u8 *info, const u8 *wanted)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(choices); i++) {
		u32 field = choices[i].enabled;
		u8 supported = mad_get(info, choices[i].supported);
		u8 value = mad_get(wanted, field);

		if (value == mad_field_max(field))
			mad_set(info, field, supported);
		else if (field == PORT_FAST_ENABLED && value == NO_FAST_SPEED)
			mad_set(info, field, 0);
		else if (value & ~supported)
			return false;
		else if (value)
			mad_set(info, field, value);
	}
	return true;
}

/* A field in which 0 changes nothing. */
static bool choose(u8 *info, const u8 *wanted, u32 field, u8 most)
{
	u8 value = mad_get(wanted, field);

	if (value && value <= most)
		mad_set(info, field, value);
	return value <= most;
}

static bool choose_state(u8 *info, const u8 *wanted)
{
	u8 state = mad_get(wanted, PORT_STATE);

	if (mad_get(wanted, PORT_PHYSICAL_STATE) > MAD_DISABLED)
		return false;
	if (state <= MAD_DOWN)
		return true;
	if (state == MAD_INIT || state > MAD_ACTIVE ||
	    state != mad_get(info, PORT_STATE) + 1)
		return false;
	mad_set(info, PORT_STATE, state);
	return true;
}

static const u32 of_any_port[] = {
	PORT_VL_HIGH_LIMIT,
	PORT_STALL_LIMITS,
	PORT_ERROR_LIMITS,
};

static const u32 of_end_port[] = {
	PORT_M_KEY,	  PORT_GID_PREFIX,	 PORT_LID,
	PORT_LMC,	  PORT_SM_LID,		 PORT_SM_SL,
	PORT_M_KEY_LEASE, PORT_M_KEY_PROTECTION, PORT_SUBNET_TIMEOUT,
};

/* A manager sends back what it has read, so only a 0 clears these. */
static const u32 violations[] = {
	PORT_M_KEY_VIOLATIONS,
	PORT_P_KEY_VIOLATIONS,
	PORT_Q_KEY_VIOLATIONS,
};

static bool choose_addresses(u8 *info, const u8 *wanted)
{
	size_t i;

	for (i = 0; i < ARRAY_SIZE(of_end_port); i++)
		mad_copy(info, wanted, of_end_port[i]);
	for (i = 0; i < ARRAY_SIZE(violations); i++)
		if (!mad_get(wanted, violations[i]))
			mad_set(info, violations[i], 0);
	return mad_get(info, PORT_LID) < MAD_FIRST_MULTICAST_LID &&
	       mad_get(info, PORT_SM_LID) < MAD_FIRST_MULTICAST_LID;
}

static bool differ(const u8 *a, const u8 *b, u32 field)
{
	return mad_get(a, field) != mad_get(b, field);
}

static void note_changes(struct mad_port *port, const u8 *info,
			 const u8 *wanted)
{
	u8 physical = mad_get(wanted, PORT_PHYSICAL_STATE);

	if (differ(port->info, info, PORT_LID) ||
	    differ(port->info, info, PORT_LMC))
		port->changes |= MAD_CHANGED_LID;
	if (differ(port->info, info, PORT_SM_LID) ||
	    differ(port->info, info, PORT_SM_SL))
		port->changes |= MAD_CHANGED_SM;
	if (differ(port->info, info, PORT_GID_PREFIX))
		port->changes |= MAD_CHANGED_GIDS;
	if (mad_get(wanted, PORT_REREGISTER))
		port->changes |= MAD_REREGISTER;

	if (physical)
		port->disabled = physical == MAD_DISABLED;
	if (physical || mad_get(wanted, PORT_STATE) == MAD_DOWN)
		port->changes |= MAD_RETRAIN;
}

/* Set PortInfo: all of it, or if any field is invalid, none. */
enum mad_status mad_port_configure(struct mad_port *port, const u8 *wanted,
				   bool end_port)
{
	u8 info[sizeof(port->info)];
	size_t i;

	memcpy(info, port->info, sizeof(info));
	if (!choose_rates(info, wanted) || !choose_state(info, wanted) ||
	    !choose(info, wanted, PORT_DOWN_DEFAULT, MAD_POLLING) ||
	    !choose(info, wanted, PORT_OPERATIONAL_VLS, ONE_DATA_VL) ||
	    !choose(info, wanted, PORT_NEIGHBOR_MTU,
		    mad_get(info, PORT_MTU_CAP)) ||
	    (end_port && !choose_addresses(info, wanted)))
		return MAD_BAD_VALUE;

	for (i = 0; i < ARRAY_SIZE(of_any_port); i++)
		mad_copy(info, wanted, of_any_port[i]);
	if (!end_port) {
		mad_copy(info, wanted, PORT_ENFORCE_IN);
		mad_copy(info, wanted, PORT_ENFORCE_OUT);
	}

	note_changes(port, info, wanted);
	memcpy(port->info, info, sizeof(info));
	return MAD_OK;
}
