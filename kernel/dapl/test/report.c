// SPDX-License-Identifier: GPL-2.0-only
/* The lines of a run, on their way to the program. None goes to the kernel's log. */
#include "kdapltest.h"

static bool put_line(struct dt_run *run, const struct kdapltest_line *line)
{
	return kfifo_in_spinlocked(&run->report, line, 1, &run->report_lock);
}

/* It waits for a slow reader, as a program waits for its terminal. */
static __printf(3, 0) void add_line(struct dt_task *task, bool is_error,
				    const char *format, va_list arguments)
{
	struct kdapltest_line line = { .is_error = is_error };
	struct dt_run *run = task->run;
	int length = 0;

	if (task->peer)
		length = scnprintf(line.text, sizeof(line.text),
				   "%s: ", task->peer);
	vsnprintf(line.text + length, sizeof(line.text) - length, format,
		  arguments);

	wait_event_idle(run->report_wait,
			put_line(run, &line) || READ_ONCE(run->reader_gone));
	wake_up_all(&run->report_wait);
}

void dt_say(struct dt_task *task, const char *format, ...)
{
	va_list arguments;

	va_start(arguments, format);
	add_line(task, false, format, arguments);
	va_end(arguments);
}

void dt_debug(struct dt_task *task, const char *format, ...)
{
	va_list arguments;

	if (!(task->run->request.plan.flags & KDAPLTEST_DEBUG))
		return;

	va_start(arguments, format);
	add_line(task, false, format, arguments);
	va_end(arguments);
}

/* The failures that follow from a cancellation are not news. */
int dt_fail(struct dt_task *task, const char *format, ...)
{
	va_list arguments;

	if (dt_task_cancelled(task))
		return -ECANCELED;

	va_start(arguments, format);
	add_line(task, true, format, arguments);
	va_end(arguments);
	return -EIO;
}

const char *dt_return_name(u32 ret)
{
	const char *major, *minor;

	return dat_strerror(ret, &major, &minor) ? "an unknown error" : major;
}

int dt_check(struct dt_task *task, const char *action, u32 ret)
{
	if (ret == DAT_SUCCESS)
		return 0;
	return dt_fail(task, "cannot %s: %s", action, dt_return_name(ret));
}

/* Returns 1 with a line; after the last, 0 or -EIO as the run passed or not. */
int dt_report_next(struct dt_run *run, struct kdapltest_line *line)
{
	for (;;) {
		bool done = dt_task_is_done(&run->root);

		if (kfifo_out_spinlocked(&run->report, line, 1,
					 &run->report_lock)) {
			wake_up_all(&run->report_wait);
			return 1;
		}
		if (done)
			return run->root.result ? -EIO : 0;

		if (wait_event_interruptible(
			    run->report_wait,
			    !kfifo_is_empty(&run->report) ||
				    dt_task_is_done(&run->root)))
			return -ERESTARTSYS;
	}
}
