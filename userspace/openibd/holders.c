// SPDX-License-Identifier: GPL-2.0-only
#include <limits.h>
#include <mntent.h>
#include <pwd.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/sysmacros.h>
#include <sys/xattr.h>
#include <unistd.h>

#include "holders.h"
#include "sysfs.h"
#include "util.h"

#define DEVICE_DIR "/dev/infiniband/"
#define SOCKET_TAG "socket:"

struct holders {
	char **item;
	size_t count;
};

/* Takes over @name. */
static void add(struct holders *holders, char *name)
{
	for (size_t i = 0; i < holders->count; i++) {
		if (!strcmp(holders->item[i], name)) {
			free(name);
			return;
		}
	}
	*list_append(holders) = name;
}

static void add_process(struct holders *holders, pid_t pid)
{
	const struct passwd *user;
	char comm[32], path[32];
	struct stat st;

	snprintf(path, sizeof(path), "/proc/%d", pid);
	if (stat(path, &st) || sysfs_read(comm, sizeof(comm), "%s/comm", path))
		return; /* It has just exited. */

	user = getpwuid(st.st_uid);
	if (user)
		add(holders, xasprintf("%s (pid %d, user %s)", comm, pid,
				       user->pw_name));
	else
		add(holders,
		    xasprintf("%s (pid %d, user %u)", comm, pid, st.st_uid));
}

/* Whether the file at @path, a link under /proc/PID/fd, is of some kind. */
typedef bool file_test_fn(const struct node *node, const char *path);

/* Go by the name first: anything more can hang on a file of a dead mount. */
static bool leads_to(const char *path, const char *prefix)
{
	char target[32] = "";

	return readlink(path, target, strlen(prefix)) > 0 &&
	       !strcmp(target, prefix);
}

static bool is_rds_socket(const struct node *node, const char *path)
{
	char protocol[32] = "";

	return leads_to(path, SOCKET_TAG) &&
	       getxattr(path, "system.sockprotoname", protocol,
			sizeof(protocol) - 1) > 0 &&
	       !strcmp(protocol, "RDS");
}

static bool is_kdapltest(const struct node *node, const char *path)
{
	return leads_to(path, "/dev/kdapltest");
}

static bool is_on_soft_link(const struct node *node, const char *path)
{
	const struct nldev_device *dev;
	char name[NLDEV_NAME_SIZE];
	struct stat st;

	if (!leads_to(path, DEVICE_DIR) || stat(path, &st))
		return false;

	sysfs_read(name, sizeof(name), "/sys/dev/char/%u:%u/ibdev",
		   major(st.st_rdev), minor(st.st_rdev));
	dev = node_device(node, name);
	return dev && is_soft_link(dev);
}

static bool has_open(const struct node *node, pid_t pid, file_test_fn *test)
{
	const struct dirent *fd;
	bool found = false;
	char path[PATH_MAX];
	DIR *dir;

	snprintf(path, sizeof(path), "/proc/%d/fd", pid);
	dir = opendir(path);
	if (!dir)
		return false;
	while (!found && (fd = readdir(dir))) {
		snprintf(path, sizeof(path), "/proc/%d/fd/%s", pid, fd->d_name);
		found = test(node, path);
	}
	closedir(dir);
	return found;
}

static void find_processes(struct holders *holders, const struct node *node,
			   file_test_fn *test)
{
	struct sysfs_dir proc = sysfs_list("/proc");

	for (int i = 0; i < proc.count; i++) {
		pid_t pid = strtol(proc.entry[i]->d_name, NULL, 10);

		if (pid && has_open(node, pid, test))
			add_process(holders, pid);
	}
	sysfs_dir_free(&proc);
}

static bool leads_to_server(const struct nldev_resource *res,
			    const struct mntent *mount)
{
	const char *addr = hasmntopt(mount, "addr");
	size_t len;

	if (!addr || !res->peer[0] || strcmp(res->module, "rpcrdma"))
		return false;
	addr += strlen("addr=");
	len = strcspn(addr, ",%");
	return len == strlen(res->peer) && !strncmp(addr, res->peer, len);
}

static bool is_connected(const struct nldev_resources *list,
			 const struct mntent *mount)
{
	for (size_t i = 0; i < list->count; i++)
		if (leads_to_server(&list->item[i], mount))
			return true;
	return false;
}

/*
 * An idle NFS mount drops its connection, and needs a link again at the next
 * access. So a mount counts unless it is seen to run on some other device.
 */
