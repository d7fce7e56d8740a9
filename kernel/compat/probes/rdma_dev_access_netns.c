// SPDX-License-Identifier: GPL-2.0-only
/* An RDMA device can belong to one namespace. */
#include <rdma/ib_verbs.h>

bool probe(void)
{
	return rdma_dev_access_netns(NULL, NULL);
}
