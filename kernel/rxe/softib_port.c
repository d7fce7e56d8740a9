// SPDX-License-Identifier: GPL-2.0-only
/* The port as its agents keep it, and as the RDMA core gets to see it. */
#include <rdma/ib_mad.h>

#include "qp.h"

/* A trap that nobody represses is sent so many times, with the hellos. */
#define TRAP_TRIES 3
/* Time for the response to get out, before the link goes down under it. */
#define RETRAIN_DELAY (HZ / 5)

/* These are for other modules to set. The rest say what the agents can do. */
#define ADJUSTABLE_CAPS                                      \
	(IB_PORT_SM | IB_PORT_SM_DISABLED | IB_PORT_CM_SUP | \
	 IB_PORT_SNMP_TUNNEL_SUP | IB_PORT_DEVICE_MGMT_SUP | \
	 IB_PORT_VENDOR_CLASS_SUP | IB_PORT_BOOT_MGMT_SUP)

static struct softib_port *to_port(struct ib_device *ibdev)
{
	return to_rxe(ibdev)->link.ib;
}

static void add_violations(struct softib_port *port, u32 field,
			   enum rxe_counter counter, u64 *seen)
{
	u64 now = rxe_stats_sum(port->rxe, counter);

	mad_port_add_violations(&port->state, field, now - *seen);
	*seen = now;
}

/* Bring the agents up to date with what packets have done. */
void softib_port_lock(struct softib_port *port)
{
	int i;

	mutex_lock(&port->mutex);
	for (i = 0; i < MAD_NR_COUNTERS; i++)
		port->state.counters[i] += atomic64_xchg(&port->counters[i], 0);
	add_violations(port, PORT_P_KEY_VIOLATIONS, RXE_CNT_DROP_PKEY,
		       &port->bad_pkeys);
	add_violations(port, PORT_Q_KEY_VIOLATIONS, RXE_CNT_DROP_QKEY,
		       &port->bad_qkeys);
}

static void publish(struct softib_view *view, const struct mad_port *state)
{
	u8 mask = BIT(mad_get(state->info, PORT_LMC)) - 1;
	int i;

	WRITE_ONCE(view->lid, mad_get(state->info, PORT_LID) & ~mask);
	WRITE_ONCE(view->lid_mask, mask);
	WRITE_ONCE(view->mtu, mad_get(state->info, PORT_NEIGHBOR_MTU));
	for (i = 0; i < MAD_PKEYS; i++)
		WRITE_ONCE(view->pkeys[i], state->pkeys[i]);
	for (i = 0; i < MAD_GUIDS; i++)
		WRITE_ONCE(view->guids[i], state->guids[i]);
	WRITE_ONCE(view->state, mad_port_state(state));
}

static void raise(struct softib_port *port, enum ib_event_type type)
{
	struct ib_event event = {
		.device = &port->rxe->ibdev,
		.element.port_num = RXE_PORT,
		.event = type,
	};

	/* The core handles it later, and waits for that only while registered. */
	if (ib_device_try_get(event.device)) {
		ib_dispatch_event(&event);
		ib_device_put(event.device);
	}
}

/* Tell packets and the core what has changed since softib_port_lock(). */
void softib_port_unlock(struct softib_port *port)
{
	static const struct {
		enum mad_change change;
		enum ib_event_type event;
	} events[] = {
		{ MAD_CHANGED_LID, IB_EVENT_LID_CHANGE },
		{ MAD_CHANGED_SM, IB_EVENT_SM_CHANGE },
		{ MAD_CHANGED_GIDS, IB_EVENT_GID_CHANGE },
		{ MAD_CHANGED_PKEYS, IB_EVENT_PKEY_CHANGE },
		{ MAD_REREGISTER, IB_EVENT_CLIENT_REREGISTER },
	};
	struct mad_port *state = &port->state;
	bool was_active = port->view.state == MAD_ACTIVE;
	bool active = mad_port_state(state) == MAD_ACTIVE;
	int i;

	publish(&port->view, state);
	for (i = 0; i < ARRAY_SIZE(events); i++)
		if (state->changes & events[i].change)
			raise(port, events[i].event);
	state->changes &= MAD_RETRAIN;

	if (active != was_active)
		raise(port, active ? IB_EVENT_PORT_ACTIVE : IB_EVENT_PORT_ERR);
	if (was_active && !active)
		rxe_count(port->rxe, RXE_CNT_LINK_DOWNED);
	mutex_unlock(&port->mutex);
}

