/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Registered memory. A region is what a key stands for: an MR, or a window
 * onto one. The transport reaches memory only through region.c, which checks
 * the key, the PD, the rights and the bounds on each access.
 *
 * An access holds the region's lock for reading while it copies one packet's
 * worth. So once a region has been invalidated under the write lock, nothing
 * touches its pages any more, and nobody had to wait for a peer.
 *
 * An access fails with -EACCES, or with -EAGAIN while an on-demand page is on
 * its way. Then part of it may have been done, and the QP will be run again.
 */
#ifndef RXE_REGION_H
#define RXE_REGION_H

#include "rxe.h"

#define RXE_KEY_SHIFT 8 /* a key is an index, and a tag in its low byte */

#define RXE_ACCESS_FLUSH (IB_ACCESS_FLUSH_GLOBAL | IB_ACCESS_FLUSH_PERSISTENT)
#define RXE_ACCESS_REMOTE                                 \
	(IB_ACCESS_REMOTE_READ | IB_ACCESS_REMOTE_WRITE | \
	 IB_ACCESS_REMOTE_ATOMIC | RXE_ACCESS_FLUSH)
#define RXE_ACCESS_WRITE      (IB_ACCESS_LOCAL_WRITE | IB_ACCESS_REMOTE_WRITE)
#define RXE_ACCESS_LOCAL_READ 0 /* needs no right */

struct rxe_qp;

enum rxe_region_kind {
	RXE_REGION_DMA, /* addresses are the kernel's own */
	RXE_REGION_USER,
	RXE_REGION_ODP,
	RXE_REGION_FAST,
	RXE_REGION_WINDOW_1,
	RXE_REGION_WINDOW_2,
};

/* Memory as blocks of one size; the first is used from @offset on. */
struct rxe_blocks {
	void **address;
	u64 offset;
	u32 shift;
};

struct rxe_region {
	enum rxe_region_kind kind;
	u32 index;
	atomic_t windows; /* bound to this MR, which must stay as it is */

	rwlock_t lock; /* guards the rest */
	bool valid;
	struct ib_pd *pd; /* NULL once the region is being destroyed */
	u32 key;
	u32 access;
	u64 iova;
	u64 length;
	struct rxe_blocks blocks;
	struct rxe_region *parent; /* a bound window's MR */
	u64 qp_serial;		   /* the QP of a bound type 2 window */

	struct rcu_head rcu;
};

struct rxe_mr {
	struct ib_mr ibmr;
	struct rxe_region region;
	struct ib_umem *umem;

	/*
	 * A fast MR's next mapping. Its owner may prepare that while the last
	 * one is still valid, so it takes effect only with the work request.
	 */
	struct rxe_blocks staged;
	u32 staged_count;
	u32 max_blocks;
};

struct rxe_mw {
	struct ib_mw ibmw;
	struct rxe_region *region; /* apart, since the core frees the rest */
};

/* What a QP wants to do, and on what authority. */
struct rxe_access {
	struct ib_pd *pd; /* if not the QP's: an SRQ has its own */
	u32 key;
	u32 rights;
	u64 iova;
	u32 len;
};

static inline bool rxe_region_is_window(const struct rxe_region *region)
{
	return region->kind >= RXE_REGION_WINDOW_1;
}

static inline bool rxe_region_covers(const struct rxe_region *region, u64 iova,
				     u64 length)
{
	return iova >= region->iova && length <= region->length &&
	       iova - region->iova <= region->length - length;
}

/* region.c */
void rxe_region_init(struct rxe_region *region, enum rxe_region_kind kind);
int rxe_region_add(struct ib_pd *pd, struct rxe_region *region);
int rxe_region_remove(struct rxe_dev *rxe, struct rxe_region *region);
struct rxe_region *rxe_region_find(struct rxe_dev *rxe, u32 key);
void rxe_region_revoke(struct rxe_region *region);
int rxe_region_invalidate(struct rxe_qp *qp, u32 key);

int rxe_mem_check(struct rxe_qp *qp, const struct rxe_access *access);
int rxe_mem_copy(struct rxe_qp *qp, const struct rxe_access *access, void *buf);
int rxe_mem_atomic(struct rxe_qp *qp, const struct rxe_access *access,
		   const struct rxe_packet *request, u64 *before);
int rxe_mem_flush(struct rxe_qp *qp, const struct rxe_access *access);
int rxe_sge_read(struct rxe_qp *qp, const struct ib_sge *sge, u32 offset,
		 void *to, u32 len);
int rxe_sge_write(struct rxe_qp *qp, struct ib_pd *pd, const struct ib_sge *sge,
		  u32 offset, const void *from, u32 len);

/* mr.c */
struct ib_mr *rxe_get_dma_mr(struct ib_pd *pd, int access);
struct ib_mr *rxe_reg_user_mr(struct ib_pd *pd, u64 start, u64 length, u64 iova,
			      int access, struct ib_udata *udata);
int rxe_rereg_user_mr(struct ib_mr *ibmr, int flags, int access,
		      struct ib_pd *pd);
struct ib_mr *rxe_alloc_mr(struct ib_pd *pd, enum ib_mr_type type,
			   u32 max_blocks);
int rxe_map_mr_sg(struct ib_mr *ibmr, struct scatterlist *sg, int nents,
		  unsigned int *offset);
int rxe_dereg_mr(struct ib_mr *ibmr, struct ib_udata *udata);
int rxe_mr_register(struct rxe_qp *qp, const struct rxe_abi_send_wr *wr);

/* odp.c */
int rxe_advise_mr(struct ib_pd *pd, enum ib_uverbs_advise_mr_advice advice,
		  u32 flags, struct ib_sge *sge, u32 count,
		  struct uverbs_attr_bundle *attrs);
int rxe_odp_init(void);
void rxe_odp_exit(void);
struct rxe_mr *rxe_odp_alloc(u64 start, u64 length);
void rxe_odp_put(struct rxe_mr *mr);
void *rxe_odp_address(struct rxe_region *region, u64 iova, u32 *len,
		      bool write);

/* mw.c */
int rxe_alloc_mw(struct ib_mw *ibmw, struct ib_udata *udata);
int rxe_dealloc_mw(struct ib_mw *ibmw);
int rxe_mw_bind(struct rxe_qp *qp, const struct rxe_abi_send_wr *wr);

#endif /* RXE_REGION_H */
