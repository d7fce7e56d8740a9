// SPDX-License-Identifier: GPL-2.0-only
/*
 * An IA has one address in each family: the first that its port had when it was
 * opened. It listens there and connects from there, so its connections stay on
 * its own port, whatever the routes say.
 */
#include <linux/if_arp.h>
#include <linux/inetdevice.h>
#include <net/addrconf.h>
#include <rdma/ib_addr.h>
#include <rdma/ib_cache.h>

#include "provider.h"

/* An IPoIB link address is a QPN, and then the port's GID. */
#define IPOIB_GID_OFFSET 4

static const struct ib_gid_attr *find_gid(struct dat_ia *ia,
					  struct net_device *netdev,
					  union dapl_address *address)
{
	const struct ib_gid_attr *attr;
	u32 port = ia->self.port;
	union ib_gid gid;

	if (rdma_protocol_roce(ia->device, port)) {
		rdma_ip2gid(&address->any, &gid);
		attr = rdma_find_gid_by_port(ia->device, &gid,
					     IB_GID_TYPE_ROCE_UDP_ENCAP, port,
					     netdev);
		return IS_ERR(attr) ? rdma_find_gid_by_port(ia->device, &gid,
							    IB_GID_TYPE_ROCE,
							    port, netdev) :
				      attr;
	}

	if (netdev->type != ARPHRD_INFINIBAND)
		return ERR_PTR(-ENOENT);
	memcpy(&gid, netdev->dev_addr + IPOIB_GID_OFFSET, sizeof(gid));
	return rdma_find_gid_by_port(ia->device, &gid, IB_GID_TYPE_IB, port,
				     NULL);
}

static void consider(struct dat_ia *ia, int family, struct net_device *netdev,
		     union dapl_address *address)
{
	const struct ib_gid_attr *attr;

	if (ia->addresses[family].any.sa_family)
		return;
	attr = find_gid(ia, netdev, address);
	if (IS_ERR(attr))
		return;

	if (!ia->addresses[DAPL_IPV4].any.sa_family)
		ia->self.gid_index = attr->index;
	ia->addresses[family] = *address;
	rdma_put_gid_attr(attr);
}

static void consider_ipv4(struct dat_ia *ia, struct net_device *netdev)
{
	union dapl_address address = { .in.sin_family = AF_INET };
	struct in_device *in_dev = __in_dev_get_rcu(netdev);
	const struct in_ifaddr *ifa;

	if (!in_dev)
		return;
	in_dev_for_each_ifa_rcu(ifa, in_dev) {
		address.in.sin_addr.s_addr = ifa->ifa_local;
		consider(ia, DAPL_IPV4, netdev, &address);
	}
}

static void consider_ipv6(struct dat_ia *ia, struct net_device *netdev)
{
	union dapl_address address = { .in6.sin6_family = AF_INET6 };
	struct inet6_dev *in_dev = __in6_dev_get(netdev);
	const struct inet6_ifaddr *ifa;

	if (!in_dev)
		return;
	read_lock_bh(&in_dev->lock);
	list_for_each_entry(ifa, &in_dev->addr_list, if_list) {
		address.in6.sin6_addr = ifa->addr;
		if (!ifa->scope && !(ifa->flags & IFA_F_TENTATIVE))
			consider(ia, DAPL_IPV6, netdev, &address);
	}
	read_unlock_bh(&in_dev->lock);
}

void dapl_find_addresses(struct dat_ia *ia)
{
	struct net_device *netdev;

	rcu_read_lock();
	for_each_netdev_rcu(&init_net, netdev) {
		consider_ipv4(ia, netdev);
		consider_ipv6(ia, netdev);
	}
	rcu_read_unlock();
}

/* NULL if the IA has none of that family. */
const union dapl_address *dapl_ia_address(const struct dat_ia *ia,
					  sa_family_t family)
{
	int i;

	for (i = 0; family != AF_UNSPEC && i < DAPL_FAMILIES; i++) {
		if (ia->addresses[i].any.sa_family == family)
			return &ia->addresses[i];
	}
	return NULL;
}

/* @sockaddr is of AF_INET or AF_INET6, and need be no longer than that says. */
void dapl_address_copy(union dapl_address *to, const void *sockaddr)
{
	const struct sockaddr *from = sockaddr;

	if (from->sa_family == AF_INET6)
		to->in6 = *(const struct sockaddr_in6 *)sockaddr;
	else
		to->in = *(const struct sockaddr_in *)sockaddr;
}
