// SPDX-License-Identifier: GPL-2.0-only
/* Parsing and building the transport headers. */
#include "wire.h"

#define BTH_SOLICITED	(1U << 23)
#define BTH_MIGRATED	(1U << 22)
#define BTH_PAD_SHIFT	20
#define BTH_VERSION	(0xfU << 16)
#define BTH_ACK_REQUEST (1U << 31)

#define SEND_DATA  (RXE_SEND | RXE_PAYLOAD)
#define WRITE_DATA (RXE_WRITE | RXE_PAYLOAD)
#define FETCH	   (RXE_FETCH | RXE_ONLY)
#define READ_DATA  (RXE_RESPONSE | RXE_PAYLOAD)
#define ACK	   (RXE_RESPONSE | RXE_ONLY | RXE_AETH)

static const u16 operations[32] = {
	[RXE_OP_SEND_FIRST] = SEND_DATA | RXE_FIRST,
	[RXE_OP_SEND_MIDDLE] = SEND_DATA,
	[RXE_OP_SEND_LAST] = SEND_DATA | RXE_LAST,
	[RXE_OP_SEND_LAST_IMM] = SEND_DATA | RXE_LAST | RXE_IMM,
	[RXE_OP_SEND_LAST_INV] = SEND_DATA | RXE_LAST | RXE_IETH,
	[RXE_OP_SEND_ONLY] = SEND_DATA | RXE_ONLY,
	[RXE_OP_SEND_ONLY_IMM] = SEND_DATA | RXE_ONLY | RXE_IMM,
	[RXE_OP_SEND_ONLY_INV] = SEND_DATA | RXE_ONLY | RXE_IETH,
	[RXE_OP_WRITE_FIRST] = WRITE_DATA | RXE_FIRST | RXE_RETH,
	[RXE_OP_WRITE_MIDDLE] = WRITE_DATA,
	[RXE_OP_WRITE_LAST] = WRITE_DATA | RXE_LAST,
	[RXE_OP_WRITE_LAST_IMM] = WRITE_DATA | RXE_LAST | RXE_IMM,
	[RXE_OP_WRITE_ONLY] = WRITE_DATA | RXE_ONLY | RXE_RETH,
	[RXE_OP_WRITE_ONLY_IMM] = WRITE_DATA | RXE_ONLY | RXE_RETH | RXE_IMM,
	[RXE_OP_READ] = FETCH | RXE_RETH,
	[RXE_OP_COMPARE_SWAP] = FETCH | RXE_ATOMIC_ETH,
	[RXE_OP_FETCH_ADD] = FETCH | RXE_ATOMIC_ETH,
	[RXE_OP_FLUSH] = FETCH | RXE_FETH | RXE_RETH,
	[RXE_OP_ATOMIC_WRITE] = FETCH | RXE_RETH | RXE_PAYLOAD,
	[RXE_OP_READ_FIRST] = READ_DATA | RXE_FIRST | RXE_AETH,
	[RXE_OP_READ_MIDDLE] = READ_DATA,
	[RXE_OP_READ_LAST] = READ_DATA | RXE_LAST | RXE_AETH,
	[RXE_OP_READ_ONLY] = READ_DATA | RXE_ONLY | RXE_AETH,
	[RXE_OP_ACK] = ACK,
	[RXE_OP_ATOMIC_ACK] = ACK | RXE_ATOMIC_ACK_ETH,
};

/* Leaves no flags if the service does not have the operation. */
void rxe_packet_set_opcode(struct rxe_packet *pkt, u8 opcode)
{
	u8 op = opcode & ~RXE_SERVICE_MASK;

	pkt->opcode = opcode;
	pkt->flags = 0;

	switch (opcode & RXE_SERVICE_MASK) {
	case RXE_RC:
		pkt->flags = operations[op];
		break;
	case RXE_UC:
		if (op <= RXE_OP_WRITE_ONLY_IMM)
			pkt->flags = operations[op];
		break;
	case RXE_UD:
		if (op == RXE_OP_SEND_ONLY || op == RXE_OP_SEND_ONLY_IMM)
			pkt->flags = operations[op] | RXE_DETH;
		break;
	}
}

static size_t headers_size(u16 flags)
{
	size_t size = RXE_BTH_LEN;

	size += flags & RXE_DETH ? 8 : 0;
	size += flags & RXE_FETH ? 4 : 0;
	size += flags & RXE_RETH ? 16 : 0;
	size += flags & RXE_ATOMIC_ETH ? 28 : 0;
	size += flags & RXE_AETH ? 4 : 0;
	size += flags & RXE_ATOMIC_ACK_ETH ? 8 : 0;
	size += flags & (RXE_IMM | RXE_IETH) ? 4 : 0;
	return size;
}

static u32 pad_size(u32 len)
{
	return -len & 3;
}

size_t rxe_packet_size(const struct rxe_packet *pkt)
{
	return headers_size(pkt->flags) + pkt->len + pad_size(pkt->len) +
	       RXE_ICRC_LEN;
}

