// SPDX-License-Identifier: GPL-2.0-only
/* dapltest's control messages, against the offsets at which it has each field. */
#include "dapl/test/wire.h"
#include "unit.h"

#define OP(server, what, size, count) \
	((struct kdapltest_op){ server, KDAPLTEST_##what, size, count })

#define TRANSACTION_OPS 568

static __le32 hello[DT_CONTROL_SIZE / 4], command[DT_CONTROL_SIZE / 4];

static struct kdapltest_plan ping_pong(void)
{
	return (struct kdapltest_plan){
		.type = KDAPLTEST_TRANSACTION,
		.iterations = 7,
		.threads = 3,
		.endpoints = 2,
		.op_count = 2,
		.ops = { OP(0, SEND, 100, 4), OP(1, SEND, 9, 1) },
	};
}

static void assert_words(const __le32 *message, size_t offset, const u32 *words,
			 size_t count)
{
	for (size_t i = 0; i < count; i++)
		assert_int_equal(le32_to_cpu(message[offset / 4 + i]),
				 words[i]);
}

#define ASSERT_WORDS(message, offset, ...)                    \
	assert_words(message, offset, (u32[]){ __VA_ARGS__ }, \
		     ARRAY_SIZE(((u32[]){ __VA_ARGS__ })))

/* As a server would hear of it. */
static const char *fault_of(const struct kdapltest_plan *plan)
{
	struct kdapltest_plan heard;

	dt_put_request(hello, command, plan, 62000);
	return dt_get_request(hello, command, &heard) ?: "";
}

#define ASSERT_REFUSED(change, cause)                            \
	do {                                                     \
		struct kdapltest_plan plan = ping_pong();        \
		change;                                          \
		assert_non_null(strstr(fault_of(&plan), cause)); \
	} while (0)

static void a_transaction_is_laid_out(void **state)
{
	struct kdapltest_plan plan = ping_pong(), heard;

	plan.flags = KDAPLTEST_VALIDATE;
	assert_null(dt_plan_add_validation(&plan));
	dt_put_request(hello, command, &plan, 62000);

	ASSERT_WORDS(hello, 0, 6, 1, 1, 6);
	ASSERT_WORDS(command, 264, 7, 3, 2, 0, 0, 0, 1, 0, 62000, 0);
	ASSERT_WORDS(command, TRANSACTION_OPS - 4, 5, 0, 2, 4, 100, 0, 1, 2, 1,
		     9, 0, 1, 2, 1, 4096, 0, 0, 2, 1, 4096, 0, 1, 2, 1, 4096);
	assert_null(dt_get_request(hello, command, &heard));
	assert_memory_equal(&heard, &plan, sizeof(plan));
}

static void a_performance_test_is_laid_out(void **state)
{
	struct kdapltest_plan heard, plan = {
		.type = KDAPLTEST_PERFORMANCE,
		.iterations = 7,
		.threads = 1,
		.endpoints = 1,
		.pipeline = 128,
		.op_count = 1,
		.ops = { OP(0, WRITE, 65536, 2) },
	};

	dt_put_request(hello, command, &plan, 62000);
	ASSERT_WORDS(hello, 0, 6, 1, 2, 1);
	ASSERT_WORDS(command, 532, 7, 128, 1, 65536, 2, 0, 62000, 0);
	assert_null(dt_get_request(hello, command, &heard));
	assert_memory_equal(&heard, &plan, sizeof(plan));
}

static void a_client_cannot_make_a_server_spin_or_talk(void **state)
{
	struct kdapltest_plan plan = ping_pong(), heard;

	plan.flags = KDAPLTEST_POLL | KDAPLTEST_DEBUG;
	dt_put_request(hello, command, &plan, 62000);
	assert_null(dt_get_request(hello, command, &heard));
	assert_int_equal(heard.flags, 0);
}

static void products_do_not_wrap(void **state)
{
	ASSERT_REFUSED(plan.threads = 1U << 31, "1 to 256 endpoints");
	ASSERT_REFUSED(plan.endpoints = 0, "1 to 256 endpoints");
	ASSERT_REFUSED(plan.ops[0].segment_size = 1U << 30, "16 MiB");
	ASSERT_REFUSED(plan.ops[0].segment_size = (4 << 20) + 1, "16 MiB");
	ASSERT_REFUSED(plan.ops[0].segments = 0, "1 to 16 segments");
	ASSERT_REFUSED(plan.ops[0].segments = 17, "1 to 16 segments");
}

static void a_plan_that_cannot_run_is_refused(void **state)
{
	ASSERT_REFUSED(plan.type = KDAPLTEST_LIMIT, "unknown type");
	ASSERT_REFUSED(plan.iterations = 0, "an iteration");
	ASSERT_REFUSED(plan.ops[1].kind = 3, "unknown kind");
	ASSERT_REFUSED(plan.ops[1].kind = KDAPLTEST_READ, "each needs an SR");
	ASSERT_REFUSED(plan.flags = KDAPLTEST_VALIDATE, "those of validation");
}

static void operations_are_capped(void **state)
{
	struct kdapltest_plan plan = ping_pong();

	dt_put_request(hello, command, &plan, 62000);
	command[TRANSACTION_OPS / 4 - 1] = cpu_to_le32(KDAPLTEST_MAX_OPS + 1);
	assert_non_null(dt_get_request(hello, command, &plan));

	plan.op_count = 98;
	assert_non_null(dt_plan_add_validation(&plan));
	plan.op_count = 97;
	assert_null(dt_plan_add_validation(&plan));
}

static void a_reply_leaves_room_for_all_ports(void **state)
{
	struct kdapltest_plan plan = ping_pong();
	u16 port;

	dt_put_reply(hello, 65530);
	ASSERT_WORDS(hello, 0, 6, 1, 65530);
	assert_null(dt_get_reply(hello, &plan, &port));
	assert_int_equal(port, 65530);

	dt_put_reply(hello, 65531);
	assert_non_null(dt_get_reply(hello, &plan, &port));
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_transaction_is_laid_out),
		cmocka_unit_test(a_performance_test_is_laid_out),
		cmocka_unit_test(a_client_cannot_make_a_server_spin_or_talk),
		cmocka_unit_test(products_do_not_wrap),
		cmocka_unit_test(a_plan_that_cannot_run_is_refused),
		cmocka_unit_test(operations_are_capped),
		cmocka_unit_test(a_reply_leaves_room_for_all_ports),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
