// SPDX-License-Identifier: GPL-2.0-only
#include "unit.h"

#include "mad/wire.h"

static bool bit_at(const u8 *bytes, u32 bit)
{
	return bytes[bit / 8] >> (7 - bit % 8) & 1;
}

/* Against a bit at a time, for every field that lies within eight bytes. */
static void a_field_is_its_own_bits_and_no_others(void **state)
{
	srand48(1);
	for (u32 start = 0; start < 16; start++) {
		for (u32 width = 1; start % 8 + width <= 64; width++) {
			u64 value = (u64)mrand48() << 32 ^ mrand48();
			u32 field = MAD_FIELD(start, width),
			    end = start + width;
			u8 before[10], after[10];

			for (size_t i = 0; i < sizeof(before); i++)
				before[i] = lrand48();
			memcpy(after, before, sizeof(after));
			mad_set(after, field, value);

			for (u32 bit = 0; bit < 80; bit++)
				assert_int_equal(
					bit_at(after, bit),
					bit < start || bit >= end ?
						bit_at(before, bit) :
						value >> (end - 1 - bit) & 1);
			assert_int_equal(mad_get(after, field),
					 value & mad_field_max(field));
		}
	}
}

int main(void)
{
	const struct CMUnitTest tests[] = {
		cmocka_unit_test(a_field_is_its_own_bits_and_no_others),
	};

	return cmocka_run_group_tests(tests, NULL, NULL);
}