static bool find_mounts(struct holders *holders,
			const struct nldev_resources *soft,
			const struct nldev_resources *other)
{
	FILE *mounts = setmntent("/proc/self/mounts", "re");
	const struct mntent *mount;
	size_t before = holders->count;

	while (mounts && (mount = getmntent(mounts))) {
		if (strncmp(mount->mnt_type, "nfs", 3) ||
		    (!hasmntopt(mount, "proto=rdma") &&
		     !hasmntopt(mount, "proto=rdma6")))
			continue;
		if (is_connected(soft, mount) || !is_connected(other, mount))
			add(holders,
			    xasprintf("the NFS mount %s", mount->mnt_dir));
	}
	if (mounts)
		endmntent(mounts);
	return holders->count > before;
}

static bool is_kernel_client(const struct nldev_resource *res)
{
	/* A listener on no address loses nothing: it follows the devices. */
	if (!res->module[0] || res->management || res->wildcard)
		return false;
	/* Nor does RDS, which reconnects. What counts there is the sockets. */
	if (stack_set_of(res->module) == SET_RDS)
		return false;
	/* The core's own QPs only register memory, for users of the others. */
	if (stack_set_of(res->module) == SET_CONN)
		return false;
	/* Nor IPoIB, which is on every InfiniBand port, used or not. */
	if (!strcmp(res->module, "ib_ipoib"))
		return false;
	/* Such a QP has an endpoint too, which names the real owner. */
	return strcmp(res->module, "rdma_cm");
}

static void find_owners(struct holders *holders,
			const struct nldev_resources *soft, bool nfs_is_named)
{
	pid_t last = 0;

	for (size_t i = 0; i < soft->count; i++) {
		const struct nldev_resource *res = &soft->item[i];

		if (nfs_is_named && !strcmp(res->module, "rpcrdma"))
			continue;
		if (is_kernel_client(res))
			add(holders,
			    stack_set_of(res->module) == SET_NFS ?
				    xasprintf("the NFS client %s", res->peer) :
				    xasprintf("the kernel client %s",
					      res->module));
		/* One process may own thousands of QPs. */
		if (res->pid && res->pid != last)
			add_process(holders, res->pid);
		last = res->pid;
	}
}

static bool find_link_users(struct holders *holders, const struct node *node)
{
	struct nldev_resources soft = { 0 }, other = { 0 };
	bool any_link = false;
	int err = 0;

	for (size_t i = 0; i < node->devices.count && !err; i++) {
		const struct nldev_device *dev = &node->devices.item[i];

		any_link |= is_soft_link(dev);
		err = nldev_list_resources(dev->index,
					   is_soft_link(dev) ? &soft : &other);
		if (err)
			say("cannot tell who uses %s: %s", dev->name,
			    strerror(-err));
	}
	if (any_link) {
		/* An open device counts even with no QP for netlink to show. */
		find_processes(holders, node, is_on_soft_link);
		find_owners(holders, &soft,
			    find_mounts(holders, &soft, &other));
	}
	free(soft.item);
	free(other.item);
	return !err;
}

/* Add the modules from outside Weft that need @mod. */
static void find_module_users(struct holders *holders,
			      const struct stack_module *mod)
{
	struct sysfs_dir users = sysfs_list("/sys/module/%s/holders",
					    mod->name);

	for (int i = 0; i < users.count; i++) {
		const char *name = users.entry[i]->d_name;

		if (!stack_set_of(name))
			add(holders, xasprintf("the module %s", name));
	}
	sysfs_dir_free(&users);
}

/* Consume @holders, and return "a, b and c". */
static char *join(struct holders *holders)
{
	char *all = holders->count ? holders->item[0] : NULL;

	for (size_t i = 1; i < holders->count; i++) {
		char *head = all;

		all = xasprintf("%s%s%s", head,
				i + 1 < holders->count ? ", " : " and ",
				holders->item[i]);
		free(head);
		free(holders->item[i]);
	}
	free(holders->item);
	return all;
}

bool holders_find(const struct node *node, enum stack_set set, char **names)
{
	struct holders holders = { 0 };
	bool known = true;

	/* Its clients count, as users of the links that they come in on. */
	if (set == SET_NFS) {
		*names = NULL;
		return true;
	}

	if (set == SET_RXE)
		known = find_link_users(&holders, node);
	else if (set == SET_RDS && module_is_pinned(stack_set_name(set)))
		find_processes(&holders, node, is_rds_socket);
	else if (set == SET_DAPL &&
		 module_is_pinned(stack_modules[STACK_KDAPLTEST].name))
		find_processes(&holders, node, is_kdapltest);

	for (size_t i = 0; i < STACK_COUNT; i++)
		if (stack_modules[i].set == set)
			find_module_users(&holders, &stack_modules[i]);

	/* From another PID namespace, say, or on a link that is half gone. */
	if (!holders.count && module_is_pinned(stack_set_name(set)))
		add(&holders,
		    xasprintf("a user that cannot be traced (see \"lsmod\")"));
	*names = join(&holders);
	return known;
}
