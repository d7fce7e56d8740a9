// SPDX-License-Identifier: GPL-2.0-only
/* Rates by their names, such as "4xEDR". */
#include <stdlib.h>
#include <string.h>

#include "fabric.h"

static const u8 widths[] = {
	[1] = MAD_1X, [2] = MAD_2X, [4] = MAD_4X, [8] = MAD_8X, [12] = MAD_12X,
};

static const struct {
	const char *name;
	u8 speed;
} speeds[] = {
	{ "SDR", MAD_SDR },
	{ "DDR", MAD_DDR },
	{ "QDR", MAD_QDR },
	{ "FDR", MAD_FDR },
	{ "EDR", MAD_EDR },
	{ "HDR", MAD_HDR },
	{ "NDR", MAD_NDR },
	/* Only a vendor's attribute tells this one from QDR. */
	{ "FDR10", MAD_QDR },
	{ "XDR", MAD_NDR },
};

bool rate_parse(struct mad_rate *rate, const char *word)
{
	char *speed;
	unsigned long lanes = strtoul(word, &speed, 10);

	if (lanes >= ARRAY_SIZE(widths) || !widths[lanes] || *speed++ != 'x')
		return false;
	for (size_t i = 0; i < ARRAY_SIZE(speeds); i++) {
		if (!strcmp(speed, speeds[i].name)) {
			*rate = (struct mad_rate){ widths[lanes],
						   speeds[i].speed };
			return true;
		}
	}
	return false;
}

/* @rate is one that a port has. */
const char *rate_name(struct mad_rate rate, char buf[16])
{
	const u8 *width = memchr(widths, rate.width, sizeof(widths));
	size_t i = 0;

	while (speeds[i].speed != rate.speed)
		i++;
	snprintf(buf, 16, "%ux%s", (u8)(width - widths), speeds[i].name);
	return buf;
}
