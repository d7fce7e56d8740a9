/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * How many packets an RC requester may have in flight, and how long it waits
 * before it asks what became of them. Read responses count as in flight too.
 *
 * The window doubles each round trip until the first loss. From then on it
 * grows by a constant and shrinks by a factor, which makes senders that share
 * a bottleneck converge on equal shares. The factor applies for each packet
 * lost: a full queue drops many of them, and a noisy link one here and there.
 *
 * Plain C: see compat/plain.h.
 */
#ifndef RXE_WINDOW_H
#define RXE_WINDOW_H

#include "compat/plain.h"

#define RXE_WINDOW_MIN	   8
#define RXE_WINDOW_INITIAL 64
#define RXE_WINDOW_MAX	   1024U
#define RXE_WINDOW_GROWTH  8  /* packets a round trip */
#define RXE_WINDOW_DECAY   64 /* a loss takes one part in so many */
#define RXE_WINDOW_BURST   24 /* the most losses that count in a round trip */

#define RXE_PROBE_MIN_US     2000
#define RXE_PROBE_INITIAL_US 20000
#define RXE_PROBE_MAX_US     1000000

struct rxe_window {
	u32 size;
	u32 threshold; /* where doubling stops */
	u32 credit;    /* towards the next packet of growth */
	u32 losses;    /* counted in this round trip */
	u32 rtt_us;    /* smoothed; 0 until measured */
	u32 jitter_us;
	u32 best_us; /* the shortest round trip */
};

static inline void rxe_window_init(struct rxe_window *window)
{
	*window = (struct rxe_window){
		.size = RXE_WINDOW_INITIAL,
		.threshold = RXE_WINDOW_MAX,
	};
}

static inline void rxe_window_grow(struct rxe_window *window, u32 delivered)
{
	if (window->size < window->threshold) {
		window->size += delivered;
		if (window->size > window->threshold)
			window->size = window->threshold;
		return;
	}

	window->credit += delivered * RXE_WINDOW_GROWTH;
	while (window->credit >= window->size) {
		window->credit -= window->size;
		if (window->size < RXE_WINDOW_MAX)
			window->size++;
	}
}

static inline void rxe_window_shrink(struct rxe_window *window, u32 lost)
{
	for (; lost && window->losses < RXE_WINDOW_BURST; lost--) {
		if (window->size > RXE_WINDOW_MIN)
			window->size -= 1 +
					(window->size - 1) / RXE_WINDOW_DECAY;
		window->losses++;
	}
	window->threshold = window->size;
}

/* The estimator of RFC 6298. */
static inline void rxe_window_sample(struct rxe_window *window, u64 sample_us)
{
	u32 rtt = sample_us < RXE_PROBE_MAX_US ? sample_us + 1 :
						 RXE_PROBE_MAX_US;
	u32 old = window->rtt_us;

	if (!old || rtt < window->best_us)
		window->best_us = rtt;
	if (!old) {
		window->rtt_us = rtt;
		window->jitter_us = rtt / 2;
		return;
	}
	window->jitter_us =
		(3 * window->jitter_us + (rtt > old ? rtt - old : old - rtt)) /
		4;
	window->rtt_us = (7 * old + rtt) / 8;
}

/* Whether packets spend more of a round trip waiting than travelling. */
static inline bool rxe_window_is_queueing(const struct rxe_window *window)
{
	return window->rtt_us > 2 * window->best_us;
}

/* How long a silence must last, after @probes probes that it swallowed. */
static inline u32 rxe_window_probe_us(const struct rxe_window *window,
				      u32 probes)
{
	u32 us = window->rtt_us + window->rtt_us / 2 + 4 * window->jitter_us;

	if (!window->rtt_us)
		us = RXE_PROBE_INITIAL_US;
	if (us < RXE_PROBE_MIN_US)
		us = RXE_PROBE_MIN_US;
	while (probes-- && us < RXE_PROBE_MAX_US)
		us *= 2;
	return us < RXE_PROBE_MAX_US ? us : RXE_PROBE_MAX_US;
}

#endif /* RXE_WINDOW_H */
