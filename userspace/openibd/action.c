// SPDX-License-Identifier: GPL-2.0-only
/* start, stop and restart: what each checks, and the order of its steps. */
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/utsname.h>
#include <unistd.h>

#include "holders.h"
#include "openibd.h"
#include "step.h"
#include "util.h"

/*
 * Stop and restart promise to return within 10 s. Deleting the links and
 * unloading get only a part of that, so that a restart has time left to bring
 * back what it can.
 */
#define STOP_LIMIT_MS	9000
#define DELETE_LIMIT_MS 6000
#define UNLOAD_LIMIT_MS 7000
#define START_LIMIT_MS	60000
#define BOOT_NETDEV_MS	15000

static bool announce(const char *what, bool ok)
{
	printf("%s: [%s]\n", what, ok ? "  OK  " : "FAILED");
	return ok;
}

/*
 * Sets stand on those before them: RDS runs over the soft links. So taking down
 * @lowest takes down the later ones too.
 */
static bool may_interrupt(struct run *run, enum stack_set lowest)
{
	bool idle = true;

	for (enum stack_set set = lowest; set < SET_COUNT; set++) {
		const char *name = stack_set_name(set);
		bool inbox = module_loaded(name).origin == MODULE_INBOX;
		char **holders = &run->holders[set];

		idle &= holders_find(&run->node, set, holders) && !*holders;
		if (*holders && !run->force)
			say("cannot %s: %s%s is in use by %s", run->verb,
			    inbox ? "inbox's " : "", name, *holders);
	}
	if (!idle && !run->force)
		say("nothing was changed; stop them, or run \"openibd force-%s\"",
		    run->verb);
	return idle || run->force;
}

static bool may_stop(struct run *run)
{
	if (!run->conf.allow_stop && !run->force) {
		say("cannot %s: ALLOW_STOP is off in %s", run->verb,
		    run->conf_path);
		say("nothing was changed; turn it on, or run \"openibd force-%s\"",
		    run->verb);
		return false;
	}
	return may_interrupt(run, SET_RXE);
}

/* Checked before anything is unloaded that we could not load again. */
static bool modules_are_installed(const struct run *run)
{
	struct utsname host;
	bool ok = true;

	uname(&host);
	for (size_t i = 0; i < STACK_COUNT; i++) {
		const struct stack_module *mod = &stack_modules[i];
		enum module_origin origin;

		if (!run->conf.load[i] ||
		    (!mod->set && run->node.loaded[i].origin))
			continue;

		origin = module_installed(mod->name).origin;
		if (mod->set && origin != MODULE_WEFT)
			say("Weft's %s is not installed for kernel %s%s; install the kernel's headers and run \"dkms autoinstall\"",
			    mod->name, host.release,
			    origin || mod->set == SET_NFS ? ", only inbox's" :
							    "");
		else if (!origin && mod->key)
			say("kernel %s has no module %s; install it, or set %s=no in %s",
			    host.release, mod->name, mod->key, run->conf_path);
		else if (!origin)
			say("kernel %s has no module %s; install its RDMA modules",
			    host.release, mod->name);
		/* Inbox's NFS/RDMA server goes by another name. */
		ok &= origin != MODULE_ABSENT || mod->set == SET_NFS;
	}
	return ok;
}

/* Whether inbox's @set is loaded, where ours is wanted and could be. */
static bool inbox_is_in_the_way(const struct run *run, enum stack_set set)
{
	for (size_t i = 0; i < STACK_COUNT; i++) {
		const struct stack_module *mod = &stack_modules[i];

		if (set && mod->set == set && run->conf.load[i] &&
		    module_loaded(mod->name).origin == MODULE_INBOX &&
		    module_installed(mod->name).origin == MODULE_WEFT)
			return true;
	}
	return false;
}

static enum stack_set lowest_set_to_swap(const struct run *run)
{
	for (enum stack_set set = SET_RXE; set < SET_COUNT; set++)
		if (inbox_is_in_the_way(run, set))
			return set;
	return SET_NONE;
}

/* A forced action goes on past a hook that fails. */
static bool run_pre_hook(struct run *run, const char *name)
{
	if (!hook_run(run, name) && !run->force) {
		say("cannot %s; mend the hook, or run \"openibd force-%s\"",
		    run->verb, run->verb);
		return false;
	}
	return node_survey(&run->node);
}

