// SPDX-License-Identifier: GPL-2.0-only
#include <ctype.h>
#include <errno.h>
#include <fcntl.h>
#include <stdarg.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <strings.h>
#include <sys/stat.h>
#include <unistd.h>

#include "conf.h"
#include "util.h"

#define MAX_LINE 4096
#define BLANKS	 " \t"
#define BOM	 "\xef\xbb\xbf"
#define NBSP	 "\xc2\xa0"

struct parser {
	struct conf *conf;
	conf_report_fn *report;
	void *data;
	unsigned int line;
	unsigned int errors;
};

struct setting {
	const char *key;
	char *value;
	bool expands; /* a shell would have substituted something in it */
};

static PRINTF_LIKE(2, 3) void fail(struct parser *p, const char *fmt, ...)
{
	char text[256];
	va_list args;

	va_start(args, fmt);
	vsnprintf(text, sizeof(text), fmt, args);
	va_end(args);
	p->report(p->data, p->line, text);
	p->errors++;
}

static bool set_flag(struct parser *p, const struct setting *s, bool *flag)
{
	static const char *const words[] = { "no",  "yes", "false", "true",
					     "off", "on",  "0",	    "1" };

	for (size_t i = 0; i < ARRAY_SIZE(words); i++) {
		if (!strcasecmp(s->value, words[i])) {
			*flag = i % 2;
			return true;
		}
	}
	fail(p, "%s is \"%.40s\"; write yes or no", s->key, s->value);
	return false;
}

static bool is_key_of(const char *key, size_t module)
{
	return stack_modules[module].key &&
	       !strcasecmp(key, stack_modules[module].key);
}

static void set_load(struct parser *p, const struct setting *s)
{
	bool load;

	if (!set_flag(p, s, &load))
		return;
	for (size_t i = 0; i < STACK_COUNT; i++)
		if (is_key_of(s->key, i))
			p->conf->load[i] = load;
}

static void set_delay(struct parser *p, const struct setting *s)
{
	char *end;
	unsigned long seconds = strtoul(s->value, &end, 10);

	if (!isdigit((unsigned char)s->value[0]) || *end ||
	    seconds > CONF_MAX_DELAY)
		fail(p, "%s is \"%.40s\"; write whole seconds, from 0 to %d",
		     s->key, s->value, CONF_MAX_DELAY);
	else
		p->conf->post_start_delay = seconds;
}

static void set_node_desc(struct parser *p, const struct setting *s)
{
	if (strlen(s->value) > CONF_MAX_NODE_DESC)
		fail(p, "%s is too long; shorten it to %d bytes", s->key,
		     CONF_MAX_NODE_DESC);
	else
		snprintf(p->conf->node_desc, sizeof(p->conf->node_desc), "%s",
			 s->value);
}

static const char *name_fault(const char *name)
{
	if (strstr(name, NBSP))
		return "has a no-break space, as from a web page; retype it";
	if (strlen(name) > CONF_MAX_NETDEV || strpbrk(name, "/:," BLANKS))
		return "cannot be a network interface; see \"ip link\"";
	return NULL;
}

static const char *netdev_fault(const struct conf *conf, const char *name)
{
	for (size_t i = 0; i < conf->netdev_count; i++)
		if (!strcmp(conf->netdev[i], name))
			return "is there twice; an interface takes one link";
	if (conf->netdev_count == CONF_MAX_NETDEVS)
		return "is one too many; add the rest with \"rdma link add\"";
	return name_fault(name);
}

static void set_netdevs(struct parser *p, const struct setting *s)
{
	struct conf *conf = p->conf;
	char *rest = s->value;
	const char *name;

	conf->netdev_count = 0;
	while ((name = strtok_r(rest, BLANKS ",", &rest))) {
		const char *fault = netdev_fault(conf, name);

		if (fault) {
			fail(p, "\"%.40s\" in %s %s", name, s->key, fault);
			return;
		}
		snprintf(conf->netdev[conf->netdev_count++],
			 sizeof(conf->netdev[0]), "%s", name);
	}
}

static void set_soft_ib_netdev(struct parser *p, const struct setting *s)
{
	const char *fault = name_fault(s->value);

	if (fault)
		fail(p, "\"%.40s\" in %s %s", s->value, s->key, fault);
	else
		snprintf(p->conf->soft_ib_netdev,
			 sizeof(p->conf->soft_ib_netdev), "%s", s->value);
}

/* Not a host's name, since the stack starts before anything can look one up. */
static void set_soft_ib_switch(struct parser *p, const struct setting *s)
{
	struct sockaddr_storage address;

	if (s->value[0] && !inet_parse(&address, s->value, 1))
		fail(p, "%s is \"%.60s\"; write " INET_EXAMPLES, s->key,
		     s->value);
	else
		snprintf(p->conf->soft_ib_switch,
			 sizeof(p->conf->soft_ib_switch), "%s", s->value);
}

struct key {
	const char *name;
	bool *flag;
	void (*set)(struct parser *p, const struct setting *s);
};

static struct key find_key(struct conf *conf, const char *name)
{
	const struct key keys[] = {
		{ "ONBOOT", .flag = &conf->onboot },
		{ "ALLOW_STOP", .flag = &conf->allow_stop },
		{ "FORCE_MODE", .flag = &conf->force_mode },
		{ "NODE_DESC", .set = set_node_desc },
		{ "POST_START_DELAY", .set = set_delay },
		{ "RXE_NETDEVS", .set = set_netdevs },
		{ "SOFT_IB_NETDEV", .set = set_soft_ib_netdev },
		{ "SOFT_IB_SWITCH", .set = set_soft_ib_switch },
	};

