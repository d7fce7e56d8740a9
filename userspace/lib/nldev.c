// SPDX-License-Identifier: GPL-2.0-only
#include <arpa/inet.h>
#include <errno.h>
#include <libmnl/libmnl.h>
#include <rdma/rdma_netlink.h>
#include <stdio.h>
#include <string.h>
#include <unistd.h>

#include "nldev.h"
#include "sysfs.h"
#include "util.h"

/* Buffers are made of words, because netlink aligns everything to one. */
#define REQUEST_WORDS 128
#define REPLY_WORDS   8192

/* The kernel sends these values, but has them in no UAPI header. */
#define NODE_TYPE_CA 1
#define QP_TYPE_GSI  1

/* The header of RHEL 7 lacks these of RDMA_NLDEV_*. */
#define CMD_NEWLINK    3
#define CMD_DELLINK    4
#define ATTR_LINK_TYPE 65

static struct nlmsghdr *request_start(void *buf, int command, int flags)
{
	struct nlmsghdr *request = mnl_nlmsg_put_header(buf);

	request->nlmsg_type = RDMA_NL_GET_TYPE(RDMA_NL_NLDEV, command);
	request->nlmsg_flags = NLM_F_REQUEST | flags;
	return request;
}

/* A socket for each request leaves nothing to share with a forked child. */
static int request_run(const struct nlmsghdr *request, mnl_cb_t on_reply,
		       void *data)
{
	struct mnl_socket *sock = mnl_socket_open(NETLINK_RDMA);
	uint32_t reply[REPLY_WORDS];
	ssize_t ret;

	if (!sock)
		return -errno;

	ret = mnl_socket_sendto(sock, request, request->nlmsg_len);
	while (ret > 0) {
		ret = mnl_socket_recvfrom(sock, reply, sizeof(reply));
		if (ret > 0)
			ret = mnl_cb_run(reply, ret, 0, 0, on_reply, data);
	}
	if (ret < 0)
		ret = -errno;
	mnl_socket_close(sock);
	return ret;
}

static void copy_string(char *to, size_t size, const struct nlattr *attr)
{
	snprintf(to, size, "%.*s", mnl_attr_get_payload_len(attr),
		 mnl_attr_get_str(attr));
}

static int on_device(const struct nlmsghdr *reply, void *data)
{
	struct nldev_devices *list = data;
	struct nldev_device *dev = list_append(list);
	const struct nlattr *attr;
	int node_type = 0;

	mnl_attr_for_each(attr, reply, 0) {
		switch (mnl_attr_get_type(attr)) {
		case RDMA_NLDEV_ATTR_DEV_INDEX:
			dev->index = mnl_attr_get_u32(attr);
			break;
		case RDMA_NLDEV_ATTR_DEV_NAME:
			copy_string(dev->name, sizeof(dev->name), attr);
			break;
		case RDMA_NLDEV_ATTR_DEV_NODE_TYPE:
			node_type = mnl_attr_get_u8(attr);
			break;
		}
	}

	/* Netlink names no driver. Of channel adapters, only rxe has this. */
	if (node_type == NODE_TYPE_CA)
		sysfs_read(dev->rxe_netdev, sizeof(dev->rxe_netdev),
			   "/sys/class/infiniband/%s/parent", dev->name);
	if (dev->rxe_netdev[0])
		dev->soft_ib = !sysfs_read(dev->ib_switch,
					   sizeof(dev->ib_switch),
					   "/sys/class/infiniband/%s/switch",
					   dev->name);
	return MNL_CB_OK;
}

int nldev_list_devices(struct nldev_devices *list)
{
	uint32_t buf[REQUEST_WORDS] = { 0 };

	/* Merely opening the socket would load ib_core. */
	if (access("/sys/class/infiniband", F_OK))
		return 0;
	return request_run(request_start(buf, RDMA_NLDEV_CMD_GET, NLM_F_DUMP),
			   on_device, list);
}

