// SPDX-License-Identifier: GPL-2.0-only
/* The states of an RC QP: the ways between them, and what each one permits. */
#include "harness.h"

#define BIT(state) (1U << IBV_QPS_##state)

static void reach(struct side *side, enum ibv_qp_state state)
{
	enter_state(side, IBV_QPS_RESET);
	bring_up(side, state < IBV_QPS_RTS ? state : IBV_QPS_RTS);
	if (state > IBV_QPS_RTS)
		enter_state(side, state);
}

CASE(illegal_transitions_are_refused)
{
	static const unsigned int illegal[] = {
		[IBV_QPS_RESET] = BIT(RTR) | BIT(RTS) | BIT(SQD) | BIT(SQE),
		[IBV_QPS_INIT] = BIT(RTS) | BIT(SQD) | BIT(SQE),
		[IBV_QPS_RTR] = BIT(INIT) | BIT(RTR) | BIT(SQD) | BIT(SQE),
		[IBV_QPS_RTS] = BIT(INIT) | BIT(RTR) | BIT(SQE),
		[IBV_QPS_SQD] = BIT(INIT) | BIT(RTR) | BIT(SQE),
		[IBV_QPS_ERR] = ~(BIT(RESET) | BIT(ERR)),
	};

	open_sides(a, b);
	if (!turn(a))
		return;
	for (unsigned int from = 0; from <= IBV_QPS_ERR; from++) {
		if (!illegal[from])
			continue;
		reach(a, from);
		for (unsigned int to = 0; to <= IBV_QPS_ERR; to++) {
			if (illegal[from] & 1 << to && !try_state(a, to))
				fail("went from state %u to %u", from, to);
			check_equal(query_qp(a).qp_state, from);
		}
	}
}

CASE(transition_needs_each_required_attribute)
{
	struct ibv_qp_attr attr;

	open_sides(a, b);
	if (!turn(a))
		return;
	for (unsigned int to = IBV_QPS_INIT; to <= IBV_QPS_RTS; to++) {
		int mask = attributes_for(a, to, &attr);

		for (int bit = IBV_QP_STATE << 1; bit <= mask; bit <<= 1)
			if (mask & bit &&
			    !ibv_modify_qp(a->qp, &attr, mask & ~bit))
				fail("entered state %u without %#x", to, bit);
		enter_state(a, to);
	}
}

#define refuses(side, state, field, value)                       \
	do {                                                     \
		struct ibv_qp_attr attr;                         \
		int mask = attributes_for(side, state, &attr);   \
                                                                 \
		attr.field = value;                              \
		check(ibv_modify_qp((side)->qp, &attr, mask));   \
		check_equal(query_qp(side).qp_state, (state)-1); \
	} while (0)

CASE(attributes_out_of_range_are_refused)
{
	struct ibv_device_attr device;

	open_sides(a, b);
	if (!turn(a))
		return;
	check_equal(ibv_query_device(a->context, &device), 0);
	refuses(a, IBV_QPS_INIT, port_num, device.phys_port_cnt + 1);
	enter_state(a, IBV_QPS_INIT);
	refuses(a, IBV_QPS_RTR, path_mtu, IBV_MTU_4096 + 1);
	refuses(a, IBV_QPS_RTR, ah_attr.is_global, 0);
	refuses(a, IBV_QPS_RTR, ah_attr.grh.sgid_index, 200);
	enter_state(a, IBV_QPS_RTR);
	refuses(a, IBV_QPS_RTS, timeout, 32);
	if (device.max_qp_init_rd_atom < UINT8_MAX)
		refuses(a, IBV_QPS_RTS, max_rd_atomic, UINT8_MAX);
	enter_state(a, IBV_QPS_RTS);
}

CASE(query_returns_what_was_set)
{
	struct ibv_qp_attr attr;

	a->set.retry_count = 5;
	a->set.rnr_retry = 4;
	a->set.reads = 2;
	b->set.reads = 8;
	connect_sides(a, b);
	if (!turn(a))
		return;
	attr = query_qp(a);
	check_equal(attr.qp_state, IBV_QPS_RTS);
	check_equal(attr.port_num, 1);
	check_equal(attr.path_mtu, options.mtu);
	check_equal(attr.dest_qp_num, b->card.qpn);
	check_equal(attr.qp_access_flags, a->set.qp_access);
	check_equal(attr.sq_psn, a->set.psn);
	check_equal(attr.rq_psn, b->set.psn);
	check_equal(attr.timeout, a->set.ack_timeout);
	check_equal(attr.retry_cnt, 5);
	check_equal(attr.rnr_retry, 4);
	check_equal(attr.min_rnr_timer, a->set.rnr_timer);
	check_equal(attr.max_rd_atomic, 2);
	check_equal(attr.max_dest_rd_atomic, 8);
	check_equal(attr.cap.max_send_wr, a->cap.max_send_wr);
	check_equal(attr.ah_attr.grh.sgid_index, a->gid_index);
	check_equal(attr.ah_attr.grh.traffic_class, TRAFFIC_CLASS);
	check(!memcmp(&attr.ah_attr.grh.dgid, &b->card.gid, 16));
}

