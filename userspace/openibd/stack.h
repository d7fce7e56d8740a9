/* SPDX-License-Identifier: GPL-2.0-only */
/* The modules that openibd knows. Plain C, which the parser shares. */
#ifndef WEFT_STACK_H
#define WEFT_STACK_H

#include <stdbool.h>

/* In the order of loading; unloading goes backwards. */
enum stack_index {
	STACK_CORE,
	STACK_UVERBS,
	STACK_UMAD,
	STACK_RDMA_CM,
	STACK_RDMA_UCM,
	STACK_RXE,
	STACK_IPOIB,
	STACK_SRP,
	STACK_CONN,
	STACK_DAT,
	STACK_DAT_PROVIDER,
	STACK_KDAPLTEST,
	STACK_SVCRDMA,
	STACK_RDS,
	STACK_RDS_RDMA,
	STACK_RDS_TCP,
	STACK_COUNT
};

/*
 * What Weft ships. Only these modules and rpcrdma are ever unloaded: the others
 * are the distribution's, and hardware adapters need them too. The modules of a
 * set link against each other, so ours and inbox's cannot mix.
 */
enum stack_set {
	SET_NONE,
	SET_UMAD, /* which nothing stands on: see release_umad() */
	SET_RXE,
	SET_CONN,
	SET_DAPL,
	SET_NFS,
	SET_RDS,
	SET_COUNT
};

struct stack_module {
	const char *name;
	const char *key; /* in openib.conf; modules may share one */
	bool by_default;
	enum stack_set set;
	const char *inbox; /* the folder of the module that ours shadows */
};

extern const struct stack_module stack_modules[STACK_COUNT];

/* The module that stands for @set in messages. */
const char *stack_set_name(enum stack_set set);

enum stack_set stack_set_of(const char *module);

#endif
