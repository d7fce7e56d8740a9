// SPDX-License-Identifier: GPL-2.0-only
/* MMU notifiers for a range of addresses were added. */
#include <linux/mmu_notifier.h>

void probe(struct mmu_interval_notifier *notifier)
{
	mmu_interval_notifier_remove(notifier);
}
