/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * openibd starts and stops the RDMA stack.
 *
 * An action first looks (node.c, holders.c) and then decides (action.c), so
 * that a refusal leaves the node as it was. Only then does it change the soft
 * links (links.c) and the modules, always through the steps of step.c, which
 * no stuck kernel can hold up.
 *
 * The kernel is the record of what runs. All that openibd keeps, in RUN_DIR, is
 * its lock and which links came from openib.conf.
 */
#ifndef WEFT_OPENIBD_H
#define WEFT_OPENIBD_H

#include <stdint.h>

#include "conf.h"
#include "node.h"

#define CONF_DIR "/etc/infiniband"
#define RUN_DIR	 "/run/openibd"

/* Set for hooks, to the name of the hook. */
#define HOOK_ENV "OPENIBD_HOOK"

/* The last references to a module can outlive its last user by a moment. */
#define UNLOAD_GRACE_MS 1000

/* The exit codes of an LSB init script. "status" has its own. */
enum lsb_code {
	LSB_OK = 0,
	LSB_FAILED = 1,
	LSB_USAGE = 2,
	LSB_UNIMPLEMENTED = 3,
	LSB_NOT_PERMITTED = 4,
	LSB_NOT_INSTALLED = 5,
	LSB_NOT_CONFIGURED = 6,

	LSB_STATUS_STOPPED = 3,
	LSB_STATUS_UNKNOWN = 4,
};

/* One run of openibd. */
struct run {
	const char *verb; /* the action, without "force-" */
	bool force;
	bool starts; /* it is a start or a restart */
	bool boot;   /* the service manager runs us */
	const char *conf_path;
	struct conf conf;

	struct node node;
	char *holders[SET_COUNT];  /* who used each before we touched it */
	struct nldev_devices kept; /* others' links, which we owe them back */
	bool owes_rpcrdma;	   /* we have unloaded it */
	bool stuck;		   /* a link or a module did not go in time */
	int64_t began; /* by step_clock(), moved on by the time in hooks */
	int64_t limit; /* how long after that we have to return */
};

static inline int64_t run_deadline(const struct run *run)
{
	return run->began + run->limit;
}

/* action.c */
enum lsb_code action_start(struct run *run);
enum lsb_code action_stop(struct run *run);
enum lsb_code action_restart(struct run *run);

/* status.c */
enum lsb_code action_status(struct run *run);

/* nfs.c */
enum module_origin nfs_server(void);
bool nfs_wants_ours(const struct conf *conf);
int nfs_unload(struct run *run, int64_t give_up, int64_t deadline);

/* The rest report their own failures, and then return false. */

/* links.c */
bool links_configured(const struct conf *conf, size_t n,
		      struct nldev_device *link);
bool links_netdevs_exist(const struct run *run);
void links_await_netdevs(const struct run *run, int64_t deadline);
bool links_create(struct run *run);
bool links_delete(struct run *run, int64_t deadline);

/* nfs.c */
bool nfs_bring_up(struct run *run);

/* hook.c */
bool hook_run(struct run *run, const char *name);

#endif
