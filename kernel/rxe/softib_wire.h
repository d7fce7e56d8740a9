/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What passes between a soft InfiniBand port and its switch. A UDP datagram is
 * either a hello, or one packet as in volume 1, chapter 7 of the specification:
 *
 *	LRH | GRH, if it is global | what wire.h describes
 *
 * The UDP checksum takes the place of the VCRC.
 *
 * Plain C: see compat/plain.h.
 */
#ifndef RXE_SOFTIB_WIRE_H
#define RXE_SOFTIB_WIRE_H

#include "mad/agent.h"
#include "wire.h"

#define SOFTIB_UDP_PORT 14791

#define SOFTIB_LRH_LEN	    8
#define SOFTIB_GRH_LEN	    40
#define SOFTIB_MAX_PACKET   (SOFTIB_LRH_LEN + SOFTIB_GRH_LEN + RXE_MAX_PACKET)
#define SOFTIB_GRH_NEXT_BTH 0x1b
#define SOFTIB_MAX_SL	    15
#define SOFTIB_VL15	    15 /* QP 0's, and nobody else's */

/* An SMP is never global. */
#define SOFTIB_SMP_LEN \
	(SOFTIB_LRH_LEN + RXE_BTH_LEN + 8 + MAD_LEN + RXE_ICRC_LEN)

/* The LRH and the GRH in host order. Lengths follow from the packet's. */
struct softib_route {
	u16 dlid;
	u16 slid;
	u8 vl;
	u8 sl;
	bool global;
	u8 traffic_class;
	u8 hop_limit;
	u32 flow_label;
	u8 sgid[16];
	u8 dgid[16];
};

/*
 * A port says hello each second, and the switch answers. Either says it at once
 * when it has news, and takes the link down after some seconds of silence.
 *
 * A link is up for as long as the pair of epochs stays the same. An end takes a
 * new epoch whenever it has taken the link down of its own accord, and says 0
 * while it keeps it down. So neither can miss that the link has been retrained,
 * whatever is lost, and even if the other has restarted.
 */
#define SOFTIB_HELLO_LEN  88
#define SOFTIB_HELLO_MS	  1000
#define SOFTIB_SILENCE_MS 6000

struct softib_hello {
	u64 guid;
	u32 port_epoch;
	u32 switch_epoch;		/* from the switch */
	struct mad_rate rate;		/* the same */
	char name[MAD_DESCRIPTION_LEN]; /* from the port: its description */
};

static inline size_t softib_route_size(bool global)
{
	return SOFTIB_LRH_LEN + (global ? SOFTIB_GRH_LEN : 0);
}

static inline bool softib_is_multicast(u16 lid)
{
	return lid >= MAD_FIRST_MULTICAST_LID && lid != MAD_PERMISSIVE_LID;
}

/* No version of the LRH starts like this. */
static inline bool softib_is_hello(const u8 *packet, size_t size)
{
	return size && packet[0] == 0xff;
}

bool softib_route_parse(struct softib_route *route, const u8 *packet,
			size_t size);
void softib_seal(const struct softib_route *route, u8 *packet, size_t size);
bool softib_icrc_valid(const u8 *packet, size_t size);
void softib_build_smp(u8 *packet, const u8 *mad, u16 slid, u16 dlid);

bool softib_hello_parse(struct softib_hello *hello, const u8 *packet,
			size_t size);
void softib_hello_build(const struct softib_hello *hello, u8 *packet);

#endif /* RXE_SOFTIB_WIRE_H */
