// SPDX-License-Identifier: GPL-2.0-only
/* The adapters that consumers can open, by name. */
#include <linux/module.h>
#include <linux/proc_fs.h>
#include <linux/seq_file.h>

#include "dat/registry.h"

#define PROC_NAME "driver/dat"

static LIST_HEAD(providers);
static DEFINE_MUTEX(providers_lock); /* also held around ia_open() */

static struct dat_provider *find(const char *name)
{
	struct dat_provider *provider;

	lockdep_assert_held(&providers_lock);

	list_for_each_entry(provider, &providers, node) {
		if (!strcmp(provider->info.ia_name, name))
			return provider;
	}
	return NULL;
}

u32 dat_registry_add_provider(struct dat_provider *provider)
{
	u32 ret = DAT_SUCCESS;

	mutex_lock(&providers_lock);
	if (find(provider->info.ia_name))
		ret = DAT_CLASS_ERROR | DAT_PROVIDER_ALREADY_REGISTERED;
	else
		list_add_tail(&provider->node, &providers);
	mutex_unlock(&providers_lock);
	return ret;
}
EXPORT_SYMBOL_GPL(dat_registry_add_provider);

void dat_registry_remove_provider(struct dat_provider *provider)
{
	mutex_lock(&providers_lock);
	list_del(&provider->node);
	mutex_unlock(&providers_lock);
}
EXPORT_SYMBOL_GPL(dat_registry_remove_provider);

u32 dat_registry_list_providers(int max, int *count,
				struct dat_provider_info *list[])
{
	struct dat_provider *provider;
	int n = 0;

	mutex_lock(&providers_lock);
	list_for_each_entry(provider, &providers, node) {
		if (n < max)
			*list[n] = provider->info;
		n++;
	}
	mutex_unlock(&providers_lock);

	*count = n;
	return n > max ? DAT_CLASS_ERROR | DAT_INVALID_PARAMETER : DAT_SUCCESS;
}
EXPORT_SYMBOL_GPL(dat_registry_list_providers);

u32 dat_ia_open(const char *name, int async_min_qlen,
		struct dat_evd **async_evd, struct dat_ia **ia)
{
	struct dat_provider *provider;
	u32 ret = DAT_PROVIDER_NOT_FOUND;

	mutex_lock(&providers_lock);
	provider = find(name);
	if (provider && try_module_get(provider->ops->owner)) {
		ret = provider->ops->ia_open(provider, async_min_qlen,
					     async_evd, ia);
		if (ret)
			module_put(provider->ops->owner);
	}
	mutex_unlock(&providers_lock);
	return ret ? DAT_CLASS_ERROR | ret : DAT_SUCCESS;
}
EXPORT_SYMBOL_GPL(dat_ia_open);

#define NAMED(type)         \
	{                   \
		type, #type \
	}

u32 dat_strerror(u32 ret, const char **major, const char **minor)
{
	static const struct {
		u32 type;
		const char *name;
	} types[] = {
		NAMED(DAT_SUCCESS),
		NAMED(DAT_ABORT),
		NAMED(DAT_CONN_QUAL_IN_USE),
		NAMED(DAT_INSUFFICIENT_RESOURCES),
		NAMED(DAT_INTERNAL_ERROR),
		NAMED(DAT_INVALID_HANDLE),
		NAMED(DAT_INVALID_PARAMETER),
		NAMED(DAT_INVALID_STATE),
		NAMED(DAT_LENGTH_ERROR),
		NAMED(DAT_MODEL_NOT_SUPPORTED),
		NAMED(DAT_PROVIDER_NOT_FOUND),
		NAMED(DAT_PRIVILEGES_VIOLATION),
		NAMED(DAT_PROTECTION_VIOLATION),
		NAMED(DAT_QUEUE_EMPTY),
		NAMED(DAT_QUEUE_FULL),
		NAMED(DAT_TIMEOUT_EXPIRED),
		NAMED(DAT_PROVIDER_ALREADY_REGISTERED),
		NAMED(DAT_PROVIDER_IN_USE),
		NAMED(DAT_INVALID_ADDRESS),
		NAMED(DAT_INTERRUPTED_CALL),
		NAMED(DAT_CONN_QUAL_UNAVAILABLE),
		NAMED(DAT_NOT_IMPLEMENTED),
	};
	int i;

	for (i = 0; i < ARRAY_SIZE(types); i++) {
		if (types[i].type == DAT_GET_TYPE(ret)) {
			*major = types[i].name;
			*minor = ""; /* we have no subtypes */
			return DAT_SUCCESS;
		}
	}
	return DAT_CLASS_ERROR | DAT_INVALID_PARAMETER;
}
EXPORT_SYMBOL_GPL(dat_strerror);

static int show_providers(struct seq_file *file, void *unused)
{
	struct dat_provider *provider;

	if (mutex_lock_killable(&providers_lock))
		return -EINTR;
	list_for_each_entry(provider, &providers, node)
		seq_printf(file, "%s\n", provider->info.ia_name);
	mutex_unlock(&providers_lock);
	return 0;
}

static int __init dat_init(void)
{
	return proc_create_single(PROC_NAME, 0444, NULL, show_providers) ?
		       0 :
		       -ENOMEM;
}

static void __exit dat_exit(void)
{
	remove_proc_entry(PROC_NAME, NULL);
}

module_init(dat_init);
module_exit(dat_exit);

MODULE_DESCRIPTION("The kDAPL registry");
MODULE_LICENSE("GPL");
MODULE_VERSION(WEFT_VERSION);
