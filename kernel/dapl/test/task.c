// SPDX-License-Identifier: GPL-2.0-only
/* Threads that are cancelled with their parent, and joined by it. */
#include <linux/kthread.h>
#include <linux/sched/task.h>

#include "kdapltest.h"

void dt_task_init(struct dt_task *task, struct dt_run *run,
		  struct dt_task *parent)
{
	*task = (struct dt_task){
		.run = run,
		.parent = parent,
		.peer = parent ? parent->peer : NULL,
	};
	init_waitqueue_head(&task->wait);
	INIT_LIST_HEAD(&task->children);
	INIT_LIST_HEAD(&task->sibling);
}

static int task_thread(void *data)
{
	struct dt_task *task = data;

	task->result = task->work(task);
	/* Pairs with dt_task_is_done(). The joiner waits for us to exit. */
	smp_store_release(&task->done, true);
	wake_up_all(task->parent ? &task->parent->wait :
				   &task->run->report_wait);
	return 0;
}

int dt_task_start(struct dt_task *task, int (*work)(struct dt_task *task))
{
	struct task_struct *thread;

	thread = kthread_create(task_thread, task, KDAPLTEST_NAME);
	if (IS_ERR(thread))
		return PTR_ERR(thread);

	task->work = work;
	get_task_struct(thread);
	task->thread = thread;
	if (task->parent) {
		mutex_lock(&task->run->tree_lock);
		list_add_tail(&task->sibling, &task->parent->children);
		WRITE_ONCE(task->cancelled, task->parent->cancelled);
		mutex_unlock(&task->run->tree_lock);
	}
	wake_up_process(thread);
	return 0;
}

/* The tree is three deep: a server, its clients, and their workers. */
static void cancel_tree(struct dt_task *task)
{
	struct dt_task *child;

	lockdep_assert_held(&task->run->tree_lock);

	WRITE_ONCE(task->cancelled, true);
	wake_up_all(&task->wait);
	list_for_each_entry(child, &task->children, sibling)
		cancel_tree(child);
}

void dt_task_cancel(struct dt_task *task)
{
	mutex_lock(&task->run->tree_lock);
	cancel_tree(task);
	mutex_unlock(&task->run->tree_lock);
	wake_up_all(&task->run->report_wait);
}

bool dt_task_is_done(struct dt_task *task)
{
	/* Pairs with task_thread(). */
	return smp_load_acquire(&task->done);
}

/* For the task itself to ask. */
struct dt_task *dt_task_done_child(struct dt_task *task)
{
	struct dt_task *child;

	list_for_each_entry(child, &task->children, sibling)
		if (dt_task_is_done(child))
			return child;
	return NULL;
}

/* @task is done: a thread that is stopped before it has begun never does. */
int dt_task_join(struct dt_task *task)
{
	kthread_stop(task->thread);
	put_task_struct(task->thread);

	mutex_lock(&task->run->tree_lock);
	list_del(&task->sibling);
	mutex_unlock(&task->run->tree_lock);
	return task->result;
}

/* The first child to fail cancels the others, and gives the result. */
int dt_task_join_children(struct dt_task *task)
{
	struct dt_task *child;
	int result = 0;

	while (!list_empty(&task->children)) {
		int err;

		wait_event_idle(task->wait, dt_task_done_child(task));
		err = dt_task_join(dt_task_done_child(task));
		if (!err || result)
			continue;

		result = err;
		list_for_each_entry(child, &task->children, sibling)
			dt_task_cancel(child);
	}
	return result;
}
