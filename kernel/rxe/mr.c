// SPDX-License-Identifier: GPL-2.0-only
/* Memory regions: DMA, user and fast-registration. */
#include <linux/io.h>
#include <linux/ioport.h>
#include <linux/mm.h>
#include <rdma/ib_umem.h>

#include "qp.h"

/* The optional rights are hints, which a device is free to ignore. */
#define SUPPORTED_ACCESS                                                 \
	(IB_ACCESS_LOCAL_WRITE | RXE_ACCESS_REMOTE | IB_ACCESS_MW_BIND | \
	 IB_ZERO_BASED | IB_ACCESS_HUGETLB | IB_ACCESS_ON_DEMAND |       \
	 IB_ACCESS_OPTIONAL)

static struct rxe_mr *to_rxe_mr(struct ib_mr *ibmr)
{
	return container_of(ibmr, struct rxe_mr, ibmr);
}

static struct rxe_mr *mr_alloc(enum rxe_region_kind kind)
{
	struct rxe_mr *mr = kzalloc(sizeof(*mr), GFP_KERNEL);

	if (mr)
		rxe_region_init(&mr->region, kind);
	return mr;
}

static void mr_free(struct rxe_mr *mr)
{
	if (mr->region.kind == RXE_REGION_ODP) {
		rxe_odp_put(mr);
		return;
	}
	ib_umem_release(mr->umem);
	kvfree(mr->region.blocks.address);
	kvfree(mr->staged.address);
	kfree_rcu(mr, region.rcu);
}

/* Ends each way to make an MR; @err is how it has gone so far. */
static struct ib_mr *mr_publish(struct ib_pd *pd, struct rxe_mr *mr, int err)
{
	if (!err)
		err = rxe_region_add(pd, &mr->region);
	if (err) {
		mr_free(mr);
		return ERR_PTR(err);
	}
	mr->ibmr.lkey = mr->region.key;
	mr->ibmr.rkey = mr->region.key;
	return &mr->ibmr;
}

struct ib_mr *rxe_get_dma_mr(struct ib_pd *pd, int access)
{
	struct rxe_mr *mr = mr_alloc(RXE_REGION_DMA);

	if (!mr)
		return ERR_PTR(-ENOMEM);
	mr->region.access = access;
	mr->region.length = U64_MAX;
	mr->region.valid = true;
	return mr_publish(pd, mr, 0);
}

static bool is_persistent(struct page *page)
{
	return region_intersects(page_to_phys(page), PAGE_SIZE, IORESOURCE_MEM,
				 IORES_DESC_PERSISTENT_MEMORY) ==
	       REGION_INTERSECTS;
}

static int pin_pages(struct rxe_mr *mr, struct ib_device *ibdev, u64 start,
		     struct ib_udata *udata)
{
	struct rxe_region *region = &mr->region;
	struct rxe_blocks *blocks = &region->blocks;
	struct sg_page_iter iter;
	struct ib_umem *umem;
	struct sg_table *sgt;
	size_t count = 0;

	umem = ib_umem_pin(ibdev, udata, start, region->length, region->access);
	if (IS_ERR(umem))
		return PTR_ERR(umem);
	mr->umem = umem;

	blocks->shift = PAGE_SHIFT;
	blocks->offset = ib_umem_offset(umem);
	blocks->address = kvmalloc_array(ib_umem_num_pages(umem),
					 sizeof(*blocks->address),
					 GFP_KERNEL_ACCOUNT | __GFP_NOWARN);
	if (!blocks->address)
		return -ENOMEM;

	sgt = ib_umem_sg_table(umem);
	for_each_sg_page(sgt->sgl, &iter, sgt->orig_nents, 0) {
		struct page *page = sg_page_iter_page(&iter);

		if (region->access & IB_ACCESS_FLUSH_PERSISTENT &&
		    !is_persistent(page))
			return -EINVAL;
		blocks->address[count++] = page_address(page);
		cond_resched();
	}
	return 0;
}

struct ib_mr *rxe_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
			      int access, struct ib_udata *udata)
{
	bool on_demand = access & IB_ACCESS_ON_DEMAND;
	struct rxe_mr *mr;

	if (access & ~SUPPORTED_ACCESS)
		return ERR_PTR(-EOPNOTSUPP);
	if (iova + length < iova)
		return ERR_PTR(-EINVAL);

	if (!on_demand)
		mr = mr_alloc(RXE_REGION_USER) ?: ERR_PTR(-ENOMEM);
	else if (!(access & IB_ACCESS_FLUSH_PERSISTENT))
		mr = rxe_odp_alloc(start, length);
	else
		mr = ERR_PTR(-EOPNOTSUPP);
	if (IS_ERR(mr))
		return ERR_CAST(mr);

	mr->region.access = access;
	mr->region.valid = true;
	mr->region.iova = access & IB_ZERO_BASED ? 0 : iova;
	mr->region.length = length;
	return mr_publish(pd, mr,
			  on_demand ? 0 :
				      pin_pages(mr, pd->device, start, udata));
}

