// SPDX-License-Identifier: GPL-2.0-only
/* bitmap_from_arr32() replaced bitmap_from_u32array(). */
#include <linux/bitmap.h>

void probe(unsigned long *bitmap, u32 *words)
{
	bitmap_from_arr32(bitmap, words, 128);
}
