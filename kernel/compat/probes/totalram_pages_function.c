// SPDX-License-Identifier: GPL-2.0-only
/* totalram_pages became a function. */
#include <linux/mm.h>

unsigned long probe(void)
{
	return totalram_pages();
}
