// SPDX-License-Identifier: GPL-2.0-only
#include <stdio.h>
#include <string.h>

#include "openibd.h"
#include "sysfs.h"

static void print_module(const struct run *run, size_t i)
{
	const struct module_copy *loaded = &run->node.loaded[i];
	const struct stack_module *mod = &stack_modules[i];
	struct module_copy installed = { MODULE_ABSENT, "" };

	if (!loaded->origin && !run->conf.load[i])
		return;

	printf("  %-15s ", mod->name);
	if (loaded->origin == MODULE_WEFT)
		printf("weft (%s)", loaded->version);
	else
		printf("%s", loaded->origin ? "inbox" : "not loaded");

	if (mod->set && loaded->origin)
		installed = module_installed(mod->name);
	if (installed.origin == MODULE_WEFT &&
	    strcmp(installed.version, loaded->version))
		printf("; \"openibd restart\" loads %s", installed.version);
	putchar('\n');
}

static void print_link(const struct nldev_device *link, const char *state)
{
	printf("  %-10s on %s, %s", link->name, link->rxe_netdev, state);
	if (link->soft_ib)
		printf(", switch %s",
		       link->ib_switch[0] ? link->ib_switch : "not named");
	putchar('\n');
}

static void print_links(const struct run *run, bool soft_ib)
{
	const char *title = "\nSoft InfiniBand links:\n";
	struct nldev_device want;

	if (!soft_ib) {
		puts("\nSoft-RoCE links:");
		title = "";
	}
	for (size_t i = 0; i < run->node.devices.count; i++) {
		const struct nldev_device *dev = &run->node.devices.item[i];
		const char *name;
		char state[32];

		if (!is_soft_link(dev) || dev->soft_ib != soft_ib)
			continue;
		/* It reads "4: ACTIVE". */
		sysfs_read(state, sizeof(state),
			   "/sys/class/infiniband/%s/ports/1/state", dev->name);
		name = strchr(state, ' ');
		fputs(title, stdout);
		title = "";
		print_link(dev, name ? name + 1 : "going");
	}
	for (size_t n = 0; links_configured(&run->conf, n, &want); n++) {
		if (want.soft_ib == soft_ib &&
		    !node_link_like(&run->node, &want)) {
			fputs(title, stdout);
			print_link(&want, "missing");
		}
	}
}

enum lsb_code action_status(struct run *run)
{
	static const char *const servers[] = {
		[MODULE_ABSENT] = "none",
		[MODULE_INBOX] = "inbox (rpcrdma)",
		[MODULE_WEFT] = "weft (svcrdma)",
	};
	bool started;

	if (!node_survey(&run->node))
		return LSB_STATUS_UNKNOWN;
	started = node_is_started(&run->node);

	puts(started ? "HCA driver loaded" : "HCA driver is not loaded");
	puts("\nModules:");
	for (size_t i = 0; i < STACK_COUNT; i++)
		print_module(run, i);
	printf("\nNFS/RDMA server: %s\n", servers[nfs_server()]);
	if (started) {
		print_links(run, false);
		print_links(run, true);
	}
	return started ? LSB_OK : LSB_STATUS_STOPPED;
}