int softib_process_mad(struct ib_device *ibdev, int flags, rdma_port_t number,
		       const struct ib_wc *wc, const struct ib_grh *grh,
		       const struct ib_mad *in, struct ib_mad *out,
		       size_t *size, u16 *pkey_index)
{
	static const int results[] = {
		[MAD_NOT_OURS] = 0,
		[MAD_CONSUMED] = IB_MAD_RESULT_CONSUMED,
		[MAD_ANSWERED] = IB_MAD_RESULT_REPLY,
	};
	struct softib_port *port = to_port(ibdev);
	u8 class = in->mad_hdr.mgmt_class;
	enum mad_verdict verdict;
	bool was_retraining;

	if (class != MAD_CLASS_SUBNET && class != MAD_CLASS_DIRECTED &&
	    class != MAD_CLASS_PERFORMANCE)
		return IB_MAD_RESULT_SUCCESS;

	*out = *in;
	softib_port_lock(port);
	was_retraining = port->state.changes & MAD_RETRAIN;
	if (class == MAD_CLASS_PERFORMANCE)
		verdict = mad_performance_agent(&port->agents, RXE_PORT,
						(u8 *)out);
	else
		verdict = mad_subnet_agent(&port->agents, RXE_PORT, (u8 *)out,
					   ktime_get_seconds(),
					   flags & IB_MAD_IGNORE_MKEY);
	if (!was_retraining && port->state.changes & MAD_RETRAIN)
		softib_wake(port, RETRAIN_DELAY);
	softib_port_unlock(port);
	return IB_MAD_RESULT_SUCCESS | results[verdict];
}

static int softib_query_port(struct ib_device *ibdev, rdma_port_t number,
			     struct ib_port_attr *attr)
{
	struct softib_port *port = to_port(ibdev);
	const u8 *info = port->state.info;

	softib_port_lock(port);
	/* The verbs number widths and speeds as we do. */
	*attr = (struct ib_port_attr){
		.subnet_prefix = mad_get(info, PORT_GID_PREFIX),
		.state = mad_get(info, PORT_STATE),
		.phys_state = mad_get(info, PORT_PHYSICAL_STATE),
		.max_mtu = mad_get(info, PORT_MTU_CAP),
		.active_mtu = mad_get(info, PORT_NEIGHBOR_MTU),
		.gid_tbl_len = MAD_GUIDS,
		.pkey_tbl_len = MAD_PKEYS,
		.port_cap_flags = mad_get(info, PORT_CAPS),
		.port_cap_flags2 = mad_get(info, PORT_CAPS2),
		.max_msg_sz = RXE_MAX_MESSAGE,
		.bad_pkey_cntr = mad_get(info, PORT_P_KEY_VIOLATIONS),
		.qkey_viol_cntr = mad_get(info, PORT_Q_KEY_VIOLATIONS),
		.lid = mad_get(info, PORT_LID),
		.lmc = mad_get(info, PORT_LMC),
		.sm_lid = mad_get(info, PORT_SM_LID),
		.sm_sl = mad_get(info, PORT_SM_SL),
		.subnet_timeout = mad_get(info, PORT_SUBNET_TIMEOUT),
		.max_vl_num = mad_get(info, PORT_VL_CAP),
		.active_width = mad_port_rate(&port->state).width,
		.active_speed = mad_port_rate(&port->state).speed,
	};
	softib_port_unlock(port);
	return 0;
}

