// SPDX-License-Identifier: GPL-2.0-only
/* The reasons to refuse an action, all of which come before any change. */
#include <stdio.h>
#include <sys/utsname.h>

#include "holders.h"
#include "openibd.h"
#include "util.h"

/*
 * Sets stand on those before them: RDS runs over the soft links. So taking down
 * @lowest takes down the later ones too.
 */
bool check_idle(struct run *run, enum stack_set lowest)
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

bool check_may_stop(struct run *run)
{
	if (!run->conf.allow_stop && !run->force) {
		say("cannot %s: ALLOW_STOP is off in %s", run->verb,
		    run->conf_path);
		say("nothing was changed; turn it on, or run \"openibd force-%s\"",
		    run->verb);
		return false;
	}
	return check_idle(run, SET_RXE);
}

static bool is_installed(const struct run *run, const struct stack_module *mod,
			 enum module_origin origin)
{
	struct utsname host;

	/* The build leaves out what a kernel cannot have, and says why. */
	if (mod->set && origin != MODULE_WEFT &&
	    (origin || mod->set == SET_NFS) &&
	    module_installed(MODULE_WEFT_BASE).origin == MODULE_WEFT)
		return true;

	uname(&host);
	if (mod->set && origin != MODULE_WEFT)
		say("Weft's %s is not installed for kernel %s%s; install the kernel's headers and run \"dkms autoinstall\", or ask weft-doctor",
		    mod->name, host.release,
		    origin || mod->set == SET_NFS ? ", only inbox's" : "");
	else if (!origin && mod->key)
		say("kernel %s has no module %s; install it, or set %s=no in %s",
		    host.release, mod->name, mod->key, run->conf_path);
	else if (!origin)
		say("kernel %s has no module %s; install its RDMA modules",
		    host.release, mod->name);
	/* Inbox's NFS/RDMA server goes by another name. */
	return origin != MODULE_ABSENT || mod->set == SET_NFS;
}

/* Whose key a signature is from, only loading will tell. */
static bool is_signed(const struct stack_module *mod,
		      const struct module_copy *copy)
{
	if (copy->origin != MODULE_WEFT || copy->signer[0] ||
	    !module_signatures_are_enforced())
		return true;
	say("%s is not signed, and this kernel insists on that; build it with DKMS 3, " MODULE_ENROL_ADVICE,
	    mod->name);
	return false;
}

/* Nothing is to be unloaded that we could not load again. */
bool check_loadable(const struct run *run)
{
	bool ok = true, trusted = true;

	for (size_t i = 0; i < STACK_COUNT; i++) {
		const struct stack_module *mod = &stack_modules[i];
		struct module_copy copy;

		if (!run->conf.load[i] ||
		    (!mod->set && run->node.loaded[i].origin))
			continue;
		copy = module_installed(mod->name);
		ok &= is_installed(run, mod, copy.origin);
		trusted = trusted && is_signed(mod, &copy);
	}
	return ok && trusted;
}

/* A start unloads nothing of Weft's, so an upgrade's modules have to wait. */
bool check_start_after_upgrade(const struct run *run)
{
	for (size_t i = 0; i < STACK_COUNT; i++) {
		const struct stack_module *mod = &stack_modules[i];
		const char *old;

		if (!run->conf.load[i] ||
		    run->node.loaded[i].origin == MODULE_WEFT)
			continue;
		old = modules_old_base(mod);
		if (old && !run->force) {
			say("cannot start: the new %s would meet the old %s",
			    mod->name, old);
			say("nothing was changed; run \"openibd restart\"");
			return false;
		}
	}
	return true;
}

/* Any other holder has stopped the restart already. One that listens has not. */
bool check_restart_after_upgrade(const struct run *run)
{
	const char *base = stack_set_name(SET_CONN);
	enum stack_set set = run->conf.load[STACK_RDS] ? SET_RDS : SET_DAPL;

	if (run->force ||
	    !(run->conf.load[STACK_RDS] || run->conf.load[STACK_DAT]) ||
	    !module_is_pinned(stack_set_name(SET_NFS)) ||
	    !module_is_outdated(base, &run->node.loaded[STACK_CONN]))
		return true;
	say("cannot restart: the new %s would meet the old %s, which nfsd pins",
	    stack_set_name(set), base);
	say("nothing was changed; stop nfs-server first, or run \"openibd force-restart\"");
	return false;
}
