// SPDX-License-Identifier: GPL-2.0-only
/* A client hears that a device has a new name. */
#include <rdma/ib_verbs.h>

int probe = offsetof(struct ib_client, rename);
