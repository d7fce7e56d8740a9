// SPDX-License-Identifier: GPL-2.0-only
/*
 * Connection requests. One that the consumer has seen stays until it answers, even
 * if the peer has left. Those that it has not are capped by their dispatcher.
 */
#include "provider.h"

/* What user-space DAPL says when its consumer rejects: its version, twice. */
static const u8 consumer_rejects[] = { 2, 0, 2, 0 };

/* The upcall may run at once, but to answer it needs the lock that we hold. */
static bool announce(struct dat_sp *sp, struct dat_cr *cr)
{
	struct dat_ia *ia = sp->obj.ia;
	struct dat_event event = {
		.event_number = DAT_CONNECTION_REQUEST_EVENT,
		.event_data.cr_arrival_event_data = {
			.sp_handle = sp,
			.local_ia_address_ptr =
				&dapl_ia_address(ia, cr->remote.any.sa_family)->any,
			.conn_qual = sp->conn_qual,
			.cr_handle = cr,
		},
	};
	bool reserved = sp->obj.dat.type == DAT_HANDLE_TYPE_RSP;

	lockdep_assert_held(&ia->lock);

	if (!sp->open || (reserved && !sp->reserved))
		return false;
	if (reserved) {
		cr->ep = sp->reserved;
		dapl_ep_move(cr->ep, DAT_EP_STATE_RESERVED,
			     DAT_EP_STATE_PASSIVE_CONNECTION_PENDING);
	}
	if (!dapl_evd_offer(sp->evd, &event, true)) {
		if (reserved)
			dapl_ep_move(cr->ep,
				     DAT_EP_STATE_PASSIVE_CONNECTION_PENDING,
				     DAT_EP_STATE_RESERVED);
		return false;
	}

	sp->reserved = NULL;
	cr->link->cr = cr;
	list_add_tail(&cr->obj.node, &ia->handles[DAT_HANDLE_TYPE_CR]);
	if (cr->tentative)
		list_add_tail(&cr->ep->obj.node,
			      &ia->handles[DAT_HANDLE_TYPE_EP]);
	return true;
}

int dapl_cr_arrive(struct weft_listener *listener, struct rdma_cm_id *id,
		   const struct rdma_conn_param *peer)
{
	struct dat_sp *sp =
		container_of(listener, struct dapl_listener, listener)->sp;
	struct dat_cr *cr = kzalloc(sizeof(*cr), GFP_KERNEL);
	struct dat_ia *ia = sp->obj.ia;
	int err = -ENOMEM;
	bool taken;

	if (!cr)
		return err;
	dapl_object_init(&cr->obj, ia, DAT_HANDLE_TYPE_CR);
	dapl_address_copy(&cr->remote, &id->route.addr.dst_addr);
	dapl_private_data_set(&cr->from_peer, peer->private_data,
			      peer->private_data_len);

	cr->tentative = sp->flags & DAT_PSP_PROVIDER_FLAG;
	if (cr->tentative) {
		cr->ep = dapl_ep_tentative(ia);
		if (!cr->ep)
			goto free;
		dapl_hold(cr->ep);
	}
	cr->link = dapl_link_alloc(ia);
	if (!cr->link)
		goto free_ep;

	/* The id is ours from here on, and its events wait until we return. */
	err = 0;
	weft_conn_adopt(&cr->link->conn, id, peer);
	spin_lock_bh(&ia->lock);
	taken = announce(sp, cr);
	spin_unlock_bh(&ia->lock);
	if (taken)
		return 0;
	weft_conn_close(&cr->link->conn, -ENOBUFS);

free_ep:
	if (cr->tentative)
		dapl_ep_destroy(cr->ep);
free:
	kfree(cr);
	return err;
}

