// SPDX-License-Identifier: GPL-2.0-only
/*
 * Checked transfers over RC, at the lengths where a transport that cuts
 * messages into packets, and joins packets into trains, can go wrong.
 *
 * The lower half of each buffer is only read, and the upper half only written.
 * Messages go in batches, whose targets lie in the upper half at odd addresses
 * with guard bytes between them. A completion's ID is the message's length, so
 * that a failure names it.
 */
#include <arpa/inet.h>
#include <stdio.h>
#include <sys/param.h>

#include "harness.h"

#define HALF	  (2 << 20)
#define LONGEST	  ((1 << 20) + 4099)
#define MAX_GUARD 64
#define MAX_BATCH 500

/* A train is at most 64 packets and 64 KB; a packet has a BTH and an ICRC. */
#define TRAIN_PACKETS	64
#define TRAIN_BYTES	65000
#define PACKET_OVERHEAD 16

#define PSN_LIMIT (1 << 24)

struct piece {
	size_t offset;
	size_t length;
};

struct layout {
	struct piece pieces[MAX_SGE];
	int count;
};

struct message {
	enum ibv_wr_opcode opcode;
	size_t length;
	uint32_t immediate;
	struct layout at_a;
	struct layout at_b;
};

/* Side a posts every message. */
struct stream {
	struct side *a;
	struct side *b;
	uint64_t seed;
	int max_pieces;
	int min_batch;
	int max_batch;

	/* The batch being gathered. */
	struct message messages[MAX_BATCH];
	int count;
	int limit;
	size_t used;
};

static const enum ibv_wr_opcode opcodes[] = {
	IBV_WR_SEND,	  IBV_WR_SEND_WITH_IMM,	      IBV_WR_RDMA_WRITE,
	IBV_WR_RDMA_READ, IBV_WR_RDMA_WRITE_WITH_IMM,
};

static bool is_send(const struct message *message)
{
	return message->opcode == IBV_WR_SEND ||
	       message->opcode == IBV_WR_SEND_WITH_IMM;
}

static bool is_read(const struct message *message)
{
	return message->opcode == IBV_WR_RDMA_READ;
}

static bool has_immediate(const struct message *message)
{
	return message->opcode == IBV_WR_SEND_WITH_IMM ||
	       message->opcode == IBV_WR_RDMA_WRITE_WITH_IMM;
}

static size_t train_packets(void)
{
	return MIN(TRAIN_PACKETS,
		   TRAIN_BYTES / (mtu_bytes() + PACKET_OVERHEAD));
}

static size_t draw(struct stream *stream, size_t min, size_t max)
{
	return min + noise(&stream->seed) % (max - min + 1);
}

static enum ibv_wr_opcode draw_opcode(struct stream *stream)
{
	return opcodes[draw(stream, 0, ARRAY_SIZE(opcodes) - 1)];
}

/* Cuts @length into pieces: some tiny, some whole packets, none empty. */
static void cut(struct stream *stream, struct layout *layout, size_t length,
		int max_pieces)
{
	int pieces = draw(stream, 1, max_pieces);

	for (layout->count = 0; length; layout->count++) {
		size_t sizes[] = { draw(stream, 1, 7), mtu_bytes(),
				   draw(stream, 1, length) };
		size_t size = sizes[draw(stream, 0, ARRAY_SIZE(sizes) - 1)];

		if (size > length || layout->count == pieces - 1)
			size = length;
		layout->pieces[layout->count].length = size;
		length -= size;
	}
}

static void place_source(struct stream *stream, struct layout *layout)
{
	for (int i = 0; i < layout->count; i++) {
		struct piece *piece = &layout->pieces[i];

		piece->offset = draw(stream, 0, HALF - piece->length);
	}
}

/* Backwards, so that a copy that runs on past a piece's end shows. */
static void place_target(struct stream *stream, struct layout *layout)
{
	for (int i = layout->count - 1; i >= 0; i--) {
		stream->used += draw(stream, 1, MAX_GUARD);
		layout->pieces[i].offset = HALF + stream->used;
		stream->used += layout->pieces[i].length;
	}
}

static void model_message(struct side *to, const struct layout *target,
			  const struct side *from, const struct layout *source)
{
	const struct piece *in = source->pieces, *out = target->pieces;
	size_t taken = 0, given = 0;

	while (in < source->pieces + source->count) {
		size_t size = MIN(in->length - taken, out->length - given);

		model_copy(to, out->offset + given, from, in->offset + taken,
			   size);
		taken = (taken + size) % in->length;
		given = (given + size) % out->length;
		in += !taken;
		out += !given;
	}
}

