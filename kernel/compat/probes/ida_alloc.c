// SPDX-License-Identifier: GPL-2.0-only
/* ida_alloc() and its kin replaced ida_simple_get(). */
#include <linux/idr.h>

void probe(struct ida *ida)
{
	ida_free(ida, ida_alloc_max(ida, 1, GFP_KERNEL));
}
