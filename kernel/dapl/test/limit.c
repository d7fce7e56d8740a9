// SPDX-License-Identifier: GPL-2.0-only
/*
 * The limit tests. Each makes objects of one kind until it has as many as were asked
 * for, or the provider says that it has no more. Any other refusal is a failure.
 */
#include <linux/mm.h>
#include <linux/slab.h>

#include "kdapltest.h"

#define DT_LIMIT_EVENTS 8
#define DT_EXHAUSTED	(DAT_CLASS_ERROR | DAT_INSUFFICIENT_RESOURCES)

/* Whatever one step made. A base holds what the steps need, on an adapter of its own. */
struct dt_objects {
	struct dat_ia *ia;
	struct dat_pz *pz;
	struct dat_evd *evd;
	struct dat_ep *ep;
	struct dat_sp *rsp;
	struct dat_sp *psp;
	struct dt_buffer buffer;
};

struct dt_step {
	const struct kdapltest_request *request;
	const struct dt_objects *base;
	u32 index;
	u32 port; /* the last that was tried */
};

static u32 make_ia(struct dt_step *step, struct dt_objects *made)
{
	struct dat_evd *async = NULL;

	return dat_ia_open(step->request->adapter, DT_LIMIT_EVENTS, &async,
			   &made->ia);
}

static u32 make_pz(struct dt_step *step, struct dt_objects *made)
{
	return dat_pz_create(step->base->ia, &made->pz);
}

static u32 make_evd(struct dt_step *step, struct dt_objects *made)
{
	return dat_evd_kcreate(step->base->ia, DT_LIMIT_EVENTS,
			       DAT_UPCALL_DISABLE, NULL,
			       DAT_EVD_CR_FLAG | DAT_EVD_CONNECTION_FLAG,
			       &made->evd);
}

static u32 make_ep(struct dt_step *step, struct dt_objects *made)
{
	const struct dt_objects *base = step->base;

	return dat_ep_create(base->ia, base->pz, NULL, NULL, base->evd, NULL,
			     &made->ep);
}

static u32 make_rsp(struct dt_step *step, struct dt_objects *made)
{
	u32 ret = make_ep(step, made);

	if (ret)
		return ret;

	do {
		if (++step->port > U16_MAX)
			return DT_EXHAUSTED;
		ret = dat_rsp_create(step->base->ia, step->port, made->ep,
				     step->base->evd, &made->rsp);
	} while (DAT_GET_TYPE(ret) == DAT_CONN_QUAL_IN_USE);
	return ret;
}

static u32 make_psp(struct dt_step *step, struct dt_objects *made)
{
	u64 port;
	u32 ret;

	ret = dat_psp_create_any(step->base->ia, &port, step->base->evd,
				 DAT_PSP_CONSUMER_FLAG, &made->psp);
	return DAT_GET_TYPE(ret) == DAT_CONN_QUAL_UNAVAILABLE ? DT_EXHAUSTED :
								ret;
}

static u32 make_lmr(struct dt_step *step, struct dt_objects *made)
{
	return dt_buffer_create(&made->buffer, step->base->pz, PAGE_SIZE,
				DAT_MEM_PRIV_NONE_FLAG);
}

static u32 make_receive(struct dt_step *step, struct dt_objects *made)
{
	struct dat_lmr_triplet iov = dt_buffer_part(&step->base->buffer, 0,
						    PAGE_SIZE);

	return dat_ep_post_recv(step->base->ep, 1, &iov, (union dat_context){},
				DAT_COMPLETION_DEFAULT_FLAG);
}

static u32 make_larger_lmr(struct dt_step *step, struct dt_objects *made)
{
	u32 ret = dt_buffer_create(&made->buffer, step->base->pz,
				   PAGE_SIZE << step->index,
				   DAT_MEM_PRIV_NONE_FLAG);

	dt_buffer_free(&made->buffer);
	return DAT_GET_TYPE(ret) == DAT_INVALID_PARAMETER ? DT_EXHAUSTED : ret;
}

