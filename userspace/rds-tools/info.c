// SPDX-License-Identifier: GPL-2.0-only
/* rds-info. The RDS6_INFO_* queries list both families, IPv4 as mapped. */
#include <arpa/inet.h>
#include <err.h>
#include <errno.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "argument.h"
#include "endpoint.h"
#include "rds/abi.h"
#include "table.h"

static const char usage[] = "Usage: rds-info [-v] [-IcknrstT]\n"
			    "\n"
			    "  -c  counters\n"
			    "  -k  sockets\n"
			    "  -n  connections\n"
			    "  -r  messages that wait to be read\n"
			    "  -s  messages that wait to be sent\n"
			    "  -t  messages that wait to be acknowledged\n"
			    "  -I  connections of the RDMA transport\n"
			    "  -T  connections of the TCP transport\n"
			    "  -v  add detail to -n and -I\n"
			    "  -h  show this text\n"
			    "\n"
			    "With no list chosen, print them all.\n";

static bool verbose;

static void add_host(struct table *table, struct in6_addr host)
{
	union address addr = address_from_v6(host);

	table_add(table, "%s",
		  IN6_IS_ADDR_UNSPECIFIED(&host) ? "0.0.0.0" :
						   address_name(&addr));
}

static void add_endpoint(struct table *table, struct in6_addr host, __be16 port)
{
	add_host(table, host);
	table_add(table, "%u", ntohs(port));
}

static struct cell *add_gid(struct table *table, const __u8 *gid)
{
	char text[INET6_ADDRSTRLEN];

	return table_add(table, "%s",
			 inet_ntop(AF_INET6, gid, text, sizeof(text)));
}

static void add_counter(struct table *table, const void *record)
{
	const struct rds_info_counter *counter = record;

	table_add(table, "%.*s", (int)sizeof(counter->name), counter->name);
	table_add(table, "%llu", (__u64)counter->value);
}

static void add_socket(struct table *table, const void *record)
{
	const struct rds6_socket_record *sock = record;

	add_endpoint(table, sock->bound_addr, sock->bound_port);
	add_endpoint(table, sock->connected_addr, sock->connected_port);
	table_add(table, "%u", sock->sndbuf);
	table_add(table, "%u", sock->rcvbuf);
	table_add(table, "%llu", sock->inum);
}

static void add_state(struct table *table, __u8 flags, const __u8 *transport)
{
	struct cell *cell = table_add(
		table, "%c%c%c-",
		flags & RDS_INFO_CONNECTION_FLAG_SENDING ? 's' : '-',
		flags & RDS_INFO_CONNECTION_FLAG_CONNECTING ? 'c' : '-',
		flags & RDS_INFO_CONNECTION_FLAG_CONNECTED ? 'C' : '-');

	if (verbose)
		cell->remark = xasprintf("  transport=%.*s", TRANSNAMSIZ,
					 transport);
}

/* Only the older query gives a connection's type of service. */
static void add_conn4(struct table *table, const void *record)
{
	const struct rds_conn_record *conn = record;

	table_add(table, "%s", inet_ntoa((struct in_addr){ conn->laddr }));
	table_add(table, "%s", inet_ntoa((struct in_addr){ conn->faddr }));
	table_add(table, "%u", conn->tos);
	table_add(table, "%llu", conn->next_tx_seq);
	table_add(table, "%llu", conn->next_rx_seq);
	add_state(table, conn->flags, conn->transport);
}

static void add_conn6(struct table *table, const void *record)
{
	const struct rds6_conn_record *conn = record;

	if (address_from_v6(conn->laddr).any.sa_family == AF_INET)
		return;
	add_host(table, conn->laddr);
	add_host(table, conn->faddr);
	table_add(table, "-");
	table_add(table, "%llu", conn->next_tx_seq);
	table_add(table, "%llu", conn->next_rx_seq);
	add_state(table, conn->flags, conn->transport);
}

static void add_message(struct table *table, const void *record)
{
	const struct rds6_message_record *message = record;

	add_endpoint(table, message->laddr, message->lport);
	add_endpoint(table, message->faddr, message->fport);
	table_add(table, "%u", message->tos);
	table_add(table, "%llu", message->seq);
	table_add(table, "%u", message->len);
}

static void add_tcp(struct table *table, const void *record)
{
	const struct rds6_tcp_record *sock = record;

	add_endpoint(table, sock->local_addr, sock->local_port);
	add_endpoint(table, sock->peer_addr, sock->peer_port);
	table_add(table, "%llu", sock->hdr_rem);
	table_add(table, "%llu", sock->data_rem);
	table_add(table, "%u", sock->last_sent_nxt);
	table_add(table, "%u", sock->last_expected_una);
	table_add(table, "%u", sock->last_seen_una);
}

static void add_rdma(struct table *table, const void *record)
{
	const struct rds6_rdma_record *conn = record;
	struct cell *last;

	add_host(table, conn->src_addr);
	add_host(table, conn->dst_addr);
	table_add(table, "%u", conn->tos);
	table_add(table, "%u", conn->sl);
	add_gid(table, conn->src_gid);
	last = add_gid(table, conn->dst_gid);
	if (verbose)
		last->remark = xasprintf(
			"  send_wr=%u, recv_wr=%u, send_sge=%u, rdma_mr_max=%u, rdma_mr_size=%u, cache_allocs=%u",
			conn->max_send_wr, conn->max_recv_wr,
			conn->max_send_sge, conn->rdma_mr_max,
			conn->rdma_mr_size, conn->cache_allocs);
}

static const struct column counter_columns[] = {
	{ "CounterName", 25 },
	{ "Value", 16 },
	{ 0 },
};

