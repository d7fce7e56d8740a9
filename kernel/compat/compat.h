/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Weft's modules are written to the newest kernel's API. This header, which
 * kbuild includes ahead of every file, supplies that API on older kernels.
 *
 * Each difference has a probe of the same name in probes/. Nothing tests a
 * version, because vendors backport whole subsystems. What a shim cannot hide,
 * such as the signature of a callback, goes into the module's compat.c.
 */
#ifndef WEFT_COMPAT_H
#define WEFT_COMPAT_H

#define pr_fmt(fmt) KBUILD_MODNAME ": " fmt

#include "have.h"

#include "core.h"
#include "mm.h"
#include "net.h"
#include "rdma.h"

/* Last, because it may rename a structure that the headers above use. */
#include "iter.h"

#endif /* WEFT_COMPAT_H */
