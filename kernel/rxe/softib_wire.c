// SPDX-License-Identifier: GPL-2.0-only
/* InfiniBand's routing headers and invariant CRC, and the hello. */
#include "softib_wire.h"
#include "icrc.h"

enum {
	LRH_VL = MAD_FIELD(0, 4),
	LRH_VERSION = MAD_FIELD(4, 4),
	LRH_SL = MAD_FIELD(8, 4),
	LRH_NEXT = MAD_FIELD(14, 2),
	LRH_DLID = MAD_FIELD(16, 16),
	LRH_WORDS = MAD_FIELD(37, 11),
	LRH_SLID = MAD_FIELD(48, 16),

	GRH_VERSION = MAD_FIELD(64, 4),
	GRH_CLASS = MAD_FIELD(68, 8),
	GRH_FLOW = MAD_FIELD(76, 20),
	GRH_LENGTH = MAD_FIELD(96, 16),
	GRH_NEXT = MAD_FIELD(112, 8),
	GRH_HOP_LIMIT = MAD_FIELD(120, 8),

	HELLO_MAGIC = MAD_FIELD(0, 48),
	HELLO_WIDTH = MAD_FIELD(48, 8),
	HELLO_SPEED = MAD_FIELD(56, 8),
	HELLO_GUID = MAD_FIELD(64, 64),
	HELLO_PORT_EPOCH = MAD_FIELD(128, 32),
	HELLO_SWITCH_EPOCH = MAD_FIELD(160, 32),
};

/* Offsets in bytes. */
#define GRH_SGID       16
#define GRH_DGID       32
#define BTH_CONGESTION 4
#define HELLO_NAME     24

#define NEXT_BTH 2
#define NEXT_GRH 3

#define MAGIC 0xff5765667401ULL /* 0xff, "Weft", and the version */

/* False unless it is a packet of the InfiniBand transport, of just this size. */
bool softib_route_parse(struct softib_route *route, const u8 *packet,
			size_t size)
{
	if (size < SOFTIB_LRH_LEN || size > SOFTIB_MAX_PACKET ||
	    mad_get(packet, LRH_VERSION) ||
	    mad_get(packet, LRH_NEXT) < NEXT_BTH ||
	    mad_get(packet, LRH_WORDS) * 4 != size)
		return false;

	route->vl = mad_get(packet, LRH_VL);
	route->sl = mad_get(packet, LRH_SL);
	route->dlid = mad_get(packet, LRH_DLID);
	route->slid = mad_get(packet, LRH_SLID);
	route->global = mad_get(packet, LRH_NEXT) == NEXT_GRH;
	if (size <
	    softib_route_size(route->global) + RXE_BTH_LEN + RXE_ICRC_LEN)
		return false;
	if (!route->global)
		return true;

	route->traffic_class = mad_get(packet, GRH_CLASS);
	route->flow_label = mad_get(packet, GRH_FLOW);
	route->hop_limit = mad_get(packet, GRH_HOP_LIMIT);
	memcpy(route->sgid, packet + GRH_SGID, sizeof(route->sgid));
	memcpy(route->dgid, packet + GRH_DGID, sizeof(route->dgid));
	return mad_get(packet, GRH_VERSION) == 6 &&
	       mad_get(packet, GRH_NEXT) == SOFTIB_GRH_NEXT_BTH &&
	       mad_get(packet, GRH_LENGTH) == size - softib_route_size(true);
}

/* What a switch may change counts as ones, and if it is global, a router too. */
static __le32 icrc(const u8 *packet, size_t size)
{
	bool global = mad_get(packet, LRH_NEXT) == NEXT_GRH;
	size_t headers = softib_route_size(global) + RXE_BTH_LEN;
	u8 masked[SOFTIB_LRH_LEN + SOFTIB_GRH_LEN + RXE_BTH_LEN];
	u32 crc;

	memcpy(masked, packet, headers);
	masked[headers - RXE_BTH_LEN + BTH_CONGESTION] = 0xff;
	mad_set(masked, LRH_VL, ~0ULL);
	if (global) {
		memset(masked, 0xff, SOFTIB_LRH_LEN);
		mad_set(masked, GRH_CLASS, ~0ULL);
		mad_set(masked, GRH_FLOW, ~0ULL);
		mad_set(masked, GRH_HOP_LIMIT, ~0ULL);
	}

	crc = rxe_crc32(~0U, masked, headers);
	crc = rxe_crc32(crc, packet + headers, size - headers - RXE_ICRC_LEN);
	return cpu_to_le32(~crc);
}

