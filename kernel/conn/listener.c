// SPDX-License-Identifier: GPL-2.0-only
/* Listening for requests, on an address or on all of them. */
#include <linux/export.h>

#include "conn.h"

#define BACKLOG 1024

/* @id is a new one. An error has the core destroy it, which is a rejection. */
static int handle_request(struct rdma_cm_id *id, struct rdma_cm_event *event)
{
	struct weft_listener *listener = id->context;

	if (event->event != RDMA_CM_EVENT_CONNECT_REQUEST)
		return 0;
	return listener->request(listener, id, &event->param.conn);
}

/*
 * @listener has its owner and request() set. @net must outlive it. An address
 * binds it to a device, whose removal waits until the owner has closed it.
 */
int weft_listener_open_at(struct weft_listener *listener, struct net *net,
			  struct sockaddr *address)
{
	struct rdma_cm_id *id;
	int err;

	id = __rdma_create_kernel_id(net, handle_request, listener, RDMA_PS_TCP,
				     IB_QPT_RC, listener->owner);
	if (IS_ERR(id))
		return PTR_ERR(id);

	err = rdma_set_afonly(id, 1);
	if (!err)
		err = rdma_bind_addr(id, address);
	if (!err)
		err = rdma_listen(id, BACKLOG);
	if (err)
		rdma_destroy_last_id(id);
	else
		listener->id = id;
	return err;
}
EXPORT_SYMBOL_GPL(weft_listener_open_at);

/* With no address, the core listens on each device for as long as that is there. */
int weft_listener_open(struct weft_listener *listener, struct net *net,
		       int family, u16 port)
{
	/* For either family, the wildcard is zeros and the port is here. */
	struct sockaddr_in6 any = {
		.sin6_family = family,
		.sin6_port = htons(port),
	};

	return weft_listener_open_at(listener, net, (struct sockaddr *)&any);
}
EXPORT_SYMBOL_GPL(weft_listener_open);

/* After this, request() is not running. Connections that it made live on. */
void weft_listener_close(struct weft_listener *listener)
{
	if (listener->id)
		rdma_destroy_last_id(listener->id);
	listener->id = NULL;
}
EXPORT_SYMBOL_GPL(weft_listener_close);
