/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * The RoCEv2 link, whose addresses are its netdev's.
 *
 * Each network namespace with a device has one roce_net: the sockets on port
 * 4791, and the tables that lead from an address to a device. Its lanes are
 * chosen by the UDP source port. So each QP's packets stay in order, and QPs
 * spread over CPUs.
 */
#ifndef RXE_ROCE_H
#define RXE_ROCE_H

#include "link.h"

struct roce_net {
	struct net *net;
	unsigned int devices; /* under the mutex of roce_net.c */
	struct socket *sock4;
	struct socket *sock6; /* NULL without IPv6 */

	spinlock_t lock; /* for changes to @gids; readers use RCU */
	DECLARE_HASHTABLE(gids, 8);
	struct rxe_groups groups;

	spinlock_t intake; /* keeps skbs in order from a socket to a lane */
	struct net_device *napi_dev;
	unsigned int lane_count;
	struct rxe_lane lanes[];
};

struct roce_gid {
	struct hlist_node node;
	struct in6_addr addr;
	int ifindex;
	u16 vlan;
	struct rxe_dev *rxe;
	struct rcu_head rcu;
};

/* What a device last learnt of its netdev. */
struct roce_port {
	bool up; /* as last reported; under RTNL */
	atomic_t caps;

	int speed_known;	  /* until the link next changes */
	struct mutex speed_mutex; /* guards the rest; outside RTNL */
	u16 speed;
	u8 width;
};

/* roce_port.c */
int roce_port_init(void);
void roce_port_exit(void);

/* roce_net.c */
int roce_init(void);
void roce_exit(void);
int roce_link_init(struct rxe_dev *rxe);
void roce_link_free(struct rxe_dev *rxe);
int roce_add_gid(const struct ib_gid_attr *attr, void **context);
int roce_del_gid(const struct ib_gid_attr *attr, void **context);
struct roce_gid *roce_find_gid(struct roce_net *rn, const struct in6_addr *addr,
			       int ifindex);
int roce_join(struct rxe_group *group);

/* roce_tx.c */
void roce_address(struct rxe_qp *qp);
int roce_way_out(struct roce_net *rn, const struct rxe_envelope *to);
void roce_train_open(struct rxe_train *train);
int roce_train_send(struct rxe_train *train, struct sk_buff *skb);

/* roce_rx.c */
void roce_rx_data_ready(struct sock *sk);
void roce_receive(struct rxe_lane *lane, struct rxe_rx *rx,
		  struct sk_buff *skb);
void roce_origin_to_grh(const struct rxe_origin *origin,
			union rdma_network_hdr *grh, struct ib_wc *wc);

#endif /* RXE_ROCE_H */
