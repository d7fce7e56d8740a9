// SPDX-License-Identifier: GPL-2.0-only
/* A class's devnode() is given a device that it cannot change. */
#include <linux/device.h>

char *devnode(const struct device *device, umode_t *mode)
{
	return NULL;
}

const struct class probe = { .devnode = devnode };
