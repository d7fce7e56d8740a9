// SPDX-License-Identifier: GPL-2.0-only
/* __vmalloc() lost its page protection argument. */
#include <linux/vmalloc.h>

void *probe(void)
{
	return __vmalloc(1, GFP_KERNEL);
}
