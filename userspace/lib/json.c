// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <stdlib.h>

#include "json.h"

json_t *json_of(const char *fmt, ...)
{
	json_error_t error;
	json_t *value;
	va_list args;

	va_start(args, fmt);
	value = json_vpack_ex(&error, 0, fmt, args);
	va_end(args);
	if (!value)
		errx(EXIT_FAILURE, "cannot write JSON: %s", error.text);
	return value;
}

void json_print(json_t *document)
{
	json_dumpf(document, stdout, JSON_INDENT(2));
	putchar('\n');
	json_decref(document);
}
