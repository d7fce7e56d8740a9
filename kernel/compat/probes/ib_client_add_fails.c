// SPDX-License-Identifier: GPL-2.0-only
/* A client's add() may refuse a device. */
#include <rdma/ib_verbs.h>

int probe(struct ib_client *client)
{
	return client->add(NULL);
}
