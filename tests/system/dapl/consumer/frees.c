// SPDX-License-Identifier: GPL-2.0-only
/* A free waits for an upcall, which then uses the handle that its event names. */
#include "consumer.h"

static struct dat_evd *evd;
static struct dat_rmr *rmr;
static struct dat_srq *srq;

static bool (*late_calls)(struct rig *rig);
static bool entered, passed;

static void make_late_calls(void *rig, const struct dat_event *event, bool more)
{
	WRITE_ONCE(entered, true);
	passed = late_calls(rig);
}

static bool enter_upcall(struct rig *rig, struct dat_evd *source,
			 bool (*calls)(struct rig *rig))
{
	struct dat_upcall_object upcall = { rig, make_late_calls };

	late_calls = calls;
	entered = false;
	passed = false;
	OK(dat_evd_modify_upcall(source, DAT_UPCALL_SINGLE_INSTANCE, &upcall));
	return eventually(READ_ONCE(entered));
}

static bool revive_endpoint(struct rig *rig)
{
	struct dat_ep *ep = rig->client.ep;
	struct dat_ep_param param = {};
	struct dat_sp *rsp;

	CHECK(eventually(DAT_GET_TYPE(dat_ep_modify(ep, 0, &param)) ==
			 DAT_INVALID_HANDLE));
	OK(dat_ep_reset(ep));
	FAILS(call(rig, PORT, DAT_TIMEOUT_INFINITE, ""), DAT_INVALID_HANDLE);
	FAILS(dat_rsp_create(rig->ia, PORT + 1, ep, rig->requests, &rsp),
	      DAT_INVALID_HANDLE);
	return true;
}

static bool a_freed_endpoint_stays_freed(struct rig *rig)
{
	CHECK(connect_ends(rig));
	OK(dat_ep_disconnect(rig->client.ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK(enter_upcall(rig, rig->client.evd, revive_endpoint));
	OK(dat_ep_free(rig->client.ep));
	return passed;
}

static u32 bind(struct rig *rig)
{
	struct dat_lmr_triplet window = part(&rig->server, 0, 1);
	u32 context;

	return dat_rmr_bind(rmr, &window, DAT_MEM_PRIV_REMOTE_WRITE_FLAG,
			    rig->server.ep, COOKIE(1), NO_FLAGS, &context);
}

static bool revive_region(struct rig *rig)
{
	struct dat_rmr_param param;

	CHECK(eventually(!dat_rmr_query(rmr, &param) &&
			 !param.lmr_triplet.segment_length));
	FAILS(bind(rig), DAT_INVALID_HANDLE);
	return true;
}

static bool a_freed_region_stays_freed(struct rig *rig)
{
	CHECK(connect_ends(rig));
	OK(dat_rmr_create(rig->pz, &rmr));
	OK(bind(rig));
	CHECK(enter_upcall(rig, rig->server.evd, revive_region));
	OK(dat_rmr_free(rmr));
	return passed;
}

static bool revive_queue(struct rig *rig)
{
	struct dat_srq_param param;
	struct dat_ep *ep;

	CHECK(eventually(!dat_srq_query(srq, &param) &&
			 param.srq_state == DAT_SRQ_STATE_ERROR));
	FAILS(dat_srq_set_lw(srq, 1), DAT_ABORT);
	FAILS(dat_srq_resize(srq, 8), DAT_ABORT);
	FAILS(dat_ep_create_with_srq(rig->ia, rig->pz, rig->server.evd, NULL,
				     NULL, srq, NULL, &ep),
	      DAT_INVALID_HANDLE);
	return true;
}

static bool a_freed_queue_stays_freed(struct rig *rig)
{
	struct dat_srq_attr attr = { .max_recv_dtos = 2, .max_recv_iov = 1 };

	OK(dat_srq_create(rig->ia, rig->pz, &attr, &srq));
	OK(dat_srq_set_lw(srq, 1));
	CHECK(enter_upcall(rig, rig->async, revive_queue));
	OK(dat_srq_free(srq));
	return passed;
}

static bool revive_dispatcher(struct rig *rig)
{
	struct dat_evd_param param;
	struct dat_ep *ep;

	CHECK(eventually(!dat_evd_query(evd, &param) &&
			 param.upcall_policy == DAT_UPCALL_TEARDOWN));
	FAILS(dat_ep_create(rig->ia, rig->pz, evd, NULL, NULL, NULL, &ep),
	      DAT_INVALID_HANDLE);
	return true;
}

static bool a_freed_dispatcher_stays_freed(struct rig *rig)
{
	struct end *client = &rig->client;
	int i;

	evd = client->evd;
	CHECK(connect_ends(rig));
	for (i = 0; i < QUEUE; i++)
		OK(post_receive(client, 1, i));
	OK(dat_ep_disconnect(client->ep, DAT_CLOSE_ABRUPT_FLAG));
	CHECK(enter_upcall(rig, rig->async, revive_dispatcher));
	OK(dat_ep_free(client->ep));
	OK(dat_evd_free(evd));
	return passed;
}

const struct test_case free_cases[] = { CASE(a_freed_endpoint_stays_freed),
					CASE(a_freed_region_stays_freed),
					CASE(a_freed_queue_stays_freed),
					CASE(a_freed_dispatcher_stays_freed),
					{} };
