// SPDX-License-Identifier: GPL-2.0-only
/* The command line, and a process and a verdict for each case. */
#include <arpa/inet.h>
#include <err.h>
#include <getopt.h>
#include <stdio.h>
#include <stdlib.h>
#include <sys/wait.h>
#include <unistd.h>

#include "harness.h"

#define PORT	     "18600"
#define CASE_SECONDS 3600

struct options options = {
	.mtu = IBV_MTU_1024,
	.ack_timeout = 18,
	.patience = 30,
};

static struct test_case *cases;
static struct test_case **cases_end = &cases;
static const char *peer_address;
static int listener = -1;

void case_register(struct test_case *test)
{
	*cases_end = test;
	cases_end = &test->next;
}

static void __attribute__((noreturn)) usage(void)
{
	fprintf(stderr,
		"usage: %s [OPTION...] OWN_ADDRESS [CASE...]\n"
		"Plays both sides of the named cases, or of all, unless:\n"
		"  --connect ADDRESS   play side a, with the node at ADDRESS\n"
		"  --listen            play side b\n"
		"Give both nodes the same cases and the same:\n"
		"  --mtu BYTES         path MTU (1024)\n"
		"  --ack-timeout N     4.096 us * 2^N (18)\n"
		"  --patience SECONDS  wait for a completion or event (30)\n"
		"  --seed N            for cases that draw their work (0)\n"
		"  --no-empty          give their empty messages a byte\n"
		"Cases:\n",
		program_invocation_short_name);
	for (const struct test_case *test = cases; test; test = test->next)
		fprintf(stderr, "  %s\n", test->name);
	exit(2);
}

static unsigned int parse_number(const char *text, unsigned int max)
{
	char *end;
	unsigned long value = strtoul(text, &end, 10);

	if (end == text || *end || value > max)
		errx(2, "'%s' is not a number from 0 to %u", text, max);
	return value;
}

static enum ibv_mtu parse_mtu(const char *text)
{
	unsigned int bytes = parse_number(text, 4096);

	for (enum ibv_mtu mtu = IBV_MTU_256; mtu <= IBV_MTU_4096; mtu++)
		if (bytes == 128U << mtu)
			return mtu;
	errx(2, "%s is no path MTU; use 256, 512, 1024, 2048 or 4096", text);
}

static union ibv_gid parse_gid(const char *address)
{
	union ibv_gid gid = { .raw = { [10] = 0xff, [11] = 0xff } };

	if (inet_pton(AF_INET, address, &gid.raw[12]) != 1 &&
	    inet_pton(AF_INET6, address, gid.raw) != 1)
		errx(2, "'%s' is not an IPv4 or IPv6 address", address);
	return gid;
}

static const struct test_case *find_case(const char *name)
{
	for (const struct test_case *test = cases; test; test = test->next)
		if (!strcmp(test->name, name))
			return test;
	errx(2, "there is no case '%s'; --help lists them", name);
}

static void check_leftovers(struct side *side)
{
	if (!turn(side))
		return;
	check_memory(side, 0, side->set.size);
	expect_no_completion(side);
}

static void play(const struct test_case *test)
{
	struct side a, b;

	alarm(CASE_SECONDS);
	side_init(&a, "a", &b);
	side_init(&b, "b", &a);
	a.local = listener < 0;
	b.local = !peer_address;
	if (!a.local)
		dialogue_accept(listener);
	if (!b.local)
		dialogue_connect(peer_address, PORT);

	test->run(&a, &b);
	check_leftovers(&a);
	check_leftovers(&b);
	turn(&a);
}

static bool run(const struct test_case *test)
{
	double start = now();
	pid_t child = fork();
	int status;

	if (!child) {
		play(test);
		exit(EXIT_SUCCESS);
	}
	if (child < 0 || waitpid(child, &status, 0) < 0)
		err(2, "cannot run %s", test->name);
	if (WIFSIGNALED(status))
		printf("  ended by a signal: %s\n",
		       strsignal(WTERMSIG(status)));
	printf("%s %s %.1fs\n", status ? "FAIL" : "PASS", test->name,
	       now() - start);
	return !status;
}

/* Leaves optind at the first case's name. */
static void parse_arguments(int argc, char **argv)
{
	static const struct option known[] = {
		{ "connect", required_argument, NULL, 'c' },
		{ "listen", no_argument, NULL, 'l' },
		{ "mtu", required_argument, NULL, 'm' },
		{ "ack-timeout", required_argument, NULL, 't' },
		{ "patience", required_argument, NULL, 'p' },
		{ "seed", required_argument, NULL, 's' },
		{ "no-empty", no_argument, NULL, 'e' },
		{ "help", no_argument, NULL, 'h' },
		{}
	};
	bool listens = false;
	int option;

	while ((option = getopt_long(argc, argv, "", known, NULL)) != -1) {
		switch (option) {
		case 'c':
			peer_address = optarg;
			break;
		case 'l':
			listens = true;
			break;
		case 'm':
			options.mtu = parse_mtu(optarg);
			break;
		case 't':
			options.ack_timeout = parse_number(optarg, 31);
			break;
		case 'e':
			options.no_empty = true;
			break;
		case 'p':
			options.patience = parse_number(optarg, CASE_SECONDS);
			break;
		case 's':
			options.seed = parse_number(optarg, UINT32_MAX);
			break;
		default:
			usage();
		}
	}
	if (optind == argc || (listens && peer_address))
		usage();
	options.gid = parse_gid(argv[optind]);
	if (listens)
		listener = dialogue_listen("::", PORT);
	optind++;
}

int main(int argc, char **argv)
{
	bool passed = true;

	setlinebuf(stdout);
	parse_arguments(argc, argv);
	if (optind == argc)
		for (struct test_case *test = cases; test; test = test->next)
			passed &= run(test);
	for (int i = optind; i < argc; i++)
		passed &= run(find_case(argv[i]));
	return passed ? EXIT_SUCCESS : EXIT_FAILURE;
}
