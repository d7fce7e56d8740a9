// SPDX-License-Identifier: GPL-2.0-only
/* The table of keys, and every access to registered memory. */
#include <linux/libnvdimm.h>
#include <linux/random.h>

#include "qp.h"

static enum rxe_object quota_of(const struct rxe_region *region)
{
	return rxe_region_is_window(region) ? RXE_OBJECT_MW : RXE_OBJECT_MR;
}

void rxe_region_init(struct rxe_region *region, enum rxe_region_kind kind)
{
	region->kind = kind;
	rwlock_init(&region->lock);
}

/* Give a key to @region, which is otherwise filled in, and publish it. */
int rxe_region_add(struct ib_pd *pd, struct rxe_region *region)
{
	struct rxe_dev *rxe = to_rxe(pd->device);
	int err;

	err = rxe_quota_get(rxe, quota_of(region));
	if (err)
		return err;

	err = xa_alloc_cyclic(&rxe->regions, &region->index, region,
			      XA_LIMIT(1, RXE_24_BITS - 1), &rxe->next_region,
			      GFP_KERNEL);
	if (err < 0) {
		rxe_quota_put(rxe, quota_of(region));
		return err;
	}

	/* Until it has a PD, no QP can use it. */
	write_lock_bh(&region->lock);
	region->key = region->index << RXE_KEY_SHIFT | (u8)get_random_u32();
	region->pd = pd;
	write_unlock_bh(&region->lock);
	return 0;
}

void rxe_region_revoke(struct rxe_region *region)
{
	lockdep_assert_held_write(&region->lock);

	region->valid = false;
	if (region->parent) {
		/* The MR may be freed as soon as the count drops. */
		atomic_dec_return_release(&region->parent->windows);
		region->parent = NULL;
	}
}

/* After this its pages may go at once, and @region after a grace period. */
int rxe_region_remove(struct rxe_dev *rxe, struct rxe_region *region)
{
	bool busy;

	write_lock_bh(&region->lock);
	busy = atomic_read_acquire(&region->windows);
	if (!busy) {
		rxe_region_revoke(region);
		region->pd = NULL;
	}
	write_unlock_bh(&region->lock);
	if (busy)
		return -EBUSY;

	xa_erase(&rxe->regions, region->index);
	rxe_quota_put(rxe, quota_of(region));
	return 0;
}

/* Good until the QP's lock is dropped. Only the index of @key is checked. */
struct rxe_region *rxe_region_find(struct rxe_dev *rxe, u32 key)
{
	RCU_LOCKDEP_WARN(!rcu_read_lock_held(), "regions are freed by RCU");
	return xa_load(&rxe->regions, key >> RXE_KEY_SHIFT);
}

/* The packets of a train mostly have one key, so it is looked up once. */
static struct rxe_region *find_again(struct rxe_qp *qp, u32 key)
{
	lockdep_assert_held(&qp->lock);

	if (!qp->region || qp->region->index != key >> RXE_KEY_SHIFT)
		qp->region = rxe_region_find(qp->rxe, key);
	return qp->region;
}

static bool belongs_to(const struct rxe_region *region, u32 key,
		       const struct rxe_qp *qp, const struct ib_pd *pd)
{
	if (region->key != key || region->pd != pd)
		return false;
	return region->kind != RXE_REGION_WINDOW_2 || !region->valid ||
	       region->qp_serial == qp->serial;
}

/* For a local invalidate, and for a send with invalidate. */
int rxe_region_invalidate(struct rxe_qp *qp, u32 key)
{
	struct rxe_region *region = rxe_region_find(qp->rxe, key);
	int err = -EACCES;

	if (!region || (region->kind != RXE_REGION_FAST &&
			region->kind != RXE_REGION_WINDOW_2))
		return err;

	write_lock(&region->lock);
	if (belongs_to(region, key, qp, qp->ibqp->pd)) {
		rxe_region_revoke(region);
		err = 0;
	}
	write_unlock(&region->lock);
	return err;
}

static bool allows(const struct rxe_region *region, const struct rxe_qp *qp,
		   const struct rxe_access *access)
{
	lockdep_assert_held(&region->lock);

	if (rxe_region_is_window(region) &&
	    !(access->rights & RXE_ACCESS_REMOTE))
		return false;
	return region->valid &&
	       belongs_to(region, access->key, qp,
			  access->pd ?: qp->ibqp->pd) &&
	       (region->access & access->rights) == access->rights &&
	       (!access->len ||
		rxe_region_covers(region, access->iova, access->len));
}

/* An access has come to @err. If it waits for a page, come back to it. */
static int conclude(struct rxe_qp *qp, const struct rxe_region *region, int err)
{
	if (err == -EAGAIN)
		rxe_qp_look_again(qp);
	else if (region->kind == RXE_REGION_ODP)
		rxe_qp_stop_looking(qp);
	return err;
}

/* The address of @iova. Cuts @len down to what is contiguous from there. */
static void *address_of(struct rxe_region *region, u64 iova, u32 *len,
			bool write)
{
	const struct rxe_blocks *blocks = &region->blocks;
	u64 offset, within;

	if (region->kind == RXE_REGION_DMA)
		return (void *)(uintptr_t)iova;

	if (region->kind == RXE_REGION_ODP)
		return rxe_odp_address(region, iova, len, write);

	offset = iova - region->iova + blocks->offset;
	within = offset & (BIT_ULL(blocks->shift) - 1);
	*len = min_t(u64, *len, BIT_ULL(blocks->shift) - within);
	return blocks->address[offset >> blocks->shift] + within;
}

