// SPDX-License-Identifier: GPL-2.0-only
/* A range of access flags became hints. */
#include <rdma/ib_verbs.h>

int probe = IB_ACCESS_OPTIONAL;
