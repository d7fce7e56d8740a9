// SPDX-License-Identifier: GPL-2.0-only
/* Dispatchers, upcalls, and the loss of the adapter. */
#include "consumer.h"

static bool a_full_dispatcher_reports_its_overflow(struct rig *rig)
{
	struct dat_asynch_error_event_data *error =
		&rig->event.event_data.asynch_error_event_data;
	int i;

	CHECK(connect_ends(rig));
	for (i = 0; i <= QUEUE; i++) {
		OK(post_receive(&rig->server, 1, i));
		OK(post_send(&rig->client, 1, i, DAT_COMPLETION_SUPPRESS_FLAG));
	}
	EQUAL(next_event(rig, rig->async), DAT_ASYNC_ERROR_EVD_OVERFLOW);
	CHECK(error->dat_handle == rig->server.evd);

	FAILS(dat_evd_resize(rig->server.evd, QUEUE - 1), DAT_INVALID_STATE);
	OK(dat_evd_resize(rig->server.evd, 2 * QUEUE));
	for (i = 0; i < QUEUE; i++)
		CHECK(completes(rig, &rig->server, i, DAT_DTO_SUCCESS));
	CHECK(is_empty(rig->server.evd) && is_empty(rig->async));
	return true;
}

static bool software_events_are_refused_not_lost(struct rig *rig)
{
	struct dat_event event = { .event_number = DAT_SOFTWARE_EVENT };
	struct dat_evd *evd;

	OK(dat_evd_kcreate(rig->ia, 1, DAT_UPCALL_DISABLE, NULL,
			   DAT_EVD_SOFTWARE_FLAG, &evd));
	event.event_data.software_event_data.pointer = rig;
	OK(dat_evd_post_se(evd, &event));
	FAILS(dat_evd_post_se(evd, &event), DAT_QUEUE_FULL);
	EQUAL(next_event(rig, evd), DAT_SOFTWARE_EVENT);
	CHECK(rig->event.event_data.software_event_data.pointer == rig);
	CHECK(is_empty(evd) && is_empty(rig->async));
	return true;
}

static atomic_t entered, returned;
static u32 from_upcall[2];

static void dawdle(void *data, const struct dat_event *event, bool more)
{
	atomic_inc(&entered);
	msleep(200);
	atomic_inc(&returned);
}

static void free_all(void *data, const struct dat_event *event, bool more)
{
	struct end *end = data;

	from_upcall[0] = dat_ep_free(end->ep);
	from_upcall[1] = dat_evd_free(end->evd);
	atomic_inc(&returned);
}

/* Leaves the client's dispatcher with several events, and turns upcalls on. */
static bool start_upcalls(struct rig *rig, struct dat_upcall_object upcall)
{
	int i;

	atomic_set(&entered, 0);
	atomic_set(&returned, 0);
	CHECK(connect_ends(rig));
	for (i = 0; i < QUEUE - 1; i++)
		OK(post_receive(&rig->client, 1, i));
	OK(dat_ep_disconnect(rig->client.ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK(eventually(state_of(rig->client.ep) ==
			 DAT_EP_STATE_DISCONNECTED));
	OK(dat_evd_modify_upcall(rig->client.evd, DAT_UPCALL_SINGLE_INSTANCE,
				 &upcall));
	return true;
}

static bool no_upcall_follows_a_free(struct rig *rig)
{
	int seen;

	CHECK(start_upcalls(rig, (struct dat_upcall_object){ NULL, dawdle }));
	CHECK(eventually(atomic_read(&entered)));
	OK(dat_ep_free(rig->client.ep));
	seen = atomic_read(&returned);
	CHECK(is_empty(rig->client.evd));
	OK(dat_evd_free(rig->client.evd));
	EQUAL(atomic_read(&entered), seen);
	return true;
}

static bool no_upcall_follows_a_close(struct rig *rig)
{
	CHECK(start_upcalls(rig, (struct dat_upcall_object){ NULL, dawdle }));
	CHECK(eventually(atomic_read(&entered)));
	OK(dat_ia_close(rig->ia, DAT_CLOSE_ABRUPT_FLAG));
	rig->ia = NULL;
	EQUAL(atomic_read(&returned), atomic_read(&entered));
	return true;
}

static bool an_upcall_frees_its_endpoint(struct rig *rig)
{
	CHECK(start_upcalls(rig, (struct dat_upcall_object){ &rig->client,
							     free_all }));
	CHECK(eventually(atomic_read(&returned)));
	OK(dat_evd_free(rig->client.evd));
	EQUAL(atomic_read(&returned), 1);
	OK(from_upcall[0]);
	FAILS(from_upcall[1], DAT_INVALID_STATE);
	return true;
}

static bool is_told_of_the_end(struct rig *rig, struct end *end)
{
	u32 number;

	CHECK(completes(rig, end, 1, DAT_DTO_ERR_FLUSHED));
	number = next_event(rig, end->evd);
	CHECK(number == DAT_CONNECTION_EVENT_BROKEN ||
	      number == DAT_CONNECTION_EVENT_DISCONNECTED);
	OK(dat_ep_free(end->ep));
	OK(dat_lmr_free(end->lmr));
	OK(dat_evd_free(end->evd));
	return true;
}

/* The test removes the device once it sees the connection. */
static bool awaits_removal(struct rig *rig)
{
	struct dat_pz *pz;

	OK(post_receive(&rig->client, 1, 1));
	OK(post_receive(&rig->server, 1, 1));
	CHECK(connect_ends(rig));
	OK(dat_psp_free(rig->psp));

	pr_info("consumer: ready for removal\n");
	EQUAL(next_event(rig, rig->async), DAT_ASYNC_ERROR_IA_CATASTROPHIC);
	FAILS(dat_pz_create(rig->ia, &pz), DAT_ABORT);
	CHECK(is_told_of_the_end(rig, &rig->client));
	CHECK(is_told_of_the_end(rig, &rig->server));
	OK(dat_evd_free(rig->requests));
	OK(dat_pz_free(rig->pz));
	OK(dat_ia_close(rig->ia, DAT_CLOSE_GRACEFUL_FLAG));
	rig->ia = NULL;
	return true;
}

const struct test_case event_cases[] = {
	CASE(a_full_dispatcher_reports_its_overflow),
	CASE(software_events_are_refused_not_lost),
	CASE(no_upcall_follows_a_free),
	CASE(no_upcall_follows_a_close),
	CASE(an_upcall_frees_its_endpoint),
	CASE(awaits_removal),
	{}
};
