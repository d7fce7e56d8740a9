// SPDX-License-Identifier: GPL-2.0-only
/* ib_umem_get() takes the device, not udata. */
#include <rdma/ib_umem.h>

void *probe(struct ib_device *device)
{
	return ib_umem_get(device, 0, 0, 0);
}
