// SPDX-License-Identifier: GPL-2.0-only
/* Whatever a client asks for, a plan that a server takes is within the limits. */
#include <assert.h>

#include "dapl/test/wire.h"

#define HELLO_SIZE 16

static void check_limits(const struct kdapltest_plan *plan)
{
	u64 endpoints = (u64)plan->threads * plan->endpoints;

	assert(endpoints && endpoints <= KDAPLTEST_MAX_ENDPOINTS);
	assert(plan->op_count && plan->op_count <= KDAPLTEST_MAX_OPS);
	for (u32 i = 0; i < plan->op_count; i++) {
		const struct kdapltest_op *op = &plan->ops[i];
		u64 bytes = (u64)op->segments * op->segment_size;

		assert(bytes && bytes <= KDAPLTEST_MAX_OP_BYTES);
		assert(op->segments <= KDAPLTEST_MAX_SEGMENTS);
		assert(op->kind <= KDAPLTEST_SEND && op->by_server <= 1);
	}
}

/* Most of a message is padding, so the input is changes to one that is valid. */
struct change {
	u8 word;
	u32 value;
} __packed;

int LLVMFuzzerTestOneInput(const u8 *data, size_t size)
{
	static u32 hello[DT_CONTROL_SIZE / 4], command[DT_CONTROL_SIZE / 4];
	const struct change *change = (const void *)data;
	struct kdapltest_plan again, plan = {
		.type = size % 2 ? KDAPLTEST_PERFORMANCE :
				   KDAPLTEST_TRANSACTION,
		.iterations = 1,
		.threads = 1,
		.endpoints = 1,
		.pipeline = 1,
		.op_count = 1,
		.ops = { { .segment_size = 1, .segments = 1 } },
	};

	dt_plan_add_validation(&plan);
	dt_put_request(hello, command, &plan, 1);
	for (; size >= sizeof(*change); size -= sizeof(*change), change++)
		(change->word < HELLO_SIZE / 4 ?
			 hello :
			 command)[change->word] = change->value;

	if (dt_get_request(hello, command, &plan) ||
	    plan.type == KDAPLTEST_QUIT)
		return 0;
	check_limits(&plan);

	dt_put_request(hello, command, &plan, 1);
	assert(!dt_get_request(hello, command, &again));
	assert(!memcmp(&plan, &again, sizeof(plan)));
	return 0;
}
