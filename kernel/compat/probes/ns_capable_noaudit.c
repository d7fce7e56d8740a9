// SPDX-License-Identifier: GPL-2.0-only
/* ns_capable_noaudit() was added. */
#include <linux/capability.h>

bool probe(void)
{
	return ns_capable_noaudit(NULL, 0);
}
