// SPDX-License-Identifier: GPL-2.0-only
/* Pages that are held for DMA are counted apart from other references. */
#include <linux/mm.h>

void probe(struct page **pages)
{
	pin_user_pages_fast(0, 1, 0, pages);
	unpin_user_pages_dirty_lock(pages, 1, true);
}
