// SPDX-License-Identifier: GPL-2.0-only
/* What files hold, and what other programs print. */
#include <errno.h>
#include <fcntl.h>
#include <spawn.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "doctor.h"

/* Closes @file, which may be NULL. */
static char *drain(FILE *file)
{
	char *text = NULL;
	size_t size = 0;

	if (!file || getdelim(&text, &size, '\0', file) < 0) {
		free(text);
		text = xcalloc(1, 1);
	}
	if (file)
		fclose(file);
	return text;
}

char *file_text(const char *path)
{
	return drain(fopen(path, "re"));
}

int command_run(const char *const argv[], char **output)
{
	posix_spawn_file_actions_t actions;
	int ends[2], err, status;
	char *text;
	pid_t pid;

	if (pipe2(ends, O_CLOEXEC))
		return -errno;
	posix_spawn_file_actions_init(&actions);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDOUT_FILENO);
	posix_spawn_file_actions_adddup2(&actions, ends[1], STDERR_FILENO);
	err = posix_spawnp(&pid, argv[0], &actions, NULL, (char **)argv,
			   environ);
	posix_spawn_file_actions_destroy(&actions);
	close(ends[1]);

	text = drain(fdopen(ends[0], "r"));
	if (output)
		*output = text;
	else
		free(text);
	if (err)
		return -err;
	if (waitpid(pid, &status, 0) < 0)
		return -errno;
	return WIFEXITED(status) ? WEXITSTATUS(status) : -EINTR;
}
