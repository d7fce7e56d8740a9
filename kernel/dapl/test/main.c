// SPDX-License-Identifier: GPL-2.0-only
/* /dev/kdapltest. Each open file has one run, which does not outlive it. */
#include <linux/capability.h>
#include <linux/fs.h>
#include <linux/miscdevice.h>
#include <linux/module.h>
#include <linux/uaccess.h>

#include "kdapltest.h"

static int kdapltest_open(struct inode *inode, struct file *file)
{
	if (!capable(CAP_NET_ADMIN))
		return -EPERM;

	file->private_data = NULL;
	return stream_open(inode, file);
}

static long kdapltest_ioctl(struct file *file, unsigned int command,
			    unsigned long argument)
{
	static DEFINE_MUTEX(start_lock);
	struct dt_run *run;
	int err;

	if (command != KDAPLTEST_START)
		return -ENOTTY;

	run = dt_run_alloc();
	if (!run)
		return -ENOMEM;
	if (copy_from_user(&run->request, (void __user *)argument,
			   sizeof(run->request))) {
		dt_run_free(run);
		return -EFAULT;
	}

	mutex_lock(&start_lock);
	err = file->private_data ? -EBUSY : dt_run_start(run);
	if (!err)
		/* Pairs with kdapltest_read(). */
		smp_store_release(&file->private_data, run);
	mutex_unlock(&start_lock);

	if (err)
		dt_run_free(run);
	return err;
}

static ssize_t kdapltest_read(struct file *file, char __user *buffer,
			      size_t size, loff_t *position)
{
	/* Pairs with kdapltest_ioctl(). */
	struct dt_run *run = smp_load_acquire(&file->private_data);
	struct kdapltest_line line;
	int count;

	if (!run || size < sizeof(line))
		return -EINVAL;

	count = dt_report_next(run, &line);
	if (count <= 0)
		return count;
	return copy_to_user(buffer, &line, sizeof(line)) ? -EFAULT :
							   sizeof(line);
}

static int kdapltest_release(struct inode *inode, struct file *file)
{
	if (file->private_data)
		dt_run_free(file->private_data);
	return 0;
}

static const struct file_operations kdapltest_operations = {
	.owner = THIS_MODULE,
	.open = kdapltest_open,
	.unlocked_ioctl = kdapltest_ioctl,
	.read = kdapltest_read,
	.release = kdapltest_release,
};

static struct miscdevice kdapltest_device = {
	.minor = MISC_DYNAMIC_MINOR,
	.name = KDAPLTEST_NAME,
	.fops = &kdapltest_operations,
};

module_misc_device(kdapltest_device);

MODULE_SOFTDEP("pre: ib_dat_provider");
MODULE_DESCRIPTION("Tests of kDAPL, run by kdapltest(8)");
MODULE_LICENSE("GPL");
MODULE_VERSION(WEFT_VERSION);
