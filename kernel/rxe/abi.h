/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What the module shares with rdma-core's rxe provider: the layouts of
 * <rdma/rdma_user_rxe.h>, at their newest. An old kernel's copy of that header
 * would not do, because the provider decides which fields are in use.
 */
#ifndef RXE_ABI_H
#define RXE_ABI_H

#include <linux/build_bug.h>
#include <rdma/ib_verbs.h>

#define RXE_ABI_VERSION 2

/* A CQ's entries reach programs as they are, and libibverbs has its own bit. */
#define RXE_ABI_WC_WITH_INV BIT(3)

/* The page or pages that a ring's mapping starts with. */
struct rxe_abi_ring {
	u32 entry_shift;
	u32 index_mask;
	u32 pad1[30];
	u32 producer;
	u32 pad2[31];
	u32 consumer;
	u32 pad3[31];
	u8 entries[];
};

/* The arguments of the mmap() that gives a ring. */
struct rxe_abi_mapping {
	__aligned_u64 offset;
	u32 size;
	u32 pad;
};

/* A UD destination, from a provider too old to number its address handles. */
struct rxe_abi_av {
	u8 unused1[8];
	u8 dgid[16];
	u32 flow_label;
	u8 sgid_index;
	u8 hop_limit;
	u8 traffic_class;
	u8 unused2[57];
};

struct rxe_abi_send_wr {
	__aligned_u64 wr_id;
	u32 unused;
	u32 opcode;
	u32 flags;
	union {
		__be32 imm;
		u32 invalidate_key;
	};
	union {
		struct {
			__aligned_u64 va;
			u32 rkey;
		} rdma;
		struct {
			__aligned_u64 va;
			__aligned_u64 compare_add;
			__aligned_u64 swap;
			u32 rkey;
		} atomic;
		struct {
			__aligned_u64 va;
			u32 unused;
			u32 rkey;
			u8 placement;
			u8 selectivity;
		} flush;
		struct {
			u32 qpn;
			u32 qkey;
			u16 pkey_index;
			u16 unused1;
			u32 ah;
			u32 unused2[4];
			struct rxe_abi_av av;
		} ud;
		struct {
			__aligned_u64 va;
			__aligned_u64 length;
			u32 mr_key;
			u32 mw_key;
			u32 new_key;
			u32 access;
		} bind;
		/* Only the kernel's own QPs post this one. */
		struct {
			u32 mr_key;
			u32 new_key;
			u32 access;
		} reg;
	};
};

/* Ends both kinds of entry. Inline data takes the place of the list. */
struct rxe_abi_buffers {
	u32 length;
	u32 unused1[2];
	u32 num_sge;
	u32 unused2[2];
};

struct rxe_abi_send {
	struct rxe_abi_send_wr wr;
	u32 unused[10];
	struct rxe_abi_buffers buffers;
	struct ib_sge sge[];
};

struct rxe_abi_recv {
	__aligned_u64 wr_id;
	u32 unused[2];
	struct rxe_abi_buffers buffers;
	struct ib_sge sge[];
};

struct rxe_abi_create_ah {
	u32 number;
	u32 pad;
};

struct rxe_abi_create_qp {
	struct rxe_abi_mapping rq;
	struct rxe_abi_mapping sq;
};

struct rxe_abi_create_srq {
	struct rxe_abi_mapping ring;
	u32 number;
	u32 pad;
};

struct rxe_abi_modify_srq {
	__aligned_u64 mapping; /* the address of a struct rxe_abi_mapping */
};

static_assert(sizeof(struct rxe_abi_ring) == 384);
static_assert(sizeof(struct rxe_abi_send) == 208);
static_assert(sizeof(struct rxe_abi_recv) == 40);

#endif /* RXE_ABI_H */
