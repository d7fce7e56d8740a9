// SPDX-License-Identifier: GPL-2.0-only
/* rdma_reject() takes a reason. */
#include <rdma/rdma_cm.h>

int probe(struct rdma_cm_id *id)
{
	return rdma_reject(id, NULL, 0, 0);
}
