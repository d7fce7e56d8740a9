// SPDX-License-Identifier: GPL-2.0-only
/* Event dispatchers: a ring, and the work that makes upcalls from it. */
#include <linux/wait_bit.h>

#include "provider.h"

#define UPCALL_BUDGET 64

/* A full asynchronous dispatcher can still say so, and that the adapter is gone. */
enum {
	OWN_OVERFLOW = 1,
	CATASTROPHE,
	SPARE_SLOTS = CATASTROPHE
};

static struct dat_event *slot(const struct dat_evd *evd, u32 index)
{
	return &evd->ring[(evd->first + index) % (evd->qlen + SPARE_SLOTS)];
}

/* The handle that an event is about, if any. */
static void *subject_of(const struct dat_event *event)
{
	const union dat_event_data *data = &event->event_data;

	switch (event->event_number) {
	case DAT_DTO_COMPLETION_EVENT:
		return data->dto_completion_event_data.ep_handle;
	case DAT_RMR_BIND_COMPLETION_EVENT:
		return data->rmr_completion_event_data.rmr_handle;
	case DAT_CONNECTION_REQUEST_EVENT:
		return data->cr_arrival_event_data.sp_handle;
	case DAT_CONNECTION_EVENT_ESTABLISHED ... DAT_CONNECTION_EVENT_UNREACHABLE:
		return data->connect_event_data.ep_handle;
	case DAT_ASYNC_ERROR_EVD_OVERFLOW ... DAT_ASYNC_SRQ_LOW_WATERMARK:
		return data->asynch_error_event_data.dat_handle;
	default:
		return NULL;
	}
}

static void wake(struct dat_evd *evd)
{
	lockdep_assert_held(&evd->lock);

	if (evd->count && evd->policy > DAT_UPCALL_DISABLE)
		queue_work(evd->obj.ia->upcall_wq, &evd->work);
}

static bool push(struct dat_evd *evd, const struct dat_event *event, u32 spare,
		 bool notify)
{
	struct dat_event *entry = slot(evd, evd->count);

	if (evd->count >= evd->qlen + spare)
		return false;
	*entry = *event;
	entry->evd_handle = evd;
	evd->count++;
	if (notify)
		wake(evd);
	return true;
}

static bool pop(struct dat_evd *evd, struct dat_event *event)
{
	if (!evd->count)
		return false;
	*event = *slot(evd, 0);
	evd->first = slot(evd, 1) - evd->ring;
	evd->count--;
	evd->overflowed = false;
	return true;
}

/* For an event whose maker has something better to do than to lose it. */
bool dapl_evd_offer(struct dat_evd *evd, const struct dat_event *event,
		    bool notify)
{
	bool taken;

	spin_lock_bh(&evd->lock);
	taken = push(evd, event, 0, notify);
	spin_unlock_bh(&evd->lock);
	return taken;
}

/* Returns true for the first event that is lost since one was taken. */
static bool push_or_lose(struct dat_evd *evd, const struct dat_event *event,
			 u32 spare, bool notify)
{
	bool news = false;

	spin_lock_bh(&evd->lock);
	if (!push(evd, event, spare, notify)) {
		news = !evd->overflowed;
		evd->overflowed = true;
		wake(evd);
	}
	spin_unlock_bh(&evd->lock);
	return news;
}

/* Tell the consumer something about @obj, on the asynchronous dispatcher. */
void dapl_raise(struct dapl_object *obj, enum dat_event_number number,
		int reason)
{
	struct dat_evd *async = obj->ia->async_evd;
	struct dat_event event = {
		.event_number = number,
		.event_data.asynch_error_event_data = { obj, reason },
	};
	u32 spare = number == DAT_ASYNC_ERROR_IA_CATASTROPHIC ? CATASTROPHE : 0;

	if (!push_or_lose(async, &event, spare, true))
		return;

	event.event_number = DAT_ASYNC_ERROR_EVD_OVERFLOW;
	event.event_data.asynch_error_event_data =
		(struct dat_asynch_error_event_data){ async,
						      DAT_EVD_OVERFLOW_ERROR };
	push_or_lose(async, &event, OWN_OVERFLOW, true);
}

/* @evd may be NULL, if the consumer does not care. */
void dapl_evd_post(struct dat_evd *evd, const struct dat_event *event,
		   bool notify)
{
	if (evd && push_or_lose(evd, event, 0, notify))
		dapl_raise(&evd->obj, DAT_ASYNC_ERROR_EVD_OVERFLOW,
			   DAT_EVD_OVERFLOW_ERROR);
}

static void let_subject_go(struct dat_evd *evd)
{
	struct dapl_object *subject = evd->subject;

	evd->subject = NULL;
	/* The address is only a key, so the subject may be gone by the wakeup. */
	if (subject && atomic_dec_and_test(&subject->upcalls))
		wake_up_var(&subject->upcalls);
}

