/* SPDX-License-Identifier: GPL-2.0-only */
/* Waiting for a bit, before this header was split off. */
#include <linux/wait.h>
