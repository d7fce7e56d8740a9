/* SPDX-License-Identifier: GPL-2.0-only */
/* A socket's data, as an iterator. */
#ifndef WEFT_COMPAT_ITER_H
#define WEFT_COMPAT_ITER_H

#include <linux/bvec.h>
#include <linux/net.h>
#include <linux/skbuff.h>
#include <linux/uio.h>

#ifdef HAVE_MSG_ITER
#ifndef HAVE_IOV_ITER_GET_PAGES2
static inline ssize_t iov_iter_get_pages2(struct iov_iter *iter,
					  struct page **pages, size_t max_len,
					  unsigned int max_pages,
					  size_t *offset)
{
	ssize_t len = iov_iter_get_pages(iter, pages, max_len, max_pages,
					 offset);

	if (len > 0)
		iov_iter_advance(iter, len);
	return len;
}
#endif

/* Send some of the @len bytes of @vecs, from @offset on. */
static inline int kernel_send_bvec(struct socket *sock, struct msghdr *msg,
				   const struct bio_vec *vecs, u32 count,
				   u32 len, u32 offset)
{
	iov_iter_bvec(&msg->msg_iter, WRITE, vecs, count, len);
	iov_iter_advance(&msg->msg_iter, offset);
	return sock_sendmsg(sock, msg);
}
#else
/* Copying used up the array of iovecs in place, so that is the iterator. */
#define iov_iter iovec
#define msg_iter msg_iov[0]

#define copy_from_iter_full(to, len, iter) (!memcpy_fromiovec(to, iter, len))
#define skb_copy_datagram_iter		   skb_copy_datagram_iovec

static inline size_t copy_to_iter(const void *from, size_t len,
				  struct iov_iter *iter)
{
	return memcpy_toiovec(iter, (void *)from, len) ? 0 : len;
}

/* Such a kernel has no MSG_ZEROCOPY to call for these. */
#define iov_iter_npages(iter, max)	   0
#define iov_iter_get_pages2(iter, pages, len, max, offset) \
	(*(pages) = NULL, *(offset) = 0, -EOPNOTSUPP)

static inline int kernel_send_bvec(struct socket *sock, struct msghdr *msg,
				   const struct bio_vec *vecs, u32 count,
				   u32 len, u32 offset)
{
	struct kvec vec;

	for (len -= offset; offset >= vecs->bv_len; vecs++)
		offset -= vecs->bv_len;
	vec.iov_base = page_address(vecs->bv_page) + vecs->bv_offset + offset;
	vec.iov_len = vecs->bv_len - offset;
	if (vec.iov_len < len)
		msg->msg_flags |= MSG_MORE;
	return kernel_sendmsg(sock, msg, &vec, 1, vec.iov_len);
}
#endif

#endif /* WEFT_COMPAT_ITER_H */
