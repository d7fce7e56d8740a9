// SPDX-License-Identifier: GPL-2.0-only
/*
 * Times rxe's wire code on the host: prints a name and nanoseconds for each step
 * of a packet. ISA-L's CRC stands in for the kernel's; both fold with the CPU's
 * carry-less multiplication.
 */
#include <isa-l/crc.h>
#include <stdio.h>
#include <time.h>

#include "rxe/icrc.h"

#define PACKETS 2000000
#define MTU	1024

static struct rxe_packet pkt = { .len = MTU };
static struct rxe_icrc icrc;
static u8 packet[RXE_MAX_PACKET], memory[MTU];
static size_t size;

u32 rxe_crc32(u32 crc, const void *data, size_t len)
{
	return ~crc32_gzip_refl(~crc, data, len);
}

static void build(u32 i)
{
	rxe_packet_set_opcode(&pkt, RXE_RC | RXE_OP_WRITE_MIDDLE);
	pkt.psn = i;
	size = rxe_packet_size(&pkt);
	rxe_packet_build(&pkt, packet);
}

static void parse(u32 i)
{
	rxe_packet_parse(&pkt, packet, size);
}

static void copy(u32 i)
{
	memcpy(memory, pkt.payload, pkt.len);
	/* The copy is read by nobody, and must be made all the same. */
	asm volatile("" : : "r"(memory) : "memory");
}

static void sum_all(u32 i)
{
	rxe_icrc_seal(&icrc, i, packet, size);
}

static void sum_headers(u32 i)
{
	rxe_icrc_seal(&icrc, i, packet, RXE_BTH_LEN + RXE_ICRC_LEN);
}

static double nanoseconds(void)
{
	struct timespec now;

	clock_gettime(CLOCK_THREAD_CPUTIME_ID, &now);
	return now.tv_sec * 1e9 + now.tv_nsec;
}

static void measure(const char *name, void (*step)(u32 i))
{
	double start = nanoseconds();

	for (u32 i = 0; i < PACKETS; i++)
		step(i);
	printf("%s %.1f\n", name, (nanoseconds() - start) / PACKETS);
}

int main(void)
{
	const u8 ip[RXE_IPV6_LEN] = { 0x45 }, udp[RXE_UDP_LEN] = {};

	rxe_icrc_init(&icrc, ip, udp);
	measure("build", build);
	measure("parse", parse);
	measure("copy", copy);
	measure("icrc", sum_all);
	measure("icrc-headers", sum_headers);
	return 0;
}
