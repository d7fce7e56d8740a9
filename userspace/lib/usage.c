// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <err.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "usage.h"
#include "util.h"

uint32_t argument_number(const char *what, const char *text, uint32_t min,
			 uint32_t max)
{
	static const char suffixes[] = "KMG";
	char *end;
	unsigned long long number = strtoull(text, &end, 10);
	const char *suffix = strchr(suffixes, toupper((unsigned char)*end));

	if (*end && suffix && number <= max) {
		number <<= 10 * (suffix - suffixes + 1);
		end++;
	}
	if (!isdigit((unsigned char)*text) || *end || number < min ||
	    number > max)
		errx(EXIT_USAGE, "%s is \"%s\"; give a number from %u to %u",
		     what, text, min, max);
	return number;
}

void exit_with_usage(const char *usage, bool asked)
{
	fputs(usage, asked ? stdout : stderr);
	exit(asked ? finish_output(EXIT_SUCCESS) : EXIT_USAGE);
}
