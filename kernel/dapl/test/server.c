// SPDX-License-Identifier: GPL-2.0-only
/*
 * Serves clients until one says to quit. Each has a task and a protection zone of
 * its own, so none can hold up another, or use another's keys.
 */
#include <linux/inet.h>
#include <linux/slab.h>

#include "kdapltest.h"

#define DT_MAX_CLIENTS 16

struct dt_server {
	struct dt_task *task;
	struct dt_listener listener;
	unsigned int clients;
	bool quit;
};

struct dt_client {
	struct dt_task task;
	struct dt_server *server;
	char address[INET6_ADDRSTRLEN];
	struct dat_cr *cr; /* until it is accepted */
	struct dat_pz *pz;
	struct dt_channel control;
	struct kdapltest_plan plan;
};

static int hear_request(struct dt_client *client)
{
	struct dt_channel *control = &client->control;
	struct dat_cr *cr = client->cr;
	const char *fault;
	int err;

	err = dt_channel_expect(control, DT_SLOT_IN, DT_CONTROL_SIZE);
	err = err ?: dt_channel_expect(control, DT_SLOT_SPARE, DT_CONTROL_SIZE);
	if (err)
		return err;

	client->cr = NULL;
	err = dt_channel_accept(control, cr) ?: dt_channel_receive(control);
	err = err ?: dt_channel_receive(control);
	if (err)
		return err;

	fault = dt_get_request(dt_channel_slot(control, DT_SLOT_IN),
			       dt_channel_slot(control, DT_SLOT_SPARE),
			       &client->plan);
	return fault ? dt_fail(&client->task, "refused: %s", fault) : 0;
}

static int reply(struct dt_channel *control, u16 first_port)
{
	int err;

	dt_put_reply(dt_channel_slot(control, DT_SLOT_OUT), first_port);
	err = dt_channel_send(control, DT_SLOT_OUT, DT_CONTROL_SIZE);
	return err ?: dt_channel_hang_up(control);
}

static int run_test(struct dt_client *client)
{
	struct dt_test test;
	u16 first_port;
	int err;

	err = dt_test_create(&test, &client->task, &client->plan, client->pz,
			     true);
	err = err ?: dt_test_listen(&test, &first_port);
	err = err ?: reply(&client->control, first_port);
	err = err ?: dt_test_run(&test, first_port);
	dt_test_free(&test);
	if (!err)
		dt_say(&client->task, "Passed");
	return err;
}

static int serve(struct dt_client *client)
{
	int err;

	err = dt_channel_create(&client->control, &client->task, client->pz,
				DT_CONTROL_CHANNEL);
	err = err ?: hear_request(client);
	if (err)
		return err;

	if (client->plan.type != KDAPLTEST_QUIT)
		return run_test(client);

	dt_say(&client->task, "Asked to quit");
	WRITE_ONCE(client->server->quit, true);
	return reply(&client->control, 0);
}

static int client_work(struct dt_task *task)
{
	struct dt_client *client = container_of(task, struct dt_client, task);
	int err;

	dt_debug(task, "Accepting");
	err = dt_check(task, "create a protection zone",
		       dat_pz_create(task->run->ia, &client->pz));
	if (!err) {
		err = serve(client);
		dt_channel_free(&client->control);
		dat_pz_free(client->pz);
	}
	if (client->cr)
		dat_cr_reject(client->cr);
	return err;
}

static bool start_client(struct dt_server *server, struct dat_cr *cr)
{
	struct dat_cr_param request;
	struct dt_client *client;

	if (server->clients == DT_MAX_CLIENTS || dat_cr_query(cr, &request))
		return false;

	client = kzalloc(sizeof(*client), GFP_KERNEL);
	if (!client)
		return false;

	snprintf(client->address, sizeof(client->address), "%pISc",
		 request.remote_ia_address_ptr);
	dt_task_init(&client->task, server->task->run, server->task);
	client->task.peer = client->address;
	client->server = server;
	client->cr = cr;
	client->control.is_control = true;
	if (dt_task_start(&client->task, client_work)) {
		kfree(client);
		return false;
	}
	server->clients++;
	return true;
}

/* A client's failure is its own: it has been reported, and the server goes on. */
static void reap_clients(struct dt_server *server)
{
	struct dt_task *task;

	while ((task = dt_task_done_child(server->task))) {
		dt_task_join(task);
		kfree(container_of(task, struct dt_client, task));
		server->clients--;
	}
}

static bool has_work(struct dt_server *server)
{
	return !kfifo_is_empty(&server->listener.requests) ||
	       dt_task_done_child(server->task);
}

int dt_server(struct dt_task *task)
{
	const struct kdapltest_request *request = &task->run->request;
	struct dt_server server = { .task = task };
	struct dat_cr *cr;
	int err;
	u32 ret;

	ret = dt_listener_open(&server.listener, task, request->port, NULL);
	if (ret)
		return dt_fail(task, "cannot listen on port %u of %s: %s",
			       request->port, request->adapter,
			       dt_return_name(ret));
	dt_say(task, "Listening on port %u of %s", request->port,
	       request->adapter);

	do {
		err = dt_task_wait(task, has_work(&server),
				   MAX_SCHEDULE_TIMEOUT);
		reap_clients(&server);
		if (kfifo_get(&server.listener.requests, &cr) &&
		    !start_client(&server, cr))
			dat_cr_reject(cr);
	} while (!err && !READ_ONCE(server.quit));

	dt_listener_close(&server.listener);
	while (server.clients) {
		wait_event_idle(task->wait, dt_task_done_child(task));
		reap_clients(&server);
	}
	return err;
}