/* Write the IP address in @attr as text; "" for none or the wildcard. */
static void copy_address(char text[INET6_ADDRSTRLEN], const struct nlattr *attr)
{
	size_t len = mnl_attr_get_payload_len(attr);
	union {
		struct sockaddr_in v4;
		struct sockaddr_in6 v6;
	} addr = { 0 };

	memcpy(&addr, mnl_attr_get_payload(attr),
	       len < sizeof(addr) ? len : sizeof(addr));
	text[0] = '\0';
	if (addr.v4.sin_family == AF_INET && addr.v4.sin_addr.s_addr)
		inet_ntop(AF_INET, &addr.v4.sin_addr, text, INET6_ADDRSTRLEN);
	else if (addr.v6.sin6_family == AF_INET6 &&
		 !IN6_IS_ADDR_UNSPECIFIED(&addr.v6.sin6_addr))
		inet_ntop(AF_INET6, &addr.v6.sin6_addr, text, INET6_ADDRSTRLEN);
}

static void parse_resource(struct nldev_resource *res,
			   const struct nlattr *entry)
{
	char local[INET6_ADDRSTRLEN];
	const struct nlattr *attr;

	mnl_attr_for_each_nested(attr, entry) {
		switch (mnl_attr_get_type(attr)) {
		case RDMA_NLDEV_ATTR_RES_PID:
			res->pid = mnl_attr_get_u32(attr);
			break;
		case RDMA_NLDEV_ATTR_RES_KERN_NAME:
			copy_string(res->module, sizeof(res->module), attr);
			break;
		case RDMA_NLDEV_ATTR_RES_TYPE:
			res->management = mnl_attr_get_u8(attr) <= QP_TYPE_GSI;
			break;
		case RDMA_NLDEV_ATTR_RES_SRC_ADDR:
			copy_address(local, attr);
			res->wildcard = !local[0];
			break;
		case RDMA_NLDEV_ATTR_RES_DST_ADDR:
			copy_address(res->peer, attr);
			break;
		}
	}
}

static int on_resources(const struct nlmsghdr *reply, void *data)
{
	struct nldev_resources *list = data;
	const struct nlattr *table, *entry;

	mnl_attr_for_each(table, reply, 0) {
		int type = mnl_attr_get_type(table);

		if (type != RDMA_NLDEV_ATTR_RES_QP &&
		    type != RDMA_NLDEV_ATTR_RES_CM_ID)
			continue;
		mnl_attr_for_each_nested(entry, table)
			parse_resource(list_append(list), entry);
	}
	return MNL_CB_OK;
}

static int dump_resources(int command, uint32_t index,
			  struct nldev_resources *list)
{
	uint32_t buf[REQUEST_WORDS] = { 0 };
	struct nlmsghdr *request = request_start(buf, command, NLM_F_DUMP);

	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	return request_run(request, on_resources, list);
}

int nldev_list_resources(uint32_t index, struct nldev_resources *list)
{
	int err = dump_resources(RDMA_NLDEV_CMD_RES_CM_ID_GET, index, list);

	if (err)
		return err;
	return dump_resources(RDMA_NLDEV_CMD_RES_QP_GET, index, list);
}

int nldev_add_link(const char *name, const char *type, const char *netdev)
{
	uint32_t buf[REQUEST_WORDS] = { 0 };
	struct nlmsghdr *request;

	request = request_start(buf, CMD_NEWLINK, NLM_F_ACK);
	if (!mnl_attr_put_strz_check(request, sizeof(buf),
				     RDMA_NLDEV_ATTR_DEV_NAME, name) ||
	    !mnl_attr_put_strz_check(request, sizeof(buf), ATTR_LINK_TYPE,
				     type) ||
	    !mnl_attr_put_strz_check(request, sizeof(buf),
				     RDMA_NLDEV_ATTR_NDEV_NAME, netdev))
		return -ENAMETOOLONG;
	return request_run(request, NULL, NULL);
}

int nldev_rename(uint32_t index, const char *name)
{
	uint32_t buf[REQUEST_WORDS] = { 0 };
	struct nlmsghdr *request;

	request = request_start(buf, RDMA_NLDEV_CMD_SET, NLM_F_ACK);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	if (!mnl_attr_put_strz_check(request, sizeof(buf),
				     RDMA_NLDEV_ATTR_DEV_NAME, name))
		return -ENAMETOOLONG;
	return request_run(request, NULL, NULL);
}

int nldev_delete_link(uint32_t index)
{
	uint32_t buf[REQUEST_WORDS] = { 0 };
	struct nlmsghdr *request;

	request = request_start(buf, CMD_DELLINK, NLM_F_ACK);
	mnl_attr_put_u32(request, RDMA_NLDEV_ATTR_DEV_INDEX, index);
	return request_run(request, NULL, NULL);
}