CASE(receive_is_refused_in_reset)
{
	open_sides(a, b);
	if (turn(a))
		check(try_recv(a, .id = 1));
}

CASE(send_is_refused_before_rts)
{
	open_sides(a, b);
	if (!turn(a))
		return;
	for (unsigned int state = 0; state < IBV_QPS_RTS; state++) {
		reach(a, state);
		check(try_send(a, IBV_WR_SEND, .id = 1));
	}
}

CASE(receive_posted_in_init_serves_in_rtr)
{
	open_sides(a, b);
	if (turn(b)) {
		bring_up(b, IBV_QPS_INIT);
		post_recv(b, .id = 1, .length = 100);
		enter_state(b, IBV_QPS_RTR);
	}
	if (turn(a)) {
		bring_up(a, IBV_QPS_RTS);
		post_send(a, IBV_WR_SEND, .id = 2, .length = 100);
		post_send(a, IBV_WR_RDMA_READ, .id = 3, .offset = 200,
			  .length = 100, .remote_offset = 200);
		expect_send(a, 2, IBV_WC_SUCCESS);
		expect_send(a, 3, IBV_WC_SUCCESS);
	}
	if (turn(b))
		expect_recv(b, 1, IBV_WC_SUCCESS);
	model_copy(b, 0, a, 0, 100);
	model_copy(a, 200, b, 200, 100);
}

CASE(first_packet_in_rtr_raises_an_event)
{
	open_sides(a, b);
	if (turn(b))
		bring_up(b, IBV_QPS_RTR);
	if (turn(a))
		bring_up(a, IBV_QPS_RTS);
	pass_message(a, b);
	if (turn(b))
		expect_event(b, IBV_EVENT_COMM_EST);
	pass_message(a, b);
	if (turn(b))
		expect_no_event(b);
}

CASE(ordinary_traffic_raises_no_event)
{
	connect_sides(a, b);
	pass_message(a, b);
	pass_message(b, a);
	if (turn(a))
		expect_no_event(a);
	if (turn(b))
		expect_no_event(b);
}

/* Side b has no receive, so a's sends stay outstanding. */
static void queue_work(struct side *a, size_t count)
{
	for (size_t id = 0; id < count; id++) {
		post_send(a, IBV_WR_SEND, .id = id, .length = 3000,
			  .unsignalled = id % 2);
		post_recv(a, .id = id, .length = 3000);
	}
}

static void expect_flushed(struct side *a, size_t count)
{
	for (size_t id = 0; id < count; id++) {
		expect_send(a, id, IBV_WC_WR_FLUSH_ERR);
		expect_recv(a, id, IBV_WC_WR_FLUSH_ERR);
	}
}

CASE(error_flushes_both_queues_in_order)
{
	/* More than one budget's worth. */
	a->set.depth = 1000;
	connect_sides(a, b);
	if (turn(a)) {
		queue_work(a, a->set.depth);
		enter_state(a, IBV_QPS_ERR);
		expect_flushed(a, a->set.depth);
		expect_no_event(a);
	}
}

CASE(error_flushes_receives_posted_in_init)
{
	open_sides(a, b);
	if (turn(a)) {
		bring_up(a, IBV_QPS_INIT);
		post_recv(a, .id = 1);
		enter_state(a, IBV_QPS_ERR);
		expect_recv(a, 1, IBV_WC_WR_FLUSH_ERR);
	}
}

CASE(send_posted_after_the_error_is_flushed)
{
	connect_sides(a, b);
	if (turn(a)) {
		enter_state(a, IBV_QPS_ERR);
		settle();
		post_send(a, IBV_WR_RDMA_WRITE, .id = 1, .length = 100);
		post_send(a, IBV_WR_SEND, .id = 2, .unsignalled = true);
		expect_send(a, 1, IBV_WC_WR_FLUSH_ERR);
		expect_send(a, 2, IBV_WC_WR_FLUSH_ERR);
	}
}

/* The provider tells the kernel of sends only, hence the send here. */
CASE(receive_posted_after_the_error_is_flushed)
{
	connect_sides(a, b);
	if (turn(a)) {
		enter_state(a, IBV_QPS_ERR);
		settle();
		post_recv(a, .id = 0);
		post_send(a, IBV_WR_SEND, .id = 0);
		expect_flushed(a, 1);
	}
}

CASE(reset_discards_work_without_completions)
{
	connect_sides(a, b);
	if (turn(a)) {
		queue_work(a, 5);
		enter_state(a, IBV_QPS_RESET);
		settle();
		expect_no_completion(a);
	}
	a->set.psn += 5000;
	reconnect_sides(a, b);
	pass_message(a, b);
	pass_message(b, a);
}

