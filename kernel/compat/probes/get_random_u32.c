// SPDX-License-Identifier: GPL-2.0-only
/* get_random_int() was renamed. */
#include <linux/random.h>

u32 probe(void)
{
	return get_random_u32();
}
