// SPDX-License-Identifier: GPL-2.0-only
/* compat_ptr_ioctl() was added. */
#include <linux/fs.h>

const struct file_operations probe = { .compat_ioctl = compat_ptr_ioctl };
