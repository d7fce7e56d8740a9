// SPDX-License-Identifier: GPL-2.0-only
/* The kernel has names for binding a window again. */
#include <rdma/ib_verbs.h>

int probe = IB_WR_BIND_MW + IB_WC_BIND_MW;
