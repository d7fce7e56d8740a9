// SPDX-License-Identifier: GPL-2.0-only
/* The transport headers, against bytes laid out from the specification. */
#include "rxe/wire.h"
#include "unit.h"

#define BYTES(text) (const u8 *)text, sizeof(text) - 1

#define BTH_REST "\xff\xff\0\0\0\x11\x80\xab\xcd\xef"
#define VA	 "\x01\x02\x03\x04\x05\x06\x07\x08"
#define RKEY	 "\x11\x12\x13\x14"
#define RETH	 VA RKEY "\x21\x22\x23\x24"
#define IMM	 "\x31\x32\x33\x34"
#define OPERAND	 "\x41\x42\x43\x44\x45\x46\x47\x48"
#define COMPARE	 "\x51\x52\x53\x54\x55\x56\x57\x58"
#define AETH	 "\x61\x62\x63\x64"
#define DETH	 "\x71\x72\x73\x74\0\x75\x76\x77"
#define FETH	 "\0\0\0\x11"

static const struct rxe_packet fields = {
	.ack_request = true,
	.pkey = 0xffff,
	.qpn = 0x11,
	.psn = 0xabcdef,
	.va = 0x0102030405060708,
	.rkey = 0x11121314,
	.dma_len = 0x21222324,
	.imm = 0x31323334,
	.operand = 0x4142434445464748,
	.compare = 0x5152535455565758,
	.syndrome = 0x61,
	.msn = 0x626364,
	.qkey = 0x71727374,
	.src_qpn = 0x757677,
	.feth = 0x11,
};

static const struct {
	const u8 *bytes;
	size_t size;
} headers[] = {
	{ BYTES("\x00\x40" BTH_REST) },
	{ BYTES("\x03\x40" BTH_REST IMM) },
	{ BYTES("\x06\x40" BTH_REST RETH) },
	{ BYTES("\x0b\x40" BTH_REST RETH IMM) },
	{ BYTES("\x0c\x40" BTH_REST RETH) },
	{ BYTES("\x0d\x40" BTH_REST AETH) },
	{ BYTES("\x0e\x40" BTH_REST) },
	{ BYTES("\x11\x40" BTH_REST AETH) },
	{ BYTES("\x12\x40" BTH_REST AETH OPERAND) },
	{ BYTES("\x13\x40" BTH_REST VA RKEY OPERAND COMPARE) },
	{ BYTES("\x17\x40" BTH_REST IMM) },
	{ BYTES("\x1c\x40" BTH_REST FETH RETH) },
	{ BYTES("\x1d\x40" BTH_REST RETH) },
	{ BYTES("\x2a\x40" BTH_REST RETH) },
	{ BYTES("\x65\x40" BTH_REST DETH IMM) },
};

static void headers_are_built_and_parsed_as_specified(void **state)
{
	for (size_t i = 0; i < ARRAY_SIZE(headers); i++) {
		size_t size = headers[i].size;
		struct rxe_packet pkt = fields, parsed = {};
		u8 buf[64] = {}, again[64] = {};

		rxe_packet_set_opcode(&pkt, headers[i].bytes[0]);
		assert_int_equal(rxe_packet_size(&pkt), size + RXE_ICRC_LEN);
		assert_ptr_equal(rxe_packet_build(&pkt, buf), buf + size);
		assert_memory_equal(buf, headers[i].bytes, size);

		assert_int_equal(rxe_packet_parse(&parsed, buf,
						  size + RXE_ICRC_LEN),
				 RXE_PARSE_OK);
		rxe_packet_build(&parsed, again);
		assert_memory_equal(again, headers[i].bytes, size);
	}
}

static void payloads_are_padded_with_zeros(void **state)
{
	for (u32 len = 0; len <= 8; len++) {
		struct rxe_packet pkt = fields, parsed;
		u32 pad = (4 - len % 4) % 4;
		u8 buf[32];

		memset(buf, 0xee, sizeof(buf));
		rxe_packet_set_opcode(&pkt, RXE_RC | RXE_OP_SEND_ONLY);
		pkt.len = len;
		pkt.solicited = true;
		assert_memory_equal(rxe_packet_build(&pkt, buf) + len, "\0\0\0",
				    pad);
		assert_int_equal(buf[1], 0xc0 | pad << 4);
		assert_int_equal(rxe_packet_size(&pkt), 16 + len + pad);

		assert_int_equal(rxe_packet_parse(&parsed, buf, 16 + len + pad),
				 RXE_PARSE_OK);
		assert_int_equal(parsed.len, len);
		assert_true(parsed.solicited && parsed.migrated);
	}
}

static enum rxe_parse_result parse(u8 opcode, u8 second_byte, size_t size)
{
	static u8 buf[2 * RXE_MAX_PACKET];
	struct rxe_packet pkt;

	buf[0] = opcode;
	buf[1] = second_byte;
	return rxe_packet_parse(&pkt, buf, size);
}

