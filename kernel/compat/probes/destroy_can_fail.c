// SPDX-License-Identifier: GPL-2.0-only
/* Destroying a PD, an AH, a CQ or an SRQ returns an error code again. */
#include <rdma/ib_verbs.h>

int probe(const struct ib_device_ops *ops)
{
	return ops->dealloc_pd(NULL, NULL) | ops->destroy_ah(NULL, 0) |
	       ops->destroy_cq(NULL, NULL) | ops->destroy_srq(NULL, NULL);
}
