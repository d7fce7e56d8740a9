/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * What kdapltest(8) and its module say to each other. They come in two packages,
 * which may be of different releases.
 *
 * KDAPLTEST_START begins a run. Each read then gives one line of its report, until
 * the end of the file if it passed, or an error if it did not. Closing the file
 * ends the run, and waits until nothing is left of it.
 */
#ifndef KDAPLTEST_UAPI_H
#define KDAPLTEST_UAPI_H

#include <linux/ioctl.h>
#include <linux/socket.h>
#include <linux/types.h>

#define KDAPLTEST_NAME "kdapltest"

#define KDAPLTEST_MAX_OPS	100
#define KDAPLTEST_MAX_SEGMENTS	16
#define KDAPLTEST_MAX_OP_BYTES	(16 << 20)
#define KDAPLTEST_MAX_ENDPOINTS 256 /* of all a test's threads together */
#define KDAPLTEST_MAX_OBJECTS	16384

/* Those that a client asks a server for are numbered as on the wire. */
enum kdapltest_type {
	KDAPLTEST_TRANSACTION = 1,
	KDAPLTEST_PERFORMANCE = 2,
	KDAPLTEST_QUIT = 4,
	KDAPLTEST_SERVER = 0x100,
	KDAPLTEST_LIMIT,
};

enum kdapltest_flag {
	KDAPLTEST_DEBUG = 0x1,
	KDAPLTEST_VALIDATE = 0x2,
	KDAPLTEST_RESERVED_POINTS = 0x4,
	KDAPLTEST_POLL = 0x8,
	KDAPLTEST_ALL_FLAGS = 0xf,
};

/* As on the wire. */
enum kdapltest_op_kind {
	KDAPLTEST_READ,
	KDAPLTEST_WRITE,
	KDAPLTEST_SEND,
};

enum kdapltest_limit {
	KDAPLTEST_LIMIT_IA,
	KDAPLTEST_LIMIT_PZ,
	KDAPLTEST_LIMIT_EVD,
	KDAPLTEST_LIMIT_EP,
	KDAPLTEST_LIMIT_RSP,
	KDAPLTEST_LIMIT_PSP,
	KDAPLTEST_LIMIT_LMR,
	KDAPLTEST_LIMIT_RPOST,
	KDAPLTEST_LIMIT_SIZE_LMR,
	KDAPLTEST_LIMIT_COUNT,
};

struct kdapltest_op {
	__u32 by_server;
	__u32 kind;
	__u32 segment_size;
	__u32 segments;
};

/* All that a client and its server must agree on. */
struct kdapltest_plan {
	__u32 type;
	__u32 flags;
	__u32 iterations;
	__u32 threads;
	__u32 endpoints; /* of each thread */
	__u32 pipeline;
	__u32 op_count;
	struct kdapltest_op ops[KDAPLTEST_MAX_OPS];
};

struct kdapltest_request {
	struct __kernel_sockaddr_storage server;
	char adapter[256]; /* empty if there is only one */
	__u32 port;
	__u32 limits; /* a bit for each enum kdapltest_limit */
	__u32 max_objects;
	struct kdapltest_plan plan;
};

struct kdapltest_line {
	__u32 is_error;
	char text[252];
};

#define KDAPLTEST_START _IOW(0xda, 1, struct kdapltest_request)

#endif /* KDAPLTEST_UAPI_H */
