/* SPDX-License-Identifier: GPL-2.0-only */
#ifndef WEFT_JSON_H
#define WEFT_JSON_H

#include <jansson.h>

/* json_pack(), which ends the program if a string is not UTF-8. */
json_t *json_of(const char *fmt, ...);

/* Print @document on standard output, and free it. */
void json_print(json_t *document);

#endif
