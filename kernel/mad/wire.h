/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * Management datagrams, as in volume 1, chapters 13, 14 and 16 of the
 * InfiniBand specification. A field is named by its bit offset and its width,
 * as in the specification's tables, and stays in network order where it is.
 *
 * Plain C: see compat/plain.h.
 */
#ifndef MAD_WIRE_H
#define MAD_WIRE_H

#include "compat/plain.h"

#define MAD_LEN		 256
#define MAD_DATA	 64 /* where the attribute starts, for both agents */
#define MAD_SMP_DATA_LEN 64
#define MAD_INITIAL_PATH 128
#define MAD_RETURN_PATH	 192
#define MAD_MAX_HOPS	 63

#define MAD_FIRST_MULTICAST_LID 0xc000
#define MAD_PERMISSIVE_LID	0xffff
#define MAD_GSI_QKEY		0x80010000
#define MAD_DEFAULT_PREFIX	0xfe80000000000000ULL

enum mad_class {
	MAD_CLASS_SUBNET = 0x01,
	MAD_CLASS_PERFORMANCE = 0x04,
	MAD_CLASS_DIRECTED = 0x81,
};

enum mad_method {
	MAD_GET = 0x01,
	MAD_SET = 0x02,
	MAD_TRAP = 0x05,
	MAD_TRAP_REPRESS = 0x07,
	MAD_GET_RESPONSE = 0x81,
};

enum mad_status {
	MAD_OK = 0x00,
	MAD_BAD_VERSION = 0x04,
	MAD_BAD_ATTRIBUTE = 0x0c, /* or not with this method */
	MAD_BAD_VALUE = 0x1c,
};

enum mad_attribute {
	MAD_CLASS_PORT_INFO = 0x01,
	MAD_NOTICE = 0x02,

	MAD_NODE_DESCRIPTION = 0x10,
	MAD_NODE_INFO = 0x11,
	MAD_SWITCH_INFO = 0x12,
	MAD_GUID_INFO = 0x14,
	MAD_PORT_INFO = 0x15,
	MAD_PKEY_TABLE = 0x16,
	MAD_LINEAR_TABLE = 0x19,
	MAD_MULTICAST_TABLE = 0x1b,
	MAD_SM_INFO = 0x20,

	MAD_PORT_COUNTERS = 0x12,
	MAD_PORT_COUNTERS_EXTENDED = 0x1d,
};

#define MAD_FIELD(bit, width) ((bit) << 8 | (width))

enum mad_field {
	/* From the start of the MAD. */
	MAD_BASE_VERSION = MAD_FIELD(0, 8),
	MAD_CLASS = MAD_FIELD(8, 8),
	MAD_CLASS_VERSION = MAD_FIELD(16, 8),
	MAD_METHOD = MAD_FIELD(24, 8),
	MAD_RETURNING = MAD_FIELD(32, 1),
	MAD_STATUS = MAD_FIELD(33, 15),
	MAD_HOP_POINTER = MAD_FIELD(48, 8),
	MAD_HOP_COUNT = MAD_FIELD(56, 8),
	MAD_TID = MAD_FIELD(64, 64),
	MAD_ATTRIBUTE = MAD_FIELD(128, 16),
	MAD_MODIFIER = MAD_FIELD(160, 32),
	MAD_M_KEY = MAD_FIELD(192, 64),
	MAD_DR_SLID = MAD_FIELD(256, 16),
	MAD_DR_DLID = MAD_FIELD(272, 16),

	/* The rest count from MAD_DATA. */
	NOTICE_GENERIC = MAD_FIELD(0, 1),
	NOTICE_TYPE = MAD_FIELD(1, 7),
	NOTICE_PRODUCER = MAD_FIELD(8, 24),
	NOTICE_TRAP = MAD_FIELD(32, 16),
	NOTICE_ISSUER = MAD_FIELD(48, 16),
	NOTICE_128_LID = MAD_FIELD(80, 16),
	NOTICE_144_LID = MAD_FIELD(96, 16),
	NOTICE_144_OTHER_CHANGES = MAD_FIELD(127, 1),
	NOTICE_144_CAPS = MAD_FIELD(128, 32),
	NOTICE_144_DESCRIPTION = MAD_FIELD(175, 1),

	CLASS_BASE_VERSION = MAD_FIELD(0, 8),
	CLASS_VERSION = MAD_FIELD(8, 8),
	CLASS_CAPS = MAD_FIELD(16, 16),
	CLASS_RESPONSE_TIME = MAD_FIELD(59, 5),

	NODE_BASE_VERSION = MAD_FIELD(0, 8),
	NODE_CLASS_VERSION = MAD_FIELD(8, 8),
	NODE_TYPE = MAD_FIELD(16, 8),
	NODE_PORTS = MAD_FIELD(24, 8),
	NODE_SYSTEM_GUID = MAD_FIELD(32, 64),
	NODE_GUID = MAD_FIELD(96, 64),
	NODE_PORT_GUID = MAD_FIELD(160, 64),
	NODE_PARTITIONS = MAD_FIELD(224, 16),
	NODE_DEVICE = MAD_FIELD(240, 16),
	NODE_LOCAL_PORT = MAD_FIELD(288, 8),
	NODE_VENDOR = MAD_FIELD(296, 24),

