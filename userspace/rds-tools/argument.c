// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>
#include <string.h>

#include "argument.h"
#include "clock.h"
#include "util.h"

#define MAX_SECONDS 1000000

int64_t argument_duration(const char *what, const char *text)
{
	static const struct {
		const char *name;
		int64_t length;
	} units[] = {
		{ "", SECOND },	  { "s", SECOND },  { "sec", SECOND },
		{ "ms", MSEC },	  { "msec", MSEC }, { "us", USEC },
		{ "usec", USEC },
	};
	char *end;
	double count = strtod(text, &end);

	for (size_t i = 0; i < ARRAY_SIZE(units) && end != text; i++) {
		double length = count * units[i].length;

		if (!strcmp(end, units[i].name) && length >= 0 &&
		    length <= MAX_SECONDS * SECOND)
			return length;
	}
	errx(EXIT_USAGE,
	     "%s is \"%s\"; give up to %d seconds, as in 1.5, 20msec or 100usec",
	     what, text, MAX_SECONDS);
}

enum transport argument_transport(const char *text)
{
	if (!strcmp(text, "rdma"))
		return TRANSPORT_RDMA;
	if (!strcmp(text, "tcp"))
		return TRANSPORT_TCP;
	errx(EXIT_USAGE, "there is no transport \"%s\"; choose rdma or tcp",
	     text);
}
