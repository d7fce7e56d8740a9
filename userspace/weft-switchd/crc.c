// SPDX-License-Identifier: GPL-2.0-only
/* What the module's wire code asks of its environment. */
#include <zlib.h>

#include "rxe/icrc.h"

u32 rxe_crc32(u32 crc, const void *data, size_t len)
{
	return ~crc32(~crc, data, len);
}
