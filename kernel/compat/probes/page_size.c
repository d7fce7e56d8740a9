// SPDX-License-Identifier: GPL-2.0-only
/* page_size() was added. */
#include <linux/mm.h>

size_t probe(struct page *page)
{
	return page_size(page);
}
