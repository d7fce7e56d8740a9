// SPDX-License-Identifier: GPL-2.0-only
/* Software devices are made by "rdma link add". */
#include <rdma/rdma_netlink.h>

void probe(struct rdma_link_ops *ops)
{
	rdma_link_register(ops);
}