/* The pages stay as they were pinned, which limits the new rights. */
static int check_new_access(const struct rxe_mr *mr, int access)
{
	u32 gained = access & ~mr->region.access;

	if (access & ~SUPPORTED_ACCESS ||
	    gained & (IB_ZERO_BASED | IB_ACCESS_ON_DEMAND |
		      IB_ACCESS_FLUSH_PERSISTENT))
		return -EOPNOTSUPP;
	if (ib_access_writable(access) && mr->umem && !mr->umem->writable)
		return -EACCES;
	return 0;
}

int rxe_rereg_user_mr(struct ib_mr *ibmr, int flags, int access,
		      struct ib_pd *pd)
{
	struct rxe_mr *mr = to_rxe_mr(ibmr);
	struct rxe_region *region = &mr->region;
	int err = 0;

	if (flags & ~(IB_MR_REREG_PD | IB_MR_REREG_ACCESS))
		return -EOPNOTSUPP;

	write_lock_bh(&region->lock);
	if (atomic_read(&region->windows))
		err = -EBUSY;
	else if (flags & IB_MR_REREG_ACCESS)
		err = check_new_access(mr, access);
	if (!err && flags & IB_MR_REREG_ACCESS)
		region->access = access;
	if (!err && flags & IB_MR_REREG_PD)
		region->pd = pd;
	write_unlock_bh(&region->lock);
	return err;
}

struct ib_mr *rxe_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			   u32 max_blocks)
{
	struct rxe_mr *mr;
	void **live;

	if (type != IB_MR_TYPE_MEM_REG)
		return ERR_PTR(-EOPNOTSUPP);
	if (max_blocks > RXE_MAX_FAST_REG_PAGES)
		return ERR_PTR(-EINVAL);

	mr = mr_alloc(RXE_REGION_FAST);
	if (!mr)
		return ERR_PTR(-ENOMEM);

	live = kcalloc(max_blocks, sizeof(*live), GFP_KERNEL);
	mr->region.blocks.address = live;
	mr->staged.address = kcalloc(max_blocks, sizeof(*live), GFP_KERNEL);
	mr->max_blocks = max_blocks;
	return mr_publish(pd, mr, live && mr->staged.address ? 0 : -ENOMEM);
}

static int stage_block(struct ib_mr *ibmr, u64 dma_address)
{
	struct rxe_mr *mr = to_rxe_mr(ibmr);

	if (mr->staged_count == mr->max_blocks)
		return -ENOMEM;
	/* On a device with no DMA, the core maps memory to its own address. */
	mr->staged.address[mr->staged_count++] = (void *)(uintptr_t)dma_address;
	return 0;
}

int rxe_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		  unsigned int *offset)
{
	struct rxe_mr *mr = to_rxe_mr(ibmr);
	int mapped;

	mr->staged_count = 0;
	mapped = ib_sg_to_pages(ibmr, sg, nents, offset, stage_block);
	/* Take the offset now, because the owner may yet move the iova. */
	mr->staged.offset = ibmr->iova & (ibmr->page_size - 1);
	mr->staged.shift = ilog2(ibmr->page_size);
	return mapped;
}

/* Carry out an IB_WR_REG_MR. */
int rxe_mr_register(struct rxe_qp *qp, const struct rxe_abi_send_wr *wr)
{
	struct rxe_region *region = rxe_region_find(qp->rxe, wr->reg.mr_key);
	struct rxe_mr *mr;
	int err = -EINVAL;

	if (!region || region->kind != RXE_REGION_FAST ||
	    wr->reg.new_key >> RXE_KEY_SHIFT != region->index)
		return err;
	mr = container_of(region, struct rxe_mr, region);

	write_lock(&region->lock);
	if (region->pd == qp->ibqp->pd && !region->valid &&
	    mr->staged.offset + mr->ibmr.length <=
		    (u64)mr->staged_count << mr->staged.shift) {
		memcpy(region->blocks.address, mr->staged.address,
		       mr->staged_count * sizeof(*mr->staged.address));
		region->blocks.offset = mr->staged.offset;
		region->blocks.shift = mr->staged.shift;
		region->iova = mr->ibmr.iova;
		region->length = mr->ibmr.length;
		region->key = wr->reg.new_key;
		region->access = wr->reg.access;
		region->valid = true;
		err = 0;
	}
	write_unlock(&region->lock);
	return err;
}

int rxe_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata)
{
	struct rxe_mr *mr = to_rxe_mr(ibmr);
	int err = rxe_region_remove(to_rxe(ibmr->device), &mr->region);

	if (!err)
		mr_free(mr);
	return err;
}
