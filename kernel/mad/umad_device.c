// SPDX-License-Identifier: GPL-2.0-only
/* The module, and the two character devices that it gives each port. */
#include <linux/module.h>

#include "umad.h"

#define MAX_PORTS 8192

static dev_t first_dev; /* all umad minors, and then all issm minors */
static DEFINE_IDA(indexes);
static struct ib_client client;

static char *devnode(devnode_const struct device *device, umode_t *mode)
{
	return kasprintf(GFP_KERNEL, "infiniband/%s", dev_name(device));
}

static struct class umad_class = {
	.name = "infiniband_mad",
	.devnode = devnode,
};

static CLASS_ATTR_STRING(abi_version, 0444,
			 __stringify(IB_USER_MAD_ABI_VERSION));

static struct umad_port *port_of(struct device *device)
{
	return container_of(device, struct umad_node, device)->port;
}

/* These go, and their readers are waited for, before the adapter does. */

static ssize_t ibdev_show(struct device *device, struct device_attribute *attr,
			  char *buf)
{
	return sysfs_emit(buf, "%s\n", dev_name(&port_of(device)->ibdev->dev));
}
static DEVICE_ATTR_RO(ibdev);

static ssize_t port_show(struct device *device, struct device_attribute *attr,
			 char *buf)
{
	return sysfs_emit(buf, "%u\n", port_of(device)->number);
}
static DEVICE_ATTR_RO(port);

static struct attribute *node_attrs[] = {
	&dev_attr_ibdev.attr,
	&dev_attr_port.attr,
	NULL,
};
ATTRIBUTE_GROUPS(node);

/* Take the port's mutex, if the caller may open it. */
int umad_port_enter(struct umad_port *port)
{
	int err = 0;

	if (mutex_lock_killable(&port->mutex))
		return -EINTR;
	if (!port->ibdev)
		err = -ENXIO;
	else if (!rdma_dev_access_netns(port->ibdev, current->nsproxy->net_ns))
		err = -EPERM;
	if (err)
		mutex_unlock(&port->mutex);
	return err;
}

static int advertise_sm(struct umad_port *port, bool has_sm)
{
	struct ib_port_modify change = {
		.set_port_cap_mask = has_sm ? IB_PORT_SM : 0,
		.clr_port_cap_mask = has_sm ? 0 : IB_PORT_SM,
	};

	lockdep_assert_held(&port->mutex);

	return ib_modify_port(port->ibdev, port->number, 0, &change);
}

/* The port says that it has a subnet manager while one process has this open. */
static int issm_open(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of(inode);
	int err;

	while (!(err = umad_port_enter(port)) && port->has_sm) {
		mutex_unlock(&port->mutex);
		if (filp->f_flags & O_NONBLOCK)
			return -EAGAIN;
		if (wait_event_interruptible(port->sm_left,
					     !READ_ONCE(port->has_sm)))
			return -ERESTARTSYS;
	}
	if (err)
		return err;

	err = advertise_sm(port, true);
	WRITE_ONCE(port->has_sm, !err);
	mutex_unlock(&port->mutex);
	return err ?: nonseekable_open(inode, filp);
}

static void dismiss_sm(struct umad_port *port)
{
	if (port->has_sm)
		advertise_sm(port, false);
	WRITE_ONCE(port->has_sm, false);
	wake_up_all(&port->sm_left);
}

static int issm_release(struct inode *inode, struct file *filp)
{
	struct umad_port *port = umad_port_of(inode);

	mutex_lock(&port->mutex);
	dismiss_sm(port);
	mutex_unlock(&port->mutex);
	return 0;
}

static const struct file_operations issm_fops = {
	.owner = THIS_MODULE,
	.open = issm_open,
	.release = issm_release,
};

static void port_free(struct kref *refs)
{
	kfree(container_of(refs, struct umad_port, refs));
}

/* An open file holds the cdev, and the cdev holds the device. */
static void node_release(struct device *device)
{
	kref_put(&port_of(device)->refs, port_free);
}

