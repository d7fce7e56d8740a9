// SPDX-License-Identifier: GPL-2.0-only
/*
 * A transport packet that parses lies within its datagram, says the same when
 * it is built again, and has an ICRC that covers all but its congestion bits.
 */
#include <assert.h>
#include <stdlib.h>

#include "rxe/icrc.h"

#define BTH_CONGESTION 4

static void check_icrc(u8 *packet, size_t size, u8 version, size_t victim)
{
	const u8 ip[RXE_IPV6_LEN] = { version << 4 }, udp[RXE_UDP_LEN] = { 0 };
	struct rxe_icrc icrc;

	rxe_icrc_init(&icrc, ip, udp);
	rxe_icrc_seal(&icrc, 1, packet, size);
	assert(rxe_icrc_valid(&icrc, 1, packet, size));
	assert(rxe_icrc_valid(&icrc, 2, packet, size) == (version == 6));
	packet[victim] ^= 1;
	assert(rxe_icrc_valid(&icrc, 1, packet, size) ==
	       (victim == BTH_CONGESTION));
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	struct rxe_packet pkt, again;
	u8 *built;

	memset(&pkt, 0, sizeof(pkt));
	memset(&again, 0, sizeof(again));
	if (rxe_packet_parse(&pkt, data, size) != RXE_PARSE_OK)
		return 0;
	assert(pkt.len <= RXE_MAX_PAYLOAD && rxe_packet_size(&pkt) == size);

	built = calloc(1, size);
	memcpy(rxe_packet_build(&pkt, built), pkt.payload, pkt.len);
	assert(rxe_packet_parse(&again, built, size) == RXE_PARSE_OK);
	assert(again.payload - built == pkt.payload - data);
	pkt.payload = again.payload;
	pkt.migrated = true;
	assert(!memcmp(&pkt, &again, sizeof(pkt)));

	check_icrc(built, size, pkt.pkey % 2 ? 4 : 6, pkt.psn % size);
	free(built);
	return 0;
}
