/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * A case is a dialogue between two sides, written as one function:
 *
 *	CASE(example)
 *	{
 *		connect_sides(a, b);
 *		if (turn(b))
 *			post_recv(b, .id = 1, .length = 64);
 *		if (turn(a))
 *			post_send(a, IBV_WR_SEND, .id = 2, .length = 64);
 *		...
 *	}
 *
 * Within one node, one process plays both sides. Between nodes, both run the
 * whole function: turn() waits until the other has got as far, and is true
 * only where that side lives. So turn(), share() and the functions that take
 * both sides are called outside any turn, and the rest inside one.
 *
 * Each side has a registered buffer of noise, and a model of what it should
 * hold. A case records in the model what it means to move. At its end the two
 * are compared, so every other byte is a guard byte, and no completion may be
 * left over.
 *
 * Each case runs in a process of its own, which frees all that it made.
 */
#ifndef HARNESS_H
#define HARNESS_H

#include <errno.h>
#include <infiniband/verbs.h>
#include <stdbool.h>
#include <stdint.h>
#include <string.h>

#define ARRAY_SIZE(array) (sizeof(array) / sizeof((array)[0]))

#define MAX_SGE	      8
#define MAX_INLINE    128
#define GRH_SIZE      40
#define QKEY	      0x11223344
#define HOP_LIMIT     64 /* the RDMA core takes it from the route */
#define TRAFFIC_CLASS 0x68
#define REMOTE_ACCESS (IBV_ACCESS_REMOTE_WRITE | IBV_ACCESS_REMOTE_READ)
#define FULL_ACCESS   (IBV_ACCESS_LOCAL_WRITE | REMOTE_ACCESS)

struct options {
	union ibv_gid gid;
	enum ibv_mtu mtu;
	unsigned int ack_timeout;
	unsigned int patience; /* seconds to wait for what must happen */
	unsigned int seed;
	bool no_empty;
};

extern struct options options;

/* What a case may change before it opens a side. */
struct settings {
	enum ibv_qp_type type;
	size_t size;
	unsigned int depth;
	bool signal_all;
	unsigned int qp_access;
	uint32_t psn;
	uint8_t ack_timeout;
	uint8_t retry_count;
	uint8_t rnr_retry;
	uint8_t rnr_timer;
	uint8_t reads;
};

/* What the other side needs to know. */
struct card {
	union ibv_gid gid;
	uint64_t address;
	uint32_t rkey;
	uint32_t qpn;
};

struct side {
	/* Valid on both nodes. */
	const char *name;
	bool local;
	struct side *peer;
	struct settings set;
	struct card card;
	uint8_t *model;

	/* Valid where the side lives. */
	struct ibv_context *context;
	int gid_index;
	struct ibv_pd *pd;
	struct ibv_comp_channel *channel;
	struct ibv_cq *send_cq;
	struct ibv_cq *recv_cq;
	struct ibv_qp *qp;
	struct ibv_qp_cap cap;
	struct ibv_ah *ah;
	struct ibv_mr *mr;
	uint8_t *buffer;
};

/* runner.c: the list of cases, and their verdicts */

struct test_case {
	const char *name;
	void (*run)(struct side *a, struct side *b);
	struct test_case *next;
};

void case_register(struct test_case *test);