static int fill_list(const struct side *side, const struct layout *layout,
		     struct ibv_sge *list)
{
	for (int i = 0; i < layout->count; i++)
		list[i] = sge_at(side, layout->pieces[i].offset,
				 layout->pieces[i].length);
	return layout->count;
}

static void prepare_b(struct side *b, const struct message *message)
{
	struct ibv_sge list[MAX_SGE];

	if (is_send(message))
		post_recv(b, .id = message->length, .list = list,
			  .count = fill_list(b, &message->at_b, list));
	else if (has_immediate(message))
		post_recv(b, .id = message->length);
}

static void start_a(struct side *a, const struct message *message)
{
	struct ibv_sge list[MAX_SGE];

	post_send(a, message->opcode, .id = message->length, .list = list,
		  .count = fill_list(a, &message->at_a, list),
		  .remote_offset = message->at_b.pieces[0].offset,
		  .immediate = message->immediate);
}

/* Includes the guard byte on either side of each piece. */
static void check_target(struct side *side, const struct message *message,
			 const struct layout *layout)
{
	for (int i = 0; i < layout->count; i++) {
		size_t offset = layout->pieces[i].offset - 1;
		size_t length = layout->pieces[i].length + 2;

		if (!memcmp(side->buffer + offset, side->model + offset,
			    length))
			continue;
		printf("  opcode %d, %zu bytes, piece %d of %d at offset %zu:\n",
		       message->opcode, message->length, i + 1, layout->count,
		       offset + 1);
		check_memory(side, offset, length);
	}
}

static void finish_a(struct side *a, const struct message *message)
{
	struct ibv_wc wc = expect_send(a, message->length, IBV_WC_SUCCESS);

	if (is_read(message)) {
		check_equal(wc.opcode, IBV_WC_RDMA_READ);
		check_equal(wc.byte_len, message->length);
		check_target(a, message, &message->at_a);
	} else {
		check_equal(wc.opcode,
			    is_send(message) ? IBV_WC_SEND : IBV_WC_RDMA_WRITE);
	}
}

static void finish_b(struct side *b, const struct message *message)
{
	if (is_send(message) || has_immediate(message)) {
		struct ibv_wc wc = expect_recv(b, message->length,
					       IBV_WC_SUCCESS);

		check_equal(wc.opcode, is_send(message) ?
					       IBV_WC_RECV :
					       IBV_WC_RECV_RDMA_WITH_IMM);
		check_equal(wc.byte_len, message->length);
		check_equal(!!(wc.wc_flags & IBV_WC_WITH_IMM),
			    has_immediate(message));
		if (has_immediate(message))
			check_equal(ntohl(wc.imm_data), message->immediate);
	}
	if (!is_read(message))
		check_target(b, message, &message->at_b);
}

static void for_batch(struct stream *stream, struct side *side,
		      void (*step)(struct side *, const struct message *))
{
	for (int i = 0; i < stream->count; i++)
		step(side, &stream->messages[i]);
}

static void flush(struct stream *stream)
{
	struct side *a = stream->a, *b = stream->b;

	if (turn(b))
		for_batch(stream, b, prepare_b);
	if (turn(a)) {
		for_batch(stream, a, start_a);
		for_batch(stream, a, finish_a);
		check_memory(a, HALF, stream->used + MAX_GUARD);
	}
	if (turn(b)) {
		for_batch(stream, b, finish_b);
		check_memory(b, HALF, stream->used + MAX_GUARD);
	}
	stream->count = 0;
	stream->used = 0;
}

static void add(struct stream *stream, enum ibv_wr_opcode opcode, size_t length)
{
	struct side *a = stream->a, *b = stream->b;
	struct message *message;

	if (!length && options.no_empty)
		length = 1;
	if (stream->used + length + (MAX_SGE + 1) * MAX_GUARD > HALF)
		flush(stream);
	if (!stream->count)
		stream->limit = draw(stream, stream->min_batch,
				     stream->max_batch);

	message = &stream->messages[stream->count++];
	*message = (struct message){
		.opcode = opcode,
		.length = length,
		.immediate = noise(&stream->seed),
	};
	cut(stream, &message->at_a, length, stream->max_pieces);
	cut(stream, &message->at_b, length,
	    is_send(message) ? stream->max_pieces : 1);
	if (is_read(message)) {
		place_source(stream, &message->at_b);
		place_target(stream, &message->at_a);
		model_message(a, &message->at_a, b, &message->at_b);
	} else {
		place_source(stream, &message->at_a);
		place_target(stream, &message->at_b);
		model_message(b, &message->at_b, a, &message->at_a);
	}
	if (stream->count == stream->limit)
		flush(stream);
}