static bool make_upcall(struct dat_evd *evd)
{
	struct dat_upcall_object upcall;
	struct dat_event event;
	bool due, more;

	spin_lock_bh(&evd->lock);
	due = evd->policy > DAT_UPCALL_DISABLE &&
	      !READ_ONCE(evd->obj.ia->closing) && pop(evd, &event);
	evd->subject = due ? subject_of(&event) : NULL;
	if (evd->subject)
		atomic_inc(&evd->subject->upcalls);
	upcall = evd->upcall;
	more = evd->count;
	spin_unlock_bh(&evd->lock);

	if (due)
		upcall.upcall_func(upcall.instance_data, &event, more);
	let_subject_go(evd);
	return due;
}

static void deliver(struct work_struct *work)
{
	struct dat_evd *evd = container_of(work, struct dat_evd, work);
	int budget;

	for (budget = UPCALL_BUDGET; budget; budget--) {
		if (!make_upcall(evd))
			return;
	}
	cond_resched();
	spin_lock_bh(&evd->lock);
	wake(evd);
	spin_unlock_bh(&evd->lock);
}

/* The dispatcher whose upcall has called us, if any. */
struct dat_evd *dapl_upcalling_evd(void)
{
	struct work_struct *work = current_work();

	if (!work || work->func != deliver)
		return NULL;
	return container_of(work, struct dat_evd, work);
}

static void withdraw_from(struct dat_evd *evd, const struct dapl_object *obj)
{
	u32 i, kept = 0;

	spin_lock_bh(&evd->lock);
	for (i = 0; i < evd->count; i++) {
		struct dat_event *event = slot(evd, i);
		union dat_event_data *data = &event->event_data;

		if (subject_of(event) != obj)
			*slot(evd, kept++) = *event;
		else if (event->event_number == DAT_CONNECTION_REQUEST_EVENT)
			data->cr_arrival_event_data.cr_handle->unseen = true;
	}
	evd->count = kept;
	spin_unlock_bh(&evd->lock);
}

/* @obj makes no more events. Take back those that the consumer has not seen. */
void dapl_withdraw_events(struct dapl_object *obj)
{
	struct dat_evd *evd;

	lockdep_assert_held(&obj->ia->mutex);

	switch (obj->dat.type) {
	case DAT_HANDLE_TYPE_EVD:
	case DAT_HANDLE_TYPE_SRQ:
		withdraw_from(obj->ia->async_evd, obj);
		break;
	case DAT_HANDLE_TYPE_PSP:
	case DAT_HANDLE_TYPE_RSP:
		withdraw_from(container_of(obj, struct dat_sp, obj)->evd, obj);
		break;
	case DAT_HANDLE_TYPE_EP:
	case DAT_HANDLE_TYPE_RMR:
		/* Neither remembers every dispatcher that it has fed. */
		dapl_for_each(evd, obj->ia, EVD) {
			withdraw_from(evd, obj);
			cond_resched();
		}
		break;
	default:
		break;
	}
}

/* And then wait for those that it is looking at, other than in this very call. */
void dapl_await_upcalls(struct dapl_object *obj)
{
	struct dat_evd *caller = dapl_upcalling_evd();

	if (caller && caller->subject == obj)
		let_subject_go(caller);
	wait_var_event(&obj->upcalls, !atomic_read(&obj->upcalls));
}

/* Whether @evd, which may be NULL, can be given a stream of events. */
bool dapl_evd_takes(const struct dat_ia *ia, const struct dat_evd *evd,
		    enum dat_evd_flags stream)
{
	return !evd ||
	       (dapl_owns(ia, evd, DAT_HANDLE_TYPE_EVD) && evd->flags & stream);
}

static bool policy_is_valid(enum dat_upcall_policy policy,
			    const struct dat_upcall_object *upcall)
{
	if (policy == DAT_UPCALL_SINGLE_INSTANCE || policy == DAT_UPCALL_MANY)
		return upcall && upcall->upcall_func;
	return policy == DAT_UPCALL_DISABLE || policy == DAT_UPCALL_TEARDOWN;
}

static u32 alloc_ring(int qlen, struct dat_event **ring)
{
	if (qlen <= 0 || qlen > DAPL_MAX_QLEN)
		return DAT_INVALID_PARAMETER;
	*ring = kvcalloc(qlen + SPARE_SLOTS, sizeof(**ring), GFP_KERNEL);
	return *ring ? DAT_SUCCESS : DAT_INSUFFICIENT_RESOURCES;
}

