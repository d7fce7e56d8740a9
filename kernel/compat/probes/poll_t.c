// SPDX-License-Identifier: GPL-2.0-only
/* The events of poll() got a type, and took the names of epoll. */
#include <linux/poll.h>

int probe = (__force int)(__poll_t)EPOLLIN;
