/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kDAPL, for providers. A provider defines struct dat_ia, struct dat_ep and the
 * other handles as it likes, but each begins with a struct dat_object.
 */
#ifndef DAT_REGISTRY_H
#define DAT_REGISTRY_H

#include <linux/list.h>

#include "kdat.h"

struct dat_provider;

/*
 * Each returns a bare enum dat_return_type, and is called with a first handle of
 * the right type. One that is NULL is not implemented.
 */
struct dat_ops {
	struct module *owner; /* pinned while an adapter is open */
	u32 (*ia_open)(struct dat_provider *provider, int async_min_qlen,
		       struct dat_evd **async_evd, struct dat_ia **ia);
	typeof(dat_cr_accept) *cr_accept;
	typeof(dat_cr_handoff) *cr_handoff;
	typeof(dat_cr_query) *cr_query;
	typeof(dat_cr_reject) *cr_reject;
	typeof(dat_ep_connect) *ep_connect;
	typeof(dat_ep_create) *ep_create;
	typeof(dat_ep_create_with_srq) *ep_create_with_srq;
	typeof(dat_ep_disconnect) *ep_disconnect;
	typeof(dat_ep_dup_connect) *ep_dup_connect;
	typeof(dat_ep_free) *ep_free;
	typeof(dat_ep_get_status) *ep_get_status;
	typeof(dat_ep_modify) *ep_modify;
	typeof(dat_ep_post_rdma_read) *ep_post_rdma_read;
	typeof(dat_ep_post_rdma_write) *ep_post_rdma_write;
	typeof(dat_ep_post_recv) *ep_post_recv;
	typeof(dat_ep_post_send) *ep_post_send;
	typeof(dat_ep_query) *ep_query;
	typeof(dat_ep_recv_query) *ep_recv_query;
	typeof(dat_ep_reset) *ep_reset;
	typeof(dat_ep_set_watermark) *ep_set_watermark;
	typeof(dat_evd_dequeue) *evd_dequeue;
	typeof(dat_evd_free) *evd_free;
	typeof(dat_evd_kcreate) *evd_kcreate;
	typeof(dat_evd_modify_upcall) *evd_modify_upcall;
	typeof(dat_evd_post_se) *evd_post_se;
	typeof(dat_evd_query) *evd_query;
	typeof(dat_evd_resize) *evd_resize;
	typeof(dat_ia_close) *ia_close;
	typeof(dat_ia_memtype_hint) *ia_memtype_hint;
	typeof(dat_ia_query) *ia_query;
	typeof(dat_lmr_free) *lmr_free;
	typeof(dat_lmr_kcreate) *lmr_kcreate;
	typeof(dat_lmr_query) *lmr_query;
	typeof(dat_lmr_sync_rdma_read) *lmr_sync_rdma_read;
	typeof(dat_lmr_sync_rdma_write) *lmr_sync_rdma_write;
	typeof(dat_psp_create) *psp_create;
	typeof(dat_psp_create_any) *psp_create_any;
	typeof(dat_psp_free) *psp_free;
	typeof(dat_psp_query) *psp_query;
	typeof(dat_pz_create) *pz_create;
	typeof(dat_pz_free) *pz_free;
	typeof(dat_pz_query) *pz_query;
	typeof(dat_rmr_bind) *rmr_bind;
	typeof(dat_rmr_create) *rmr_create;
	typeof(dat_rmr_free) *rmr_free;
	typeof(dat_rmr_query) *rmr_query;
	typeof(dat_rsp_create) *rsp_create;
	typeof(dat_rsp_free) *rsp_free;
	typeof(dat_rsp_query) *rsp_query;
	typeof(dat_srq_create) *srq_create;
	typeof(dat_srq_free) *srq_free;
	typeof(dat_srq_post_recv) *srq_post_recv;
	typeof(dat_srq_query) *srq_query;
	typeof(dat_srq_resize) *srq_resize;
	typeof(dat_srq_set_lw) *srq_set_lw;
};

struct dat_object {
	const struct dat_ops *ops;
	enum dat_handle_type type;
	union dat_context context;
};

static inline bool dat_handle_is(const void *handle, enum dat_handle_type type)
{
	const struct dat_object *object = handle;

	return object && object->type == type;
}

/* One adapter that consumers can open by name. */
struct dat_provider {
	struct dat_provider_info info;
	const struct dat_ops *ops;
	struct list_head node; /* the registry's */
};

u32 dat_registry_add_provider(struct dat_provider *provider);
/*
 * After this, ia_open() is not running. It does not wait for consumers: what they
 * have open stays the provider's to serve until they close it.
 */
void dat_registry_remove_provider(struct dat_provider *provider);

#endif /* DAT_REGISTRY_H */
