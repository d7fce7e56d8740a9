// SPDX-License-Identifier: GPL-2.0-only
/* Many QPs at once, and many in turn. Each case runs within one node. */
#include <linux/userfaultfd.h>
#include <stdio.h>
#include <sys/ioctl.h>
#include <sys/mman.h>
#include <sys/syscall.h>
#include <unistd.h>

#include "extras.h"

#define FEW    1000
#define MANY   10000
#define BATCH  50
#define STUCK  40
#define LENGTH 8

/* A connection has a QP at each side. */
static struct ibv_qp *qps[MANY / 2][2];

/* In KiB. A ring is in vmalloc space, and all else of a QP in slabs. */
static long kernel_memory(void)
{
	FILE *file = created(fopen("/proc/meminfo", "r"));
	long total = 0, value;
	char line[128];

	while (fgets(line, sizeof(line), file))
		if (sscanf(line, "Slab: %ld", &value) == 1 ||
		    sscanf(line, "VmallocUsed: %ld", &value) == 1)
			total += value;
	fclose(file);
	return total;
}

static void select_qp(struct side *side, struct ibv_qp *qp)
{
	side->qp = qp;
	side->card.qpn = qp->qp_num;
}

static struct ibv_qp *add_qp(struct side *side)
{
	struct ibv_qp_init_attr_ex init = qp_template(side);

	init.cap = (struct ibv_qp_cap){ 1, 1, 1, 1, 0 };
	select_qp(side, created(ibv_create_qp_ex(side->context, &init)));
	return side->qp;
}

static void add_connection(struct side *a, struct side *b, int number)
{
	qps[number][0] = add_qp(a);
	qps[number][1] = add_qp(b);
	bring_up(a, IBV_QPS_RTS);
	bring_up(b, IBV_QPS_RTS);
}

/* Sources are in the lower half of a buffer, and targets in the upper. */
static void post_message(struct side *from, struct side *to, size_t number)
{
	const size_t source = number * LENGTH;
	const size_t target = to->set.size / 2 + source;

	memset(to->buffer + target, 0, LENGTH);
	post_recv(to, .offset = target, .length = LENGTH);
	post_send(from, IBV_WR_SEND, .offset = source, .length = LENGTH);
	model_copy(to, target, from, source, LENGTH);
}

static void collect(struct side *side, int count)
{
	while (count--) {
		check_equal(next_completion(side->send_cq).status, 0);
		check_equal(next_completion(side->recv_cq).status, 0);
	}
}

/* Each QP of these connections sends a message, and receives one. */
static void exchange(struct side *a, struct side *b, int first, int count)
{
	for (int i = first; i < first + count; i++) {
		select_qp(a, qps[i][0]);
		select_qp(b, qps[i][1]);
		post_message(a, b, i);
		post_message(b, a, i);
	}
	collect(a, count);
	collect(b, count);
}

/* The time to connect is that of the last FEW, among all that came before. */
CASE(many_qps)
{
	double start;
	long memory;

	open_sides(a, b);
	memory = kernel_memory();
	for (int total = FEW; total <= MANY; total += FEW) {
		start = now();
		for (int i = (total - FEW) / 2; i < total / 2; i++)
			add_connection(a, b, i);
		if (total != FEW && total != MANY)
			continue;
		printf("connect_%d=%.1f\n", total, (now() - start) * 1e6 / FEW);

		start = now();
		for (int i = 0; i < total / 2; i += BATCH)
			exchange(a, b, i, BATCH);
		printf("message_%d=%.1f\n", total,
		       (now() - start) * 1e6 / total);
		printf("memory_%d=%ld\n", total,
		       (kernel_memory() - memory) * 1024 / total);
	}
}

CASE(idle_qps)
{
	open_sides(a, b);
	for (int i = 0; i < FEW / 2; i++)
		add_connection(a, b, i);
	for (int i = 0; i < FEW / 2; i += BATCH)
		exchange(a, b, i, BATCH);
	/* A timer is never cancelled: it fires once more, within a second. */
	sleep(2);
	await_test();
}

