// SPDX-License-Identifier: GPL-2.0-only
/*
 * kdapltest: starts a test in the kernel, and prints its report. No signal is
 * caught: however the program ends, the closing of the device ends the test.
 */
#include <err.h>
#include <errno.h>
#include <fcntl.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/ioctl.h>
#include <unistd.h>

#include "module.h"
#include "request.h"

#define DEVICE "/dev/" KDAPLTEST_NAME

static int open_device(void)
{
	int fd = open(DEVICE, O_RDONLY | O_CLOEXEC);

	if (fd < 0 && errno == ENOENT) {
		int error = module_load(KDAPLTEST_NAME);

		if (error)
			errx(EXIT_FAILURE,
			     "cannot load the module " KDAPLTEST_NAME ": %s",
			     strerror(-error));
		fd = open(DEVICE, O_RDONLY | O_CLOEXEC);
	}
	if (fd < 0 && (errno == EPERM || errno == EACCES))
		errx(EXIT_FAILURE, DEVICE " takes root, with CAP_NET_ADMIN");
	if (fd < 0)
		err(EXIT_FAILURE, DEVICE);
	return fd;
}

int main(int argc, char **argv)
{
	struct kdapltest_request request;
	struct kdapltest_line line;
	ssize_t length;
	int fd;

	request_parse(&request, argc, argv);
	fd = open_device();
	if (ioctl(fd, KDAPLTEST_START, &request))
		err(EXIT_FAILURE, "cannot start the test");

	setlinebuf(stdout);
	while ((length = read(fd, &line, sizeof(line))) > 0) {
		if (line.is_error)
			warnx("%s", line.text);
		else
			puts(line.text);
	}
	if (length && errno != EIO)
		err(EXIT_FAILURE, DEVICE);
	return length ? EXIT_FAILURE : EXIT_SUCCESS;
}
