// SPDX-License-Identifier: GPL-2.0-only
/* The module, and the transport class through which nfsd finds it. */
#include <linux/module.h>

#include "svcrdma.h"

#define CREATE_TRACE_POINTS
#include "trace.h"

#define MAX_CREDITS 1024
#define MAX_INLINE  SZ_64K

unsigned int svcrdma_credits = 64;
unsigned int svcrdma_inline_size = SZ_4K;

static int set_multiple(const char *text, const struct kernel_param *param,
			unsigned int unit, unsigned int max)
{
	unsigned int value;

	if (kstrtouint(text, 0, &value) || !value || value > max ||
	    value % unit) {
		pr_err("%s goes from %u to %u, in steps of %u\n", param->name,
		       unit, max, unit);
		return -EINVAL;
	}
	WRITE_ONCE(*(unsigned int *)param->arg, value);
	return 0;
}

static int set_credits(const char *text, const struct kernel_param *param)
{
	return set_multiple(text, param, 1, MAX_CREDITS);
}

static int set_inline_size(const char *text, const struct kernel_param *param)
{
	return set_multiple(text, param, SVCRDMA_MIN_INLINE, MAX_INLINE);
}

module_param_call(credits, set_credits, param_get_uint, &svcrdma_credits, 0644);
MODULE_PARM_DESC(credits, "Calls that a new connection may have outstanding");
module_param_call(inline_size, set_inline_size, param_get_uint,
		  &svcrdma_inline_size, 0644);
MODULE_PARM_DESC(inline_size, "Bytes in the largest Send of a new connection");

static void detach(struct svc_xprt *xprt)
{
	if (test_bit(XPT_LISTENER, &xprt->xpt_flags))
		svcrdma_listener_detach(xprt);
	else
		svcrdma_link_detach(svcrdma_link_of(xprt));
}

static void release(struct svc_xprt *xprt)
{
	if (test_bit(XPT_LISTENER, &xprt->xpt_flags))
		svcrdma_listener_free(xprt);
	else
		svcrdma_link_put(svcrdma_link_of(xprt));
}

/* This asks that the detach which follows does not linger. None does. */
static void kill_temp_xprt(struct svc_xprt *xprt)
{
}

static struct svc_xprt_ops ops __ro_after_init = {
	.xpo_create = svcrdma_listener_create,
	.xpo_accept = svcrdma_listener_accept,
	.xpo_has_wspace = svcrdma_has_wspace,
	.xpo_recvfrom = svcrdma_recvfrom,
	.xpo_kill_temp_xprt = kill_temp_xprt,
	.xpo_detach = detach,
	.xpo_free = release,
};

struct svc_xprt_class svcrdma_class = {
	.xcl_name = "rdma",
	.xcl_owner = THIS_MODULE,
	.xcl_ops = &ops,
	.xcl_max_payload = RPCSVC_MAXPAYLOAD,
	.xcl_ident = SVCRDMA_IDENT,
};

static int __init svcrdma_init(void)
{
	int err;

	svcrdma_compat_ops(&ops);
	err = svcrdma_stats_init();
	if (err)
		return err;
	err = xprt_register_transport(&svcrdma_backchannel_class);
	if (err)
		goto remove_stats;

	/* Not -EEXIST, which modprobe takes to mean that we are loaded. */
	err = svc_reg_xprt_class(&svcrdma_class) ? -EBUSY : 0;
	if (err) {
		pr_err("the server in rpcrdma already holds the rdma transport; run \"openibd restart\"\n");
		goto remove_backchannel;
	}
	svcrdma_faults_init();
	return 0;

remove_backchannel:
	xprt_unregister_transport(&svcrdma_backchannel_class);
remove_stats:
	svcrdma_stats_exit();
	return err;
}

static void __exit svcrdma_exit(void)
{
	svc_unreg_xprt_class(&svcrdma_class);
	xprt_unregister_transport(&svcrdma_backchannel_class);
	/* nfsd has let go of every link, but some may still be closing. */
	svcrdma_links_wait();
	svcrdma_faults_exit();
	svcrdma_stats_exit();
}

module_init(svcrdma_init);
module_exit(svcrdma_exit);

MODULE_DESCRIPTION("RPC-over-RDMA transport for the NFS server");
MODULE_LICENSE("GPL");
MODULE_VERSION(WEFT_VERSION);
