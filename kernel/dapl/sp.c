// SPDX-License-Identifier: GPL-2.0-only
/* Service points, which listen on each address of their IA. A qualifier is a port. */
#include "provider.h"

static int listen_at(struct dapl_listener *ours,
		     const union dapl_address *local)
{
	union dapl_address address = *local;
	struct weft_listener *listener = &ours->listener;
	struct dat_sp *sp = ours->sp;
	int err;

	listener->owner = KBUILD_MODNAME;
	listener->request = dapl_cr_arrive;
	address.in.sin_port = htons(sp->conn_qual);
	err = weft_listener_open_at(listener, &init_net, &address.any);
	if (err)
		return err;

	/* On any other device, we would not hear of its removal in time. */
	if (listener->id->device != sp->obj.ia->device)
		return -EADDRNOTAVAIL;
	dapl_address_copy(&address, &listener->id->route.addr.src_addr);
	sp->conn_qual = dapl_address_port(&address);
	return 0;
}

/* With a qualifier of 0, the first listener chooses for the other. */
static u32 start_listening(struct dat_sp *sp)
{
	const union dapl_address *addresses = sp->obj.ia->addresses;
	int i, err = -EADDRNOTAVAIL;

	for (i = 0; i < DAPL_FAMILIES; i++) {
		if (!addresses[i].any.sa_family)
			continue;
		sp->listeners[i].sp = sp;
		err = listen_at(&sp->listeners[i], &addresses[i]);
		if (err)
			break;
	}
	return dapl_error(err);
}

void dapl_sp_revoke(struct dat_sp *sp)
{
	int i;

	for (i = 0; i < DAPL_FAMILIES; i++)
		weft_listener_close(&sp->listeners[i].listener);
}

static void shut(void *handle)
{
	struct dat_sp *sp = handle;

	dapl_sp_revoke(sp);
	if (sp->reserved) {
		dapl_ep_move(sp->reserved, DAT_EP_STATE_RESERVED,
			     DAT_EP_STATE_UNCONNECTED);
		dapl_drop(sp->reserved);
	}
	dapl_drop(sp->evd);
}

/* Requests that the consumer has seen are still its to answer. */
u32 dapl_sp_free(struct dat_sp *sp)
{
	u32 ret = dapl_retire(&sp->obj, shut);

	if (ret)
		return ret;
	dapl_cr_refuse_unseen(sp->obj.ia);
	kfree(sp);
	return DAT_SUCCESS;
}

static u32 take_handles(struct dat_sp *sp)
{
	struct dat_ep *ep = sp->reserved;
	struct dat_ia *ia = sp->obj.ia;

	if (!sp->evd || !dapl_evd_takes(ia, sp->evd, DAT_EVD_CR_FLAG) ||
	    (ep && !dapl_owns(ia, ep, DAT_HANDLE_TYPE_EP)))
		return DAT_INVALID_HANDLE;
	if (ep &&
	    !dapl_ep_move(ep, DAT_EP_STATE_UNCONNECTED, DAT_EP_STATE_RESERVED))
		return DAT_INVALID_STATE;
	dapl_hold(ep);
	dapl_hold(sp->evd);
	return DAT_SUCCESS;
}

static u32 create(struct dat_ia *ia, u64 conn_qual, struct dat_evd *evd,
		  enum dat_psp_flags flags, struct dat_ep *reserved,
		  struct dat_sp **result)
{
	struct dat_sp *sp;
	u32 ret;

	if (conn_qual > U16_MAX || flags & ~DAT_PSP_PROVIDER_FLAG)
		return DAT_INVALID_PARAMETER;

	sp = kzalloc(sizeof(*sp), GFP_KERNEL);
	if (!sp)
		return DAT_INSUFFICIENT_RESOURCES;
	dapl_object_init(&sp->obj, ia,
			 reserved ? DAT_HANDLE_TYPE_RSP : DAT_HANDLE_TYPE_PSP);
	sp->conn_qual = conn_qual;
	sp->evd = evd;
	sp->flags = flags;
	sp->reserved = reserved;

	ret = dapl_lock_device(ia);
	if (ret)
		goto free;
	ret = take_handles(sp);
	if (ret)
		goto unlock;
	ret = start_listening(sp);
	if (ret) {
		shut(sp);
		goto unlock;
	}
	dapl_publish(&sp->obj);
	*result = sp;
	spin_lock_bh(&ia->lock);
	sp->open = true;
	spin_unlock_bh(&ia->lock);
	sp = NULL;
unlock:
	mutex_unlock(&ia->mutex);
free:
	kfree(sp);
	return ret;
}

u32 dapl_psp_create(struct dat_ia *ia, u64 conn_qual, struct dat_evd *evd,
		    enum dat_psp_flags flags, struct dat_sp **psp)
{
	if (!conn_qual)
		return DAT_INVALID_PARAMETER;
	return create(ia, conn_qual, evd, flags, NULL, psp);
}

u32 dapl_psp_create_any(struct dat_ia *ia, u64 *conn_qual, struct dat_evd *evd,
			enum dat_psp_flags flags, struct dat_sp **psp)
{
	u32 ret = create(ia, 0, evd, flags, NULL, psp);

	if (!ret)
		*conn_qual = (*psp)->conn_qual;
	return ret == DAT_CONN_QUAL_IN_USE ? DAT_CONN_QUAL_UNAVAILABLE : ret;
}

u32 dapl_rsp_create(struct dat_ia *ia, u64 conn_qual, struct dat_ep *ep,
		    struct dat_evd *evd, struct dat_sp **rsp)
{
	if (!ep)
		return DAT_INVALID_HANDLE;
	if (!conn_qual)
		return DAT_INVALID_PARAMETER;
	return create(ia, conn_qual, evd, DAT_PSP_CONSUMER_FLAG, ep, rsp);
}

u32 dapl_psp_query(struct dat_sp *psp, struct dat_psp_param *param)
{
	*param = (struct dat_psp_param){ psp->obj.ia, psp->conn_qual, psp->evd,
					 psp->flags };
	return DAT_SUCCESS;
}

u32 dapl_rsp_query(struct dat_sp *rsp, struct dat_rsp_param *param)
{
	struct dat_ia *ia = rsp->obj.ia;

	spin_lock_bh(&ia->lock);
	*param = (struct dat_rsp_param){ ia, rsp->conn_qual, rsp->evd,
					 rsp->reserved };
	spin_unlock_bh(&ia->lock);
	return DAT_SUCCESS;
}
