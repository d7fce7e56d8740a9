// SPDX-License-Identifier: GPL-2.0-only
/* use_mm() was renamed. */
#include <linux/kthread.h>

void probe(struct mm_struct *mm)
{
	kthread_use_mm(mm);
}
