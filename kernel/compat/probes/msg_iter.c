// SPDX-License-Identifier: GPL-2.0-only
/* A message has an iterator, in place of its array of iovecs. */
#include <linux/socket.h>

int probe = offsetof(struct msghdr, msg_iter);
