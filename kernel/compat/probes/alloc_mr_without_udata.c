// SPDX-License-Identifier: GPL-2.0-only
/* alloc_mr() lost its udata argument. */
#include <rdma/ib_verbs.h>

void *probe(const struct ib_device_ops *ops)
{
	return ops->alloc_mr(NULL, 0, 0);
}
