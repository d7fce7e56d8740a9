// SPDX-License-Identifier: GPL-2.0-only
/*
 * Directed routes, as in section 14.2.2 of the specification. The hop pointer
 * goes from 0 up to one past the hop count, and down again with the response.
 * The stretch before and the stretch after the directed part may go by LID.
 *
 * No manager runs here, so a response never ends here.
 */
#include "fabric.h"

static enum directed_step going(u8 *mad, bool at_switch, u8 arrival, u16 *next)
{
	u8 hop = mad_get(mad, MAD_HOP_POINTER);
	u8 count = mad_get(mad, MAD_HOP_COUNT);

	if (hop > count)
		return hop == count + 1 ? DIRECTED_TO_AGENT : DIRECTED_DROP;

	if (hop)
		mad[MAD_RETURN_PATH + hop] = arrival;
	mad_set(mad, MAD_HOP_POINTER, hop + 1);
	if (hop < count) {
		*next = mad[MAD_INITIAL_PATH + hop + 1];
		return at_switch ? DIRECTED_TO_PORT : DIRECTED_DROP;
	}

	*next = mad_get(mad, MAD_DR_DLID);
	if (*next == MAD_PERMISSIVE_LID)
		return DIRECTED_TO_AGENT;
	return at_switch ? DIRECTED_TO_LID : DIRECTED_DROP;
}

static enum directed_step returning(u8 *mad, bool at_switch, u16 *next)
{
	u8 hop = mad_get(mad, MAD_HOP_POINTER);
	u8 count = mad_get(mad, MAD_HOP_COUNT);

	/* An adapter only ever starts the way back. */
	if (!hop || hop > count + 1 || (!at_switch && hop <= count))
		return DIRECTED_DROP;

	mad_set(mad, MAD_HOP_POINTER, --hop);
	if (hop) {
		*next = mad[MAD_RETURN_PATH + hop];
		return DIRECTED_TO_PORT;
	}
	*next = mad_get(mad, MAD_DR_SLID);
	return *next == MAD_PERMISSIVE_LID ? DIRECTED_DROP : DIRECTED_TO_LID;
}

/* Move the SMP on by a node. @next gets the port or the LID that it goes to. */
enum directed_step directed_step(u8 *mad, bool at_switch, u8 arrival, u16 *next)
{
	if (mad_get(mad, MAD_HOP_COUNT) > MAD_MAX_HOPS)
		return DIRECTED_DROP;
	if (mad_get(mad, MAD_RETURNING))
		return returning(mad, at_switch, next);
	return going(mad, at_switch, arrival, next);
}
