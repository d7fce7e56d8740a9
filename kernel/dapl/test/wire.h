/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The messages of dapltest, version 6. A client sends a hello and a command to the
 * server's port. The server replies with the first of a row of ports, one for each
 * endpoint of the test, and hangs up.
 *
 * Whatever checks a message or a plan returns NULL, or what is wrong with it.
 */
#ifndef KDAPLTEST_WIRE_H
#define KDAPLTEST_WIRE_H

#include "compat/plain.h"
#include "uapi.h"

/* Receivers insist on these lengths. */
#define DT_CONTROL_SIZE 8192
#define DT_TABLE_SIZE	(KDAPLTEST_MAX_OPS * sizeof(struct dt_descriptor))
#define DT_SYNC_SIZE	64

/* The private data of a transaction test's connections, without its NUL. */
#define DT_GREETING "DAPL and RDMA rule! Test 4321."

/*
 * With validation, an iteration ends in three sends. The server's first says that
 * the client may look at its buffers, the client's that the server may, and the
 * server's second that the next iteration may begin.
 */
#define DT_VALIDATION_OPS 3

/* Memory that the peer may read or write. */
struct dt_descriptor {
	__le32 key;
	__le64 address;
} __packed;

const char *dt_plan_add_validation(struct kdapltest_plan *plan);
const char *dt_plan_check(const struct kdapltest_plan *plan);
u32 dt_plan_ports(const struct kdapltest_plan *plan);

static inline u32 dt_op_bytes(const struct kdapltest_op *op)
{
	return op->segment_size * op->segments;
}

/* Each buffer is of DT_CONTROL_SIZE. */
void dt_put_request(void *hello, void *command,
		    const struct kdapltest_plan *plan, u16 port);
const char *dt_get_request(const void *hello, const void *command,
			   struct kdapltest_plan *plan);
void dt_put_reply(void *reply, u16 first_port);
const char *dt_get_reply(const void *reply, const struct kdapltest_plan *plan,
			 u16 *first_port);

#endif /* KDAPLTEST_WIRE_H */
