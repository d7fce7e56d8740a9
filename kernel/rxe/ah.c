// SPDX-License-Identifier: GPL-2.0-only
/*
 * Address handles. Work requests name them by number, and the transport takes
 * a copy of the path, so a handle can go at any time. The core calls all of
 * this from atomic contexts too.
 */
#include <rdma/ib_cache.h>

#include "rxe.h"

int rxe_create_ah(struct ib_ah *ibah, struct rdma_ah_init_attr *init,
		  struct ib_udata *udata)
{
	bool sleepable = init->flags & RDMA_CREATE_AH_SLEEPABLE;
	struct rxe_dev *rxe = to_rxe(ibah->device);
	struct rxe_ah *ah = to_rxe_ah(ibah);
	struct rxe_abi_create_ah reply = {};
	unsigned long flags;
	int err;

	err = rxe_path_init(rxe, &ah->path, init->ah_attr);
	if (!err)
		err = rxe_quota_get(rxe, RXE_OBJECT_AH);
	if (err)
		return err;

	/* The table drops its lock to sleep, with interrupts enabled. */
	xa_lock_irqsave(&rxe->ahs, flags);
	err = __xa_alloc_cyclic(&rxe->ahs, &ah->number, ah, xa_limit_31b,
				&rxe->next_ah,
				sleepable ? GFP_KERNEL : GFP_ATOMIC);
	xa_unlock_irqrestore(&rxe->ahs, flags);
	if (err < 0) {
		rxe_quota_put(rxe, RXE_OBJECT_AH);
		return err;
	}

	/* An old provider asks for no number, and posts whole addresses. */
	if (!udata || !udata->outlen)
		return 0;

	reply.number = ah->number;
	err = rxe_respond(udata, &reply, sizeof(reply));
	if (err)
		rxe_destroy_ah(ibah, 0);
	return err;
}

int rxe_modify_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	struct rxe_dev *rxe = to_rxe(ibah->device);
	struct rxe_path path;
	unsigned long flags;
	int err;

	err = rxe_path_init(rxe, &path, attr);
	if (err)
		return err;

	xa_lock_irqsave(&rxe->ahs, flags);
	to_rxe_ah(ibah)->path = path;
	xa_unlock_irqrestore(&rxe->ahs, flags);
	return 0;
}

int rxe_query_ah(struct ib_ah *ibah, struct rdma_ah_attr *attr)
{
	struct rxe_dev *rxe = to_rxe(ibah->device);
	unsigned long flags;

	xa_lock_irqsave(&rxe->ahs, flags);
	rxe_path_to_attr(rxe, &to_rxe_ah(ibah)->path, attr);
	xa_unlock_irqrestore(&rxe->ahs, flags);
	return 0;
}

int rxe_destroy_ah(struct ib_ah *ibah, u32 destroy_flags)
{
	struct rxe_dev *rxe = to_rxe(ibah->device);
	unsigned long flags;

	xa_lock_irqsave(&rxe->ahs, flags);
	__xa_erase(&rxe->ahs, to_rxe_ah(ibah)->number);
	xa_unlock_irqrestore(&rxe->ahs, flags);
	rxe_quota_put(rxe, RXE_OBJECT_AH);
	return 0;
}

/* Such an address has no room for a LID. */
static int path_from_av(struct rxe_dev *rxe, const struct rxe_abi_av *av,
			struct rxe_path *path)
{
	struct rdma_ah_attr attr = {};
	int err;

	if (rxe_is_ib(rxe))
		return -EINVAL;

	rdma_ah_set_grh(&attr, NULL, av->flow_label, av->sgid_index,
			av->hop_limit, av->traffic_class);
	memcpy(&attr.grh.dgid, av->dgid, sizeof(attr.grh.dgid));
	attr.grh.sgid_attr = rdma_get_gid_attr(&rxe->ibdev, RXE_PORT,
					       av->sgid_index);
	if (IS_ERR(attr.grh.sgid_attr))
		return PTR_ERR(attr.grh.sgid_attr);

	err = rxe_path_init(rxe, path, &attr);
	rdma_put_gid_attr(attr.grh.sgid_attr);
	return err;
}

/* Where a UD work request of a QP in @pd is going. */
int rxe_ah_find_path(struct ib_pd *pd, const struct rxe_abi_send_wr *wr,
		     struct rxe_path *path)
{
	struct rxe_dev *rxe = to_rxe(pd->device);
	unsigned long flags;
	struct rxe_ah *ah;
	int err = -EINVAL;

	if (!wr->ud.ah)
		return path_from_av(rxe, &wr->ud.av, path);

	xa_lock_irqsave(&rxe->ahs, flags);
	ah = xa_load(&rxe->ahs, wr->ud.ah);
	if (ah && ah->ibah.pd == pd) {
		*path = ah->path;
		err = 0;
	}
	xa_unlock_irqrestore(&rxe->ahs, flags);
	return err;
}
