// SPDX-License-Identifier: GPL-2.0-only
/* The core can choose a CQ's interrupt vector. */
#include <rdma/ib_verbs.h>

void *probe(void)
{
	return ib_alloc_cq_any(NULL, NULL, 1, IB_POLL_SOFTIRQ);
}
