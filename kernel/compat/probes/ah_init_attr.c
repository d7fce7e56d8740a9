// SPDX-License-Identifier: GPL-2.0-only
/* create_ah() takes its attributes and flags in one structure. */
#include <rdma/ib_verbs.h>

int probe(const struct ib_device_ops *ops, struct rdma_ah_init_attr *init)
{
	return ops->create_ah(NULL, init, NULL);
}
