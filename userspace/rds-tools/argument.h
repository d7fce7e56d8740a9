/* SPDX-License-Identifier: GPL-2.0-only */
/* Values on the command line. A bad one is named, and ends the program. */
#ifndef WEFT_RDS_ARGUMENT_H
#define WEFT_RDS_ARGUMENT_H

#include "endpoint.h"
#include "usage.h"

/* Reads "1.5", "20msec" or "100usec", and returns nanoseconds. */
int64_t argument_duration(const char *what, const char *text);

enum transport argument_transport(const char *text);

#endif
