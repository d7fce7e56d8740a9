// SPDX-License-Identifier: GPL-2.0-only
/* A NAPI can be removed with no wait for a grace period. */
#include <linux/netdevice.h>

void probe(struct napi_struct *napi)
{
	__netif_napi_del(napi);
}