	for (size_t i = 0; i < ARRAY_SIZE(keys); i++)
		if (!strcasecmp(name, keys[i].name))
			return keys[i];
	for (size_t i = 0; i < STACK_COUNT; i++)
		if (is_key_of(name, i))
			return (struct key){ name, .set = set_load };
	return (struct key){ 0 };
}

static void apply(struct parser *p, const struct setting *s)
{
	struct key key = find_key(p->conf, s->key);
	char note[128];

	if (!key.name) {
		snprintf(note, sizeof(note),
			 "note: %.60s means nothing to Weft, and is ignored",
			 s->key);
		p->report(p->data, p->line, note);
	} else if (s->expands) {
		fail(p,
		     "%s has a $ or `, but this file is never executed; write the value out",
		     s->key);
	} else if (key.flag) {
		set_flag(p, s, key.flag);
	} else {
		key.set(p, s);
	}
}

/*
 * Drop the quotes, escapes and comment of a value, in place. Unlike a shell,
 * keep blanks between bare words. Return the quote left open, if any.
 */
static char unquote(struct setting *s)
{
	char *out = s->value, *end = out;
	bool after_blank = false;
	char quote = 0;

	for (const char *in = s->value; *in; in++) {
		bool blank = !quote && isblank((unsigned char)*in);

		if (*in == '#' && after_blank)
			break;
		after_blank = blank;
		if (blank && out == s->value)
			continue;

		if (*in == quote) {
			quote = 0;
		} else if (!quote && (*in == '"' || *in == '\'')) {
			quote = *in;
		} else if (quote == '\'') {
			*out++ = *in;
		} else if (*in == '\\' && in[1] &&
			   (!quote || strchr("\"\\$`", in[1]))) {
			*out++ = *++in;
		} else {
			s->expands |= *in == '$' || *in == '`';
			*out++ = *in;
		}
		if (!blank)
			end = out;
	}
	*end = '\0';
	return quote;
}

static void parse_line(struct parser *p, char *line)
{
	char *key = line + strspn(line, BLANKS), *key_end, *equals;
	struct setting s = { 0 };
	char quote;

	if (!*key || *key == '#')
		return;
	if (!strncmp(key, "export", 6) && isblank((unsigned char)key[6]))
		key += 6 + strspn(key + 6, BLANKS);

	key_end = key;
	while (isalnum((unsigned char)*key_end) || *key_end == '_')
		key_end++;
	equals = key_end + strspn(key_end, BLANKS);
	if (key_end == key || *equals != '=') {
		fail(p,
		     "\"%.40s\" is not KEY=value; fix it, or put # before it",
		     key);
		return;
	}

	*key_end = '\0';
	s.key = key;
	s.value = equals + 1;
	quote = unquote(&s);
	if (quote)
		fail(p, "the value of %.60s lacks its closing %c on this line",
		     key, quote);
	else
		apply(p, &s);
}

void conf_set_defaults(struct conf *conf)
{
	*conf = (struct conf){ .onboot = true, .allow_stop = true };
	for (size_t i = 0; i < STACK_COUNT; i++)
		conf->load[i] = stack_modules[i].by_default;
}

bool conf_parse(struct conf *conf, const char *text, size_t len,
		conf_report_fn *report, void *data)
{
	struct parser p = { .conf = conf, .report = report, .data = data };
	const char *end = text + len;

	if (len > CONF_MAX_SIZE)
		fail(&p, "is over %d KiB; is it the right file?",
		     CONF_MAX_SIZE / 1024);
	else if (memchr(text, '\0', len))
		fail(&p, "is binary or UTF-16; save it as UTF-8 text");
	if (p.errors)
		return false;

	if (len >= strlen(BOM) && !memcmp(text, BOM, strlen(BOM)))
		text += strlen(BOM);

	while (text < end && p.errors < CONF_MAX_ERRORS) {
		const char *start = text;
		char line[MAX_LINE + 1];

		while (text < end && *text != '\n' && *text != '\r')
			text++;
		p.line++;
		if (text - start > MAX_LINE) {
			fail(&p, "the line is over %d bytes; shorten it",
			     MAX_LINE);
		} else {
			memcpy(line, start, text - start);
			line[text - start] = '\0';
			parse_line(&p, line);
		}
		if (text < end && *text == '\r')
			text++;
		if (text < end && *text == '\n')
			text++;
	}
	return !p.errors;
}

bool conf_read(struct conf *conf, const char *path, conf_report_fn *report,
	       void *data)
{
	/* The spare byte lets the parser see that a file is too large. */
	static char text[CONF_MAX_SIZE + 1];
	const char *fault = NULL;
	ssize_t len = 0;
	struct stat st;
	int fd;

	/* Opening a FIFO must not wait for its writer. */
	fd = open(path, O_RDONLY | O_NONBLOCK | O_CLOEXEC);
	if (fd < 0 || fstat(fd, &st))
		len = -1;
	else if (S_ISREG(st.st_mode))
		len = read(fd, text, sizeof(text));
	else
		fault = "is not a regular file";
	if (len < 0)
		fault = strerror(errno);
	if (fd >= 0)
		close(fd);

	if (fault) {
		report(data, 0, fault);
		return false;
	}
	return conf_parse(conf, text, len, report, data);
}
