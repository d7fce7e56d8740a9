// SPDX-License-Identifier: GPL-2.0-only
/* rdma_destroy_ah() is told whether it may sleep. */
#include <rdma/ib_verbs.h>

void probe(struct ib_ah *ah)
{
	rdma_destroy_ah(ah, RDMA_DESTROY_AH_SLEEPABLE);
}
