// SPDX-License-Identifier: GPL-2.0-only
/* Asks a server for a test, and runs the client's side of it. */
#include "kdapltest.h"

static int converse(struct dt_channel *control, u16 *first_port)
{
	const struct kdapltest_request *request = &control->task->run->request;
	const char *fault;
	int err;

	dt_put_request(dt_channel_slot(control, DT_SLOT_OUT),
		       dt_channel_slot(control, DT_SLOT_SPARE), &request->plan,
		       request->port);

	err = dt_channel_expect(control, DT_SLOT_IN, DT_CONTROL_SIZE);
	err = err ?: dt_channel_connect(control, request->port, "");
	err = err ?: dt_channel_send(control, DT_SLOT_OUT, DT_CONTROL_SIZE);
	err = err ?: dt_channel_send(control, DT_SLOT_SPARE, DT_CONTROL_SIZE);
	err = err ?: dt_channel_receive(control);
	if (err)
		return err;

	fault = dt_get_reply(dt_channel_slot(control, DT_SLOT_IN),
			     &request->plan, first_port);
	if (fault)
		return dt_fail(control->task, "%s", fault);

	/* dapltest's server exits if we hang up before it has seen its reply go. */
	return dt_channel_await_hang_up(control);
}

static int ask(struct dt_task *task, struct dat_pz *pz, u16 *first_port)
{
	struct dt_channel control = { .is_control = true };
	int err;

	err = dt_channel_create(&control, task, pz, DT_CONTROL_CHANNEL);
	err = err ?: converse(&control, first_port);
	dt_channel_free(&control);
	return err;
}

static int ask_and_run(struct dt_task *task, struct dat_pz *pz)
{
	const struct kdapltest_plan *plan = &task->run->request.plan;
	struct dt_test test;
	u16 first_port;
	int err;

	if (plan->type == KDAPLTEST_QUIT)
		return ask(task, pz, &first_port);

	/* What we cannot do ourselves need not trouble the server. */
	err = dt_test_create(&test, task, plan, pz, false);
	err = err ?: ask(task, pz, &first_port);
	err = err ?: dt_test_run(&test, first_port);
	dt_test_free(&test);
	return err;
}

int dt_client(struct dt_task *task)
{
	struct kdapltest_plan *plan = &task->run->request.plan;
	const char *fault = NULL;
	struct dat_pz *pz;
	int err;

	if (plan->type != KDAPLTEST_TRANSACTION)
		plan->flags &= KDAPLTEST_DEBUG | KDAPLTEST_POLL;
	if (plan->flags & KDAPLTEST_VALIDATE)
		fault = dt_plan_add_validation(plan);
	fault = fault ?: dt_plan_check(plan);
	if (fault)
		return dt_fail(task, "%s", fault);

	err = dt_check(task, "create a protection zone",
		       dat_pz_create(task->run->ia, &pz));
	if (err)
		return err;

	err = ask_and_run(task, pz);
	dat_pz_free(pz);
	return err;
}