static bool is_outdated(enum stack_set set)
{
	const char *name = stack_set_name(set);
	struct module_copy loaded = module_loaded(name);

	return loaded.origin &&
	       strcmp(loaded.version, module_installed(name).version);
}

/*
 * A pinned module keeps what it stands on, but not its neighbours. Those could
 * be unloaded, but not loaded again on a base of another make or version.
 * Returns who is to blame for that, or NULL.
 */
static const char *must_stay_for(const struct run *run, enum stack_set set)
{
	const char *holders = run->holders[SET_RDS] ?: run->holders[SET_DAPL];

	if (set <= SET_CONN)
		return NULL;
	if (run->holders[set] && is_outdated(set))
		return run->holders[set];
	if (!holders && module_is_pinned(stack_set_name(SET_NFS)))
		holders = "nfsd";
	return holders && is_outdated(SET_CONN) ? holders : NULL;
}

static const char *pinned_by(const struct run *run, enum stack_set set)
{
	if (run->holders[set])
		return run->holders[set];
	if (set == SET_NFS)
		return module_is_pinned(stack_set_name(set)) ?
			       "nfsd" :
			       "an NFS mount, through rpcrdma";
	return set == SET_CONN ? "the modules above" : "a user; see \"lsmod\"";
}

static bool unload_module(struct run *run, const struct stack_module *mod,
			  int64_t give_up, int64_t deadline)
{
	const char *blame = must_stay_for(run, mod->set);
	int err;

	if (blame) {
		say("%s stays loaded: its set is pinned by %s", mod->name,
		    blame);
		return false;
	}

	err = mod->set == SET_NFS ? nfs_unload(run, give_up, deadline) :
				    step_unload(mod->name, give_up, deadline);
	run->stuck |= err == -ETIMEDOUT;
	if (err == -EAGAIN) {
		say("%s stays loaded: it is pinned by %s", mod->name,
		    pinned_by(run, mod->set));
		/* A server that only listens is in nobody's way. */
		return mod->set == SET_NFS || mod->set == SET_CONN;
	}
	if (err)
		say("cannot unload %s: %s; see \"dmesg\"", mod->name,
		    strerror(-err));
	return !err;
}

static bool has_hardware(const struct node *node)
{
	for (size_t i = 0; i < node->devices.count; i++)
		if (!is_soft_link(&node->devices.item[i]))
			return true;
	return false;
}

/*
 * Hardware adapters need ib_umad too. So it goes only to be loaded again, or if
 * there are none, and whoever uses it on them holds nothing up.
 */
static void release_umad(struct run *run, int64_t deadline)
{
	const char *name = stack_set_name(SET_UMAD);
	enum module_origin origin = module_loaded(name).origin;
	bool goes = run->starts ?
			    origin && run->conf.load[STACK_UMAD] :
			    origin == MODULE_WEFT && !has_hardware(&run->node);

	if (goes && step_unload(name, 0, deadline))
		say("note: %s stays loaded while a program such as opensm has it open",
		    name);
}

static bool take_down(struct run *run, enum stack_set lowest)
{
	int64_t began = step_clock(), give_up;
	bool links_are_gone = lowest != SET_RXE ||
			      links_delete(run, began + DELETE_LIMIT_MS);
	bool ok = links_are_gone;

	give_up = step_clock() + UNLOAD_GRACE_MS;
	for (size_t i = STACK_COUNT; i--;) {
		const struct stack_module *mod = &stack_modules[i];

		if (mod->set < lowest || !run->node.loaded[i].origin)
			continue;
		if (links_are_gone)
			ok &= unload_module(run, mod, give_up,
					    began + UNLOAD_LIMIT_MS);
		else
			say("%s stays loaded: it is pinned by %s", mod->name,
			    run->holders[SET_RXE] ?: "a link that is not gone");
	}
	if (lowest == SET_RXE && links_are_gone)
		release_umad(run, began + UNLOAD_LIMIT_MS);
	return announce("Unloading HCA driver", ok);
}

static bool load_module(struct run *run, const char *name)
{
	int err = step_load(name, run_deadline(run));

	if (err == -EKEYREJECTED || err == -ENOKEY)
		say("cannot load %s: the kernel does not trust its signature; enrol the key of DKMS with \"mokutil --import\"",
		    name);
	else if (err)
		say("cannot load %s: %s; see \"dmesg\"", name, strerror(-err));
	return !err;
}

