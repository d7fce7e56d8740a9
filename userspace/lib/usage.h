/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line. A bad value is named, and ends the program. */
#ifndef WEFT_USAGE_H
#define WEFT_USAGE_H

#include <stdbool.h>
#include <stdint.h>
#include <stdnoreturn.h>

#define EXIT_USAGE 2

/* Takes the suffixes K, M and G, which are powers of 1,024. */
uint32_t argument_number(const char *what, const char *text, uint32_t min,
			 uint32_t max);

/* Print @usage, which is a failure unless the user @asked for it. */
noreturn void exit_with_usage(const char *usage, bool asked);

#endif
