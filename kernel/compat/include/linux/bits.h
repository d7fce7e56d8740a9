/* SPDX-License-Identifier: GPL-2.0-only */
/* BIT() and GENMASK(), before this header was split off. */
#include <linux/bitops.h>
