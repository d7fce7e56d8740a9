// SPDX-License-Identifier: GPL-2.0-only
/* The ids of the kernel's consumers have a constructor of their own. */
#include <rdma/rdma_cm.h>

void *probe(void)
{
	return __rdma_create_kernel_id(NULL, NULL, NULL, 0, 0, NULL);
}
