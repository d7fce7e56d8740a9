// SPDX-License-Identifier: GPL-2.0-only
/* Each call goes to the provider of its first handle. */
#include <linux/module.h>

#include "dat/registry.h"

static u32 classify(u32 type)
{
	return type ? DAT_CLASS_ERROR | type : DAT_SUCCESS;
}

/* clang-format off */
#define CALL(type, call, handle, ...) ({				\
	struct dat_object *object = (void *)(handle);			\
	u32 ret = DAT_INVALID_HANDLE;					\
									\
	if (dat_handle_is(object, DAT_HANDLE_TYPE_##type)) {		\
		typeof(dat_##call) *take = object->ops->call;		\
											\
		ret = take ? take((void *)object, ##__VA_ARGS__) :	\
			     DAT_NOT_IMPLEMENTED;			\
	}								\
	classify(ret);							\
})
/* clang-format on */

u32 dat_get_handle_type(void *handle, enum dat_handle_type *type)
{
	struct dat_object *object = handle;

	if (!object)
		return classify(DAT_INVALID_HANDLE);
	*type = object->type;
	return DAT_SUCCESS;
}
EXPORT_SYMBOL_GPL(dat_get_handle_type);

u32 dat_set_consumer_context(void *handle, union dat_context context)
{
	struct dat_object *object = handle;

	if (!object)
		return classify(DAT_INVALID_HANDLE);
	object->context = context;
	return DAT_SUCCESS;
}
EXPORT_SYMBOL_GPL(dat_set_consumer_context);

u32 dat_get_consumer_context(void *handle, union dat_context *context)
{
	struct dat_object *object = handle;

	if (!object)
		return classify(DAT_INVALID_HANDLE);
	*context = object->context;
	return DAT_SUCCESS;
}
EXPORT_SYMBOL_GPL(dat_get_consumer_context);

/* dat_ia_open() has pinned the provider's module. */
u32 dat_ia_close(struct dat_ia *ia, enum dat_close_flags flags)
{
	struct module *owner = ia ? ((struct dat_object *)ia)->ops->owner :
				    NULL;
	u32 status = CALL(IA, ia_close, ia, flags);

	if (status == DAT_SUCCESS)
		module_put(owner);
	return status;
}
EXPORT_SYMBOL_GPL(dat_ia_close);

u32 dat_evd_kcreate(struct dat_ia *ia, int min_qlen,
		    enum dat_upcall_policy policy,
		    const struct dat_upcall_object *upcall,
		    enum dat_evd_flags flags, struct dat_evd **evd)
{
	return CALL(IA, evd_kcreate, ia, min_qlen, policy, upcall, flags, evd);
}
EXPORT_SYMBOL_GPL(dat_evd_kcreate);

u32 dat_evd_modify_upcall(struct dat_evd *evd, enum dat_upcall_policy policy,
			  const struct dat_upcall_object *upcall)
{
	return CALL(EVD, evd_modify_upcall, evd, policy, upcall);
}
EXPORT_SYMBOL_GPL(dat_evd_modify_upcall);

u32 dat_evd_resize(struct dat_evd *evd, int min_qlen)
{
	return CALL(EVD, evd_resize, evd, min_qlen);
}
EXPORT_SYMBOL_GPL(dat_evd_resize);

u32 dat_evd_free(struct dat_evd *evd)
{
	return CALL(EVD, evd_free, evd);
}
EXPORT_SYMBOL_GPL(dat_evd_free);

u32 dat_evd_query(struct dat_evd *evd, struct dat_evd_param *param)
{
	return CALL(EVD, evd_query, evd, param);
}
EXPORT_SYMBOL_GPL(dat_evd_query);

u32 dat_evd_dequeue(struct dat_evd *evd, struct dat_event *event)
{
	return CALL(EVD, evd_dequeue, evd, event);
}
EXPORT_SYMBOL_GPL(dat_evd_dequeue);

u32 dat_evd_post_se(struct dat_evd *evd, const struct dat_event *event)
{
	return CALL(EVD, evd_post_se, evd, event);
}
EXPORT_SYMBOL_GPL(dat_evd_post_se);

u32 dat_pz_create(struct dat_ia *ia, struct dat_pz **pz)
{
	return CALL(IA, pz_create, ia, pz);
}
EXPORT_SYMBOL_GPL(dat_pz_create);

u32 dat_pz_query(struct dat_pz *pz, struct dat_pz_param *param)
{
	return CALL(PZ, pz_query, pz, param);
}
EXPORT_SYMBOL_GPL(dat_pz_query);

u32 dat_pz_free(struct dat_pz *pz)
{
	return CALL(PZ, pz_free, pz);
}
EXPORT_SYMBOL_GPL(dat_pz_free);

u32 dat_lmr_kcreate(struct dat_ia *ia, enum dat_mem_type type,
		    union dat_region_description region, u64 length,
		    struct dat_pz *pz, enum dat_mem_priv_flags privileges,
		    enum dat_mem_optimize_flags optimize, struct dat_lmr **lmr,
		    u32 *lmr_context, u32 *rmr_context, u64 *registered_length,
		    u64 *registered_address)
{
	return CALL(IA, lmr_kcreate, ia, type, region, length, pz, privileges,
		    optimize, lmr, lmr_context, rmr_context, registered_length,
		    registered_address);
}
EXPORT_SYMBOL_GPL(dat_lmr_kcreate);

u32 dat_lmr_query(struct dat_lmr *lmr, struct dat_lmr_param *param)
{
	return CALL(LMR, lmr_query, lmr, param);
}
EXPORT_SYMBOL_GPL(dat_lmr_query);

u32 dat_lmr_free(struct dat_lmr *lmr)
{
	return CALL(LMR, lmr_free, lmr);
}
EXPORT_SYMBOL_GPL(dat_lmr_free);

u32 dat_lmr_sync_rdma_read(struct dat_ia *ia,
			   const struct dat_lmr_triplet *segments, u64 count)
{
	return CALL(IA, lmr_sync_rdma_read, ia, segments, count);
}
EXPORT_SYMBOL_GPL(dat_lmr_sync_rdma_read);

u32 dat_lmr_sync_rdma_write(struct dat_ia *ia,
			    const struct dat_lmr_triplet *segments, u64 count)
{
	return CALL(IA, lmr_sync_rdma_write, ia, segments, count);
}
EXPORT_SYMBOL_GPL(dat_lmr_sync_rdma_write);

u32 dat_rmr_create(struct dat_pz *pz, struct dat_rmr **rmr)
{
	return CALL(PZ, rmr_create, pz, rmr);
}
EXPORT_SYMBOL_GPL(dat_rmr_create);

u32 dat_rmr_free(struct dat_rmr *rmr)
{
	return CALL(RMR, rmr_free, rmr);
}
EXPORT_SYMBOL_GPL(dat_rmr_free);

u32 dat_rmr_query(struct dat_rmr *rmr, struct dat_rmr_param *param)
{
	return CALL(RMR, rmr_query, rmr, param);
}
EXPORT_SYMBOL_GPL(dat_rmr_query);

u32 dat_rmr_bind(struct dat_rmr *rmr, const struct dat_lmr_triplet *triplet,
		 enum dat_mem_priv_flags privileges, struct dat_ep *ep,
		 union dat_context cookie, enum dat_completion_flags flags,
		 u32 *rmr_context)
{
	return CALL(RMR, rmr_bind, rmr, triplet, privileges, ep, cookie, flags,
		    rmr_context);
}
EXPORT_SYMBOL_GPL(dat_rmr_bind);

u32 dat_srq_create(struct dat_ia *ia, struct dat_pz *pz,
		   const struct dat_srq_attr *attr, struct dat_srq **srq)
{
	return CALL(IA, srq_create, ia, pz, attr, srq);
}
EXPORT_SYMBOL_GPL(dat_srq_create);

u32 dat_srq_resize(struct dat_srq *srq, int max_recv_dtos)
{
	return CALL(SRQ, srq_resize, srq, max_recv_dtos);
}
EXPORT_SYMBOL_GPL(dat_srq_resize);

u32 dat_srq_free(struct dat_srq *srq)
{
	return CALL(SRQ, srq_free, srq);
}
EXPORT_SYMBOL_GPL(dat_srq_free);

u32 dat_srq_query(struct dat_srq *srq, struct dat_srq_param *param)
{
	return CALL(SRQ, srq_query, srq, param);
}
EXPORT_SYMBOL_GPL(dat_srq_query);

u32 dat_srq_set_lw(struct dat_srq *srq, int low_watermark)
{
	return CALL(SRQ, srq_set_lw, srq, low_watermark);
}
EXPORT_SYMBOL_GPL(dat_srq_set_lw);

u32 dat_srq_post_recv(struct dat_srq *srq, int count,
		      const struct dat_lmr_triplet *iov,
		      union dat_context cookie)
{
	return CALL(SRQ, srq_post_recv, srq, count, iov, cookie);
}
EXPORT_SYMBOL_GPL(dat_srq_post_recv);

u32 dat_ep_create(struct dat_ia *ia, struct dat_pz *pz,
		  struct dat_evd *recv_evd, struct dat_evd *request_evd,
		  struct dat_evd *connect_evd, const struct dat_ep_attr *attr,
		  struct dat_ep **ep)
{
	return CALL(IA, ep_create, ia, pz, recv_evd, request_evd, connect_evd,
		    attr, ep);
}
EXPORT_SYMBOL_GPL(dat_ep_create);

u32 dat_ep_create_with_srq(struct dat_ia *ia, struct dat_pz *pz,
			   struct dat_evd *recv_evd,
			   struct dat_evd *request_evd,
			   struct dat_evd *connect_evd, struct dat_srq *srq,
			   const struct dat_ep_attr *attr, struct dat_ep **ep)
{
	return CALL(IA, ep_create_with_srq, ia, pz, recv_evd, request_evd,
		    connect_evd, srq, attr, ep);
}
EXPORT_SYMBOL_GPL(dat_ep_create_with_srq);

u32 dat_ep_modify(struct dat_ep *ep, enum dat_ep_param_mask mask,
		  const struct dat_ep_param *param)
{
	return CALL(EP, ep_modify, ep, mask, param);
}
EXPORT_SYMBOL_GPL(dat_ep_modify);

u32 dat_ep_connect(struct dat_ep *ep, const struct sockaddr *remote,
		   u64 conn_qual, u32 timeout, int private_data_size,
		   const void *private_data, enum dat_qos qos,
		   enum dat_connect_flags flags)
{
	return CALL(EP, ep_connect, ep, remote, conn_qual, timeout,
		    private_data_size, private_data, qos, flags);
}
EXPORT_SYMBOL_GPL(dat_ep_connect);

u32 dat_ep_dup_connect(struct dat_ep *ep, struct dat_ep *connected, u32 timeout,
		       int private_data_size, const void *private_data,
		       enum dat_qos qos)
{
	return CALL(EP, ep_dup_connect, ep, connected, timeout,
		    private_data_size, private_data, qos);
}
EXPORT_SYMBOL_GPL(dat_ep_dup_connect);

u32 dat_ep_free(struct dat_ep *ep)
{
	return CALL(EP, ep_free, ep);
}
EXPORT_SYMBOL_GPL(dat_ep_free);

u32 dat_ep_query(struct dat_ep *ep, struct dat_ep_param *param)
{
	return CALL(EP, ep_query, ep, param);
}
EXPORT_SYMBOL_GPL(dat_ep_query);

u32 dat_ep_get_status(struct dat_ep *ep, enum dat_ep_state *state,
		      bool *recv_idle, bool *request_idle)
{
	return CALL(EP, ep_get_status, ep, state, recv_idle, request_idle);
}
EXPORT_SYMBOL_GPL(dat_ep_get_status);

u32 dat_ep_disconnect(struct dat_ep *ep, enum dat_close_flags flags)
{
	return CALL(EP, ep_disconnect, ep, flags);
}
EXPORT_SYMBOL_GPL(dat_ep_disconnect);

u32 dat_ep_reset(struct dat_ep *ep)
{
	return CALL(EP, ep_reset, ep);
}
EXPORT_SYMBOL_GPL(dat_ep_reset);

u32 dat_ep_post_send(struct dat_ep *ep, int count,
		     const struct dat_lmr_triplet *iov,
		     union dat_context cookie, enum dat_completion_flags flags)
{
	return CALL(EP, ep_post_send, ep, count, iov, cookie, flags);
}
EXPORT_SYMBOL_GPL(dat_ep_post_send);

u32 dat_ep_post_recv(struct dat_ep *ep, int count,
		     const struct dat_lmr_triplet *iov,
		     union dat_context cookie, enum dat_completion_flags flags)
{
	return CALL(EP, ep_post_recv, ep, count, iov, cookie, flags);
}
EXPORT_SYMBOL_GPL(dat_ep_post_recv);

u32 dat_ep_post_rdma_read(struct dat_ep *ep, int count,
			  const struct dat_lmr_triplet *iov,
			  union dat_context cookie,
			  const struct dat_rmr_triplet *remote,
			  enum dat_completion_flags flags)
{
	return CALL(EP, ep_post_rdma_read, ep, count, iov, cookie, remote,
		    flags);
}
EXPORT_SYMBOL_GPL(dat_ep_post_rdma_read);

u32 dat_ep_post_rdma_write(struct dat_ep *ep, int count,
			   const struct dat_lmr_triplet *iov,
			   union dat_context cookie,
			   const struct dat_rmr_triplet *remote,
			   enum dat_completion_flags flags)
{
	return CALL(EP, ep_post_rdma_write, ep, count, iov, cookie, remote,
		    flags);
}
EXPORT_SYMBOL_GPL(dat_ep_post_rdma_write);

u32 dat_ep_recv_query(struct dat_ep *ep, int *nbufs_allocated,
		      int *bufs_alloc_span)
{
	return CALL(EP, ep_recv_query, ep, nbufs_allocated, bufs_alloc_span);
}
EXPORT_SYMBOL_GPL(dat_ep_recv_query);

u32 dat_ep_set_watermark(struct dat_ep *ep, int soft, int hard)
{
	return CALL(EP, ep_set_watermark, ep, soft, hard);
}
EXPORT_SYMBOL_GPL(dat_ep_set_watermark);

u32 dat_psp_create(struct dat_ia *ia, u64 conn_qual, struct dat_evd *evd,
		   enum dat_psp_flags flags, struct dat_sp **psp)
{
	return CALL(IA, psp_create, ia, conn_qual, evd, flags, psp);
}
EXPORT_SYMBOL_GPL(dat_psp_create);

u32 dat_psp_create_any(struct dat_ia *ia, u64 *conn_qual, struct dat_evd *evd,
		       enum dat_psp_flags flags, struct dat_sp **psp)
{
	return CALL(IA, psp_create_any, ia, conn_qual, evd, flags, psp);
}
EXPORT_SYMBOL_GPL(dat_psp_create_any);

u32 dat_psp_query(struct dat_sp *psp, struct dat_psp_param *param)
{
	return CALL(PSP, psp_query, psp, param);
}
EXPORT_SYMBOL_GPL(dat_psp_query);

u32 dat_psp_free(struct dat_sp *psp)
{
	return CALL(PSP, psp_free, psp);
}
EXPORT_SYMBOL_GPL(dat_psp_free);

u32 dat_rsp_create(struct dat_ia *ia, u64 conn_qual, struct dat_ep *ep,
		   struct dat_evd *evd, struct dat_sp **rsp)
{
	return CALL(IA, rsp_create, ia, conn_qual, ep, evd, rsp);
}
EXPORT_SYMBOL_GPL(dat_rsp_create);

u32 dat_rsp_query(struct dat_sp *rsp, struct dat_rsp_param *param)
{
	return CALL(RSP, rsp_query, rsp, param);
}
EXPORT_SYMBOL_GPL(dat_rsp_query);

u32 dat_rsp_free(struct dat_sp *rsp)
{
	return CALL(RSP, rsp_free, rsp);
}
EXPORT_SYMBOL_GPL(dat_rsp_free);

u32 dat_cr_query(struct dat_cr *cr, struct dat_cr_param *param)
{
	return CALL(CR, cr_query, cr, param);
}
EXPORT_SYMBOL_GPL(dat_cr_query);

u32 dat_cr_accept(struct dat_cr *cr, struct dat_ep *ep, int private_data_size,
		  const void *private_data)
{
	return CALL(CR, cr_accept, cr, ep, private_data_size, private_data);
}
EXPORT_SYMBOL_GPL(dat_cr_accept);

u32 dat_cr_reject(struct dat_cr *cr)
{
	return CALL(CR, cr_reject, cr);
}
EXPORT_SYMBOL_GPL(dat_cr_reject);

u32 dat_cr_handoff(struct dat_cr *cr, u64 conn_qual)
{
	return CALL(CR, cr_handoff, cr, conn_qual);
}
EXPORT_SYMBOL_GPL(dat_cr_handoff);

u32 dat_ia_query(struct dat_ia *ia, struct dat_evd **async_evd,
		 struct dat_ia_attr *ia_attr,
		 struct dat_provider_attr *provider_attr)
{
	return CALL(IA, ia_query, ia, async_evd, ia_attr, provider_attr);
}
EXPORT_SYMBOL_GPL(dat_ia_query);

u32 dat_ia_memtype_hint(struct dat_ia *ia, enum dat_mem_type type, u64 length,
			enum dat_mem_optimize_flags optimize,
			u64 *preferred_length, u64 *preferred_alignment)
{
	return CALL(IA, ia_memtype_hint, ia, type, length, optimize,
		    preferred_length, preferred_alignment);
}
EXPORT_SYMBOL_GPL(dat_ia_memtype_hint);
