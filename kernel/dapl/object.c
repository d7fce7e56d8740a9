// SPDX-License-Identifier: GPL-2.0-only
/* What all handles have in common. */
#include "provider.h"

void dapl_object_init(struct dapl_object *obj, struct dat_ia *ia,
		      enum dat_handle_type type)
{
	obj->dat.ops = &dapl_ops;
	obj->dat.type = type;
	obj->ia = ia;
	refcount_set(&obj->users, 1);
}

/* From here on, revoking and closing the IA find it. */
void dapl_publish(struct dapl_object *obj)
{
	struct dat_ia *ia = obj->ia;

	spin_lock_bh(&ia->lock);
	list_add_tail(&obj->node, &ia->handles[obj->dat.type]);
	spin_unlock_bh(&ia->lock);
}

void dapl_unpublish(struct dapl_object *obj)
{
	lockdep_assert_held(&obj->ia->mutex);

	spin_lock_bh(&obj->ia->lock);
	list_del(&obj->node);
	spin_unlock_bh(&obj->ia->lock);
}

/* Takes the IA's mutex, unless the device has gone. */
u32 dapl_lock_device(struct dat_ia *ia)
{
	mutex_lock(&ia->mutex);
	if (ia->device)
		return DAT_SUCCESS;
	mutex_unlock(&ia->mutex);
	return DAT_ABORT;
}

/*
 * A free waits for the upcalls that are looking at the handle, and those may still
 * call us with it. The answer holds for as long as the IA's mutex does.
 */
bool dapl_is_retired(const struct dapl_object *obj)
{
	return !refcount_read(&obj->users);
}

bool dapl_owns(const struct dat_ia *ia, const void *handle,
	       enum dat_handle_type type)
{
	const struct dapl_object *obj = handle;

	return dat_handle_is(handle, type) && obj->dat.ops == &dapl_ops &&
	       obj->ia == ia && !dapl_is_retired(obj);
}

/* Keep @handle, which may be NULL, from being freed. */
void dapl_hold(void *handle)
{
	struct dapl_object *obj = handle;

	if (obj)
		refcount_inc(&obj->users);
}

void dapl_drop(void *handle)
{
	struct dapl_object *obj = handle;

	if (obj)
		refcount_dec(&obj->users);
}

/*
 * All of a free but the memory, unless something depends on the handle. @revoke
 * gives back what it has on the device, and finds nothing if the IA has done so.
 */
u32 dapl_retire(struct dapl_object *obj, void (*revoke)(void *handle))
{
	struct dat_ia *ia = obj->ia;

	mutex_lock(&ia->mutex);
	if (!refcount_dec_if_one(&obj->users)) {
		mutex_unlock(&ia->mutex);
		return DAT_INVALID_STATE;
	}
	revoke(obj);
	dapl_unpublish(obj);
	dapl_withdraw_events(obj);
	mutex_unlock(&ia->mutex);

	dapl_await_upcalls(obj);
	return DAT_SUCCESS;
}

/* For an error of the RDMA core. */
u32 dapl_error(int err)
{
	switch (err) {
	case 0:
		return DAT_SUCCESS;
	case -EINVAL:
		return DAT_INVALID_PARAMETER;
	case -EOPNOTSUPP:
		return DAT_MODEL_NOT_SUPPORTED;
	case -EADDRINUSE:
		return DAT_CONN_QUAL_IN_USE;
	case -EADDRNOTAVAIL:
	case -ENODEV:
		return DAT_INVALID_ADDRESS;
	case -EINTR:
		return DAT_INTERRUPTED_CALL;
	default:
		return DAT_INSUFFICIENT_RESOURCES;
	}
}
