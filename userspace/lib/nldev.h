/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The kernel's RDMA netlink interface, the one behind rdma(8).
 * Every function returns 0 or -errno.
 */
#ifndef WEFT_NLDEV_H
#define WEFT_NLDEV_H

#include <net/if.h>
#include <netinet/in.h>
#include <stdbool.h>
#include <stddef.h>
#include <stdint.h>
#include <sys/types.h>

#include "inet.h"

#define NLDEV_NAME_SIZE 64

struct nldev_device {
	uint32_t index;
	char name[NLDEV_NAME_SIZE];
	/* Set for a soft link, and empty for every other device. */
	char rxe_netdev[IF_NAMESIZE];
	bool soft_ib;
	char ib_switch[INET_TEXT_SIZE]; /* its address, if it has been told */
};

struct nldev_devices {
	struct nldev_device *item;
	size_t count;
};

/* A queue pair or an rdma_cm endpoint. */
struct nldev_resource {
	pid_t pid;		      /* the process that owns it, or 0 */
	char module[NLDEV_NAME_SIZE]; /* the module that owns it, or "" */
	bool management;	      /* QP 0 or 1, which every port has */
	bool wildcard;		      /* an endpoint bound to no address */
	char peer[INET6_ADDRSTRLEN];  /* where an endpoint leads, or "" */
};

struct nldev_resources {
	struct nldev_resource *item;
	size_t count;
};

/* These append to @list, whose items the caller frees. They load no module. */
int nldev_list_devices(struct nldev_devices *list);
int nldev_list_resources(uint32_t index, struct nldev_resources *list);

int nldev_add_link(const char *name, const char *type, const char *netdev);
int nldev_rename(uint32_t index, const char *name);

/* With the kernel's own rxe this blocks, unkillably, while the link is open. */
int nldev_delete_link(uint32_t index);

#endif
