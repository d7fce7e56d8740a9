/* SPDX-License-Identifier: GPL-2.0-only */
/* How far each connection had got when it was closed, and why it was. */
#undef TRACE_SYSTEM
#define TRACE_SYSTEM weft_conn

#if !defined(WEFT_CONN_TRACE_H) || defined(TRACE_HEADER_MULTI_READ)
#define WEFT_CONN_TRACE_H

#include <linux/tracepoint.h>

#include "conn.h"

/* clang-format off */
TRACE_EVENT(weft_conn_down,
	TP_PROTO(const struct weft_conn *conn),
	TP_ARGS(conn),
	TP_STRUCT__entry(__array(char, owner, 24)
			 __field(u8, state)
			 __field(int, error)),
	TP_fast_assign(strscpy(__entry->owner, conn->ops->owner,
			       sizeof(__entry->owner));
		       __entry->state = conn->state;
		       __entry->error = conn->error;),
	TP_printk("owner=%s state=%s error=%d", __entry->owner,
		  __print_symbolic(__entry->state,
				   { WEFT_CONN_IDLE, "idle" },
				   { WEFT_CONN_RESOLVING, "resolving" },
				   { WEFT_CONN_ROUTING, "routing" },
				   { WEFT_CONN_CONNECTING, "connecting" },
				   { WEFT_CONN_REQUESTED, "requested" },
				   { WEFT_CONN_ACCEPTING, "accepting" },
				   { WEFT_CONN_ESTABLISHED, "established" }),
		  __entry->error)
);
/* clang-format on */

#endif /* WEFT_CONN_TRACE_H */

#undef TRACE_INCLUDE_PATH
#define TRACE_INCLUDE_PATH conn
#define TRACE_INCLUDE_FILE trace
#include <trace/define_trace.h>