static void bad_shapes_are_refused(void **state)
{
	assert_int_equal(parse(RXE_OP_SEND_ONLY, 0, 12), RXE_PARSE_MALFORMED);
	assert_int_equal(parse(RXE_OP_SEND_ONLY, 0, 17), RXE_PARSE_MALFORMED);
	assert_int_equal(parse(RXE_OP_SEND_ONLY, 1, 16), RXE_PARSE_MALFORMED);
	assert_int_equal(parse(RXE_OP_SEND_ONLY, 0x10, 16),
			 RXE_PARSE_MALFORMED);
	assert_int_equal(parse(RXE_OP_SEND_ONLY, 0, 16 + 4096), RXE_PARSE_OK);
	assert_int_equal(parse(RXE_OP_SEND_ONLY, 0, 16 + 4100),
			 RXE_PARSE_MALFORMED);
	assert_int_equal(parse(RXE_OP_WRITE_ONLY, 0, 28), RXE_PARSE_MALFORMED);
	assert_int_equal(parse(RXE_OP_ACK, 0, 24), RXE_PARSE_MALFORMED);
}

static void services_have_only_their_own_operations(void **state)
{
	for (int opcode = 0; opcode < 256; opcode++) {
		bool known = opcode <= 0x14 || opcode == 0x16 ||
			     opcode == 0x17 || opcode == 0x1c ||
			     opcode == 0x1d ||
			     (opcode >= 0x20 && opcode <= 0x2b) ||
			     opcode == 0x64 || opcode == 0x65;

		assert_int_equal(parse(opcode, 0, 16) != RXE_PARSE_BAD_OPCODE,
				 known);
	}
}

/* Each packet has an allocation of its own, so ASan sees a read past it. */
static void random_bytes_stay_within_the_packet(void **state)
{
	unsigned int accepted = 0;

	srand(1);
	for (int round = 0; round < 200000; round++) {
		size_t size = rand() % 64;
		u8 *buf = malloc(size);
		struct rxe_packet pkt;

		for (size_t i = 0; i < size; i++)
			buf[i] = rand() & (i == 0 ? 0x7f :
					   i == 1 ? 0xf0 :
						    0xff);
		if (rxe_packet_parse(&pkt, buf, size) == RXE_PARSE_OK) {
			assert_true(pkt.payload + pkt.len <=
				    buf + size - RXE_ICRC_LEN);
			assert_int_equal(rxe_packet_size(&pkt), size);
			accepted++;
		}
		free(buf);
	}
	assert_true(accepted > 1000);
}

static void psns_expand_across_both_wraps(void **state)
{
	static const u32 nears[] = { 0, 0xffffff, 0x1000000, 0x7fffffff, ~0U };
	static const s32 steps[] = { 0, 1, -1, 0x7fffff, -0x800000 };

	for (size_t i = 0; i < ARRAY_SIZE(nears); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(steps); j++) {
			u32 psn = nears[i] + steps[j];

			assert_int_equal(rxe_psn_expand(psn & RXE_24_BITS,
							nears[i]),
					 psn);
			assert_int_equal(rxe_psn_before(psn, nears[i]),
					 steps[j] < 0);
		}
	}
}

static void messages_are_cut_at_the_mtu(void **state)
{
	assert_int_equal(rxe_packet_count(0, 256), 1);
	assert_int_equal(rxe_packet_count(256, 256), 1);
	assert_int_equal(rxe_packet_count(257, 256), 2);
	assert_int_equal(rxe_packet_count(1U << 31, 256), 1 << 23);
	assert_int_equal(rxe_packet_share(0, 256, 0), 0);
	assert_int_equal(rxe_packet_share(257, 256, 0), 256);
	assert_int_equal(rxe_packet_share(257, 256, 1), 1);
}

static void rnr_delays_follow_the_table(void **state)
{
	static const u32 us[32] = {
		655360, 10,    20,    30,     40,     60,     80,     120,
		160,	240,   320,   480,    640,    960,    1280,   1920,
		2560,	3840,  5120,  7680,   10240,  15360,  20480,  30720,
		40960,	61440, 81920, 122880, 163840, 245760, 327680, 491520,
	};

	for (u8 code = 0; code < 32; code++)
		assert_int_equal(rxe_rnr_delay_us(RXE_AETH_RNR | code),
				 us[code]);
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(headers_are_built_and_parsed_as_specified),
		cmocka_unit_test(payloads_are_padded_with_zeros),
		cmocka_unit_test(bad_shapes_are_refused),
		cmocka_unit_test(services_have_only_their_own_operations),
		cmocka_unit_test(random_bytes_stay_within_the_packet),
		cmocka_unit_test(psns_expand_across_both_wraps),
		cmocka_unit_test(messages_are_cut_at_the_mtu),
		cmocka_unit_test(rnr_delays_follow_the_table),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
