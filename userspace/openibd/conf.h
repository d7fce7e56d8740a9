/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * openib.conf looks like shell because other OFEDs source it. We only parse
 * it, so nothing in it is ever expanded or run. See openib.conf(5).
 */
#ifndef WEFT_CONF_H
#define WEFT_CONF_H

#include <stdbool.h>
#include <stddef.h>

#include "inet.h"
#include "stack.h"

#define CONF_MAX_SIZE	   (256 * 1024)
#define CONF_MAX_ERRORS	   10
#define CONF_MAX_NETDEVS   64
#define CONF_MAX_NETDEV	   15 /* bytes in the kernel's name of a netdev */
#define CONF_MAX_NODE_DESC 64 /* bytes in InfiniBand's NodeDescription */
#define CONF_MAX_DELAY	   3600

struct conf {
	bool onboot;
	bool allow_stop;
	bool force_mode;
	bool load[STACK_COUNT];
	unsigned int post_start_delay;
	char node_desc[CONF_MAX_NODE_DESC + 1];
	size_t netdev_count;
	char netdev[CONF_MAX_NETDEVS][CONF_MAX_NETDEV + 1];
	char soft_ib_switch[INET_TEXT_SIZE];
	char soft_ib_netdev[CONF_MAX_NETDEV + 1];
};

/* Gets each error and note. @line is 0 for what concerns the whole file. */
typedef void conf_report_fn(void *data, unsigned int line, const char *text);

void conf_set_defaults(struct conf *conf);

/* Apply the settings in @text or @path to @conf. False if there are errors. */
bool conf_parse(struct conf *conf, const char *text, size_t len,
		conf_report_fn *report, void *data);
bool conf_read(struct conf *conf, const char *path, conf_report_fn *report,
	       void *data);

#endif
