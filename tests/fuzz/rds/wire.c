// SPDX-License-Identifier: GPL-2.0-only
/* A header or a hello that parses is within the limits, and can be passed on. */
#include <assert.h>
#include <stdlib.h>

#include "rds/wire.h"

#define OF_RDMA	 (RDS_HAS(USED_KEY) | RDS_HAS(COOKIE))
#define OF_PROBE (RDS_HAS(PATHS) | RDS_HAS(PORT_NAMES_PATH))

static void check_header(const u8 *data)
{
	u8 *wire = memcpy(malloc(RDS_HEADER_LEN), data, RDS_HEADER_LEN);
	struct rds_header header, again;

	if (weft_rds_header_parse(&header, wire) != RDS_PARSE_OK)
		goto out;
	assert(header.len <= RDS_MAX_MESSAGE);
	assert(!(header.flags & RDS_FLAG_MAP) || header.len == RDS_MAP_LEN);

	/* We send the extensions of a probe, or those of RDMA. */
	header.generation = 0;
	if (header.extensions & RDS_HAS(PATHS)) {
		header.extensions &= OF_PROBE;
		header.used_key = 0;
		header.cookie = 0;
	} else {
		header.extensions &= OF_RDMA;
	}
	weft_rds_header_build(&header, wire);
	assert(weft_rds_header_parse(&again, wire) == RDS_PARSE_OK);
	assert(!memcmp(&header, &again, sizeof(header)));
out:
	free(wire);
}

static void check_hello(const u8 *data, size_t size, size_t address_len)
{
	struct rds_hello hello, again;
	u8 wire[RDS_HELLO_LEN(16)];

	if (!weft_rds_hello_parse(&hello, data, size, address_len))
		return;
	assert(hello.version == RDS_VERSION_3_1 ||
	       hello.version == RDS_VERSION_4_0 ||
	       hello.version == RDS_VERSION_4_1);

	weft_rds_hello_build(&hello, wire, data, data + address_len,
			     address_len);
	assert(weft_rds_hello_parse(&again, wire, RDS_HELLO_LEN(address_len),
				    address_len));
	assert(again.tos == hello.tos && again.credit == hello.credit);
}

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	if (size >= RDS_HEADER_LEN)
		check_header(data);
	check_hello(data, size, 4);
	check_hello(data, size, 16);
	return 0;
}
