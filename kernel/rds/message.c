// SPDX-License-Identifier: GPL-2.0-only
/* A message to send: its payload, and what is owed to its socket at the end. */
#include <linux/uio.h>

#include "rds.h"

#define GFP_PAYLOAD (GFP_KERNEL_ACCOUNT | __GFP_COMP)
#define GFP_IF_EASY                                                 \
	((GFP_PAYLOAD & ~__GFP_DIRECT_RECLAIM) | __GFP_NOMEMALLOC | \
	 __GFP_NOWARN)

struct rds_msg *rds_msg_alloc(u32 nr_vecs, u32 inline_len, gfp_t gfp)
{
	struct rds_msg *msg;

	msg = kmalloc(struct_size(msg, vecs, nr_vecs) + inline_len, gfp);
	if (!msg)
		return NULL;
	memset(msg, 0, sizeof(*msg));
	refcount_set(&msg->refs, 1);
	INIT_LIST_HEAD(&msg->sock_node);
	INIT_LIST_HEAD(&msg->path_node);
	return msg;
}

static int copy_inline(struct rds_msg *msg, struct iov_iter *from, u32 len)
{
	msg->data = &msg->vecs[1];
	bvec_set_page(&msg->vecs[msg->nr_vecs++], virt_to_page(msg->data), len,
		      offset_in_page(msg->data));
	return copy_from_iter_full(msg->data, len, from) ? 0 : -EFAULT;
}

static int copy_to_pages(struct rds_msg *msg, struct iov_iter *from, u32 len)
{
	while (len) {
		unsigned int order = min_t(int, ilog2(len >> PAGE_SHIFT ?: 1),
					   PAGE_ALLOC_COSTLY_ORDER);
		struct page *page = order ? alloc_pages(GFP_IF_EASY, order) :
					    NULL;
		u32 part;

		if (!page)
			page = alloc_page(GFP_PAYLOAD);
		if (!page)
			return -ENOMEM;

		part = min_t(u32, len, page_size(page));
		bvec_set_page(&msg->vecs[msg->nr_vecs++], page, part, 0);
		if (!copy_from_iter_full(page_address(page), part, from))
			return -EFAULT;
		len -= part;
	}
	return 0;
}

struct rds_msg *rds_msg_copy(struct iov_iter *from, u32 len)
{
	bool small = len <= RDS_MAX_INLINE;
	struct rds_msg *msg;
	int err;

	msg = rds_msg_alloc(small ? 1 : DIV_ROUND_UP(len, PAGE_SIZE),
			    small ? len : 0, GFP_KERNEL_ACCOUNT);
	if (!msg)
		return ERR_PTR(-ENOMEM);
	msg->header.len = len;

	err = small ? copy_inline(msg, from, len) :
		      copy_to_pages(msg, from, len);
	if (err) {
		weft_rds_msg_put(msg);
		return ERR_PTR(err);
	}
	rds_count_add(copy_from_user, len);
	return msg;
}

/* For MSG_ZEROCOPY: the payload stays in the user's pages. */
struct rds_msg *rds_msg_borrow(struct iov_iter *from, u32 len)
{
	u32 pages = iov_iter_npages(from, INT_MAX);
	struct rds_msg *msg = rds_msg_alloc(pages, 0, GFP_KERNEL_ACCOUNT);
	int err;

	if (!msg)
		return ERR_PTR(-ENOMEM);
	msg->header.len = len;

	err = rds_charge(&msg->charge, pages);
	while (!err && len) {
		struct page *page;
		ssize_t part = 0;
		size_t offset;

		if (msg->nr_vecs < pages)
			part = iov_iter_get_pages2(from, &page, len, 1,
						   &offset);
		if (part <= 0) {
			err = part ?: -EFAULT;
			break;
		}
		bvec_set_page(&msg->vecs[msg->nr_vecs++], page, part, offset);
		len -= part;
	}

	if (!err)
		return msg;
	weft_rds_msg_put(msg);
	return ERR_PTR(err);
}

/* The message no longer counts against its socket. May be called again. */
void rds_msg_finish(struct rds_msg *msg)
{
	struct rds_sock *rs = msg->rs;

	if (!rs)
		return;
	spin_lock_bh(&rs->lock);
	if (!list_empty(&msg->sock_node)) {
		list_del_init(&msg->sock_node);
		rds_send_uncharge(rs, msg->header.len);
	}
	spin_unlock_bh(&rs->lock);
}

static void end_op(struct rds_msg *msg, int status)
{
	struct rds_sock *rs = msg->rs;
	struct rds_op *op = msg->op;

	rds_unpin(op->pin);
	op->pin = NULL;

	if (rs && (op->notify || (status && READ_ONCE(rs->recverr)))) {
		op->notice->status = status;
		rds_notice_post(rs, &rs->outcomes, op->notice);
	} else {
		kfree(op->notice);
	}
	op->notice = NULL;
}

/*
 * The transport calls this once for each operation that it has begun, when the
 * device is done with the memory. One that failed may have been done in part,
 * so neither it nor its message is sent again.
 */
void weft_rds_op_done(struct rds_msg *msg, int status)
{
	if (status != RDS_RDMA_SUCCESS) {
		rds_count(send_rdma_failed);
		rds_path_withdraw(msg);
	}
	end_op(msg, status);
}
EXPORT_SYMBOL_GPL(weft_rds_op_done);

/* Safe in a softirq. A message that never had a socket owes no notices. */
void weft_rds_msg_put(struct rds_msg *msg)
{
	u32 i;

	if (!msg || !refcount_dec_and_test(&msg->refs))
		return;

	for (i = 0; !msg->data && i < msg->nr_vecs; i++)
		put_page(msg->vecs[i].bv_page);
	mm_unaccount_pinned_pages(&msg->charge);

	if (msg->op && msg->op->notice)
		end_op(msg, RDS_RDMA_CANCELED);
	kfree(msg->op);
	if (msg->rs && msg->receipt)
		rds_notice_post(msg->rs, &msg->rs->receipts, msg->receipt);
	else
		kfree(msg->receipt);

	if (msg->peer)
		weft_rds_peer_put(msg->peer);
	if (msg->rs)
		sock_put(&msg->rs->sk);
	kfree(msg);
}
EXPORT_SYMBOL_GPL(weft_rds_msg_put);
