// SPDX-License-Identifier: GPL-2.0-only
/* Our records, against those of this host's linux/rds.h. */
#include <netinet/in.h>

#include "unit.h"

#include "rds/abi.h"

#define SAME_PLACE(ours, theirs, field)                \
	assert_int_equal(offsetof(struct ours, field), \
			 offsetof(struct theirs, field))

/* Two fields in the middle pin down the order, and the size the rest. */
#define SAME_LAYOUT(ours, theirs, one, other)                                 \
	do {                                                                  \
		assert_int_equal(sizeof(struct ours), sizeof(struct theirs)); \
		SAME_PLACE(ours, theirs, one);                                \
		SAME_PLACE(ours, theirs, other);                              \
	} while (0)

#define BOTH_FAMILIES(ours, theirs, one, other)                            \
	do {                                                               \
		SAME_LAYOUT(rds_##ours##_record, rds_info_##theirs, one,   \
			    other);                                        \
		SAME_LAYOUT(rds6_##ours##_record, rds6_info_##theirs, one, \
			    other);                                        \
	} while (0)

static void records_match_the_kernels(void **state)
{
	BOTH_FAMILIES(conn, connection, faddr, flags);
	BOTH_FAMILIES(message, message, fport, tos);
	BOTH_FAMILIES(socket, socket, connected_port, rcvbuf);
	BOTH_FAMILIES(tcp, tcp_socket, peer_port, last_expected_una);
	BOTH_FAMILIES(rdma, rdma_connection, rdma_mr_max, sl);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(records_match_the_kernels),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