	SWITCH_LINEAR_CAP = MAD_FIELD(0, 16),
	SWITCH_MULTICAST_CAP = MAD_FIELD(32, 16),
	SWITCH_LINEAR_TOP = MAD_FIELD(48, 16),
	SWITCH_DEFAULT_PORTS = MAD_FIELD(64, 24),
	SWITCH_LIFETIME = MAD_FIELD(88, 5),
	SWITCH_PORT_CHANGED = MAD_FIELD(93, 1),
	SWITCH_PARTITIONS = MAD_FIELD(112, 16),
	SWITCH_CAN_ENFORCE_IN = MAD_FIELD(128, 1),
	SWITCH_CAN_ENFORCE_OUT = MAD_FIELD(129, 1),
	SWITCH_ENHANCED_PORT0 = MAD_FIELD(132, 1),

	PORT_M_KEY = MAD_FIELD(0, 64),
	PORT_GID_PREFIX = MAD_FIELD(64, 64),
	PORT_LID = MAD_FIELD(128, 16),
	PORT_SM_LID = MAD_FIELD(144, 16),
	PORT_CAPS = MAD_FIELD(160, 32),
	PORT_M_KEY_LEASE = MAD_FIELD(208, 16),
	PORT_LOCAL_PORT = MAD_FIELD(224, 8),
	PORT_WIDTH_ENABLED = MAD_FIELD(232, 8),
	PORT_WIDTH_SUPPORTED = MAD_FIELD(240, 8),
	PORT_WIDTH_ACTIVE = MAD_FIELD(248, 8),
	PORT_SPEED_SUPPORTED = MAD_FIELD(256, 4),
	PORT_STATE = MAD_FIELD(260, 4),
	PORT_PHYSICAL_STATE = MAD_FIELD(264, 4),
	PORT_DOWN_DEFAULT = MAD_FIELD(268, 4),
	PORT_M_KEY_PROTECTION = MAD_FIELD(272, 2),
	PORT_LMC = MAD_FIELD(277, 3),
	PORT_SPEED_ACTIVE = MAD_FIELD(280, 4),
	PORT_SPEED_ENABLED = MAD_FIELD(284, 4),
	PORT_NEIGHBOR_MTU = MAD_FIELD(288, 4),
	PORT_SM_SL = MAD_FIELD(292, 4),
	PORT_VL_CAP = MAD_FIELD(296, 4),
	PORT_VL_HIGH_LIMIT = MAD_FIELD(304, 8),
	PORT_MTU_CAP = MAD_FIELD(332, 4),
	PORT_STALL_LIMITS = MAD_FIELD(336, 8),
	PORT_OPERATIONAL_VLS = MAD_FIELD(344, 4),
	PORT_ENFORCE_IN = MAD_FIELD(348, 1),
	PORT_ENFORCE_OUT = MAD_FIELD(349, 1),
	PORT_M_KEY_VIOLATIONS = MAD_FIELD(352, 16),
	PORT_P_KEY_VIOLATIONS = MAD_FIELD(368, 16),
	PORT_Q_KEY_VIOLATIONS = MAD_FIELD(384, 16),
	PORT_GUID_CAP = MAD_FIELD(400, 8),
	PORT_REREGISTER = MAD_FIELD(408, 1),
	PORT_SUBNET_TIMEOUT = MAD_FIELD(411, 5),
	PORT_RESPONSE_TIME = MAD_FIELD(419, 5),
	PORT_ERROR_LIMITS = MAD_FIELD(424, 8),
	PORT_CAPS2 = MAD_FIELD(480, 16),
	PORT_FAST_ACTIVE = MAD_FIELD(496, 4),
	PORT_FAST_SUPPORTED = MAD_FIELD(500, 4),
	PORT_FAST_ENABLED = MAD_FIELD(507, 5),

	COUNTERS_PORT = MAD_FIELD(8, 8),
	COUNTERS_SELECT = MAD_FIELD(16, 16),
};

static inline u64 mad_get(const u8 *bytes, u32 field)
{
	u32 bit = field >> 8, end = bit + (field & 0xff), i;
	u64 value = bytes[bit / 8] & 0xff >> bit % 8;

	for (i = bit / 8 + 1; i < (end + 7) / 8; i++)
		value = value << 8 | bytes[i];
	return value >> -end % 8;
}

static inline u64 mad_field_max(u32 field)
{
	return ~0ULL >> (64 - (field & 0xff));
}

static inline void mad_set(u8 *bytes, u32 field, u64 value)
{
	u32 end = (field >> 8) + (field & 0xff);
	u64 mask = mad_field_max(field) << -end % 8;
	u8 *byte = &bytes[(end + 7) / 8];

	for (value <<= -end % 8; mask; mask >>= 8, value >>= 8) {
		byte--;
		*byte = (*byte & ~mask) | (value & mask);
	}
}

static inline void mad_copy(u8 *to, const u8 *from, u32 field)
{
	mad_set(to, field, mad_get(from, field));
}

/* Only these two are ever answered. An answer to an answer can loop for ever. */
static inline bool mad_wants_answer(const u8 *mad)
{
	u8 method = mad_get(mad, MAD_METHOD);

	return method == MAD_GET || method == MAD_SET;
}

/* Turn a request into its response, where it is. */
static inline void mad_answer(u8 *mad, enum mad_status status)
{
	mad_set(mad, MAD_METHOD, MAD_GET_RESPONSE);
	mad_set(mad, MAD_RETURNING,
		mad_get(mad, MAD_CLASS) == MAD_CLASS_DIRECTED);
	mad_set(mad, MAD_STATUS, status);
}

static inline bool mad_is_version_1(const u8 *mad)
{
	return mad_get(mad, MAD_BASE_VERSION) == 1 &&
	       mad_get(mad, MAD_CLASS_VERSION) == 1;
}

#endif /* MAD_WIRE_H */
