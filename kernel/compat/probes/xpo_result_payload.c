// SPDX-License-Identifier: GPL-2.0-only
/* nfsd marks every bulk item of a reply, not only NFSv4's READ. */
#include <linux/sunrpc/svc_xprt.h>

int probe = offsetof(struct svc_xprt_ops, xpo_result_payload);
