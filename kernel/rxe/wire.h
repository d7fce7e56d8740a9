/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The InfiniBand transport's packets, from the base transport header (BTH) to
 * the invariant CRC (ICRC), as in volume 1, chapter 9 of the specification:
 *
 *	BTH | extension headers | payload | pad to 4 bytes | ICRC
 *
 * Plain C: see compat/plain.h.
 */
#ifndef RXE_WIRE_H
#define RXE_WIRE_H

#include "compat/plain.h"

#define RXE_BTH_LEN	12
#define RXE_ICRC_LEN	4
#define RXE_MAX_HEADERS (RXE_BTH_LEN + 28)
#define RXE_MAX_PAYLOAD 4096
#define RXE_MAX_PACKET	(RXE_MAX_HEADERS + RXE_MAX_PAYLOAD + RXE_ICRC_LEN)

#define RXE_24_BITS	  0xffffff /* QP numbers, PSNs and MSNs */
#define RXE_SMI_QPN	  0
#define RXE_GSI_QPN	  1
#define RXE_MULTICAST_QPN 0xffffff
#define RXE_DEFAULT_PKEY  0xffff

/* An opcode is a service ORed with an operation. */
#define RXE_SERVICE_MASK 0xe0

enum rxe_service {
	RXE_RC = 0x00,
	RXE_UC = 0x20,
	RXE_UD = 0x60,
};

enum rxe_operation {
	RXE_OP_SEND_FIRST = 0x00,
	RXE_OP_SEND_MIDDLE = 0x01,
	RXE_OP_SEND_LAST = 0x02,
	RXE_OP_SEND_LAST_IMM = 0x03,
	RXE_OP_SEND_ONLY = 0x04,
	RXE_OP_SEND_ONLY_IMM = 0x05,
	RXE_OP_WRITE_FIRST = 0x06,
	RXE_OP_WRITE_MIDDLE = 0x07,
	RXE_OP_WRITE_LAST = 0x08,
	RXE_OP_WRITE_LAST_IMM = 0x09,
	RXE_OP_WRITE_ONLY = 0x0a,
	RXE_OP_WRITE_ONLY_IMM = 0x0b,
	RXE_OP_READ = 0x0c,
	RXE_OP_READ_FIRST = 0x0d,
	RXE_OP_READ_MIDDLE = 0x0e,
	RXE_OP_READ_LAST = 0x0f,
	RXE_OP_READ_ONLY = 0x10,
	RXE_OP_ACK = 0x11,
	RXE_OP_ATOMIC_ACK = 0x12,
	RXE_OP_COMPARE_SWAP = 0x13,
	RXE_OP_FETCH_ADD = 0x14,
	RXE_OP_SEND_LAST_INV = 0x16,
	RXE_OP_SEND_ONLY_INV = 0x17,
	RXE_OP_FLUSH = 0x1c,
	RXE_OP_ATOMIC_WRITE = 0x1d,
};

/* What an opcode says of its packet. */
enum rxe_packet_flags {
	/* Its place in the message: neither is Middle, both is Only. */
	RXE_FIRST = 1 << 0,
	RXE_LAST = 1 << 1,
	RXE_ONLY = RXE_FIRST | RXE_LAST,

	/* Its kind. An RXE_FETCH is answered by responses, not by an ACK. */
	RXE_SEND = 1 << 2,
	RXE_WRITE = 1 << 3,
	RXE_FETCH = 1 << 4,
	RXE_RESPONSE = 1 << 5,

	/* What follows the BTH, in this order. */
	RXE_DETH = 1 << 6,
	RXE_FETH = 1 << 7,
	RXE_RETH = 1 << 8,
	RXE_ATOMIC_ETH = 1 << 9,
	RXE_AETH = 1 << 10,
	RXE_ATOMIC_ACK_ETH = 1 << 11,
	RXE_IMM = 1 << 12,
	RXE_IETH = 1 << 13,
	RXE_PAYLOAD = 1 << 14,
};

/* The AETH's syndrome: a type, and five bits whose meaning depends on it. */
enum rxe_syndrome {
	RXE_AETH_TYPE = 0x60,
	RXE_AETH_VALUE = 0x1f,

	RXE_AETH_ACK = 0x00,
	RXE_AETH_RNR = 0x20,
	RXE_AETH_NAK = 0x60,

	RXE_ACK_NO_CREDITS = RXE_AETH_ACK | RXE_AETH_VALUE,
	RXE_NAK_SEQUENCE = RXE_AETH_NAK | 0,
	RXE_NAK_INVALID = RXE_AETH_NAK | 1,
	RXE_NAK_ACCESS = RXE_AETH_NAK | 2,
	RXE_NAK_OPERATION = RXE_AETH_NAK | 3,
};

/* The FETH: where the data must be, and whether a range or the whole MR. */
enum rxe_feth {
	RXE_FLUSH_GLOBAL = 0x01,
	RXE_FLUSH_PERSISTENT = 0x02,
	RXE_FLUSH_PLACEMENT = 0x0f,
	RXE_FLUSH_REGION = 0x10,
};

/* A packet in host order. Only the headers named in @flags mean anything. */
struct rxe_packet {
	u16 flags;
	u8 opcode;
	bool solicited;
	bool migrated; /* as parsed; ours always say that they are */
	bool ack_request;
	u8 syndrome; /* AETH */
	u16 pkey;
	u32 qpn;
	u32 psn;
	u32 msn;     /* AETH */
	u32 qkey;    /* DETH */
	u32 src_qpn; /* DETH */
	u32 feth;
	u32 imm;     /* immediate data, or the IETH's key */
	u32 rkey;    /* RETH, atomic ETH */
	u32 dma_len; /* RETH */
	u32 len;     /* of the payload */
	u64 va;	     /* RETH, atomic ETH */
	u64 operand; /* to swap in or add; in an atomic ACK, what was there */
	u64 compare;
	const u8 *payload;
};

enum rxe_parse_result {
	RXE_PARSE_OK,
	RXE_PARSE_MALFORMED,
	RXE_PARSE_BAD_OPCODE, /* the BTH's fields are valid, @flags is 0 */
};

enum rxe_parse_result rxe_packet_parse(struct rxe_packet *pkt, const u8 *buf,
				       size_t size);
void rxe_packet_set_opcode(struct rxe_packet *pkt, u8 opcode);
size_t rxe_packet_size(const struct rxe_packet *pkt);
u8 *rxe_packet_build(const struct rxe_packet *pkt, u8 *buf);
u32 rxe_rnr_delay_us(u8 syndrome);

/*
 * The transport counts packets in 32 bits, and cuts a PSN to 24 only on the
 * wire. This gives the count nearest to @near that a received PSN stands for.
 */
static inline u32 rxe_psn_expand(u32 psn, u32 near)
{
	return near + (u32)((s32)((psn - near) << 8) >> 8);
}

static inline bool rxe_psn_before(u32 a, u32 b)
{
	return (s32)(a - b) < 0;
}

/* How many packets carry @len bytes. An empty message still takes one. */
static inline u32 rxe_packet_count(u32 len, u32 mtu)
{
	return len ? (len - 1) / mtu + 1 : 1;
}

/* How many of a message's @len bytes are in its packet number @index. */
static inline u32 rxe_packet_share(u32 len, u32 mtu, u32 index)
{
	u32 rest = len - index * mtu;

	return rest < mtu ? rest : mtu;
}

#endif /* RXE_WIRE_H */
