/* SPDX-License-Identifier: GPL-2.0-only */
/* The command line, as a request to the module. A bad one ends the program. */
#ifndef KDAPLTEST_REQUEST_H
#define KDAPLTEST_REQUEST_H

#include "dapl/test/uapi.h"

void request_parse(struct kdapltest_request *request, int argc, char **argv);

#endif
