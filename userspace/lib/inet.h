/* SPDX-License-Identifier: GPL-2.0-only */
/* A numeric IP address with a port, to text and back. */
#ifndef WEFT_INET_H
#define WEFT_INET_H

#include <stdbool.h>
#include <stdint.h>
#include <sys/socket.h>

#define INET_TEXT_SIZE 80
#define INET_EXAMPLES \
	"an IP address such as 192.0.2.1, 192.0.2.1:14791 or [2001:db8::1]:14791"

/* @port is for a @text that has none. */
bool inet_parse(struct sockaddr_storage *address, const char *text,
		uint16_t port);
const char *inet_text(const struct sockaddr_storage *address,
		      char buf[INET_TEXT_SIZE]);

#endif
