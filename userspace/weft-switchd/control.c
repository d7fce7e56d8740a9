// SPDX-License-Identifier: GPL-2.0-only
/* The switch's end of the control socket, which only its user and root can use. */
#include <errno.h>
#include <libgen.h>
#include <sys/stat.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "control.h"
#include "fabric.h"

#define MAX_WORDS 8

/* A switch that was killed leaves its socket behind. */
static bool is_stale(int fd, const struct sockaddr_un *address)
{
	struct stat st;

	return !lstat(address->sun_path, &st) && S_ISSOCK(st.st_mode) &&
	       connect(fd, (const struct sockaddr *)address,
		       sizeof(*address)) &&
	       errno == ECONNREFUSED;
}

int control_open(const char *path)
{
	struct sockaddr_un address = control_address(path), folder = address;
	int fd = socket(AF_UNIX, SOCK_DGRAM | SOCK_NONBLOCK | SOCK_CLOEXEC, 0);

	umask(077);
	mkdir(dirname(folder.sun_path), 0700);
	if (fd >= 0 && is_stale(fd, &address))
		unlink(path);
	if (fd < 0 || bind(fd, (struct sockaddr *)&address, sizeof(address)))
		errx(EXIT_FAILURE,
		     "cannot make the control socket %s: %s; name another with --control",
		     path, strerror(errno));
	return fd;
}

static void reply(int fd, struct msghdr *msg, char ok, int output)
{
	union control_file control = {
		.header = { .cmsg_len = CMSG_LEN(sizeof(output)),
			    .cmsg_level = SOL_SOCKET,
			    .cmsg_type = SCM_RIGHTS },
	};

	memcpy(CMSG_DATA(&control.header), &output, sizeof(output));
	*msg->msg_iov = (struct iovec){ &ok, 1 };
	msg->msg_control = &control;
	msg->msg_controllen = sizeof(control);
	sendmsg(fd, msg, 0);
}

void control_serve(struct fabric *fabric, int fd)
{
	char request[CONTROL_MAX_REQUEST + 1] = "", *words[MAX_WORDS];
	struct iovec vec = { request, CONTROL_MAX_REQUEST };
	struct sockaddr_un client;
	struct msghdr msg = {
		.msg_name = &client,
		.msg_namelen = sizeof(client),
		.msg_iov = &vec,
		.msg_iovlen = 1,
	};
	ssize_t size = recvmsg(fd, &msg, 0);
	size_t count = 0;
	FILE *out;
	bool ok;

	if (size < 0)
		return;
	for (char *word = request; word < request + size && count < MAX_WORDS;
	     word += strlen(word) + 1)
		words[count++] = word;

	/* The C library of RHEL 7 has no wrapper for it. */
	out = fdopen(syscall(SYS_memfd_create, "output", 0), "w");
	if (!out) {
		warn("cannot answer a command");
		return;
	}
	ok = command_run(fabric, words, count, out);
	rewind(out);
	reply(fd, &msg, ok, fileno(out));
	fclose(out);
}