static void describe_devices(struct run *run)
{
	for (size_t i = 0; i < run->node.devices.count; i++) {
		const char *name = run->node.devices.item[i].name;
		int err = step_describe(name, run->conf.node_desc,
					run_deadline(run));

		if (err)
			say("note: %s does not take NODE_DESC: %s", name,
			    strerror(-err));
	}
}

/* Go on after a failure: a node with some links is better than one without. */
static bool bring_up(struct run *run)
{
	bool ok = !run->stuck;
	enum stack_set left;

	if (inbox_is_in_the_way(run, SET_UMAD))
		release_umad(run, run_deadline(run));
	for (size_t i = 0; i < STACK_COUNT; i++) {
		const struct stack_module *mod = &stack_modules[i];

		if (mod->set == SET_NFS)
			ok &= nfs_bring_up(run);
		else if (run->conf.load[i] &&
			 !module_loaded(mod->name).origin &&
			 !inbox_is_in_the_way(run, mod->set))
			ok &= load_module(run, mod->name);
	}
	if (run->node.loaded[STACK_RDS].origin && !run->conf.load[STACK_RDS] &&
	    !module_loaded(stack_set_name(SET_RDS)).origin)
		say("note: RDS is no longer loaded, since RDS_LOAD is off in %s",
		    run->conf_path);

	if (module_loaded(stack_modules[STACK_RXE].name).origin)
		ok &= links_create(run);
	left = lowest_set_to_swap(run);
	if (left) {
		say("inbox's %s is still loaded; once its users have ended, run \"openibd start\"",
		    stack_set_name(left));
		ok = false;
	}
	if (run->conf.node_desc[0])
		describe_devices(run);
	return announce("Loading HCA driver and Access Layer", ok);
}

static bool finish_start(struct run *run)
{
	if (!bring_up(run))
		return false;
	fflush(stdout);
	sleep(run->conf.post_start_delay);
	return hook_run(run, "post-start");
}

enum lsb_code action_start(struct run *run)
{
	enum stack_set swap;

	if (run->boot && !run->conf.onboot && !run->force) {
		say("ONBOOT is off in %s; run \"openibd start\" to start by hand",
		    run->conf_path);
		return LSB_OK;
	}
	/* We run beside udev and whatever makes the bonds and VLANs. */
	if (run->boot)
		links_await_netdevs(run, step_clock() + BOOT_NETDEV_MS);

	run->limit = START_LIMIT_MS;
	if (!node_survey(&run->node))
		return LSB_FAILED;
	if (!modules_are_installed(run))
		return LSB_NOT_INSTALLED;
	swap = lowest_set_to_swap(run);
	if (swap && !may_interrupt(run, swap))
		return LSB_FAILED;
	if (!run_pre_hook(run, "pre-start"))
		return LSB_FAILED;

	/* If inbox stays, bring_up() restores its links and then fails. */
	swap = lowest_set_to_swap(run);
	if (swap)
		take_down(run, swap);
	return finish_start(run) ? LSB_OK : LSB_FAILED;
}

enum lsb_code action_stop(struct run *run)
{
	run->limit = STOP_LIMIT_MS;
	if (node_survey(&run->node) && may_stop(run) &&
	    run_pre_hook(run, "pre-stop") && take_down(run, SET_RXE) &&
	    hook_run(run, "post-stop"))
		return LSB_OK;
	return LSB_FAILED;
}

enum lsb_code action_restart(struct run *run)
{
	bool ok = true;

	if (!node_survey(&run->node))
		return LSB_FAILED;
	run->limit = node_is_started(&run->node) ? STOP_LIMIT_MS :
						   START_LIMIT_MS;
	if (!modules_are_installed(run))
		return LSB_NOT_INSTALLED;
	if (!run->force && !links_netdevs_exist(run)) {
		say("nothing was changed");
		return LSB_NOT_CONFIGURED;
	}
	if (!may_stop(run) || !run_pre_hook(run, "pre-stop"))
		return LSB_FAILED;

	/*
	 * From here on nothing may leave the node without its links. A pinned
	 * module is no failure in itself, since it can serve the new ones.
	 */
	if (take_down(run, SET_RXE))
		ok &= hook_run(run, "post-stop");
	/* A node that is only slow gets its links late, rather than never. */
	if (!run->stuck)
		run->limit = START_LIMIT_MS;
	ok &= hook_run(run, "pre-start");
	ok &= finish_start(run);
	return ok ? LSB_OK : LSB_FAILED;
}
