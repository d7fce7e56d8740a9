// SPDX-License-Identifier: GPL-2.0-only
/* Plans, to and from dapltest's control messages, and the bounds that they keep. */
#include "wire.h"

#define DT_VERSION	    6
#define DT_VALIDATION_BYTES 4096
#define DT_LAST_PORT	    65535

struct dt_header {
	__le32 version;
	__le32 little_endian;
};

struct dt_hello {
	struct dt_header header;
	__le32 type;
	__le32 ports;
};

struct dt_reply {
	struct dt_header header;
	__le32 first_port;
};

/* A server makes no use of the names in a command, so we leave them empty. */
struct dt_transaction {
	struct dt_header header;
	char server[256];
	__le32 iterations;
	__le32 threads;
	__le32 endpoints;
	__le32 unused;
	__le32 reserved_points;
	__le32 debug;
	__le32 validate;
	__le32 poll;
	__le64 port;
	char adapter[256];
	__le32 qos;
	__le32 op_count;
	struct dt_transaction_op {
		__le32 by_server;
		__le32 kind;
		__le32 segments;
		__le32 segment_size;
		__le32 reap_late; /* shows only in the sender's timing */
	} ops[KDAPLTEST_MAX_OPS];
};

struct dt_performance {
	struct dt_header header;
	char server[256];
	char adapter[256];
	__le32 qos;
	__le32 debug;
	__le32 poll;
	__le32 iterations;
	__le32 pipeline;
	__le32 kind;
	__le32 segment_size;
	__le32 segments;
	__le32 unused;
	__le64 port;
} __packed;

static struct kdapltest_op validation_op(u32 index)
{
	return (struct kdapltest_op){
		.by_server = index != 1,
		.kind = KDAPLTEST_SEND,
		.segment_size = DT_VALIDATION_BYTES,
		.segments = 1,
	};
}

const char *dt_plan_add_validation(struct kdapltest_plan *plan)
{
	u32 i;

	if (plan->op_count > KDAPLTEST_MAX_OPS - DT_VALIDATION_OPS)
		return "validation leaves room for 97 operations";

	for (i = 0; i < DT_VALIDATION_OPS; i++)
		plan->ops[plan->op_count++] = validation_op(i);
	return NULL;
}

static bool ends_in_validation(const struct kdapltest_plan *plan)
{
	const struct kdapltest_op *op;
	u32 i;

	if (plan->op_count < DT_VALIDATION_OPS)
		return false;

	op = &plan->ops[plan->op_count - DT_VALIDATION_OPS];
	for (i = 0; i < DT_VALIDATION_OPS; i++, op++)
		if (op->kind != KDAPLTEST_SEND ||
		    op->by_server != validation_op(i).by_server)
			return false;
	return true;
}

static const char *check_op(const struct kdapltest_op *op)
{
	if (op->kind > KDAPLTEST_SEND || op->by_server > 1)
		return "an operation is of an unknown kind";
	if (!op->segments || op->segments > KDAPLTEST_MAX_SEGMENTS)
		return "an operation must have 1 to 16 segments";
	if (!op->segment_size ||
	    op->segment_size > KDAPLTEST_MAX_OP_BYTES / op->segments)
		return "an operation must move 1 byte to 16 MiB";
	return NULL;
}

static const char *check_transaction(const struct kdapltest_plan *plan)
{
	bool sends[2] = {};
	u32 i;

	for (i = 0; i < plan->op_count; i++)
		if (plan->ops[i].kind == KDAPLTEST_SEND)
			sends[plan->ops[i].by_server] = true;
	if (!sends[0] || !sends[1])
		return "only sends keep the two sides in step: each needs an SR, unless the test validates";
	if (plan->flags & KDAPLTEST_VALIDATE && !ends_in_validation(plan))
		return "the operations do not end in those of validation";
	return NULL;
}

static const char *check_performance(const struct kdapltest_plan *plan)
{
	if (plan->op_count != 1 || plan->ops[0].kind == KDAPLTEST_SEND ||
	    plan->ops[0].by_server || dt_plan_ports(plan) != 1)
		return "a performance test is one RR or RW, on one endpoint";
	if (!plan->pipeline)
		return "the pipeline must hold an operation";
	return NULL;
}

const char *dt_plan_check(const struct kdapltest_plan *plan)
{
	u32 i;

	if (plan->type == KDAPLTEST_QUIT)
		return NULL;
	if (plan->type != KDAPLTEST_TRANSACTION &&
	    plan->type != KDAPLTEST_PERFORMANCE)
		return "the test is of an unknown type";
	if (!plan->iterations)
		return "a test must have an iteration";
	if (!plan->threads || !plan->endpoints ||
	    plan->threads > KDAPLTEST_MAX_ENDPOINTS / plan->endpoints)
		return "a test must have 1 to 256 endpoints in all";
	if (plan->op_count > KDAPLTEST_MAX_OPS)
		return "a test may have 100 operations";

	for (i = 0; i < plan->op_count; i++) {
		const char *fault = check_op(&plan->ops[i]);

		if (fault)
			return fault;
	}
	return plan->type == KDAPLTEST_TRANSACTION ? check_transaction(plan) :
						     check_performance(plan);
}

u32 dt_plan_ports(const struct kdapltest_plan *plan)
{
	if (plan->type == KDAPLTEST_QUIT)
		return 0;
	return plan->threads * plan->endpoints;
}

static void *start_message(void *buffer)
{
	struct dt_header *header = memset(buffer, 0, DT_CONTROL_SIZE);

	header->version = cpu_to_le32(DT_VERSION);
	header->little_endian = cpu_to_le32(1);
	return buffer;
}

