/* SPDX-License-Identifier: GPL-2.0-only */
/* What each endpoint was waiting for when its task was cancelled. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM kdapltest

#if !defined(KDAPLTEST_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define KDAPLTEST_TRACE_H

#include <linux/tracepoint.h>

/* clang-format off */
TRACE_EVENT(kdapltest_cancelled,
	TP_PROTO(const char *phase),
	TP_ARGS(phase),
	TP_STRUCT__entry(__array(char, phase, 16)),
	TP_fast_assign(strscpy(__entry->phase, phase, sizeof(__entry->phase));),
	TP_printk("phase=%s", __entry->phase)
);
/* clang-format on */

#endif /* KDAPLTEST_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH test
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
