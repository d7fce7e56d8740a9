// SPDX-License-Identifier: GPL-2.0-only
/* The core allocates windows, and alloc_mw() fills them in. */
#include <rdma/ib_verbs.h>

int probe(const struct ib_device_ops *ops)
{
	return !ops->size_ib_mw;
}
