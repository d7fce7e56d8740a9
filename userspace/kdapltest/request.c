// SPDX-License-Identifier: GPL-2.0-only
#include "request.h"

#include <ctype.h>
#include <err.h>
#include <getopt.h>
#include <netdb.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "usage.h"
#include "util.h"

#define DEFAULT_PORT	     62000
#define DEFAULT_ITERATIONS   1000
#define DEFAULT_SEGMENT_SIZE 4096
#define DEFAULT_OBJECTS	     1000

static const char usage[] =
	"Usage: kdapltest -T S [-D ADAPTER] [-n PORT] [-d]\n"
	"       kdapltest -T T -s SERVER [-i ITERATIONS] [-t THREADS] [-w ENDPOINTS]\n"
	"                 [-V] [-r] [-P] {client|server SR|RW|RR [SIZE [SEGMENTS]]}...\n"
	"       kdapltest -T P -s SERVER [-i ITERATIONS] [-p PIPELINE] [-m b|p]\n"
	"                 RW|RR [SIZE [SEGMENTS]]\n"
	"       kdapltest -T Q -s SERVER\n"
	"       kdapltest -T L [-w WIDTH] [-m MAXIMUM] [limit_NAME...]\n"
	"\n"
	"Serve, test transactions, measure performance, stop a server, or find limits.\n"
	"Every test takes -D, -n and -d. See kdapltest(8).\n";

static const struct test {
	const char *letter;
	enum kdapltest_type type;
	const char *options; /* besides those that every test takes */
} tests[] = {
	{ "S", KDAPLTEST_SERVER, "" },
	{ "T", KDAPLTEST_TRANSACTION, "sitwVrPf" },
	{ "P", KDAPLTEST_PERFORMANCE, "sipm" },
	{ "Q", KDAPLTEST_QUIT, "s" },
	{ "L", KDAPLTEST_LIMIT, "wm" },
};

static const char *const op_names[] = {
	[KDAPLTEST_READ] = "RR",
	[KDAPLTEST_WRITE] = "RW",
	[KDAPLTEST_SEND] = "SR",
};

static const char *const side_names[] = { "client", "server" };

static const char *const limit_names[] = {
	[KDAPLTEST_LIMIT_IA] = "limit_ia",
	[KDAPLTEST_LIMIT_PZ] = "limit_pz",
	[KDAPLTEST_LIMIT_EVD] = "limit_evd",
	[KDAPLTEST_LIMIT_EP] = "limit_ep",
	[KDAPLTEST_LIMIT_RSP] = "limit_rsp",
	[KDAPLTEST_LIMIT_PSP] = "limit_psp",
	[KDAPLTEST_LIMIT_LMR] = "limit_lmr",
	[KDAPLTEST_LIMIT_RPOST] = "limit_rpost",
	[KDAPLTEST_LIMIT_SIZE_LMR] = "limit_size_lmr",
};

/* The text of each option that was given, by its letter. */
struct options {
	const char *text[128];
};

static uint32_t choose(const char *word, const char *const *names, size_t count,
		       const char *wanted)
{
	if (!word)
		errx(EXIT_USAGE, "%s must follow", wanted);
	for (size_t i = 0; i < count; i++)
		if (!strcmp(word, names[i]))
			return i;
	errx(EXIT_USAGE, "\"%s\" is not %s", word, wanted);
}

static uint32_t number_or(const char *what, const char *text, uint32_t max,
			  uint32_t otherwise)
{
	return text ? argument_number(what, text, 1, max) : otherwise;
}

static const char *take_number(char ***words)
{
	return **words && isdigit((unsigned char)***words) ? *(*words)++ : NULL;
}

static char **parse_op(struct kdapltest_plan *plan, bool by_server,
		       char **words)
{
	struct kdapltest_op *op;

	if (plan->op_count == KDAPLTEST_MAX_OPS)
		errx(EXIT_USAGE, "a test may have %d operations",
		     KDAPLTEST_MAX_OPS);

	op = &plan->ops[plan->op_count++];
	op->by_server = by_server;
	op->kind = choose(*words++, op_names, ARRAY_SIZE(op_names),
			  "an operation (SR, RW or RR)");
	op->segment_size = number_or("a segment's size", take_number(&words),
				     KDAPLTEST_MAX_OP_BYTES,
				     DEFAULT_SEGMENT_SIZE);
	op->segments = number_or("the number of segments", take_number(&words),
				 KDAPLTEST_MAX_SEGMENTS, 1);
	return words;
}

static char **parse_transaction(struct kdapltest_plan *plan, char **words)
{
	static char *ping_pong[] = { "client", "SR", "server", "SR", NULL };

	if (!*words)
		words = ping_pong;
	while (*words) {
		bool by_server = choose(*words, side_names,
					ARRAY_SIZE(side_names),
					"a side (client or server)");

		words = parse_op(plan, by_server, words + 1);
	}
	return words;
}