/* Writing back as data is placed leaves a flush no unbounded work to do. */
static void persist(const struct rxe_region *region, void *address, u32 len)
{
	if (region->access & IB_ACCESS_FLUSH_PERSISTENT)
		arch_wb_cache_pmem(address, len);
}

int rxe_mem_check(struct rxe_qp *qp, const struct rxe_access *access)
{
	struct rxe_region *region = rxe_region_find(qp->rxe, access->key);
	bool allowed;

	if (!region)
		return -EACCES;

	read_lock(&region->lock);
	allowed = allows(region, qp, access);
	read_unlock(&region->lock);
	return allowed ? 0 : -EACCES;
}

static int copy(struct rxe_region *region, const struct rxe_access *access,
		void *buf)
{
	bool write = access->rights & RXE_ACCESS_WRITE;
	u32 done, run;

	for (done = 0; done < access->len; done += run) {
		void *memory;

		run = access->len - done;
		memory = address_of(region, access->iova + done, &run, write);
		if (IS_ERR(memory))
			return PTR_ERR(memory);

		if (write) {
			memcpy(memory, buf + done, run);
			persist(region, memory, run);
		} else {
			memcpy(buf + done, memory, run);
		}
	}
	return 0;
}

/*
 * Copy from @buf if the rights are to write, and otherwise into it. No bytes
 * need no key.
 */
int rxe_mem_copy(struct rxe_qp *qp, const struct rxe_access *access, void *buf)
{
	struct rxe_region *region;
	int err;

	if (!access->len)
		return 0;
	region = find_again(qp, access->key);
	if (!region)
		return -EACCES;

	read_lock(&region->lock);
	err = allows(region, qp, access) ? copy(region, access, buf) : -EACCES;
	read_unlock(&region->lock);
	return conclude(qp, region, err);
}

/* The caller knows that the list holds @offset + @len bytes. */
static int copy_sge(struct rxe_qp *qp, struct rxe_access *access,
		    const struct ib_sge *sge, u32 offset, void *buf, u32 len)
{
	for (; len; sge++) {
		int err;

		if (offset >= sge->length) {
			offset -= sge->length;
			continue;
		}
		access->key = sge->lkey;
		access->iova = sge->addr + offset;
		access->len = min(len, sge->length - offset);
		err = rxe_mem_copy(qp, access, buf);
		if (err)
			return err;
		buf += access->len;
		len -= access->len;
		offset = 0;
	}
	return 0;
}

int rxe_sge_read(struct rxe_qp *qp, const struct ib_sge *sge, u32 offset,
		 void *to, u32 len)
{
	struct rxe_access access = { .rights = RXE_ACCESS_LOCAL_READ };

	return copy_sge(qp, &access, sge, offset, to, len);
}

int rxe_sge_write(struct rxe_qp *qp, struct ib_pd *pd, const struct ib_sge *sge,
		  u32 offset, const void *from, u32 len)
{
	struct rxe_access access = { .pd = pd,
				     .rights = IB_ACCESS_LOCAL_WRITE };

	return copy_sge(qp, &access, sge, offset, (void *)from, len);
}

static int apply_atomic(struct rxe_region *region,
			const struct rxe_packet *request, u64 *before)
{
	u32 len = sizeof(u64);
	atomic64_t *target = address_of(region, request->va, &len, true);
	u64 value;

	if (IS_ERR(target))
		return PTR_ERR(target);
	/* A zero-based region can put an aligned address anywhere. */
	if (!IS_ALIGNED((uintptr_t)target, sizeof(u64)))
		return -EINVAL;

	if (request->opcode == RXE_OP_ATOMIC_WRITE) {
		memcpy(&value, request->payload, sizeof(value));
		atomic64_set_release(target, value);
	} else if (request->opcode == RXE_OP_FETCH_ADD) {
		*before = atomic64_fetch_add(request->operand, target);
	} else {
		*before = atomic64_cmpxchg(target, request->compare,
					   request->operand);
	}
	persist(region, target, len);
	return 0;
}

/* Compare and swap, fetch and add, or atomic write. -EINVAL if misaligned. */
int rxe_mem_atomic(struct rxe_qp *qp, const struct rxe_access *access,
		   const struct rxe_packet *request, u64 *before)
{
	struct rxe_region *region = rxe_region_find(qp->rxe, access->key);
	int err = -EACCES;

	if (!IS_ALIGNED(access->iova, sizeof(u64)))
		return -EINVAL;
	if (!region)
		return err;

	read_lock(&region->lock);
	if (allows(region, qp, access))
		err = apply_atomic(region, request, before);
	read_unlock(&region->lock);
	return conclude(qp, region, err);
}

int rxe_mem_flush(struct rxe_qp *qp, const struct rxe_access *access)
{
	/* Earlier writes, and persist() for them, come before the response. */
	wmb();
	return rxe_mem_check(qp, access);
}
