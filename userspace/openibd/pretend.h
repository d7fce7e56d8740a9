/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A dry run takes the same path as any other. Its steps only say what they would
 * do, and change the picture of the node that node.c gives.
 */
#ifndef WEFT_PRETEND_H
#define WEFT_PRETEND_H

#include "module.h"
#include "nldev.h"
#include "util.h"

extern bool pretending;

/* Print "Would ..." and return true, if this is a dry run. */
bool pretend_to(const char *fmt, ...) PRINTF_LIKE(1, 2);

/* These stand in for the steps, and return as they do. */
int pretend_load(const char *module);
int pretend_unload(const char *module);
int pretend_add_link(const struct nldev_device *link);
int pretend_delete_link(const struct nldev_device *link);

struct module_copy pretend_module(const char *module);
int pretend_list_devices(struct nldev_devices *list);

#endif
