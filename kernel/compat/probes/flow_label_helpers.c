// SPDX-License-Identifier: GPL-2.0-only
/* The core derives a RoCE flow's label and source port. */
#include <rdma/ib_verbs.h>

u16 probe(void)
{
	return rdma_flow_label_to_udp_sport(rdma_calc_flow_label(1, 1));
}
