/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * All that wire code may include. Such code is built into the modules, and
 * natively for unit tests.
 */
#ifndef WEFT_PLAIN_H
#define WEFT_PLAIN_H

#ifdef __KERNEL__
#include <asm/byteorder.h>
#include <linux/export.h>
#include <linux/kernel.h>
#include <linux/string.h>
#include <linux/types.h>
#else
#include <endian.h>
#include <linux/types.h>
#include <stdbool.h>
#include <stddef.h>
#include <string.h>

#define u8  __u8
#define u16 __u16
#define u32 __u32
#define u64 __u64
#define s32 __s32

#define be32_to_cpu be32toh
#define cpu_to_be32 htobe32
#define le32_to_cpu le32toh
#define cpu_to_le32 htole32
#define le64_to_cpu le64toh
#define cpu_to_le64 htole64

#define __packed __attribute__((__packed__))

#ifndef ARRAY_SIZE
#define ARRAY_SIZE(a) (sizeof(a) / sizeof((a)[0]))
#endif

#define NOT_EXPORTED(symbol)
#define EXPORT_SYMBOL_GPL NOT_EXPORTED
#endif

/* Read or write a big-endian field at any alignment, and step past it. */

static inline u16 wire_pull16(const u8 **pos)
{
	*pos += 2;
	return (*pos)[-2] << 8 | (*pos)[-1];
}

static inline u32 wire_pull32(const u8 **pos)
{
	__be32 field;

	memcpy(&field, *pos, sizeof(field));
	*pos += sizeof(field);
	return be32_to_cpu(field);
}

static inline u64 wire_pull64(const u8 **pos)
{
	u64 high = wire_pull32(pos);

	return high << 32 | wire_pull32(pos);
}

static inline void wire_push16(u8 **pos, u16 value)
{
	*(*pos)++ = value >> 8;
	*(*pos)++ = value;
}

static inline void wire_push32(u8 **pos, u32 value)
{
	__be32 field = cpu_to_be32(value);

	memcpy(*pos, &field, sizeof(field));
	*pos += sizeof(field);
}

static inline void wire_push64(u8 **pos, u64 value)
{
	wire_push32(pos, value >> 32);
	wire_push32(pos, value);
}

#endif /* WEFT_PLAIN_H */