CASE(qp_serves_again_after_error_and_reset)
{
	connect_sides(a, b);
	for (int round = 0; round < 3; round++) {
		if (turn(a)) {
			post_send(a, IBV_WR_RDMA_READ, .id = 1, .length = 1,
				  .remote_offset = b->set.size);
			expect_send(a, 1, IBV_WC_REM_ACCESS_ERR);
		}
		a->set.psn -= 5000;
		reconnect_sides(a, b);
		pass_message(a, b);
		pass_message(b, a);
	}
}

CASE(qp_can_be_destroyed_with_work_outstanding)
{
	struct ibv_wc wc;

	connect_sides(a, b);
	if (turn(a)) {
		queue_work(a, 5);
		check_equal(ibv_destroy_qp(a->qp), 0);
		/* The work may be flushed or forgotten. */
		while (ibv_poll_cq(a->send_cq, 1, &wc) ||
		       ibv_poll_cq(a->recv_cq, 1, &wc))
			check_equal(wc.status, IBV_WC_WR_FLUSH_ERR);
		check_equal(ibv_dereg_mr(a->mr), 0);
		check_equal(ibv_dealloc_pd(a->pd), 0);
		/* A timer left behind would now fire on freed memory. */
		settle();
	}
}

static void start_draining(struct side *side)
{
	struct ibv_qp_attr attr = {
		.qp_state = IBV_QPS_SQD,
		.en_sqd_async_notify = 1,
	};

	check_equal(ibv_modify_qp(side->qp, &attr,
				  IBV_QP_STATE | IBV_QP_EN_SQD_ASYNC_NOTIFY),
		    0);
}

CASE(idle_qp_drains_at_once)
{
	connect_sides(a, b);
	if (turn(a)) {
		start_draining(a);
		expect_event(a, IBV_EVENT_SQ_DRAINED);
		check_equal(query_qp(a).qp_state, IBV_QPS_SQD);
		check_equal(query_qp(a).sq_draining, 0);
	}
}

CASE(drained_qp_takes_a_new_limit_on_reads)
{
	const size_t count = 40, length = 5000;
	struct ibv_qp_attr attr = { .max_rd_atomic = 12 };

	a->set.reads = 1;
	connect_sides(a, b);
	if (turn(a)) {
		start_draining(a);
		expect_event(a, IBV_EVENT_SQ_DRAINED);
		check_equal(ibv_modify_qp(a->qp, &attr,
					  IBV_QP_MAX_QP_RD_ATOMIC),
			    0);
		/* They wait, and then leave together. */
		for (size_t i = 0; i < count; i++)
			post_send(a, IBV_WR_RDMA_READ, .id = i,
				  .offset = i * length, .length = length,
				  .remote_offset = i * length);
		attr.qp_state = IBV_QPS_RTS;
		check_equal(ibv_modify_qp(a->qp, &attr, IBV_QP_STATE), 0);
		for (size_t i = 0; i < count; i++)
			expect_send(a, i, IBV_WC_SUCCESS);
	}
	model_copy(a, 0, b, 0, count * length);
}

CASE(drained_event_comes_only_on_request)
{
	connect_sides(a, b);
	if (turn(a)) {
		enter_state(a, IBV_QPS_SQD);
		settle();
		expect_no_event(a);
	}
}

CASE(drain_finishes_the_send_under_way)
{
	connect_sides(a, b);
	if (turn(a)) {
		post_send(a, IBV_WR_SEND, .id = 1, .length = 5000);
		settle();
		start_draining(a);
		settle();
		expect_no_event(a);
		check_equal(query_qp(a).sq_draining, 1);
	}
	if (turn(b)) {
		post_recv(b, .id = 2, .length = 5000);
		expect_recv(b, 2, IBV_WC_SUCCESS);
	}
	if (turn(a)) {
		expect_send(a, 1, IBV_WC_SUCCESS);
		expect_event(a, IBV_EVENT_SQ_DRAINED);
		check_equal(query_qp(a).sq_draining, 0);
	}
	model_copy(b, 0, a, 0, 5000);
}

CASE(drained_qp_receives_and_holds_sends_until_rts)
{
	connect_sides(a, b);
	if (turn(a)) {
		start_draining(a);
		expect_event(a, IBV_EVENT_SQ_DRAINED);
		post_send(a, IBV_WR_RDMA_WRITE, .id = 1, .length = 100);
		settle();
		expect_no_completion(a);
	}
	pass_message(b, a);
	if (turn(b))
		check_memory(b, 0, 100);
	if (turn(a)) {
		enter_state(a, IBV_QPS_RTS);
		expect_send(a, 1, IBV_WC_SUCCESS);
	}
	model_copy(b, 0, a, 0, 100);
}
