// SPDX-License-Identifier: GPL-2.0-only
/* sysfs_emit() was added. */
#include <linux/sysfs.h>

int probe(char *page)
{
	return sysfs_emit(page, "probe\n");
}
