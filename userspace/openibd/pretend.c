// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdarg.h>
#include <stdio.h>
#include <string.h>

#include "pretend.h"
#include "stack.h"
#include "sysfs.h"

bool pretending;

struct change {
	const char *module;
	struct module_copy copy;
};

/* The later of two counts. */
static struct {
	struct change *item;
	size_t count;
} changes;

static struct nldev_devices added, deleted;

bool pretend_to(const char *fmt, ...)
{
	va_list args;

	if (!pretending)
		return false;
	fputs("Would ", stdout);
	va_start(args, fmt);
	vprintf(fmt, args);
	va_end(args);
	putchar('\n');
	return true;
}

struct module_copy pretend_module(const char *module)
{
	for (size_t i = changes.count; i--;)
		if (!strcmp(changes.item[i].module, module))
			return changes.item[i].copy;
	return module_loaded(module);
}

int pretend_load(const char *module)
{
	struct module_copy copy = module_installed(module);

	if (!copy.origin)
		return -ENOENT;
	if (stack_set_of(module) == SET_NFS && pretend_module("rpcrdma").origin)
		return -EEXIST;
	pretend_to("load %s", module);
	*list_append(&changes) = (struct change){ module, copy };
	return 0;
}

int pretend_unload(const char *module)
{
	struct sysfs_dir users = sysfs_list("/sys/module/%s/holders", module);
	/* What pins this one goes with the links. */
	bool pinned = stack_set_of(module) != SET_RXE &&
		      module_is_pinned(module);

	for (int i = 0; i < users.count; i++)
		pinned |= pretend_module(users.entry[i]->d_name).origin;
	sysfs_dir_free(&users);
	if (pinned)
		return -EAGAIN;

	pretend_to("unload %s", module);
	*list_append(&changes) = (struct change){ .module = module };
	return 0;
}

int pretend_add_link(const struct nldev_device *link)
{
	pretend_to("create %s on %s", link->name, link->rxe_netdev);
	*list_append(&added) = *link;
	return 0;
}

int pretend_delete_link(const struct nldev_device *link)
{
	pretend_to("delete %s on %s", link->name, link->rxe_netdev);
	*list_append(&deleted) = *link;
	return 0;
}

static bool is_deleted(const struct nldev_device *dev)
{
	for (size_t i = 0; i < deleted.count; i++)
		if (deleted.item[i].index == dev->index)
			return true;
	return false;
}

int pretend_list_devices(struct nldev_devices *list)
{
	int err = nldev_list_devices(list);
	size_t left = 0;

	for (size_t i = 0; i < list->count; i++)
		if (!is_deleted(&list->item[i]))
			list->item[left++] = list->item[i];
	list->count = left;
	for (size_t i = 0; i < added.count; i++)
		*list_append(list) = added.item[i];
	return err;
}
