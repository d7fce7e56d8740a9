// SPDX-License-Identifier: GPL-2.0-only
/* ib_register_device() takes the device that does DMA, if there is one. */
#include <rdma/ib_verbs.h>

int probe(struct ib_device *device)
{
	return ib_register_device(device, "", NULL);
}