/*
 * Reads that nobody answers, and that never time out, fill what may be in flight
 * to one peer. Half of their QPs are destroyed, most while they wait in line.
 */
CASE(silent_crowd)
{
	const size_t length = 64 * mtu_bytes();

	a->set.ack_timeout = 0;
	open_sides(a, b);
	for (int i = 0; i <= FEW / 2; i++)
		add_connection(a, b, i);
	for (int i = 0; i < FEW / 2; i++)
		check_equal(ibv_destroy_qp(qps[i][1]), 0);

	for (int i = 0; i < FEW / 2; i++) {
		select_qp(a, qps[i][0]);
		post_send(a, IBV_WR_RDMA_READ, .length = length);
	}
	for (int i = 0; i < FEW / 2; i += 2)
		check_equal(ibv_destroy_qp(qps[i][0]), 0);

	select_qp(a, qps[FEW / 2][0]);
	post_send(a, IBV_WR_RDMA_WRITE, .id = 1, .length = length);
	expect_send(a, 1, IBV_WC_SUCCESS);
	model_copy(b, 0, a, 0, length);
}

/* Memory whose faults last until the process ends. */
static void *map_stuck(size_t length)
{
	void *memory = mmap(NULL, length, PROT_READ | PROT_WRITE,
			    MAP_PRIVATE | MAP_ANONYMOUS, -1, 0);
	struct uffdio_register range = { { (uintptr_t)memory, length },
					 .mode = UFFDIO_REGISTER_MODE_MISSING };
	struct uffdio_api api = { .api = UFFD_API };
	int handler = syscall(SYS_userfaultfd, 0);

	check(memory != MAP_FAILED && handler >= 0);
	check_equal(ioctl(handler, UFFDIO_API, &api), 0);
	check_equal(ioctl(handler, UFFDIO_REGISTER, &range), 0);
	return memory;
}

/*
 * The responses to these reads arrive, and wait for their pages. The timeout is
 * too short for many probes. On a slow host a read may fail, which does no harm.
 */
CASE(stuck_crowd)
{
	const size_t length = 64 * mtu_bytes();
	struct ibv_sge sge = { (uintptr_t)map_stuck(length), length, 0 };
	struct ibv_mr *mr;
	struct ibv_wc wc;

	open_sides(a, b);
	mr = created(ibv_reg_mr(a->pd, (void *)sge.addr, length,
				FULL_ACCESS | IBV_ACCESS_ON_DEMAND));
	sge.lkey = mr->lkey;
	add_connection(a, b, STUCK);
	a->set.ack_timeout = 14;
	for (int i = 0; i < STUCK; i++) {
		add_connection(a, b, i);
		post_send(a, IBV_WR_RDMA_READ, .list = &sge, .count = 1);
	}

	select_qp(a, qps[STUCK][0]);
	post_send(a, IBV_WR_RDMA_WRITE, .id = 1, .length = length);
	do {
		wc = next_completion(a->send_cq);
	} while (wc.wr_id != 1);
	check_equal(wc.status, IBV_WC_SUCCESS);
	model_copy(b, 0, a, 0, length);

	for (int i = 0; i < STUCK; i++)
		check_equal(ibv_destroy_qp(qps[i][0]), 0);
	drain(a->send_cq);
}

CASE(many_rounds)
{
	open_sides(a, b);
	for (int round = 1; round <= FEW + MANY; round++) {
		add_connection(a, b, 0);
		exchange(a, b, 0, 1);
		check_equal(ibv_destroy_qp(a->qp), 0);
		check_equal(ibv_destroy_qp(b->qp), 0);
		/* The first rounds fill the kernel's caches. */
		if (round == FEW || round == FEW + MANY)
			await_test();
	}
}
