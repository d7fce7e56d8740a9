// SPDX-License-Identifier: GPL-2.0-only
/*
 * All that DKMS builds for a kernel with no RDMA core. It could be told to skip
 * that kernel, but some of its releases then fail the kernel's own installation.
 */
#include <linux/module.h>

MODULE_DESCRIPTION("Stands in for Weft on a kernel with no RDMA core");
MODULE_LICENSE("GPL");
