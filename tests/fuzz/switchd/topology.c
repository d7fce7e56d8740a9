// SPDX-License-Identifier: GPL-2.0-only
/* A file is refused with a line's number, or gives a fabric that holds together. */
#include <stdlib.h>

#include "net_stub.h"

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	char *text = memcpy(xcalloc(1, size + 1), data, size);
	struct fabric fabric = { 0 };
	char *error = topology_parse(&fabric, text, size);
	char name[16];

	assert(!error || atoi(error) > 0);
	if (!error)
		cables_power_on(&fabric);

	for (size_t i = 0; !error && i < fabric.nodes.count; i++) {
		for_each_outer_port(port, fabric.nodes.item[i]) {
			assert(!port->far || port->far->far == port);
			assert(mad_port_state(port->state) ==
			       (port->far ? MAD_INIT : MAD_DOWN));
			rate_name(mad_port_rate(port->state), name);
		}
	}
	fabric_free(&fabric);
	free(error);
	free(text);
	return 0;
}