static int node_add(struct umad_port *port, struct umad_node *node,
		    const char *name, const struct file_operations *fops)
{
	struct device *device = &node->device;
	int err;

	kref_get(&port->refs);
	node->port = port;
	device_initialize(device);
	device->class = &umad_class;
	device->groups = node_groups;
	device->parent = port->ibdev->dev.parent;
	device->release = node_release;
	device->devt = first_dev + port->index;
	if (node == &port->issm)
		device->devt += MAX_PORTS;
	cdev_init(&node->cdev, fops);
	node->cdev.owner = THIS_MODULE;

	err = dev_set_name(device, "%s%u", name, port->index) ?:
		      cdev_device_add(&node->cdev, device);
	if (err)
		put_device(device);
	return err;
}

static void node_remove(struct umad_node *node)
{
	if (!device_is_registered(&node->device))
		return;
	cdev_device_del(&node->cdev, &node->device);
	put_device(&node->device);
}

static void port_remove(struct umad_port *port)
{
	struct umad_file *file;

	node_remove(&port->issm);
	node_remove(&port->umad);

	mutex_lock(&port->mutex);
	dismiss_sm(port);
	list_for_each_entry(file, &port->files, node)
		umad_file_kill(file);
	port->ibdev = NULL;
	mutex_unlock(&port->mutex);

	ida_free(&indexes, port->index);
	kref_put(&port->refs, port_free);
}

/* Once it is on @ports, port_remove() undoes this, however far it got. */
static int port_add(struct ib_device *ibdev, u32 number,
		    struct list_head *ports)
{
	struct umad_port *port = kzalloc(sizeof(*port), GFP_KERNEL);
	int index, err;

	if (!port)
		return -ENOMEM;
	index = ida_alloc_max(&indexes, MAX_PORTS - 1, GFP_KERNEL);
	if (index < 0) {
		kfree(port);
		return index;
	}

	kref_init(&port->refs);
	port->index = index;
	port->ibdev = ibdev;
	port->number = number;
	mutex_init(&port->mutex);
	INIT_LIST_HEAD(&port->files);
	init_waitqueue_head(&port->sm_left);
	list_add(&port->siblings, ports);

	err = node_add(port, &port->umad, "umad", &umad_fops);
	if (!err && rdma_cap_ib_smi(ibdev, number))
		err = node_add(port, &port->issm, "issm", &issm_fops);
	return err;
}

static void adapter_remove(struct ib_device *ibdev, void *data)
{
	struct list_head *ports = data;
	struct umad_port *port, *next;

	list_for_each_entry_safe(port, next, ports, siblings)
		port_remove(port);
	kfree(ports);
}

static int adapter_add(struct ib_device *ibdev)
{
	struct list_head *ports = kmalloc(sizeof(*ports), GFP_KERNEL);
	unsigned int number;
	int err = 0;

	if (!ports)
		return -ENOMEM;
	INIT_LIST_HEAD(ports);

	rdma_for_each_port(ibdev, number)
		if (!err && rdma_cap_ib_mad(ibdev, number))
			err = port_add(ibdev, number, ports);
	if (!err && list_empty(ports))
		err = -EOPNOTSUPP;

	if (err)
		adapter_remove(ibdev, ports);
	else
		ib_set_client_data(ibdev, &client, ports);
	return err;
}

static struct ib_client client = {
	.name = "umad",
	.add = adapter_add,
	.remove = adapter_remove,
};

static int __init umad_init(void)
{
	int err;

	err = alloc_chrdev_region(&first_dev, 0, 2 * MAX_PORTS,
				  umad_class.name);
	if (err)
		return err;
	err = class_register(&umad_class);
	if (err)
		goto free_region;
	err = class_create_file(&umad_class, &class_attr_abi_version.attr) ?:
		      ib_register_client(&client);
	if (err)
		goto unregister_class;
	return 0;

unregister_class:
	class_unregister(&umad_class);
free_region:
	unregister_chrdev_region(first_dev, 2 * MAX_PORTS);
	return err;
}

static void __exit umad_exit(void)
{
	ib_unregister_client(&client);
	class_unregister(&umad_class);
	unregister_chrdev_region(first_dev, 2 * MAX_PORTS);
}

module_init(umad_init);
module_exit(umad_exit);

MODULE_DESCRIPTION("Weft's user interface to management datagrams");
MODULE_LICENSE("GPL");
MODULE_VERSION(WEFT_VERSION);
