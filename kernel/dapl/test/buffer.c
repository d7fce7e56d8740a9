// SPDX-License-Identifier: GPL-2.0-only
/*
 * Registered memory. A buffer is whole zeroed pages of its own, registered by their
 * physical addresses, so a peer sees neither other data nor where the kernel lies.
 */
#include <linux/mm.h>
#include <linux/slab.h>
#include <linux/vmalloc.h>

#include "kdapltest.h"

#define DT_NO_MEMORY (DAT_CLASS_ERROR | DAT_INSUFFICIENT_RESOURCES)

/* Clients choose the sizes, so all buffers together get a quarter of memory. */
static atomic_long_t pages_in_use;

static void *take_pages(unsigned long pages)
{
	void *data = NULL;

	if (atomic_long_add_return(pages, &pages_in_use) <=
	    totalram_pages() / 4)
		data = __vmalloc(pages * PAGE_SIZE,
				 GFP_KERNEL | __GFP_ZERO | __GFP_NOWARN);
	if (!data)
		atomic_long_sub(pages, &pages_in_use);
	return data;
}

static u32 register_pages(struct dt_buffer *buffer, struct dat_pz *pz,
			  enum dat_mem_priv_flags access)
{
	unsigned long i, pages = PFN_UP(buffer->size);
	union dat_region_description region;
	struct dat_pz_param zone;
	phys_addr_t *addresses;
	u32 ret;

	ret = dat_pz_query(pz, &zone);
	if (ret)
		return ret;

	addresses = kvmalloc_array(pages, sizeof(*addresses), GFP_KERNEL);
	if (!addresses)
		return DT_NO_MEMORY;
	for (i = 0; i < pages; i++)
		addresses[i] =
			PFN_PHYS(vmalloc_to_pfn(buffer->data + i * PAGE_SIZE));

	region.for_array = addresses;
	ret = dat_lmr_kcreate(zone.ia_handle, DAT_MEM_TYPE_PHYSICAL, region,
			      pages * PAGE_SIZE, pz, access,
			      DAT_MEM_OPTIMIZE_DONT_CARE, &buffer->lmr,
			      &buffer->lmr_context, &buffer->rmr_context, NULL,
			      &buffer->address);
	kvfree(addresses);
	return ret;
}

/* @buffer starts as zeros. If this fails, it needs no freeing, but may have one. */
u32 dt_buffer_create(struct dt_buffer *buffer, struct dat_pz *pz, size_t size,
		     enum dat_mem_priv_flags remote_access)
{
	u32 ret;

	buffer->size = size;
	buffer->data = take_pages(PFN_UP(size));
	if (!buffer->data)
		return DT_NO_MEMORY;

	ret = register_pages(buffer, pz,
			     DAT_MEM_PRIV_LOCAL_READ_FLAG |
				     DAT_MEM_PRIV_LOCAL_WRITE_FLAG |
				     remote_access);
	if (ret)
		dt_buffer_free(buffer);
	return ret;
}

void dt_buffer_free(struct dt_buffer *buffer)
{
	if (!buffer->data)
		return;

	/* Better to leak pages than to free what a peer may still write to. */
	if (buffer->lmr && WARN_ON_ONCE(dat_lmr_free(buffer->lmr)))
		return;

	vfree(buffer->data);
	atomic_long_sub(PFN_UP(buffer->size), &pages_in_use);
	*buffer = (struct dt_buffer){};
}

struct dat_lmr_triplet dt_buffer_part(const struct dt_buffer *buffer,
				      size_t offset, size_t length)
{
	return (struct dat_lmr_triplet){
		.lmr_context = buffer->lmr_context,
		.virtual_address = buffer->address + offset,
		.segment_length = length,
	};
}

void dt_buffer_before_peer_reads(const struct dt_buffer *buffer,
				 struct dat_ia *ia)
{
	struct dat_lmr_triplet all = dt_buffer_part(buffer, 0, buffer->size);

	dat_lmr_sync_rdma_read(ia, &all, 1);
}

void dt_buffer_after_peer_wrote(const struct dt_buffer *buffer,
				struct dat_ia *ia)
{
	struct dat_lmr_triplet all = dt_buffer_part(buffer, 0, buffer->size);

	dat_lmr_sync_rdma_write(ia, &all, 1);
}