static const char *check_header(const struct dt_header *header)
{
	if (!header->little_endian)
		return "the peer is big-endian, or not dapltest";
	if (header->version != cpu_to_le32(DT_VERSION))
		return "the peer does not speak version 6 of dapltest's protocol";
	return NULL;
}

static __le32 put_flag(const struct kdapltest_plan *plan, u32 flag)
{
	return cpu_to_le32(!!(plan->flags & flag));
}

static u32 get_flag(__le32 field, u32 flag)
{
	return field ? flag : 0;
}

static void put_transaction(struct dt_transaction *command,
			    const struct kdapltest_plan *plan, u16 port)
{
	u32 i;

	command->iterations = cpu_to_le32(plan->iterations);
	command->threads = cpu_to_le32(plan->threads);
	command->endpoints = cpu_to_le32(plan->endpoints);
	command->reserved_points = put_flag(plan, KDAPLTEST_RESERVED_POINTS);
	command->debug = put_flag(plan, KDAPLTEST_DEBUG);
	command->validate = put_flag(plan, KDAPLTEST_VALIDATE);
	command->poll = put_flag(plan, KDAPLTEST_POLL);
	command->port = cpu_to_le64(port);
	command->op_count = cpu_to_le32(plan->op_count);
	for (i = 0; i < plan->op_count; i++) {
		const struct kdapltest_op *op = &plan->ops[i];

		command->ops[i] = (struct dt_transaction_op){
			.by_server = cpu_to_le32(op->by_server),
			.kind = cpu_to_le32(op->kind),
			.segments = cpu_to_le32(op->segments),
			.segment_size = cpu_to_le32(op->segment_size),
		};
	}
}

/* How much a server says, and whether it spins, is not for its clients to choose. */
static void get_transaction(const struct dt_transaction *command,
			    struct kdapltest_plan *plan)
{
	u32 i;

	plan->iterations = le32_to_cpu(command->iterations);
	plan->threads = le32_to_cpu(command->threads);
	plan->endpoints = le32_to_cpu(command->endpoints);
	plan->flags = get_flag(command->reserved_points,
			       KDAPLTEST_RESERVED_POINTS) |
		      get_flag(command->validate, KDAPLTEST_VALIDATE);
	plan->op_count = le32_to_cpu(command->op_count);
	for (i = 0; i < plan->op_count && i < KDAPLTEST_MAX_OPS; i++) {
		const struct dt_transaction_op *op = &command->ops[i];

		plan->ops[i] = (struct kdapltest_op){
			.by_server = !!op->by_server,
			.kind = le32_to_cpu(op->kind),
			.segments = le32_to_cpu(op->segments),
			.segment_size = le32_to_cpu(op->segment_size),
		};
	}
}

static void put_performance(struct dt_performance *command,
			    const struct kdapltest_plan *plan, u16 port)
{
	command->debug = put_flag(plan, KDAPLTEST_DEBUG);
	command->poll = put_flag(plan, KDAPLTEST_POLL);
	command->iterations = cpu_to_le32(plan->iterations);
	command->pipeline = cpu_to_le32(plan->pipeline);
	command->kind = cpu_to_le32(plan->ops[0].kind);
	command->segment_size = cpu_to_le32(plan->ops[0].segment_size);
	command->segments = cpu_to_le32(plan->ops[0].segments);
	command->port = cpu_to_le64(port);
}

static void get_performance(const struct dt_performance *command,
			    struct kdapltest_plan *plan)
{
	plan->iterations = le32_to_cpu(command->iterations);
	plan->pipeline = le32_to_cpu(command->pipeline);
	plan->threads = 1;
	plan->endpoints = 1;
	plan->op_count = 1;
	plan->ops[0].kind = le32_to_cpu(command->kind);
	plan->ops[0].segment_size = le32_to_cpu(command->segment_size);
	plan->ops[0].segments = le32_to_cpu(command->segments);
}

void dt_put_request(void *hello, void *command,
		    const struct kdapltest_plan *plan, u16 port)
{
	struct dt_hello *message = start_message(hello);

	message->type = cpu_to_le32(plan->type);
	message->ports = cpu_to_le32(dt_plan_ports(plan));

	if (plan->type == KDAPLTEST_TRANSACTION)
		put_transaction(start_message(command), plan, port);
	else if (plan->type == KDAPLTEST_PERFORMANCE)
		put_performance(start_message(command), plan, port);
	else
		memset(command, 0, DT_CONTROL_SIZE);
}

const char *dt_get_request(const void *hello, const void *command,
			   struct kdapltest_plan *plan)
{
	const struct dt_hello *message = hello;
	const char *fault = check_header(&message->header);

	if (fault)
		return fault;

	memset(plan, 0, sizeof(*plan));
	plan->type = le32_to_cpu(message->type);
	if (plan->type == KDAPLTEST_TRANSACTION)
		get_transaction(command, plan);
	else if (plan->type == KDAPLTEST_PERFORMANCE)
		get_performance(command, plan);
	return dt_plan_check(plan);
}

void dt_put_reply(void *reply, u16 first_port)
{
	struct dt_reply *message = start_message(reply);

	message->first_port = cpu_to_le32(first_port);
}

const char *dt_get_reply(const void *reply, const struct kdapltest_plan *plan,
			 u16 *first_port)
{
	const struct dt_reply *message = reply;
	u64 first = le32_to_cpu(message->first_port);
	u32 ports = dt_plan_ports(plan);

	*first_port = first;
	if (ports && first + ports - 1 > DT_LAST_PORT)
		return "the server offers ports past 65535";
	return check_header(&message->header);
}
