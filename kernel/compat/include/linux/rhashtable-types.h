/* SPDX-License-Identifier: GPL-2.0-only */
/* The types of a resizable hash table, before this header was split off. */
#include <linux/rhashtable.h>
