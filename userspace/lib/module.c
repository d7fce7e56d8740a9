// SPDX-License-Identifier: GPL-2.0-only
#include <err.h>
#include <errno.h>
#include <glob.h>
#include <libkmod.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <sys/utsname.h>

#include "module.h"
#include "sysfs.h"

static struct kmod_module *module_in(struct kmod_ctx *ctx, const char *name)
{
	struct kmod_module *mod;

	if (!ctx || kmod_module_new_from_name(ctx, name, &mod))
		errx(EXIT_FAILURE, "cannot set up libkmod for %s", name);
	/* Our callers report errors, and know what to do about them. */
	kmod_set_log_priority(ctx, 0);
	return mod;
}

/* A context keeps modprobe.d, which a hook may change, but not depmod's work. */
static struct kmod_module *module_open(const char *name)
{
	static struct kmod_ctx *ctx;

	if (kmod_validate_resources(ctx) != KMOD_RESOURCES_OK) {
		kmod_unref(ctx);
		ctx = kmod_new(NULL, NULL);
	}
	return module_in(ctx, name);
}

static enum module_origin origin_of(const char *version)
{
	return strstr(version, "weft") ? MODULE_WEFT : MODULE_INBOX;
}

struct module_copy module_loaded(const char *name)
{
	struct kmod_module *mod = module_open(name);
	struct module_copy copy = { MODULE_ABSENT };

	if (kmod_module_get_initstate(mod) >= 0) {
		sysfs_read(copy.version, sizeof(copy.version),
			   "/sys/module/%s/version", name);
		sysfs_read(copy.srcversion, sizeof(copy.srcversion),
			   "/sys/module/%s/srcversion", name);
		copy.origin = origin_of(copy.version);
	}
	kmod_module_unref(mod);
	return copy;
}

static void take_field(struct module_copy *copy, const char *key,
		       const char *value)
{
	if (!strcmp(key, "version"))
		snprintf(copy->version, sizeof(copy->version), "%s", value);
	else if (!strcmp(key, "srcversion"))
		snprintf(copy->srcversion, sizeof(copy->srcversion), "%s",
			 value);
	else if (!strcmp(key, "intree"))
		copy->in_tree = !strcmp(value, "Y");
	else if (!strcmp(key, "signer"))
		snprintf(copy->signer, sizeof(copy->signer), "%s", value);
}

/* Consumes @mod. */
static struct module_copy read_file(struct kmod_module *mod)
{
	struct module_copy copy = { MODULE_ABSENT };
	struct kmod_list *info = NULL, *pos;
	struct stat st;

	if (kmod_module_get_info(mod, &info) >= 0) {
		kmod_list_foreach(pos, info)
			take_field(&copy, kmod_module_info_get_key(pos),
				   kmod_module_info_get_value(pos));
		copy.origin = origin_of(copy.version);
		kmod_module_info_free_list(info);
		if (!stat(kmod_module_get_path(mod), &st))
			copy.installed_at = st.st_ctime;
	} else if (kmod_module_get_initstate(mod) == KMOD_MODULE_BUILTIN) {
		copy.origin = MODULE_INBOX;
		copy.in_tree = true;
	}
	kmod_module_unref(mod);
	return copy;
}

struct module_copy module_installed(const char *name)
{
	return read_file(module_open(name));
}

struct module_copy module_installed_for(const char *release, const char *name)
{
	char *folder = xasprintf("/lib/modules/%s", release);
	struct kmod_ctx *ctx = kmod_new(folder, NULL);
	struct module_copy copy = read_file(module_in(ctx, name));

	kmod_unref(ctx);
	free(folder);
	return copy;
}

bool module_is_outdated(const char *name, const struct module_copy *loaded)
{
	struct module_copy installed;

	if (!loaded->origin)
		return false;
	installed = module_installed(name);
	return strcmp(loaded->version, installed.version) ||
	       strcmp(loaded->srcversion, installed.srcversion);
}

/* Secure Boot has either effect, depending on the distribution. */
bool module_signatures_are_enforced(void)
{
	char enforce[4], lockdown[64];

	sysfs_read(enforce, sizeof(enforce),
		   "/sys/module/module/parameters/sig_enforce");
	sysfs_read(lockdown, sizeof(lockdown), "/sys/kernel/security/lockdown");
	return enforce[0] == 'Y' ||
	       (lockdown[0] && !strstr(lockdown, "[none]"));
}

bool module_is_pinned(const char *name)
{
	struct sysfs_dir users = sysfs_list("/sys/module/%s/holders", name);
	int modules = users.count;

	sysfs_dir_free(&users);
	return sysfs_read_number("/sys/module/%s/refcnt", name) > modules;
}

int module_load(const char *name)
{
	struct kmod_module *mod = module_open(name);
	int err;

	err = kmod_module_probe_insert_module(mod, 0, NULL, NULL, NULL, NULL);
	kmod_module_unref(mod);
	/* Positive is the status of an "install" command in modprobe.d. */
	return err > 0 ? -ECANCELED : err;
}

int module_unload(const char *name)
{
	struct kmod_module *mod = module_open(name);
	int err = kmod_module_remove_module(mod, 0);

	kmod_module_unref(mod);
	return err;
}

/* Some releases of DKMS move the module that they replace. */
int module_load_inbox(const char *name, const char *folder)
{
	struct kmod_ctx *ctx = kmod_new(NULL, NULL);
	struct kmod_module *mod;
	struct utsname host;
	int err = -ENOENT;
	char *pattern;
	glob_t found;

	if (!ctx)
		return -ENOMEM;
	uname(&host);
	pattern = xasprintf(
		"{/lib/modules/%s/kernel/%s,/var/lib/dkms/weft/original_module/%s/*}/%s.ko{,.gz,.xz,.zst}",
		host.release, folder, host.release, name);
	if (!glob(pattern, GLOB_BRACE, NULL, &found))
		err = kmod_module_new_from_path(ctx, found.gl_pathv[0], &mod);
	if (!err) {
		err = kmod_module_insert_module(mod, 0, NULL);
		kmod_module_unref(mod);
	}
	globfree(&found);
	free(pattern);
	kmod_unref(ctx);
	return err;
}