/* Fill in both ends of a packet whose middle is there. */
void softib_seal(const struct softib_route *route, u8 *packet, size_t size)
{
	__le32 sum;

	memset(packet, 0, SOFTIB_LRH_LEN);
	mad_set(packet, LRH_VL, route->vl);
	mad_set(packet, LRH_SL, route->sl);
	mad_set(packet, LRH_NEXT, route->global ? NEXT_GRH : NEXT_BTH);
	mad_set(packet, LRH_DLID, route->dlid);
	mad_set(packet, LRH_WORDS, size / 4);
	mad_set(packet, LRH_SLID, route->slid);

	if (route->global) {
		mad_set(packet, GRH_VERSION, 6);
		mad_set(packet, GRH_CLASS, route->traffic_class);
		mad_set(packet, GRH_FLOW, route->flow_label);
		mad_set(packet, GRH_LENGTH, size - softib_route_size(true));
		mad_set(packet, GRH_NEXT, SOFTIB_GRH_NEXT_BTH);
		mad_set(packet, GRH_HOP_LIMIT, route->hop_limit);
		memcpy(packet + GRH_SGID, route->sgid, sizeof(route->sgid));
		memcpy(packet + GRH_DGID, route->dgid, sizeof(route->dgid));
	}

	sum = icrc(packet, size);
	memcpy(packet + size - RXE_ICRC_LEN, &sum, RXE_ICRC_LEN);
}

/* For a packet that softib_route_parse() has accepted. */
bool softib_icrc_valid(const u8 *packet, size_t size)
{
	__le32 sum;

	memcpy(&sum, packet + size - RXE_ICRC_LEN, RXE_ICRC_LEN);
	return sum == icrc(packet, size);
}

/* An agent's own SMP, in SOFTIB_SMP_LEN bytes. */
void softib_build_smp(u8 *packet, const u8 *mad, u16 slid, u16 dlid)
{
	struct softib_route route = {
		.dlid = dlid,
		.slid = slid,
		.vl = SOFTIB_VL15,
	};
	struct rxe_packet pkt = { .pkey = RXE_DEFAULT_PKEY, .len = MAD_LEN };

	rxe_packet_set_opcode(&pkt, RXE_UD | RXE_OP_SEND_ONLY);
	memcpy(rxe_packet_build(&pkt, packet + SOFTIB_LRH_LEN), mad, MAD_LEN);
	softib_seal(&route, packet, SOFTIB_SMP_LEN);
}

bool softib_hello_parse(struct softib_hello *hello, const u8 *packet,
			size_t size)
{
	if (size != SOFTIB_HELLO_LEN || mad_get(packet, HELLO_MAGIC) != MAGIC)
		return false;

	hello->guid = mad_get(packet, HELLO_GUID);
	hello->port_epoch = mad_get(packet, HELLO_PORT_EPOCH);
	hello->switch_epoch = mad_get(packet, HELLO_SWITCH_EPOCH);
	hello->rate.width = mad_get(packet, HELLO_WIDTH);
	hello->rate.speed = mad_get(packet, HELLO_SPEED);
	memcpy(hello->name, packet + HELLO_NAME, sizeof(hello->name));
	return hello->guid;
}

void softib_hello_build(const struct softib_hello *hello, u8 *packet)
{
	mad_set(packet, HELLO_MAGIC, MAGIC);
	mad_set(packet, HELLO_WIDTH, hello->rate.width);
	mad_set(packet, HELLO_SPEED, hello->rate.speed);
	mad_set(packet, HELLO_GUID, hello->guid);
	mad_set(packet, HELLO_PORT_EPOCH, hello->port_epoch);
	mad_set(packet, HELLO_SWITCH_EPOCH, hello->switch_epoch);
	memcpy(packet + HELLO_NAME, hello->name, sizeof(hello->name));
}
