// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>

#include "inet.h"

bool inet_parse(struct sockaddr_storage *address, const char *text,
		uint16_t port)
{
	struct sockaddr_in6 *v6 = (void *)address;
	struct sockaddr_in *v4 = (void *)address;
	char host[INET6_ADDRSTRLEN], digits[6] = "";
	unsigned long number;
	int end = 0;

	if (text[0] == '[')
		sscanf(text, "[%45[^]]]%n:%5[0-9]%n", host, &end, digits, &end);
	else if (strchr(text, ':') == strrchr(text, ':'))
		sscanf(text, "%45[^:]%n:%5[0-9]%n", host, &end, digits, &end);
	else
		sscanf(text, "%45[^]]%n", host, &end);
	number = digits[0] ? strtoul(digits, NULL, 10) : port;
	if (!end || text[end] || !number || number > UINT16_MAX)
		return false;

	memset(address, 0, sizeof(*address));
	if (inet_pton(AF_INET, host, &v4->sin_addr) == 1)
		address->ss_family = AF_INET;
	else if (inet_pton(AF_INET6, host, &v6->sin6_addr) == 1)
		address->ss_family = AF_INET6;
	v4->sin_port = htons(number);
	return address->ss_family;
}

const char *inet_text(const struct sockaddr_storage *address,
		      char buf[INET_TEXT_SIZE])
{
	const struct sockaddr_in6 *v6 = (const void *)address;
	const struct sockaddr_in *v4 = (const void *)address;
	char host[INET6_ADDRSTRLEN];

	if (address->ss_family == AF_INET)
		snprintf(buf, INET_TEXT_SIZE, "%s:%u",
			 inet_ntop(AF_INET, &v4->sin_addr, host, sizeof(host)),
			 ntohs(v4->sin_port));
	else
		snprintf(buf, INET_TEXT_SIZE, "[%s]:%u",
			 inet_ntop(AF_INET6, &v6->sin6_addr, host,
				   sizeof(host)),
			 ntohs(v6->sin6_port));
	return buf;
}