u32 dapl_cr_query(struct dat_cr *cr, struct dat_cr_param *param)
{
	*param = (struct dat_cr_param){
		.remote_ia_address_ptr = &cr->remote.any,
		.remote_port_qual = dapl_address_port(&cr->remote),
		.private_data_size = cr->from_peer.size,
		.private_data = cr->from_peer.bytes,
		.local_ep_handle = cr->ep,
	};
	return DAT_SUCCESS;
}

static u32 check_acceptor(const struct dat_cr *cr, struct dat_ep *ep)
{
	enum dat_ep_state state;
	bool ready;

	if (!dapl_owns(cr->obj.ia, ep, DAT_HANDLE_TYPE_EP) ||
	    (cr->ep && ep != cr->ep))
		return DAT_INVALID_HANDLE;

	dapl_ep_get_status(ep, &state, NULL, NULL);
	if (cr->ep)
		ready = state == DAT_EP_STATE_PASSIVE_CONNECTION_PENDING ||
			state == DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING;
	else
		ready = state == DAT_EP_STATE_UNCONNECTED;
	return ready ? DAT_SUCCESS : DAT_INVALID_STATE;
}

u32 dapl_cr_accept(struct dat_cr *cr, struct dat_ep *ep, int private_data_size,
		   const void *private_data)
{
	struct dat_ia *ia = cr->obj.ia;
	u32 ret;

	if (!dapl_private_data_fits(private_data, private_data_size))
		return DAT_INVALID_PARAMETER;

	ep = ep ?: cr->ep;
	mutex_lock(&ia->mutex);
	ret = check_acceptor(cr, ep);
	if (ret) {
		mutex_unlock(&ia->mutex);
		return ret;
	}
	dapl_drop(cr->ep);
	dapl_link_accept(cr, ep, private_data_size, private_data);
	dapl_unpublish(&cr->obj);
	mutex_unlock(&ia->mutex);

	kfree(cr);
	return DAT_SUCCESS;
}

/* Returns the endpoint that we made for it, if any, for the caller to free. */
static struct dat_ep *refuse(struct dat_cr *cr, const void *reason, u8 len)
{
	struct dat_ep *ours = cr->tentative ? cr->ep : NULL;
	struct dat_ia *ia = cr->obj.ia;

	spin_lock_bh(&ia->lock);
	if (cr->link) {
		cr->link->cr = NULL;
		weft_conn_reject(&cr->link->conn, reason, len);
	}
	spin_unlock_bh(&ia->lock);

	if (cr->ep)
		dapl_ep_move(cr->ep, DAT_EP_STATE_PASSIVE_CONNECTION_PENDING,
			     DAT_EP_STATE_UNCONNECTED);
	dapl_drop(cr->ep);
	dapl_unpublish(&cr->obj);
	kfree(cr);
	return ours;
}

u32 dapl_cr_reject(struct dat_cr *cr)
{
	struct dat_ia *ia = cr->obj.ia;
	struct dat_ep *ep;

	mutex_lock(&ia->mutex);
	ep = refuse(cr, consumer_rejects, sizeof(consumer_rejects));
	mutex_unlock(&ia->mutex);
	return ep ? dapl_ep_free(ep) : DAT_SUCCESS;
}

static struct dat_cr *find_unseen(struct dat_ia *ia)
{
	struct dat_cr *cr, *found = NULL;

	spin_lock_bh(&ia->lock);
	dapl_for_each(cr, ia, CR) {
		if (cr->unseen) {
			found = cr;
			break;
		}
	}
	spin_unlock_bh(&ia->lock);
	return found;
}

/* Their service point has gone. To their peers it is as if it never was there. */
void dapl_cr_refuse_unseen(struct dat_ia *ia)
{
	struct dat_ep *ep;
	struct dat_cr *cr;

	do {
		mutex_lock(&ia->mutex);
		cr = find_unseen(ia);
		ep = cr ? refuse(cr, NULL, 0) : NULL;
		mutex_unlock(&ia->mutex);
		if (ep)
			dapl_ep_free(ep);
	} while (cr);
}
