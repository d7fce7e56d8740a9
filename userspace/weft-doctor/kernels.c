// SPDX-License-Identifier: GPL-2.0-only
/* Whether the running kernel has Weft's modules, and the one that boots next. */
#include <glob.h>
#include <stdlib.h>
#include <string.h>
#include <unistd.h>

#include "doctor.h"
#include "module.h"
#include "sysfs.h"

#define IMAGE_PREFIX "vmlinuz-"

/* The first line of a log names its kernel. */
static bool find_failed_build(const char *release, const char *role)
{
	char *words = xasprintf(" kernel %s ", release), first[256];
	bool failed = false;
	glob_t logs;

	glob("/var/lib/dkms/weft/*/build/make.log", 0, NULL, &logs);
	for (size_t i = 0; i < logs.gl_pathc && !failed; i++) {
		sysfs_read(first, sizeof(first), "%s", logs.gl_pathv[i]);
		failed = strstr(first, words);
		if (failed) {
			find("build-failed",
			     "DKMS failed to build Weft for kernel %s, %s",
			     release, role);
			fix("read %s, and then run \"dkms autoinstall -k %s\"",
			    logs.gl_pathv[i], release);
		}
	}
	globfree(&logs);
	free(words);
	return failed;
}

static void check_kernel(const char *release, const char *role)
{
	char *headers = xasprintf("/lib/modules/%s/build/Makefile", release);

	if (module_installed_for(release, MODULE_WEFT_BASE).origin ==
	    MODULE_WEFT) {
		check_initramfs(release);
	} else if (!module_installed_for(release, "ib_core").origin) {
		find("no-rdma-core", "kernel %s, %s, has no RDMA core", release,
		     role);
		fix("install its RDMA modules (linux-modules-extra on Ubuntu, kernel-modules on RHEL), or boot a generic kernel");
	} else if (access(headers, F_OK)) {
		find("no-headers",
		     "kernel %s, %s, has no headers, so DKMS cannot build Weft for it",
		     release, role);
		fix("install %s-%s, and run \"dkms autoinstall -k %s\"",
		    HEADERS_PACKAGE, release, release);
	} else if (!find_failed_build(release, role)) {
		find("not-built",
		     "Weft's modules are not installed for kernel %s, %s",
		     release, role);
		fix("install weft-dkms, or run \"dkms autoinstall -k %s\"",
		    release);
	}
	free(headers);
}

/* An entry ends with its release on RHEL, and goes on with a dash on Debian. */
static bool grub_names(const char *variable, const char *release)
{
	static const char *const paths[] = { "/boot/grub/grubenv",
					     "/boot/grub2/grubenv" };
	bool named = false;

	for (size_t i = 0; i < ARRAY_SIZE(paths); i++) {
		char *text = file_text(paths[i]);
		char *line = strstr(text, variable);

		if (line)
			named |= !!strstr(strtok(line, "\n"), release);
		free(text);
	}
	return named;
}

/* GRUB boots the entry that it was told to, or else the newest. */
static int precedence(const char *release)
{
	if (grub_names("\nnext_entry=", release))
		return 2;
	return grub_names("\nsaved_entry=", release);
}

static const char *next_to_boot(const struct sysfs_dir *boot)
{
	const char *next = NULL;

	for (int i = 0; i < boot->count; i++) {
		const char *name = boot->entry[i]->d_name;

		if (strncmp(name, IMAGE_PREFIX, strlen(IMAGE_PREFIX)) ||
		    strstr(name, "-rescue-"))
			continue;
		name += strlen(IMAGE_PREFIX);
		if (!next || precedence(name) >= precedence(next))
			next = name;
	}
	return next;
}

void check_kernels(const char *running)
{
	struct sysfs_dir boot = sysfs_list("/boot");
	const char *next = next_to_boot(&boot);

	check_kernel(running, "which is running");
	if (next && strcmp(next, running))
		check_kernel(next, "which boots next");
	sysfs_dir_free(&boot);
}
