/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What openibd has to know and the kernel cannot tell it, in RUN_DIR. A failure
 * to write is only noted, since a full /run must not keep the stack down.
 */
#ifndef WEFT_RECORD_H
#define WEFT_RECORD_H

#include <limits.h>

#include "nldev.h"

#define RUN_DIR "/run/openibd"

/* Whether a link came from openib.conf, rather than from somebody's hand. */
void record_link_as_ours(const struct nldev_device *link);
bool record_link_is_ours(const struct nldev_device *link);
void record_forget_link(const struct nldev_device *link);

/*
 * The journal exists while a run changes the node, or has left it in debt, and
 * lists the links to put back. Reading appends to @owed, and is false if there is
 * none.
 */
void record_open_journal(const struct nldev_devices *owed);
bool record_read_journal(struct nldev_devices *owed);
void record_close_journal(void);

/* The netdevs that get a link when they appear, and by which file. udev looks. */
void record_netdev(const char *netdev, const char *file);
bool record_read_netdev(const char *netdev, char file[PATH_MAX]);
void record_forget_netdevs(void);

#endif
