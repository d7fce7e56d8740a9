// SPDX-License-Identifier: GPL-2.0-only
/* The commands of weft-switchctl. Each writes its result or its error to @out. */
#include <inttypes.h>
#include <stdarg.h>
#include <stdlib.h>
#include <string.h>

#include "fabric.h"
#include "inet.h"

static PRINTF_LIKE(2, 3) void *complain(FILE *out, const char *fmt, ...)
{
	va_list args;

	va_start(args, fmt);
	vfprintf(out, fmt, args);
	va_end(args);
	return NULL;
}

static bool has_guid(const struct node *node, const char *word)
{
	char *end;
	u64 guid = strtoull(word, &end, 16);

	return guid && !*end && !strncasecmp(word, "0x", 2) &&
	       (guid == node->agents.guid ||
		(node->peer && guid == node->peer->guid));
}

static struct node *find_node(const struct fabric *fabric, const char *word,
			      FILE *out)
{
	for (int exactly = 1; exactly >= 0; exactly--) {
		struct node *found = NULL;

		for (size_t i = 0; *word && i < fabric->nodes.count; i++) {
			struct node *node = fabric->nodes.item[i];

			if (!has_guid(node, word) &&
			    !node_is_called(node, word, exactly))
				continue;
			if (found)
				return complain(
					out,
					"several nodes are called \"%s\"; give a GUID from \"ports\"",
					word);
			found = node;
		}
		if (found)
			return found;
	}
	return complain(out, "there is no node \"%s\"; see \"ports\"", word);
}

/* NODE PORT, or just NODE if it has one cable. */
static struct port *find_port(const struct fabric *fabric, char **words,
			      size_t count, FILE *out)
{
	const struct node *node = find_node(fabric, words[0], out);
	struct port *found = NULL;
	char number[8];

	if (!node)
		return NULL;
	for_each_outer_port(port, node) {
		snprintf(number, sizeof(number), "%u", port->number);
		if (!port->far || (count > 1 && strcmp(number, words[1])))
			continue;
		if (found)
			return complain(
				out, "\"%s\" has several cables; name a port",
				words[0]);
		found = port;
	}
	return found ?:
		       complain(out, "\"%s\" has no such cable; see \"ports\"",
				words[0]);
}

static const char *state_name(const struct port *port)
{
	static const char *const names[] = {
		[MAD_DOWN] = "Down",
		[MAD_INIT] = "Init",
		[MAD_ARMED] = "Armed",
		[MAD_ACTIVE] = "Active",
	};

	if (port->pulled)
		return "Pulled";
	if (port->state->disabled || port->far->state->disabled)
		return "Disabled";
	return names[mad_port_state(port->node->peer ? port->far->state :
						       port->state)];
}

static void print_end(const struct port *port, FILE *out)
{
	const struct node *node = port->node;
	char name[MAD_DESCRIPTION_LEN + 1];

	fprintf(out, "0x%016" PRIx64 " %3u \"%s\"",
		(uint64_t)(node->peer ? node->peer->guid : node->agents.guid),
		port->number, node_name(node, name));
}

static void print_cable(const struct port *port, FILE *out)
{
	const struct peer *peer = port->far->node->peer ?: port->node->peer;
	char rate[16], address[INET_TEXT_SIZE];

	print_end(port, out);
	fprintf(out, "  %-8s %-6s  ", state_name(port),
		rate_name(mad_port_rate(port->state), rate));
	print_end(port->far, out);
	if (peer && peer->present)
		fprintf(out, " at %s", inet_text(&peer->route.remote, address));
	else if (peer)
		fputs(" away", out);
	if (port->loss)
		fprintf(out, " loss %g%%", 100 * port->loss);
	fputc('\n', out);
}

static void print_cables(const struct node *node, FILE *out)
{
	for_each_outer_port(port, node)
		if (port->far &&
		    (port->far->node->agents.guid || port->far->node->peer))
			print_cable(port, out);
}

static bool list_ports(const struct fabric *fabric, const char *name, FILE *out)
{
	const struct node *node = name ? find_node(fabric, name, out) : NULL;

	if (node)
		print_cables(node, out);
	for (size_t i = 0; !name && i < fabric->nodes.count; i++)
		if (is_switch(fabric->nodes.item[i]))
			print_cables(fabric->nodes.item[i], out);
	return node || !name;
}

static bool set_pulled(struct fabric *fabric, struct port *port, bool pulled)
{
	if (port->pulled != pulled) {
		port->pulled = pulled;
		port->far->pulled = pulled;
		cable_retrain(fabric, port);
	}
	return true;
}

static bool set_loss(struct port *port, const char *word, FILE *out)
{
	char *end;
	double percent = strtod(word, &end);

	if (end == word || end[*end == '%'] ||
	    !(percent >= 0 && percent <= 100))
		return complain(
			out, "the loss is \"%s\"; give 0 to 100 percent", word);
	port->loss = percent / 100;
	port->far->loss = port->loss;
	return true;
}

/* A real node has its own counters, so the switch's end gets them. */
static bool add_errors(struct port *port, const char *word, FILE *out)
{
	char *end;
	unsigned long count = strtoul(word, &end, 10);

	if (end == word || *end || count > UINT16_MAX)
		return complain(out, "the count is \"%s\"; give 0 to %d", word,
				UINT16_MAX);
	if (port->node->peer)
		port = port->far;
	port->state->counters[MAD_SYMBOL_ERRORS] += count;
	return true;
}

bool command_run(struct fabric *fabric, char **words, size_t count, FILE *out)
{
	const char *verb = count ? words[0] : "";
	bool pull = !strcmp(verb, "pull"), loss = !strcmp(verb, "loss");
	size_t values = loss || !strcmp(verb, "errors");
	size_t names = count - 1 - values;
	struct port *port;

	if (!strcmp(verb, "ports") && count <= 2)
		return list_ports(fabric, count > 1 ? words[1] : NULL, out);
	if ((!values && !pull && strcmp(verb, "plug")) || names < 1 ||
	    names > 2)
		return complain(out, "that is no command; see --help");

	port = find_port(fabric, words + 1, names, out);
	if (!port)
		return false;
	if (!values)
		return set_pulled(fabric, port, pull);
	return (loss ? set_loss : add_errors)(port, words[count - 1], out);
}
