/* SPDX-License-Identifier: GPL-2.0-only */
/* Timers, lists, files and the device model. */
#ifndef WEFT_COMPAT_CORE_H
#define WEFT_COMPAT_CORE_H

#include <linux/compat.h>
#include <linux/idr.h>
#include <linux/kfifo.h>
#include <linux/poll.h>
#include <linux/proc_fs.h>
#include <linux/random.h>
#include <linux/seq_file.h>
#include <linux/sysctl.h>
#include <linux/wait.h>
#include <linux/fs.h>
#include <linux/hashtable.h>
#include <linux/hrtimer.h>

#ifndef HAVE_HRTIMER_SETUP
static inline void hrtimer_setup(struct hrtimer *timer,
				 enum hrtimer_restart (*fn)(struct hrtimer *),
				 clockid_t clock, enum hrtimer_mode mode)
{
	hrtimer_init(timer, clock, mode);
	timer->function = fn;
}
#endif

#ifndef HAVE_HASH_RCU_CONDITION
#undef hash_for_each_possible_rcu
#define hash_for_each_possible_rcu(table, obj, member, key, ...) \
	hlist_for_each_entry_rcu(                                \
		obj, &(table)[hash_min(key, HASH_BITS(table))], member)
#endif

#ifndef HAVE_STREAM_OPEN
#define stream_open nonseekable_open
#endif

#ifndef HAVE_SYSFS_EMIT
#define sysfs_emit(page, ...) scnprintf(page, PAGE_SIZE, __VA_ARGS__)
#endif

/* The device, in the signature of a class's devnode(). */
#ifdef HAVE_CONST_DEVNODE
#define devnode_const const
#else
#define devnode_const
#endif

/* The last entry of a table of sysctls. */
#ifdef HAVE_SIZED_SYSCTL_TABLES
#define SYSCTL_END
#else
#define SYSCTL_END \
	{          \
	}
#endif

#ifndef fallthrough
#define fallthrough ((void)0)
#endif

#ifndef typeof_member
#define typeof_member(type, member) typeof(((type *)NULL)->member)
#endif

#ifndef SYSCTL_ZERO
static int compat_sysctl_values[] __maybe_unused = { 0, 1 };

#define SYSCTL_ZERO (&compat_sysctl_values[0])
#define SYSCTL_ONE  (&compat_sysctl_values[1])
#endif

#ifndef HAVE_POLL_T
#define __poll_t    unsigned int
#define EPOLLIN	    POLLIN
#define EPOLLOUT    POLLOUT
#define EPOLLERR    POLLERR
#define EPOLLRDNORM POLLRDNORM
#define EPOLLWRNORM POLLWRNORM
#define EPOLLWRBAND POLLWRBAND
#endif

#ifndef HAVE_COMPAT_PTR_IOCTL
#ifdef CONFIG_COMPAT
static inline long compat_ptr_ioctl(struct file *file, unsigned int command,
				    unsigned long arg)
{
	return file->f_op->unlocked_ioctl(file, command,
					  (unsigned long)compat_ptr(arg));
}
#else
#define compat_ptr_ioctl NULL
#endif
#endif

#ifndef HAVE_BITMAP_FROM_ARR32
#define bitmap_from_arr32(bitmap, words, bits) \
	bitmap_from_u32array(bitmap, bits, words, DIV_ROUND_UP(bits, 32))
#endif

#ifndef HAVE_IDA_ALLOC
#define ida_alloc_max(ida, max, gfp) ida_simple_get(ida, 0, (max) + 1, gfp)
#define ida_free		     ida_simple_remove
#endif

#ifndef HAVE_GET_RANDOM_U32
static inline u32 get_random_u32(void)
{
	u32 value;

	get_random_bytes(&value, sizeof(value));
	return value;
}
#endif

#ifndef HAVE_NS_CAPABLE_NOAUDIT
#define ns_capable_noaudit ns_capable
#endif

#ifndef HAVE_KFIFO_PUT_VALUE
#undef kfifo_put
#define kfifo_put(fifo, value) kfifo_in(fifo, (void *)&(value), 1)
#endif

/* The wait counts as load. It wakes now and then, so as not to look hung. */
#ifndef wait_event_idle
#define wait_event_idle_timeout(queue, condition, timeout)             \
	({                                                             \
		long __rest = (timeout), __slice, __spare;             \
                                                                       \
		do {                                                   \
			__slice = min(__rest, 10L * HZ);               \
			__rest -= __slice;                             \
			__spare = wait_event_timeout(queue, condition, \
						     __slice);         \
		} while (!__spare && __rest);                          \
		__rest + __spare;                                      \
	})
#define wait_event_idle(queue, condition) \
	((void)wait_event_idle_timeout(queue, condition, MAX_SCHEDULE_TIMEOUT))
#endif

#ifndef proc_create_single
static inline int compat_single_open(struct inode *inode, struct file *file)
{
	return single_open(file, PDE_DATA(inode), NULL);
}

static inline struct proc_dir_entry *
proc_create_single(const char *name, umode_t mode,
		   struct proc_dir_entry *parent,
		   int (*show)(struct seq_file *file, void *data))
{
	static const struct file_operations ops = {
		.open = compat_single_open,
		.read = seq_read,
		.llseek = seq_lseek,
		.release = single_release,
	};

	return proc_create_data(name, mode, parent, &ops, show);
}
#endif

#endif /* WEFT_COMPAT_CORE_H */
