// SPDX-License-Identifier: GPL-2.0-only
/* A protection zone is a PD, and the means to register memory in it. */
#include "provider.h"

u32 dapl_pz_create(struct dat_ia *ia, struct dat_pz **result)
{
	struct dat_pz *pz = kzalloc(sizeof(*pz), GFP_KERNEL);
	u32 ret = pz ? dapl_lock_device(ia) : DAT_INSUFFICIENT_RESOURCES;

	if (ret)
		goto free;
	dapl_object_init(&pz->obj, ia, DAT_HANDLE_TYPE_PZ);
	weft_registrar_init(&pz->registrar);
	pz->pd = ib_alloc_pd(ia->device, 0);
	ret = dapl_error(PTR_ERR_OR_ZERO(pz->pd));
	if (!ret) {
		dapl_publish(&pz->obj);
		*result = pz;
	}
	mutex_unlock(&ia->mutex);
free:
	if (ret)
		kfree(pz);
	return ret;
}

u32 dapl_pz_query(struct dat_pz *pz, struct dat_pz_param *param)
{
	param->ia_handle = pz->obj.ia;
	return DAT_SUCCESS;
}

void dapl_pz_revoke(void *handle)
{
	struct dat_pz *pz = handle;

	weft_registrar_close(&pz->registrar);
	if (pz->pd)
		ib_dealloc_pd(pz->pd);
	pz->pd = NULL;
}

u32 dapl_pz_free(struct dat_pz *pz)
{
	u32 ret = dapl_retire(&pz->obj, dapl_pz_revoke);

	if (!ret)
		kfree(pz);
	return ret;
}
