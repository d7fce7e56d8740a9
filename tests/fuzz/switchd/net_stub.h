/* SPDX-License-Identifier: GPL-2.0-only */
/* In place of the switch's net.c: whatever is sent must be fit to receive. */
#ifndef NET_STUB_H
#define NET_STUB_H

#include <assert.h>

#include "fabric.h"

static unsigned int packets_sent;

void net_send(const struct route *to, const u8 *bytes, size_t size)
{
	struct softib_route route;
	struct softib_hello hello;

	if (softib_hello_parse(&hello, bytes, size))
		return;
	assert(softib_route_parse(&route, bytes, size));
	assert(route.vl != SOFTIB_VL15 || softib_icrc_valid(bytes, size));
	packets_sent++;
}

void net_flush(void)
{
}

#endif
