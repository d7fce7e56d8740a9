// SPDX-License-Identifier: GPL-2.0-only
/*
 * Any openib.conf gives settings within their limits, or a message. Saved with
 * the line ends of Windows, it gives the same.
 */
#include <assert.h>
#include <stdlib.h>
#include <string.h>

#include "conf.h"

#define TERMINATED(text) (strnlen(text, sizeof(text)) < sizeof(text))

static void count(void *reports, unsigned int line, const char *text)
{
	assert(*text);
	++*(int *)reports;
}

static bool parse(struct conf *conf, const char *text, size_t len)
{
	int reports = 0;
	bool good;

	memset(conf, 0, sizeof(*conf));
	conf_set_defaults(conf);
	good = conf_parse(conf, text, len, count, &reports);
	assert(good || reports);
	return good;
}

static void check_limits(const struct conf *conf)
{
	assert(conf->post_start_delay <= CONF_MAX_DELAY);
	assert(conf->netdev_count <= CONF_MAX_NETDEVS);
	assert(TERMINATED(conf->node_desc) && TERMINATED(conf->soft_ib_switch));
	assert(TERMINATED(conf->soft_ib_netdev));
	/* They become parts of paths. */
	for (size_t i = 0; i < conf->netdev_count; i++)
		assert(TERMINATED(conf->netdev[i]) && *conf->netdev[i] &&
		       !strchr(conf->netdev[i], '/'));
	for (size_t i = 0; i < HOOK_COUNT; i++)
		assert(TERMINATED(conf->hook[i]));
}

int LLVMFuzzerTestOneInput(const char *text, size_t size)
{
	static struct conf conf, same;
	bool good = parse(&conf, text, size);
	char *windows;
	size_t len = 0;

	if (good)
		check_limits(&conf);
	if (memchr(text, '\r', size))
		return 0;

	windows = malloc(2 * size);
	for (size_t i = 0; i < size; i++) {
		if (text[i] == '\n')
			windows[len++] = '\r';
		windows[len++] = text[i];
	}
	assert(parse(&same, windows, len) == good);
	assert(!memcmp(&conf, &same, sizeof(conf)));
	free(windows);
	return 0;
}
