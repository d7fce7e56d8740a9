// SPDX-License-Identifier: GPL-2.0-only
/*
 * The soft links. Those of RXE_NETDEVS and SOFT_IB_SWITCH are ours, and follow
 * the file. Links that somebody made by hand have to go with the module too, but
 * a restart or a swap puts them back.
 */
#include <errno.h>
#include <limits.h>
#include <net/if_arp.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "openibd.h"
#include "step.h"
#include "sysfs.h"
#include "util.h"

/* It holds the device's index, which a later link of that name cannot have. */
#define MARK_PATH RUN_DIR "/%s.link"

static void mark_as_ours(const struct nldev_device *link)
{
	char index[16];
	int err;

	snprintf(index, sizeof(index), "%u\n", link->index);
	err = sysfs_write(index, MARK_PATH, link->name);
	if (err)
		say("note: cannot record %s in " RUN_DIR ": %s", link->name,
		    strerror(-err));
}

static bool take_mark(const struct nldev_device *link)
{
	bool ours = sysfs_read_number(MARK_PATH, link->name) == link->index;
	char path[PATH_MAX];

	snprintf(path, sizeof(path), MARK_PATH, link->name);
	unlink(path);
	return ours;
}

/* The port's GUID comes from this, so it must not depend on what is up yet. */
static void choose_soft_ib_netdev(const struct conf *conf,
				  char netdev[IF_NAMESIZE])
{
	const char *named = conf->netdev_count ? conf->netdev[0] : "";
	struct sysfs_dir all = sysfs_list("/sys/class/net");

	snprintf(netdev, IF_NAMESIZE, "%s",
		 conf->soft_ib_netdev[0] ? conf->soft_ib_netdev : named);
	for (int i = 0; i < all.count && !netdev[0]; i++) {
		const char *name = all.entry[i]->d_name;
		char path[PATH_MAX];

		snprintf(path, sizeof(path), "/sys/class/net/%s/device", name);
		if (!access(path, F_OK) &&
		    sysfs_read_number("/sys/class/net/%s/type", name) ==
			    ARPHRD_ETHER)
			snprintf(netdev, IF_NAMESIZE, "%.15s", name);
	}
	sysfs_dir_free(&all);
}

/* The file's link number @n. False if it has no more. */
bool links_configured(const struct conf *conf, size_t n,
		      struct nldev_device *link)
{
	*link = (struct nldev_device){ 0 };
	if (n < conf->netdev_count) {
		snprintf(link->name, sizeof(link->name), "rxe%zu", n);
		snprintf(link->rxe_netdev, sizeof(link->rxe_netdev), "%s",
			 conf->netdev[n]);
	} else if (n == conf->netdev_count && conf->soft_ib_switch[0]) {
		*link = (struct nldev_device){ .name = "rxe_ib0",
					       .soft_ib = true };
		snprintf(link->ib_switch, sizeof(link->ib_switch), "%s",
			 conf->soft_ib_switch);
		choose_soft_ib_netdev(conf, link->rxe_netdev);
	}
	return link->name[0];
}

static bool netdev_exists(const struct run *run,
			  const struct nldev_device *link)
{
	if (if_nametoindex(link->rxe_netdev))
		return true;
	say("there is no network interface %s; see \"ip link\", and %s in %s",
	    link->rxe_netdev[0] ? link->rxe_netdev : "for rxe_ib0",
	    link->soft_ib ? "SOFT_IB_NETDEV" : "RXE_NETDEVS", run->conf_path);
	return false;
}

bool links_netdevs_exist(const struct run *run)
{
	struct nldev_device link;
	bool ok = true;

	for (size_t n = 0; links_configured(&run->conf, n, &link); n++)
		ok &= netdev_exists(run, &link);
	return ok;
}

void links_await_netdevs(const struct run *run, int64_t deadline)
{
	struct nldev_device link;

	for (size_t n = 0; links_configured(&run->conf, n, &link);) {
		if (if_nametoindex(link.rxe_netdev) || step_clock() >= deadline)
			n++;
		else
			step_pause();
	}
}

static bool add_link(struct run *run, const struct nldev_device *link)
{
	int err = step_add_link(link, run_deadline(run));

	/* The caller saw no such link, so it is one that is half deleted. */
	if (err == -EEXIST || err == -ENFILE)
		say("cannot create %s on %s while the old link lingers; once its users have ended, run \"openibd start\"",
		    link->name, link->rxe_netdev);
	else if (err)
		say("cannot create %s on %s: %s; see \"rdma link\" and \"dmesg\"",
		    link->name, link->rxe_netdev, strerror(-err));
	return !err;
}

static bool ensure_link(struct run *run, const struct nldev_device *want)
{
	const struct nldev_device *there, *namesake;

	there = node_link_like(&run->node, want);
	namesake = node_device(&run->node, want->name);
	if (there) {
		if (there != namesake)
			say("note: %s already has the link %s, so there is no %s on it",
			    want->rxe_netdev, there->name, want->name);
		return true;
	}
	if (namesake) {
		say("cannot create %s on %s: the name is taken; run \"rdma link del %s\" and start again",
		    want->name, want->rxe_netdev, want->name);
		return false;
	}
	return netdev_exists(run, want) && add_link(run, want);
}

/* Leaves run->node up to date. */
bool links_create(struct run *run)
{
	struct nldev_device want;
	bool ok = true;

	for (size_t i = 0; i < run->kept.count; i++)
		ok &= add_link(run, &run->kept.item[i]);

	if (!node_survey(&run->node))
		return false;
	for (size_t n = 0; links_configured(&run->conf, n, &want); n++)
		ok &= ensure_link(run, &want);

	if (!node_survey(&run->node))
		return false;
	for (size_t n = 0; links_configured(&run->conf, n, &want); n++) {
		const struct nldev_device *link;

		link = node_link_like(&run->node, &want);
		if (link && !strcmp(link->name, want.name))
			mark_as_ours(link);
	}
	return ok;
}

bool links_delete(struct run *run, int64_t deadline)
{
	const struct nldev_devices *devices = &run->node.devices;
	struct {
		pid_t *item;
		size_t count;
	} steps = { 0 };
	bool ok = true;

	for (size_t i = 0; i < devices->count; i++) {
		const struct nldev_device *dev = &devices->item[i];

		*list_append(&steps) = is_soft_link(dev) ?
					       step_begin_delete_link(dev) :
					       0;
	}

	for (size_t i = 0; i < steps.count; i++) {
		const struct nldev_device *link = &devices->item[i];
		int err;

		if (!steps.item[i])
			continue;
		err = step_finish(steps.item[i], deadline);
		run->stuck |= err == -ETIMEDOUT;
		if (err == -ETIMEDOUT)
			say("the kernel has not finished deleting %s; the link goes when its users close it",
			    link->name);
		else if (err)
			say("cannot delete %s: %s; see \"dmesg\"", link->name,
			    strerror(-err));
		else if (!take_mark(link))
			*list_append(&run->kept) = *link;
		ok &= !err;
	}
	free(steps.item);
	return ok;
}
