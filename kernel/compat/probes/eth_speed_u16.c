// SPDX-License-Identifier: GPL-2.0-only
/* A port's speed grew from u8 to u16. */
#include <rdma/ib_verbs.h>

int probe(struct ib_device *device, u16 *speed, u8 *width)
{
	return ib_get_eth_speed(device, 1, speed, width);
}