#define CASE(id)                                                         \
	static void case_##id(struct side *a, struct side *b);           \
	static void __attribute__((constructor)) register_##id(void)     \
	{                                                                \
		static struct test_case test = { #id, case_##id, NULL }; \
                                                                         \
		case_register(&test);                                    \
	}                                                                \
	static void case_##id(struct side *a, struct side *b)

/* dialogue.c: keeping two nodes in step */

int dialogue_listen(const char *address, const char *port);
void dialogue_accept(int listener);
void dialogue_connect(const char *address, const char *port);
bool turn_at(const struct side *side, const char *file, int line);
void share(const struct side *owner, void *data, size_t size);
void fail(const char *format, ...)
	__attribute__((noreturn, format(printf, 1, 2)));
double now(void);

#define turn(side) turn_at(side, __FILE__, __LINE__)

#define check(condition)                                                    \
	do {                                                                \
		if (!(condition))                                           \
			fail("line %d: %s is false", __LINE__, #condition); \
	} while (0)

#define created(object)                                 \
	({                                              \
		__auto_type object_ = (object);         \
                                                        \
		if (!object_)                           \
			fail("%s failed: %m", #object); \
		object_;                                \
	})

#define check_equal(seen, expected) \
	check_equal_at(seen, expected, #seen, __LINE__)

void check_equal_at(long long seen, long long expected, const char *what,
		    int line);

/* side.c: verbs objects and QP states */

void side_init(struct side *side, const char *name, struct side *peer);
void open_sides(struct side *a, struct side *b);
void connect_sides(struct side *a, struct side *b);
void reconnect_sides(struct side *a, struct side *b);
struct ibv_mr *register_range(struct side *side, size_t offset, size_t length,
			      unsigned int access);
struct ibv_mr *register_in_other_pd(struct side *side);
int attributes_for(struct side *side, enum ibv_qp_state state,
		   struct ibv_qp_attr *attr);
int try_state(struct side *side, enum ibv_qp_state state);
void enter_state(struct side *side, enum ibv_qp_state state);
void bring_up(struct side *side, enum ibv_qp_state state);
struct ibv_qp_attr query_qp(struct side *side);
size_t mtu_bytes(void);

/* memory.c: buffers and their models */

uint64_t noise(uint64_t *state);
void memory_init(struct side *side);
void model_copy(struct side *to, size_t to_offset, const struct side *from,
		size_t from_offset, size_t length);
void model_accept(struct side *side, size_t offset, size_t length);
void check_memory(struct side *side, size_t offset, size_t length);

/* work.c: work requests, completions and events */

/*
 * A work request. Offsets are into the sides' buffers, and a field left at
 * zero gets the value that works.
 */
struct work {
	enum ibv_wr_opcode opcode;
	uint64_t id;
	size_t offset;
	size_t length;
	uint32_t lkey;
	struct ibv_sge *list; /* instead of the three above */
	int count;
	size_t remote_offset;
	uint32_t rkey; /* to access, or to invalidate */
	uint32_t immediate;
	uint32_t qkey;
	unsigned int flags;
	bool unsignalled;
};

int submit_send(struct side *side, const struct work *work);
int submit_recv(struct side *side, const struct work *work);
void post_atomic(struct side *side, const struct work *work,
		 uint64_t compare_add, uint64_t swap);

#define try_send(side, op, ...) \
	submit_send(side, &(struct work){ .opcode = op, __VA_ARGS__ })
#define try_recv(side, ...) submit_recv(side, &(struct work){ __VA_ARGS__ })
#define post_send(...) \
	check_equal_at(try_send(__VA_ARGS__), 0, "post", __LINE__)
#define post_recv(...) \
	check_equal_at(try_recv(__VA_ARGS__), 0, "post", __LINE__)

struct ibv_sge sge_at(const struct side *side, size_t offset, size_t length);
struct ibv_wc next_completion(struct ibv_cq *cq);
struct ibv_wc expect_send(struct side *side, uint64_t id,
			  enum ibv_wc_status status);
struct ibv_wc expect_recv(struct side *side, uint64_t id,
			  enum ibv_wc_status status);
void expect_no_completion(struct side *side);
void expect_state(struct side *side, enum ibv_qp_state state);
void expect_event(struct side *side, enum ibv_event_type type);
void expect_no_event(struct side *side);
void expect_notification(struct side *side, struct ibv_cq *cq);
void expect_no_notification(struct side *side);
void settle(void);
void pass_message(struct side *from, struct side *to);

#endif
