// SPDX-License-Identifier: GPL-2.0-only
#include <string.h>

#include "stack.h"

const struct stack_module stack_modules[STACK_COUNT] = {
	[STACK_CORE] = { "ib_core", .by_default = true },
	[STACK_UVERBS] = { "ib_uverbs", "UVERBS_LOAD", .by_default = true },
	[STACK_UMAD] = { "ib_umad", "UMAD_LOAD", .by_default = true,
			 .set = SET_UMAD, .inbox = "drivers/infiniband/core" },
	[STACK_RDMA_CM] = { "rdma_cm", "RDMA_CM_LOAD", .by_default = true },
	[STACK_RDMA_UCM] = { "rdma_ucm", "RDMA_UCM_LOAD", .by_default = true },
	[STACK_RXE] = { "rdma_rxe", .by_default = true, .set = SET_RXE,
			.inbox = "drivers/infiniband/sw/rxe" },
	[STACK_IPOIB] = { "ib_ipoib", "IPOIB_LOAD", .by_default = false },
	[STACK_SRP] = { "ib_srp", "SRP_LOAD", .by_default = false },
	/* It comes with the modules that need it. */
	[STACK_CONN] = { "weft_conn", .set = SET_CONN },
	[STACK_DAT] = { "dat", "DAPL_LOAD", .set = SET_DAPL },
	[STACK_DAT_PROVIDER] = { "ib_dat_provider", "DAPL_LOAD",
				 .set = SET_DAPL },
	[STACK_KDAPLTEST] = { "kdapltest", "DAPL_LOAD", .set = SET_DAPL },
	[STACK_SVCRDMA] = { "svcrdma", "SVCRDMA_LOAD", .by_default = true,
			    .set = SET_NFS },
	[STACK_RDS] = { "rds", "RDS_LOAD", .set = SET_RDS, .inbox = "net/rds" },
	[STACK_RDS_RDMA] = { "rds_rdma", "RDS_LOAD", .set = SET_RDS,
			     .inbox = "net/rds" },
	[STACK_RDS_TCP] = { "rds_tcp", "RDS_LOAD", .set = SET_RDS,
			    .inbox = "net/rds" },
};

const char *stack_set_name(enum stack_set set)
{
	size_t i = 0;

	while (stack_modules[i].set != set)
		i++;
	return stack_modules[i].name;
}

enum stack_set stack_set_of(const char *module)
{
	for (size_t i = 0; i < STACK_COUNT; i++)
		if (!strcmp(stack_modules[i].name, module))
			return stack_modules[i].set;
	return SET_NONE;
}