static void tell_manager(struct softib_port *port)
{
	port->traps_due = TRAP_TRIES;
	port->agents.trap_repressed = false;
	if (!(port->state.changes & MAD_RETRAIN))
		softib_wake(port, 0);
}

static int softib_modify_port(struct ib_device *ibdev, rdma_port_t number,
			      int mask, struct ib_port_modify *change)
{
	struct softib_port *port = to_port(ibdev);
	u8 *info = port->state.info;
	u32 old, caps;

	if (mask & ~IB_PORT_RESET_QKEY_CNTR ||
	    (change->set_port_cap_mask | change->clr_port_cap_mask) &
		    ~ADJUSTABLE_CAPS)
		return -EOPNOTSUPP;

	softib_port_lock(port);
	if (mask)
		mad_set(info, PORT_Q_KEY_VIOLATIONS, 0);
	old = mad_get(info, PORT_CAPS);
	caps = (old | change->set_port_cap_mask) & ~change->clr_port_cap_mask;
	mad_set(info, PORT_CAPS, caps);
	if (caps != old)
		tell_manager(port);
	softib_port_unlock(port);
	return 0;
}

static int softib_modify_device(struct ib_device *ibdev, int mask,
				struct ib_device_modify *change)
{
	struct softib_port *port = to_port(ibdev);
	int err;

	softib_port_lock(port);
	err = rxe_modify_device(ibdev, mask, change);
	if (!err && mask) {
		memcpy(port->agents.description, ibdev->node_desc,
		       MAD_DESCRIPTION_LEN);
		tell_manager(port);
	}
	softib_port_unlock(port);
	return err;
}

static int softib_query_gid(struct ib_device *ibdev, rdma_port_t number,
			    int index, union ib_gid *gid)
{
	struct softib_port *port = to_port(ibdev);

	if (index < 0 || index >= MAD_GUIDS)
		return -EINVAL;

	mutex_lock(&port->mutex);
	gid->global.subnet_prefix =
		cpu_to_be64(mad_get(port->state.info, PORT_GID_PREFIX));
	gid->global.interface_id = cpu_to_be64(port->state.guids[index]);
	mutex_unlock(&port->mutex);
	return 0;
}

static int softib_query_pkey(struct ib_device *ibdev, rdma_port_t number,
			     u16 index, u16 *pkey)
{
	if (index >= MAD_PKEYS)
		return -EINVAL;
	*pkey = READ_ONCE(to_port(ibdev)->view.pkeys[index]);
	return 0;
}

static int softib_get_port_immutable(struct ib_device *ibdev,
				     rdma_port_t number,
				     struct ib_port_immutable *immutable)
{
	immutable->core_cap_flags = RDMA_CORE_PORT_IBA_IB;
	immutable->pkey_tbl_len = MAD_PKEYS;
	immutable->gid_tbl_len = MAD_GUIDS;
	immutable->max_mad_size = IB_MGMT_MAD_SIZE;
	return 0;
}

const struct ib_device_ops softib_port_ops = {
	.get_port_immutable = softib_get_port_immutable,
	.modify_device = softib_modify_device,
	.modify_port = softib_modify_port,
	.query_gid = softib_query_gid,
	.query_pkey = softib_query_pkey,
	.query_port = softib_query_port,
};

/* The device has its GUID and its description. */
void softib_port_init(struct softib_port *port)
{
	const struct ib_device *ibdev = &port->rxe->ibdev;
	u64 guid = be64_to_cpu(ibdev->node_guid);

	mutex_init(&port->mutex);
	port->agents = (struct mad_node){
		.type = MAD_ADAPTER,
		.nr_ports = 1,
		.vendor = RXE_VENDOR,
		.guid = guid,
		.system_guid = guid,
		.ports = &port->state,
	};
	memcpy(port->agents.description, ibdev->node_desc, MAD_DESCRIPTION_LEN);
	mad_port_init(&port->state, guid, (struct mad_rate){ MAD_4X, MAD_SDR });
	publish(&port->view, &port->state);
}
