/* SPDX-License-Identifier: GPL-2.0-only */
/* struct bio_vec, before this header was split off. */
#include <linux/blk_types.h>