static char **parse_performance(struct kdapltest_plan *plan, const char *mode,
				char **words)
{
	static const char *const modes[] = { "b", "p" };

	if (mode && choose(mode, modes, ARRAY_SIZE(modes),
			   "a mode (b blocks, p polls)"))
		plan->flags |= KDAPLTEST_POLL;
	return parse_op(plan, false, words);
}

static char **parse_limits(struct kdapltest_request *request,
			   const char *maximum, char **words)
{
	request->max_objects = number_or("-m", maximum, KDAPLTEST_MAX_OBJECTS,
					 DEFAULT_OBJECTS);
	if (!*words)
		request->limits = (1 << KDAPLTEST_LIMIT_COUNT) - 1;
	for (; *words; words++)
		request->limits |= 1 << choose(*words, limit_names,
					       ARRAY_SIZE(limit_names),
					       "a limit test of kdapltest(8)");
	return words;
}

static void resolve(struct kdapltest_request *request, const char *server)
{
	struct addrinfo *found;
	int error;

	if (!server)
		errx(EXIT_USAGE, "this test needs a server: give -s ADDRESS");

	error = getaddrinfo(server, NULL, NULL, &found);
	if (error)
		errx(EXIT_FAILURE, "%s: %s", server, gai_strerror(error));
	memcpy(&request->server, found->ai_addr, found->ai_addrlen);
	freeaddrinfo(found);
}

static void read_options(struct options *given, int argc, char **argv)
{
	static const struct option help[] = { { "help", 0, NULL, 'h' }, {} };
	int letter;

	/* dapltest's -f only moves the wait for a send, so it is taken and ignored. */
	while ((letter = getopt_long(argc, argv, "T:D:n:ds:i:t:w:VrPfp:m:h",
				     help, NULL)) != -1) {
		if (letter == 'h' || letter == '?')
			exit_with_usage(usage, letter == 'h');
		given->text[letter] = optarg ?: "";
	}
}

static const struct test *chosen_test(const struct options *given)
{
	const struct test *test = tests;

	if (!given->text['T'])
		exit_with_usage(usage, false);
	while (strcmp(test->letter, given->text['T']))
		if (++test == tests + ARRAY_SIZE(tests))
			errx(EXIT_USAGE, "-T: \"%s\" is not S, T, P, Q or L",
			     given->text['T']);

	for (size_t letter = 1; letter < ARRAY_SIZE(given->text); letter++)
		if (given->text[letter] && !strchr("TDnd", letter) &&
		    !strchr(test->options, letter))
			errx(EXIT_USAGE, "-T %s does not take -%c",
			     test->letter, (int)letter);
	return test;
}

static void apply_options(struct kdapltest_request *request,
			  const struct options *given)
{
	const char *const *text = given->text;
	struct kdapltest_plan *plan = &request->plan;

	if ((size_t)snprintf(request->adapter, sizeof(request->adapter), "%s",
			     text['D'] ?: "") >= sizeof(request->adapter))
		errx(EXIT_USAGE, "-D: no adapter has so long a name");

	request->port = number_or("-n", text['n'], UINT16_MAX, DEFAULT_PORT);
	plan->iterations = number_or("-i", text['i'], UINT32_MAX,
				     DEFAULT_ITERATIONS);
	plan->threads = number_or("-t", text['t'], KDAPLTEST_MAX_ENDPOINTS, 1);
	plan->endpoints = number_or("-w", text['w'], KDAPLTEST_MAX_ENDPOINTS,
				    1);
	plan->pipeline = number_or("-p", text['p'], UINT32_MAX, UINT32_MAX);
	plan->flags = (text['d'] ? KDAPLTEST_DEBUG : 0) |
		      (text['V'] ? KDAPLTEST_VALIDATE : 0) |
		      (text['r'] ? KDAPLTEST_RESERVED_POINTS : 0) |
		      (text['P'] ? KDAPLTEST_POLL : 0);
}

void request_parse(struct kdapltest_request *request, int argc, char **argv)
{
	struct options given = {};
	const struct test *test;
	char **words;

	read_options(&given, argc, argv);
	test = chosen_test(&given);
	*request = (struct kdapltest_request){ .plan.type = test->type };
	apply_options(request, &given);

	words = argv + optind;
	if (test->type == KDAPLTEST_TRANSACTION)
		words = parse_transaction(&request->plan, words);
	else if (test->type == KDAPLTEST_PERFORMANCE)
		words = parse_performance(&request->plan, given.text['m'],
					  words);
	else if (test->type == KDAPLTEST_LIMIT)
		words = parse_limits(request, given.text['m'], words);
	if (*words)
		errx(EXIT_USAGE, "-T %s does not take \"%s\"", test->letter,
		     *words);

	if (strchr(test->options, 's'))
		resolve(request, given.text['s']);
}
