// SPDX-License-Identifier: GPL-2.0-only
/* What a soft port takes from its cable says the same when it is built again. */
#include <assert.h>
#include <stdlib.h>

#include "rxe/softib_wire.h"

static void check_hello(const u8 *data, size_t size)
{
	u8 built[SOFTIB_HELLO_LEN] = { 0 };
	struct softib_hello hello;

	if (!softib_hello_parse(&hello, data, size))
		return;
	softib_hello_build(&hello, built);
	assert(hello.guid && !memcmp(built, data, size));
}

static void check_packet(const u8 *data, size_t size)
{
	struct softib_route route, again;
	struct rxe_packet pkt;
	size_t headers;
	u8 *built;

	memset(&route, 0, sizeof(route));
	memset(&again, 0, sizeof(again));
	if (!softib_route_parse(&route, data, size))
		return;
	assert(!softib_is_hello(data, size));
	headers = softib_route_size(route.global);
	if (rxe_packet_parse(&pkt, data + headers, size - headers) ==
	    RXE_PARSE_OK)
		assert(headers + rxe_packet_size(&pkt) == size);

	built = memcpy(malloc(size), data, size);
	softib_seal(&route, built, size);
	assert(softib_route_parse(&again, built, size));
	assert(!memcmp(&route, &again, sizeof(route)));
	assert(softib_icrc_valid(built, size));
	built[headers] ^= 1;
	assert(!softib_icrc_valid(built, size));
	free(built);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	check_hello(data, size);
	check_packet(data, size);
	return 0;
}