static const struct dt_limit {
	const char *what;
	u32 (*make)(struct dt_step *step, struct dt_objects *made);
} limits[KDAPLTEST_LIMIT_COUNT] = {
	[KDAPLTEST_LIMIT_IA] = { "Open adapters", make_ia },
	[KDAPLTEST_LIMIT_PZ] = { "Protection zones", make_pz },
	[KDAPLTEST_LIMIT_EVD] = { "Event dispatchers", make_evd },
	[KDAPLTEST_LIMIT_EP] = { "Endpoints", make_ep },
	[KDAPLTEST_LIMIT_RSP] = { "Reserved service points", make_rsp },
	[KDAPLTEST_LIMIT_PSP] = { "Public service points", make_psp },
	[KDAPLTEST_LIMIT_LMR] = { "Memory regions", make_lmr },
	[KDAPLTEST_LIMIT_RPOST] = { "Posted receives", make_receive },
	[KDAPLTEST_LIMIT_SIZE_LMR] = { "Bytes in a region", make_larger_lmr },
};

static void free_objects(struct dt_objects *objects)
{
	if (objects->psp)
		dat_psp_free(objects->psp);
	if (objects->rsp)
		dat_rsp_free(objects->rsp);
	if (objects->ep)
		dat_ep_free(objects->ep);
	dt_buffer_free(&objects->buffer);
	if (objects->evd)
		dat_evd_free(objects->evd);
	if (objects->pz)
		dat_pz_free(objects->pz);
	if (objects->ia)
		dat_ia_close(objects->ia, DAT_CLOSE_ABRUPT_FLAG);
	*objects = (struct dt_objects){};
}

static u32 make_base(const struct kdapltest_request *request,
		     struct dt_objects *base)
{
	struct dt_step step = { .request = request, .base = base };
	struct dat_ep_param param;
	u32 ret;

	ret = make_ia(&step, base) ?: make_pz(&step, base);
	ret = ret ?: make_evd(&step, base) ?: make_lmr(&step, base);
	ret = ret ?: make_ep(&step, base) ?: dat_ep_query(base->ep, &param);
	if (ret)
		return ret;

	/* As deep a queue as the adapter gives. */
	param.ep_attr.max_recv_dtos = request->max_objects;
	while (dat_ep_modify(base->ep, DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS,
			     &param) &&
	       param.ep_attr.max_recv_dtos > 1)
		param.ep_attr.max_recv_dtos /= 2;
	return DAT_SUCCESS;
}

static int find_limit(struct dt_task *task, const struct dt_limit *limit,
		      const struct dt_objects *bases, struct dt_objects *made)
{
	const struct kdapltest_request *request = &task->run->request;
	struct dt_step step = { .request = request, .port = request->port };
	u32 i, ret = DAT_SUCCESS;
	u64 reached;

	while (step.index < request->max_objects && !ret &&
	       !dt_task_cancelled(task)) {
		step.base = &bases[step.index % request->plan.endpoints];
		ret = limit->make(&step, &made[step.index]);
		step.index += !ret;
		cond_resched();
	}
	for (i = 0; i < request->max_objects; i++) {
		free_objects(&made[i]);
		cond_resched();
	}

	if (dt_task_cancelled(task) || !step.index ||
	    (ret && ret != DT_EXHAUSTED))
		return dt_fail(task, "%s: %s after %u", limit->what,
			       dt_return_name(ret), step.index);

	reached = limit->make == make_larger_lmr ?
			  (u64)PAGE_SIZE << (step.index - 1) :
			  step.index;
	dt_say(task, "%s: %s%llu", limit->what, ret ? "" : "at least ",
	       reached);
	return 0;
}

static int find_limits(struct dt_task *task, struct dt_objects *bases,
		       struct dt_objects *made)
{
	const struct kdapltest_request *request = &task->run->request;
	int err = 0;
	u32 i;

	for (i = 0; i < request->plan.endpoints && !err; i++)
		err = dt_check(task, "prepare an adapter",
			       make_base(request, &bases[i]));
	for (i = 0; i < KDAPLTEST_LIMIT_COUNT && !err; i++)
		if (request->limits & BIT(i))
			err = find_limit(task, &limits[i], bases, made);
	for (i = 0; i < request->plan.endpoints; i++)
		free_objects(&bases[i]);
	return err;
}

int dt_limits(struct dt_task *task)
{
	const struct kdapltest_request *request = &task->run->request;
	u32 width = request->plan.endpoints;
	struct dt_objects *objects;
	int err;

	if (!width || width > KDAPLTEST_MAX_ENDPOINTS ||
	    !request->max_objects ||
	    request->max_objects > KDAPLTEST_MAX_OBJECTS)
		return dt_fail(task,
			       "the width or the maximum is out of range");

	objects = kvcalloc(width + request->max_objects, sizeof(*objects),
			   GFP_KERNEL);
	if (!objects)
		return dt_fail(task, "out of memory");

	err = find_limits(task, objects, objects + width);
	kvfree(objects);
	return err;
}