static const struct column socket_columns[] = {
	{ "BoundAddr", 15 }, { "BPort", 5 },
	{ "ConnAddr", 15 },  { "CPort", 5 },
	{ "SndBuf", 10 },    { "RcvBuf", 10 },
	{ "Inode", 8 },	     { 0 },
};

static const struct column connection_columns[] = {
	{ "LocalAddr", 15 },
	{ "RemoteAddr", 15 },
	{ "Tos", 4 },
	{ "NextTX", 16 },
	{ "NextRX", 16 },
	{ "Flgs", 4 },
	{ 0 },
};

static const struct column message_columns[] = {
	{ "LocalAddr", 15 }, { "LPort", 5 }, { "RemoteAddr", 15 },
	{ "RPort", 5 },	     { "Tos", 4 },   { "Seq", 16 },
	{ "Bytes", 10 },     { 0 },
};

static const struct column tcp_columns[] = {
	{ "LocalAddr", 15 },  { "LPort", 5 },
	{ "RemoteAddr", 15 }, { "RPort", 5 },
	{ "HdrRemain", 10 },  { "DataRemain", 10 },
	{ "SentNxt", 10 },    { "ExpectUna", 10 },
	{ "SeenUna", 10 },    { 0 },
};

static const struct column rdma_columns[] = {
	{ "LocalAddr", 15 }, { "RemoteAddr", 15 }, { "Tos", 4 }, { "SL", 3 },
	{ "LocalDev", 32 },  { "RemoteDev", 32 },  { 0 },
};

static const struct list {
	char flag;
	const char *title;
	const char *module; /* the one that answers */
	const struct column *columns;
} lists[] = {
	{ 'I', "RDS IB Connections", "rds_rdma", rdma_columns },
	{ 'T', "TCP Connections", "rds_tcp", tcp_columns },
	{ 'c', "Counters", "rds", counter_columns },
	{ 'k', "RDS Sockets", "rds", socket_columns },
	{ 'n', "RDS Connections", "rds", connection_columns },
	{ 'r', "Receive Message Queue", "rds", message_columns },
	{ 's', "Send Message Queue", "rds", message_columns },
	{ 't', "Retransmit Message Queue", "rds", message_columns },
};

#define SIZE(record) sizeof(struct record)

static const struct query {
	char flag; /* of the list that it adds to */
	int option;
	size_t record_size;
	void (*add)(struct table *table, const void *record);
} queries[] = {
	{ 'I', RDS6_INFO_IB_CONNECTIONS, SIZE(rds6_rdma_record), add_rdma },
	{ 'T', RDS6_INFO_TCP_SOCKETS, SIZE(rds6_tcp_record), add_tcp },
	{ 'c', RDS_INFO_COUNTERS, SIZE(rds_info_counter), add_counter },
	{ 'k', RDS6_INFO_SOCKETS, SIZE(rds6_socket_record), add_socket },
	{ 'n', RDS_INFO_CONNECTIONS, SIZE(rds_conn_record), add_conn4 },
	{ 'n', RDS6_INFO_CONNECTIONS, SIZE(rds6_conn_record), add_conn6 },
	{ 'r', RDS6_INFO_RECV_MESSAGES, SIZE(rds6_message_record),
	  add_message },
	{ 's', RDS6_INFO_SEND_MESSAGES, SIZE(rds6_message_record),
	  add_message },
	{ 't', RDS6_INFO_RETRANS_MESSAGES, SIZE(rds6_message_record),
	  add_message },
};

/* Return false if no module answers @query. */
static bool run_query(int fd, const struct query *query, struct table *table)
{
	socklen_t size = 0;
	char *records = NULL;
	int each;

	/* The kernel says how much room it needed; the list may yet grow. */
	do {
		size = 2 * size + 4096;
		free(records);
		records = xcalloc(size, 1);
		each = getsockopt(fd, SOL_RDS, query->option, records, &size);
	} while (each < 0 && errno == ENOSPC);

	if (each < 0 && errno != ENOPROTOOPT)
		err(EXIT_FAILURE, "query %d failed", query->option);
	if (each >= 0 && size && (size_t)each < query->record_size)
		errx(EXIT_FAILURE,
		     "this kernel's RDS is too old: query %d gives records of %d bytes, not %zu",
		     query->option, each, query->record_size);

	for (size_t at = 0; each > 0 && at + each <= size; at += each)
		query->add(table, records + at);
	free(records);
	return each >= 0;
}

static bool print_list(int fd, const struct list *list)
{
	struct table table = { 0 };

	for (size_t i = 0; i < ARRAY_SIZE(queries); i++)
		if (queries[i].flag == list->flag &&
		    !run_query(fd, &queries[i], &table))
			return false;
	printf("\n%s:\n", list->title);
	table_flush(&table, list->columns);
	return true;
}

int main(int argc, char **argv)
{
	static const struct option options[] = {
		{ "help", no_argument, NULL, 'h' }, { 0 }
	};
	bool chosen[128] = { false }, all = true;
	int c, fd, status = EXIT_SUCCESS;

	while ((c = getopt_long(argc, argv, "ITcknrstvh", options, NULL)) > 0) {
		chosen[c] = true;
		all &= c == 'v';
	}
	if (chosen['h'] || chosen['?'] || optind < argc)
		exit_with_usage(usage, chosen['h']);
	verbose = chosen['v'];

	fd = endpoint_open_unbound();
	for (size_t i = 0; i < ARRAY_SIZE(lists); i++) {
		const struct list *list = &lists[i];

		if (all) {
			print_list(fd, list);
		} else if (chosen[(int)list->flag] && !print_list(fd, list)) {
			say("cannot answer -%c: %s is not loaded", list->flag,
			    list->module);
			status = EXIT_FAILURE;
		}
	}
	return finish_output(status);
}
