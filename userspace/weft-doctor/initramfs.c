// SPDX-License-Identifier: GPL-2.0-only
/* A module in the initramfs is loaded before any on the disk. */
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>

#include "doctor.h"
#include "module.h"

static const struct maker {
	const char *prefix, *suffix;
	const char *lister;
	const char *remake;
} makers[] = {
	{ "/boot/initrd.img-", "", "lsinitramfs", "update-initramfs -u -k" },
	{ "/boot/initramfs-", ".img", "lsinitrd", "dracut --force --kver" },
};

static bool lists(const char *listing, const char *folder, const char *module)
{
	char *path = xasprintf("%s/%s.ko", folder, module);
	bool listed = strstr(listing, path);

	free(path);
	return listed;
}

static void check_listing(const struct maker *maker, const char *release,
			  const char *path, time_t made, const char *listing)
{
	for (size_t i = 0; i < STACK_COUNT; i++) {
		const struct stack_module *mod = &stack_modules[i];
		struct module_copy copy;

		if (!mod->set || !lists(listing, "", mod->name))
			continue;
		copy = module_installed_for(release, mod->name);
		if (copy.origin != MODULE_WEFT)
			continue;

		if (mod->inbox && lists(listing, mod->inbox, mod->name))
			find("initramfs", "%s holds inbox's %s", path,
			     mod->name);
		else if (made < copy.installed_at)
			find("initramfs",
			     "%s holds a %s from before the last upgrade", path,
			     mod->name);
		else
			continue;
		fix("run \"%s %s\"", maker->remake, release);
	}
}

static void check_image(const struct maker *maker, const char *release)
{
	char *path = xasprintf("%s%s%s", maker->prefix, release, maker->suffix);
	const char *argv[] = { maker->lister, path, NULL };
	char *listing = NULL;
	struct stat st;

	if (!stat(path, &st)) {
		if (command_run(argv, &listing))
			skip("%s, which %s cannot list", path, maker->lister);
		else
			check_listing(maker, release, path, st.st_mtime,
				      listing);
	}
	free(listing);
	free(path);
}

void check_initramfs(const char *release)
{
	for (size_t i = 0; i < ARRAY_SIZE(makers); i++)
		check_image(&makers[i], release);
}
