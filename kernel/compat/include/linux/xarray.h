/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * As much of the XArray as the RDMA consumers use, on the radix tree that it
 * replaced. The lock always turns BHs off, and every caller that adds may sleep.
 */
#ifndef WEFT_COMPAT_XARRAY_H
#define WEFT_COMPAT_XARRAY_H

#include <linux/radix-tree.h>
#include <linux/spinlock.h>

#define XA_FLAGS_ACCOUNT 0
#define XA_FLAGS_ALLOC	 0
#define XA_FLAGS_LOCK_BH 0

struct xarray {
	spinlock_t lock; /* for changes; readers use RCU */
	struct radix_tree_root root;
};

struct xa_limit {
	u32 min, max;
};

#define XA_LIMIT(min, max) ((struct xa_limit){ min, max })

#define xa_init_flags(xa, flags) xa_init(xa)
#define xa_lock_bh(xa)		 spin_lock_bh(&(xa)->lock)
#define xa_unlock_bh(xa)	 spin_unlock_bh(&(xa)->lock)
#define xa_insert_bh		 xa_insert
#define xa_erase_bh		 xa_erase

#define xa_init(xa)                                                      \
	do {                                                             \
		struct xarray *__xa = (xa);                              \
                                                                         \
		spin_lock_init(&__xa->lock);                             \
		INIT_RADIX_TREE(&__xa->root, GFP_NOWAIT | __GFP_NOWARN); \
	} while (0)

/* The tree cannot hold NULL, so an index that is only reserved has the array. */
static inline void *xa_entry_of(struct xarray *xa, void *item)
{
	return item == xa ? NULL : item;
}

static inline void *xa_load(struct xarray *xa, unsigned long index)
{
	void *item;

	rcu_read_lock();
	item = radix_tree_lookup(&xa->root, index);
	rcu_read_unlock();
	return xa_entry_of(xa, item);
}

static inline int xa_insert(struct xarray *xa, unsigned long index, void *entry,
			    gfp_t gfp)
{
	int err = radix_tree_preload(gfp);

	if (err)
		return err;
	/* With BHs off, the tree would not touch what was preloaded. */
	spin_lock_irq(&xa->lock);
	err = radix_tree_insert(&xa->root, index, entry ?: xa);
	spin_unlock_irq(&xa->lock);
	radix_tree_preload_end();
	return err == -EEXIST ? -EBUSY : err;
}

/* Only for an index that is reserved. */
static inline void xa_store(struct xarray *xa, unsigned long index, void *entry,
			    gfp_t gfp)
{
	xa_lock_bh(xa);
	radix_tree_replace_slot(radix_tree_lookup_slot(&xa->root, index),
				entry);
	xa_unlock_bh(xa);
}

static inline int xa_alloc(struct xarray *xa, u32 *id, void *entry,
			   struct xa_limit limit, gfp_t gfp)
{
	int err;

	*id = limit.min;
	while ((err = xa_insert(xa, *id, entry, gfp)) == -EBUSY &&
	       *id < limit.max)
		++*id;
	return err;
}

static inline int xa_alloc_cyclic(struct xarray *xa, u32 *id, void *entry,
				  struct xa_limit limit, u32 *next, gfp_t gfp)
{
	u32 first = clamp(*next, limit.min, limit.max);
	int err = xa_alloc(xa, id, entry, XA_LIMIT(first, limit.max), gfp);

	if (err == -EBUSY)
		err = xa_alloc(xa, id, entry, limit, gfp);
	if (!err)
		*next = *id + 1;
	return err;
}

static inline void *__xa_erase(struct xarray *xa, unsigned long index)
{
	return xa_entry_of(xa, radix_tree_delete(&xa->root, index));
}

static inline void *xa_erase(struct xarray *xa, unsigned long index)
{
	void *entry;

	xa_lock_bh(xa);
	entry = __xa_erase(xa, index);
	xa_unlock_bh(xa);
	return entry;
}

/* Move @index up to the next that is in use, if there is one. */
static inline bool xa_seek(struct xarray *xa, unsigned long *index)
{
	struct radix_tree_iter iter;
	bool found;

	xa_lock_bh(xa);
	radix_tree_iter_init(&iter, *index);
	found = radix_tree_next_chunk(&xa->root, &iter, 0);
	xa_unlock_bh(xa);
	*index = iter.index;
	return found;
}

/* Here, as in all of Weft, an index has at most 32 bits, and so cannot wrap. */
static inline void *xa_next_entry(struct xarray *xa, unsigned long *index)
{
	for (; xa_seek(xa, index); ++*index) {
		void *entry = xa_load(xa, *index);

		if (entry)
			return entry;
	}
	return NULL;
}

#define xa_for_each(xa, index, entry) \
	for (index = 0; (entry = xa_next_entry(xa, &(index))); (index)++)

static inline void xa_destroy(struct xarray *xa)
{
	unsigned long index = 0;

	while (xa_seek(xa, &index))
		xa_erase(xa, index);
}

#endif /* WEFT_COMPAT_XARRAY_H */
