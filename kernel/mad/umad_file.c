// SPDX-License-Identifier: GPL-2.0-only
/* An open umad device, and the agents that are registered through it. */
#include <linux/module.h>
#include <linux/nospec.h>
#include <linux/poll.h>

#include "umad.h"

#define MAX_OUI 0xffffff

/* What both calls to register come down to. */
struct registration {
	struct ib_mad_reg_req wants;
	u32 qpn;
	u32 flags;
	u8 rmpp_version;
	bool with_pkeys;
};

static int add_agent(struct umad_file *file, struct registration *reg)
{
	struct umad_agent *agent = file->agents;
	struct ib_mad_agent *core;

	lockdep_assert_held(&file->mutex);

	if (file->dead)
		return -EPIPE;
	while (agent->core)
		if (++agent == file->agents + UMAD_MAX_AGENTS)
			return -ENOMEM;

	/* Without a class, an agent gets only the answers to its requests. */
	core = ib_register_mad_agent(file->port->ibdev, file->port->number,
				     reg->qpn ? IB_QPT_GSI : IB_QPT_SMI,
				     reg->wants.mgmt_class ? &reg->wants : NULL,
				     reg->rmpp_version, umad_sent,
				     umad_received, agent, reg->flags);
	if (IS_ERR(core))
		return PTR_ERR(core);

	agent->core = core;
	if (!file->used && reg->with_pkeys)
		WRITE_ONCE(file->header_size, sizeof(struct ib_user_mad_hdr));
	file->used = true;
	return umad_agent_id(agent);
}

/* The core cancels its sends, and makes its last callback before it returns. */
static void remove_agent(struct umad_agent *agent)
{
	lockdep_assert_held(&agent->file->mutex);

	ib_unregister_mad_agent(agent->core);
	agent->core = NULL;
}

static int unregister(struct umad_file *file, u32 id)
{
	struct umad_agent *agent;
	int err = 0;

	if (id >= UMAD_MAX_AGENTS)
		return -EINVAL;
	agent = &file->agents[array_index_nospec(id, UMAD_MAX_AGENTS)];

	mutex_lock(&file->mutex);
	if (agent->core)
		remove_agent(agent);
	else
		err = -EINVAL;
	mutex_unlock(&file->mutex);
	return err;
}

/* Both calls' arguments start with the place for the agent's ID. */
static int register_agent(struct umad_file *file, struct registration *reg,
			  u32 __user *id)
{
	int ret;

	if (reg->qpn > 1)
		return -EINVAL;

	if (mutex_lock_killable(&file->mutex))
		return -EINTR;
	ret = add_agent(file, reg);
	mutex_unlock(&file->mutex);
	if (ret < 0)
		return ret;

	if (put_user(ret, id)) {
		unregister(file, ret);
		return -EFAULT;
	}
	return 0;
}

static int register_old(struct umad_file *file, void __user *arg)
{
	struct ib_user_mad_reg_req req;
	struct registration reg = {};

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;

	reg.qpn = req.qpn;
	reg.rmpp_version = req.rmpp_version;
	reg.wants.mgmt_class = req.mgmt_class;
	reg.wants.mgmt_class_version = req.mgmt_class_version;
	memcpy(reg.wants.oui, req.oui, sizeof(req.oui));
	/* The mask is an array of the caller's longs. */
	if (in_compat_syscall())
		bitmap_from_arr32(reg.wants.method_mask, (u32 *)req.method_mask,
				  IB_MGMT_MAX_METHODS);
	else
		memcpy(reg.wants.method_mask, req.method_mask,
		       sizeof(req.method_mask));
	return register_agent(file, &reg, arg);
}

static int register_new(struct umad_file *file,
			struct ib_user_mad_reg_req2 __user *arg)
{
	struct registration reg = { .with_pkeys = true };
	struct ib_user_mad_reg_req2 req;
	int method;

	if (copy_from_user(&req, arg, sizeof(req)))
		return -EFAULT;
	/* The caller is told which flags there are. */
	if (req.flags & ~IB_USER_MAD_REG_FLAGS_CAP)
		return put_user(IB_USER_MAD_REG_FLAGS_CAP, &arg->flags) ?:
									  -EINVAL;
	if (req.mgmt_class && req.oui > MAX_OUI)
		return -EINVAL;