static struct stream *open_stream(struct side *a, struct side *b)
{
	static struct stream stream = {
		.max_pieces = 1,
		.min_batch = 1,
		.max_batch = 12,
	};

	a->set.size = b->set.size = 2 * HALF;
	a->set.depth = b->set.depth = MAX_BATCH;
	connect_sides(a, b);
	stream.a = a;
	stream.b = b;
	return &stream;
}

static void add_around(struct stream *stream, enum ibv_wr_opcode opcode,
		       size_t first_packets, size_t last_packets)
{
	for (size_t packets = first_packets; packets <= last_packets; packets++)
		for (int excess = -1; excess <= 1; excess++)
			add(stream, opcode, packets * mtu_bytes() + excess);
}

/* First and Last packets may travel apart, which shifts a train's ends. */
static void sweep(struct side *a, struct side *b, enum ibv_wr_opcode opcode)
{
	struct stream *stream = open_stream(a, b);
	size_t train = train_packets();

	for (size_t length = 0; length <= 9; length++)
		add(stream, opcode, length);
	/* A last packet with longer headers can be as long as a Middle one. */
	for (size_t shortfall = 2; shortfall <= 24; shortfall++)
		for (size_t packets = 1; packets <= 3; packets++)
			add(stream, opcode, packets * mtu_bytes() - shortfall);
	add_around(stream, opcode, 1, train + 4);
	add_around(stream, opcode, 2 * train - 1, 2 * train + 4);
	add(stream, opcode, LONGEST);
	flush(stream);
}

CASE(send)
{
	sweep(a, b, IBV_WR_SEND);
}

CASE(send_immediate)
{
	sweep(a, b, IBV_WR_SEND_WITH_IMM);
}

CASE(write)
{
	sweep(a, b, IBV_WR_RDMA_WRITE);
}

CASE(write_immediate)
{
	sweep(a, b, IBV_WR_RDMA_WRITE_WITH_IMM);
}

CASE(read)
{
	sweep(a, b, IBV_WR_RDMA_READ);
}

/* Every opcode with every padding, in few enough packets to study each. */
CASE(sample)
{
	struct stream *stream = open_stream(a, b);

	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		for (size_t length = 0; length <= 4; length++)
			add(stream, opcodes[i], length);
		add_around(stream, opcodes[i], 2, 2);
		add(stream, opcodes[i],
		    (train_packets() + 3) * mtu_bytes() + i);
	}
	flush(stream);
}

CASE(scatter_lists)
{
	struct stream *stream = open_stream(a, b);

	stream->max_pieces = MAX_SGE;
	for (int i = 0; i < 300; i++) {
		size_t packets = i % 6 ? 4 : 2 * train_packets();
		size_t length = draw(stream, 0, packets * mtu_bytes());

		add(stream, draw_opcode(stream), length);
	}
	flush(stream);
}

/* Equal lengths in a row let packets of different messages share a train. */
CASE(many_in_flight)
{
	const size_t lengths[] = { 0, 1, 64, mtu_bytes(), 2 * mtu_bytes() + 2 };
	struct stream *stream = open_stream(a, b);

	stream->min_batch = stream->max_batch = MAX_BATCH;
	for (int run = 0; run < 60; run++) {
		size_t length = lengths[run % ARRAY_SIZE(lengths)];
		enum ibv_wr_opcode opcode = draw_opcode(stream);

		for (int left = draw(stream, 1, 80); left; left--)
			add(stream, opcode, length);
	}
	flush(stream);
}

/* The wrap falls before, inside and after a train, and between messages. */
CASE(psn_wrap)
{
	const size_t train = train_packets();
	const size_t distances[] = { 1, 2, train / 2, train + 1, train + 3 };
	struct stream *stream = open_stream(a, b);

	stream->min_batch = stream->max_batch = MAX_BATCH;
	for (size_t i = 0; i < ARRAY_SIZE(opcodes); i++) {
		for (size_t j = 0; j < ARRAY_SIZE(distances); j++) {
			a->set.psn = PSN_LIMIT - distances[j];
			reconnect_sides(a, b);
			add(stream, opcodes[i], (train + 3) * mtu_bytes());
			add(stream, draw_opcode(stream), 1);
			add(stream, opcodes[i], 3 * mtu_bytes() + 1);
			flush(stream);
		}
	}
}
