// SPDX-License-Identifier: GPL-2.0-only
/* A class of client transports lists its netids. */
#include <linux/sunrpc/xprt.h>

int probe = offsetof(struct xprt_class, netid);
