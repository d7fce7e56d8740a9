// SPDX-License-Identifier: GPL-2.0-only
/* An adapter for each port, which comes and goes with its device. */
#include <linux/module.h>

#include "provider.h"

#define MAX_PORTS ('z' - 'a' + 1)

DEFINE_MUTEX(dapl_adapters_lock);

const struct dat_ops dapl_ops = {
	.owner = THIS_MODULE,
	.ia_open = dapl_ia_open,
	.cr_accept = dapl_cr_accept,
	.cr_query = dapl_cr_query,
	.cr_reject = dapl_cr_reject,
	.ep_connect = dapl_ep_connect,
	.ep_create = dapl_ep_create,
	.ep_create_with_srq = dapl_ep_create_with_srq,
	.ep_disconnect = dapl_ep_disconnect,
	.ep_dup_connect = dapl_ep_dup_connect,
	.ep_free = dapl_ep_free,
	.ep_get_status = dapl_ep_get_status,
	.ep_modify = dapl_ep_modify,
	.ep_post_rdma_read = dapl_ep_post_rdma_read,
	.ep_post_rdma_write = dapl_ep_post_rdma_write,
	.ep_post_recv = dapl_ep_post_recv,
	.ep_post_send = dapl_ep_post_send,
	.ep_query = dapl_ep_query,
	.ep_reset = dapl_ep_reset,
	.evd_dequeue = dapl_evd_dequeue,
	.evd_free = dapl_evd_free,
	.evd_kcreate = dapl_evd_kcreate,
	.evd_modify_upcall = dapl_evd_modify_upcall,
	.evd_post_se = dapl_evd_post_se,
	.evd_query = dapl_evd_query,
	.evd_resize = dapl_evd_resize,
	.ia_close = dapl_ia_close,
	.ia_memtype_hint = dapl_ia_memtype_hint,
	.ia_query = dapl_ia_query,
	.lmr_free = dapl_lmr_free,
	.lmr_kcreate = dapl_lmr_kcreate,
	.lmr_query = dapl_lmr_query,
	.lmr_sync_rdma_read = dapl_lmr_sync_rdma_read,
	.lmr_sync_rdma_write = dapl_lmr_sync_rdma_write,
	.psp_create = dapl_psp_create,
	.psp_create_any = dapl_psp_create_any,
	.psp_free = dapl_sp_free,
	.psp_query = dapl_psp_query,
	.pz_create = dapl_pz_create,
	.pz_free = dapl_pz_free,
	.pz_query = dapl_pz_query,
	.rmr_bind = dapl_rmr_bind,
	.rmr_create = dapl_rmr_create,
	.rmr_free = dapl_rmr_free,
	.rmr_query = dapl_rmr_query,
	.rsp_create = dapl_rsp_create,
	.rsp_free = dapl_sp_free,
	.rsp_query = dapl_rsp_query,
	.srq_create = dapl_srq_create,
	.srq_free = dapl_srq_free,
	.srq_post_recv = dapl_srq_post_recv,
	.srq_query = dapl_srq_query,
	.srq_resize = dapl_srq_resize,
	.srq_set_lw = dapl_srq_set_lw,
};

static struct ib_client client;

static u32 count_ports(const struct ib_device *device)
{
	return min_t(u32, device->phys_port_cnt, MAX_PORTS);
}

/* Port 1 of rxe0 is rxe0a. */
static void offer(struct dapl_adapter *adapter, struct ib_device *device)
{
	struct dat_provider_info *info = &adapter->provider.info;

	snprintf(info->ia_name, sizeof(info->ia_name), "%s%c",
		 dev_name(&device->dev), 'a' + adapter->port - 1);
	adapter->offered = !dat_registry_add_provider(&adapter->provider);
	if (!adapter->offered)
		pr_warn("another provider has an adapter called %s\n",
			info->ia_name);
}

static void withdraw(struct dapl_adapter *adapter)
{
	if (adapter->offered)
		dat_registry_remove_provider(&adapter->provider);
}

static int add_device(struct ib_device *device)
{
	struct dapl_adapter *adapters;
	u32 i;

	/* A registrar needs both. */
	if (device->node_type != RDMA_NODE_IB_CA ||
	    !(device->attrs.device_cap_flags & IB_DEVICE_MEM_MGT_EXTENSIONS))
		return -EOPNOTSUPP;

	adapters = kcalloc(count_ports(device), sizeof(*adapters), GFP_KERNEL);
	if (!adapters)
		return -ENOMEM;

	for (i = 0; i < count_ports(device); i++) {
		struct dapl_adapter *adapter = &adapters[i];

		adapter->provider.info.dapl_version_major = DAT_VERSION_MAJOR;
		adapter->provider.info.dapl_version_minor = DAT_VERSION_MINOR;
		adapter->provider.info.is_thread_safe = true;
		adapter->provider.ops = &dapl_ops;
		adapter->device = device;
		adapter->port = i + 1;
		INIT_LIST_HEAD(&adapter->ias);
		offer(adapter, device);
	}
	ib_set_client_data(device, &client, adapters);
	return 0;
}

/* udev renames hardware soon after it appears. What is open stays open. */
static void rename_device(struct ib_device *device, void *data)
{
	struct dapl_adapter *adapters = data;
	u32 i;

	for (i = 0; i < count_ports(device); i++) {
		withdraw(&adapters[i]);
		offer(&adapters[i], device);
	}
}

static void remove_device(struct ib_device *device, void *data)
{
	struct dapl_adapter *adapters = data;
	struct dat_ia *ia, *next;
	u32 i;

	for (i = 0; i < count_ports(device); i++) {
		withdraw(&adapters[i]);

		mutex_lock(&dapl_adapters_lock);
		list_for_each_entry_safe(ia, next, &adapters[i].ias, obj.node)
			dapl_ia_lose_device(ia);
		mutex_unlock(&dapl_adapters_lock);
	}
	kfree(adapters);
}

static struct ib_client client = {
	.name = KBUILD_MODNAME,
	.add = add_device,
	.rename = rename_device,
	.remove = remove_device,
};

static int __init dapl_init(void)
{
	return ib_register_client(&client);
}

/* No IA is open, but the last link may still be leaving our code. */
static void __exit dapl_exit(void)
{
	ib_unregister_client(&client);
	weft_conn_barrier();
}

module_init(dapl_init);
module_exit(dapl_exit);

MODULE_DESCRIPTION("kDAPL provider for InfiniBand and RoCE");
MODULE_LICENSE("GPL");
MODULE_VERSION(WEFT_VERSION);