	reg.qpn = req.qpn;
	reg.flags = req.flags;
	reg.rmpp_version = req.rmpp_version;
	reg.wants.mgmt_class = req.mgmt_class;
	reg.wants.mgmt_class_version = req.mgmt_class_version;
	reg.wants.oui[0] = req.oui >> 16;
	reg.wants.oui[1] = req.oui >> 8;
	reg.wants.oui[2] = req.oui;
	for (method = 0; method < IB_MGMT_MAX_METHODS; method++)
		if (req.method_mask[method / 64] & BIT_ULL(method % 64))
			__set_bit(method, reg.wants.method_mask);
	return register_agent(file, &reg, &arg->id);
}

static int enable_pkeys(struct umad_file *file)
{
	int err = 0;

	mutex_lock(&file->mutex);
	if (file->used)
		err = -EINVAL;
	else
		WRITE_ONCE(file->header_size, sizeof(struct ib_user_mad_hdr));
	mutex_unlock(&file->mutex);
	return err;
}

static long umad_ioctl(struct file *filp, unsigned int cmd, unsigned long arg)
{
	struct umad_file *file = filp->private_data;
	u32 id;

	switch (cmd) {
	case IB_USER_MAD_REGISTER_AGENT:
		return register_old(file, (void __user *)arg);
	case IB_USER_MAD_REGISTER_AGENT2:
		return register_new(file, (void __user *)arg);
	case IB_USER_MAD_UNREGISTER_AGENT:
		return get_user(id, (u32 __user *)arg) ?: unregister(file, id);
	case IB_USER_MAD_ENABLE_PKEY:
		return enable_pkeys(file);
	default:
		return -ENOTTY;
	}
}

static __poll_t umad_poll(struct file *filp, struct poll_table_struct *wait)
{
	struct umad_file *file = filp->private_data;
	__poll_t events = EPOLLOUT | EPOLLWRNORM;

	poll_wait(filp, &file->readable, wait);
	if (READ_ONCE(file->dead))
		return EPOLLERR;
	if (!list_empty(&file->queue))
		events |= EPOLLIN | EPOLLRDNORM;
	return events;
}

static int umad_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of(inode);
	struct umad_file *file;
	int i, err;

	file = kzalloc(sizeof(*file), GFP_KERNEL_ACCOUNT);
	if (!file)
		return -ENOMEM;
	file->port = port;
	file->header_size = sizeof(struct ib_user_mad_hdr_old);
	for (i = 0; i < UMAD_MAX_AGENTS; i++)
		file->agents[i].file = file;
	init_waitqueue_head(&file->readable);
	mutex_init(&file->mutex);
	spin_lock_init(&file->lock);
	INIT_LIST_HEAD(&file->queue);

	err = umad_port_enter(port);
	if (err) {
		kfree(file);
		return err;
	}
	list_add(&file->node, &port->files);
	mutex_unlock(&port->mutex);

	filp->private_data = file;
	return stream_open(inode, filp);
}

/* The file lets go of the adapter. From now on it can only be closed. */
void umad_file_kill(struct umad_file *file)
{
	int i;

	lockdep_assert_held(&file->port->mutex);

	mutex_lock(&file->mutex);
	WRITE_ONCE(file->dead, true);
	for (i = 0; i < UMAD_MAX_AGENTS; i++)
		if (file->agents[i].core)
			remove_agent(&file->agents[i]);
	mutex_unlock(&file->mutex);
	wake_up_all(&file->readable);
}

static int umad_release(struct inode *inode, struct file *filp)
{
	struct umad_file *file = filp->private_data;
	struct umad_message *message, *next;

	mutex_lock(&file->port->mutex);
	umad_file_kill(file);
	list_del(&file->node);
	mutex_unlock(&file->port->mutex);

	list_for_each_entry_safe(message, next, &file->queue, node)
		kvfree(message);
	kfree(file);
	return 0;
}

const struct file_operations umad_fops = {
	.owner = THIS_MODULE,
	.open = umad_open,
	.release = umad_release,
	.read = umad_read,
	.write = umad_write,
	.poll = umad_poll,
	.unlocked_ioctl = umad_ioctl,
	.compat_ioctl = compat_ptr_ioctl,
};