static void parse_extensions(struct rxe_packet *pkt, const u8 *pos)
{
	if (pkt->flags & RXE_DETH) {
		pkt->qkey = wire_pull32(&pos);
		pkt->src_qpn = wire_pull32(&pos) & RXE_24_BITS;
	}
	if (pkt->flags & RXE_FETH)
		pkt->feth = wire_pull32(&pos);
	if (pkt->flags & (RXE_RETH | RXE_ATOMIC_ETH)) {
		pkt->va = wire_pull64(&pos);
		pkt->rkey = wire_pull32(&pos);
	}
	if (pkt->flags & RXE_RETH)
		pkt->dma_len = wire_pull32(&pos);
	if (pkt->flags & RXE_AETH) {
		u32 aeth = wire_pull32(&pos);

		pkt->syndrome = aeth >> 24;
		pkt->msn = aeth & RXE_24_BITS;
	}
	if (pkt->flags & (RXE_ATOMIC_ETH | RXE_ATOMIC_ACK_ETH))
		pkt->operand = wire_pull64(&pos);
	if (pkt->flags & RXE_ATOMIC_ETH)
		pkt->compare = wire_pull64(&pos);
	if (pkt->flags & (RXE_IMM | RXE_IETH))
		pkt->imm = wire_pull32(&pos);
	pkt->payload = pos;
}

/* @size includes the ICRC, which the caller checks. */
enum rxe_parse_result rxe_packet_parse(struct rxe_packet *pkt, const u8 *buf,
				       size_t size)
{
	size_t overhead;
	u32 bth0, bth2;

	if (size < RXE_BTH_LEN + RXE_ICRC_LEN || size > RXE_MAX_PACKET ||
	    size % 4)
		return RXE_PARSE_MALFORMED;

	bth0 = wire_pull32(&buf);
	pkt->qpn = wire_pull32(&buf) & RXE_24_BITS;
	bth2 = wire_pull32(&buf);
	if (bth0 & BTH_VERSION)
		return RXE_PARSE_MALFORMED;

	rxe_packet_set_opcode(pkt, bth0 >> 24);
	pkt->solicited = bth0 & BTH_SOLICITED;
	pkt->migrated = bth0 & BTH_MIGRATED;
	pkt->pkey = (u16)bth0;
	pkt->ack_request = bth2 & BTH_ACK_REQUEST;
	pkt->psn = bth2 & RXE_24_BITS;
	pkt->len = 0;
	pkt->payload = buf;
	if (!pkt->flags)
		return RXE_PARSE_BAD_OPCODE;

	overhead = headers_size(pkt->flags) + (bth0 >> BTH_PAD_SHIFT & 3) +
		   RXE_ICRC_LEN;
	if (size < overhead ||
	    size - overhead > (pkt->flags & RXE_PAYLOAD ? RXE_MAX_PAYLOAD : 0))
		return RXE_PARSE_MALFORMED;

	pkt->len = size - overhead;
	parse_extensions(pkt, buf);
	return RXE_PARSE_OK;
}

/*
 * Write the headers and the pad into @buf, which has rxe_packet_size() bytes.
 * Returns where the payload goes.
 */
u8 *rxe_packet_build(const struct rxe_packet *pkt, u8 *buf)
{
	u32 pad = pad_size(pkt->len);
	u32 bth0 = (u32)pkt->opcode << 24 | BTH_MIGRATED | pkt->pkey;

	bth0 |= pad << BTH_PAD_SHIFT;
	wire_push32(&buf, bth0 | (pkt->solicited ? BTH_SOLICITED : 0));
	wire_push32(&buf, pkt->qpn & RXE_24_BITS);
	wire_push32(&buf, (pkt->psn & RXE_24_BITS) |
				  (pkt->ack_request ? BTH_ACK_REQUEST : 0));

	if (pkt->flags & RXE_DETH) {
		wire_push32(&buf, pkt->qkey);
		wire_push32(&buf, pkt->src_qpn);
	}
	if (pkt->flags & RXE_FETH)
		wire_push32(&buf, pkt->feth);
	if (pkt->flags & (RXE_RETH | RXE_ATOMIC_ETH)) {
		wire_push64(&buf, pkt->va);
		wire_push32(&buf, pkt->rkey);
	}
	if (pkt->flags & RXE_RETH)
		wire_push32(&buf, pkt->dma_len);
	if (pkt->flags & RXE_AETH)
		wire_push32(&buf, (u32)pkt->syndrome << 24 |
					  (pkt->msn & RXE_24_BITS));
	if (pkt->flags & (RXE_ATOMIC_ETH | RXE_ATOMIC_ACK_ETH))
		wire_push64(&buf, pkt->operand);
	if (pkt->flags & RXE_ATOMIC_ETH)
		wire_push64(&buf, pkt->compare);
	if (pkt->flags & (RXE_IMM | RXE_IETH))
		wire_push32(&buf, pkt->imm);

	while (pad--)
		buf[pkt->len + pad] = 0;
	return buf;
}

/*
 * The least time to wait after an RNR NAK. The specification's table starts
 * 10, 20, 30, 40, 60 and 80 us, doubles every second step, and puts its last
 * entry first.
 */
u32 rxe_rnr_delay_us(u8 syndrome)
{
	u32 step = syndrome & RXE_AETH_VALUE ?: 32;

	if (step == 1)
		return 10;
	return (step % 2 ? 30 : 20) << (step / 2 - 1);
}
