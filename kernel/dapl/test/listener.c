// SPDX-License-Identifier: GPL-2.0-only
/* A service point, and the requests that wait for its task. */
#include "kdapltest.h"

static void request_arrived(void *data, const struct dat_event *event,
			    bool more)
{
	struct dat_cr *cr = event->event_data.cr_arrival_event_data.cr_handle;
	struct dt_listener *listener = data;

	if (kfifo_put(&listener->requests, cr))
		wake_up(&listener->task->wait);
	else
		dat_cr_reject(cr);
}

/* If this fails, @listener needs no closing, but may have one. */
u32 dt_listener_open(struct dt_listener *listener, struct dt_task *task,
		     u16 port, struct dat_ep *reserved_for)
{
	struct dat_upcall_object upcall = { listener, request_arrived };
	struct dat_ia *ia = task->run->ia;
	u32 ret;

	*listener = (struct dt_listener){ .task = task,
					  .reserved = reserved_for };
	INIT_KFIFO(listener->requests);

	ret = dat_evd_kcreate(ia, kfifo_size(&listener->requests),
			      DAT_UPCALL_SINGLE_INSTANCE, &upcall,
			      DAT_EVD_CR_FLAG, &listener->evd);
	if (ret)
		return ret;

	if (reserved_for)
		ret = dat_rsp_create(ia, port, reserved_for, listener->evd,
				     &listener->sp);
	else
		ret = dat_psp_create(ia, port, listener->evd,
				     DAT_PSP_CONSUMER_FLAG, &listener->sp);
	if (ret)
		dt_listener_close(listener);
	return ret;
}

void dt_listener_close(struct dt_listener *listener)
{
	struct dat_cr *cr;

	if (!listener->evd)
		return;

	if (listener->sp && listener->reserved)
		dat_rsp_free(listener->sp);
	else if (listener->sp)
		dat_psp_free(listener->sp);
	while (kfifo_get(&listener->requests, &cr))
		dat_cr_reject(cr);
	dat_evd_free(listener->evd);
	listener->evd = NULL;
}