u32 dapl_evd_kcreate(struct dat_ia *ia, int min_qlen,
		     enum dat_upcall_policy policy,
		     const struct dat_upcall_object *upcall,
		     enum dat_evd_flags flags, struct dat_evd **result)
{
	struct dat_evd *evd;
	u32 ret;

	if (!policy_is_valid(policy, upcall) || !flags ||
	    flags & ~(DAT_EVD_DEFAULT_FLAG | DAT_EVD_SOFTWARE_FLAG))
		return DAT_INVALID_PARAMETER;

	evd = kzalloc(sizeof(*evd), GFP_KERNEL);
	if (!evd)
		return DAT_INSUFFICIENT_RESOURCES;
	dapl_object_init(&evd->obj, ia, DAT_HANDLE_TYPE_EVD);
	INIT_WORK(&evd->work, deliver);
	spin_lock_init(&evd->lock);
	evd->flags = flags;
	evd->qlen = min_qlen;
	evd->policy = policy;
	if (upcall)
		evd->upcall = *upcall;

	ret = alloc_ring(min_qlen, &evd->ring) ?: dapl_lock_device(ia);
	if (ret) {
		dapl_evd_destroy(evd);
		return ret;
	}
	dapl_publish(&evd->obj);
	mutex_unlock(&ia->mutex);
	*result = evd;
	return DAT_SUCCESS;
}

u32 dapl_evd_modify_upcall(struct dat_evd *evd, enum dat_upcall_policy policy,
			   const struct dat_upcall_object *upcall)
{
	bool valid;

	spin_lock_bh(&evd->lock);
	valid = policy_is_valid(policy, upcall ?: &evd->upcall);
	if (valid) {
		evd->policy = policy;
		if (upcall)
			evd->upcall = *upcall;
		wake(evd);
	}
	spin_unlock_bh(&evd->lock);
	if (!valid)
		return DAT_INVALID_PARAMETER;

	if (policy == DAT_UPCALL_TEARDOWN && dapl_upcalling_evd() != evd)
		flush_work(&evd->work);
	return DAT_SUCCESS;
}

u32 dapl_evd_resize(struct dat_evd *evd, int min_qlen)
{
	struct dat_event *ring;
	u32 i, ret = alloc_ring(min_qlen, &ring);

	if (ret)
		return ret;

	spin_lock_bh(&evd->lock);
	if (evd->count > min_qlen) {
		ret = DAT_INVALID_STATE;
	} else {
		for (i = 0; i < evd->count; i++)
			ring[i] = *slot(evd, i);
		swap(evd->ring, ring);
		evd->first = 0;
		evd->qlen = min_qlen;
		evd->overflowed = false;
	}
	spin_unlock_bh(&evd->lock);
	kvfree(ring);
	return ret;
}

u32 dapl_evd_query(struct dat_evd *evd, struct dat_evd_param *param)
{
	spin_lock_bh(&evd->lock);
	*param = (struct dat_evd_param){
		.ia_handle = evd->obj.ia,
		.evd_qlen = evd->qlen,
		.upcall_policy = evd->policy,
		.upcall = evd->upcall,
		.evd_flags = evd->flags,
	};
	spin_unlock_bh(&evd->lock);
	return DAT_SUCCESS;
}

u32 dapl_evd_dequeue(struct dat_evd *evd, struct dat_event *event)
{
	bool found;

	spin_lock_bh(&evd->lock);
	found = pop(evd, event);
	spin_unlock_bh(&evd->lock);
	return found ? DAT_SUCCESS : DAT_QUEUE_EMPTY;
}

u32 dapl_evd_post_se(struct dat_evd *evd, const struct dat_event *event)
{
	if (!(evd->flags & DAT_EVD_SOFTWARE_FLAG))
		return DAT_INVALID_HANDLE;
	if (event->event_number != DAT_SOFTWARE_EVENT)
		return DAT_INVALID_PARAMETER;
	return dapl_evd_offer(evd, event, true) ? DAT_SUCCESS : DAT_QUEUE_FULL;
}

void dapl_evd_destroy(struct dat_evd *evd)
{
	kvfree(evd->ring);
	kfree(evd);
}

/* What is left in the ring is the consumer's own, or of its former feeders. */
static void silence(void *handle)
{
	struct dat_evd *evd = handle;

	spin_lock_bh(&evd->lock);
	evd->policy = DAT_UPCALL_TEARDOWN;
	evd->count = 0;
	spin_unlock_bh(&evd->lock);
}

u32 dapl_evd_free(struct dat_evd *evd)
{
	u32 ret;

	if (dapl_upcalling_evd() == evd)
		return DAT_INVALID_STATE;
	ret = dapl_retire(&evd->obj, silence);
	if (ret)
		return ret;
	cancel_work_sync(&evd->work);
	dapl_evd_destroy(evd);
	return DAT_SUCCESS;
}
