/* SPDX-License-Identifier: GPL-2.0-only */
/*
 * kDAPL 1.2, for consumers. Calls, fields and constants have the names that the
 * DAT Collaborative's specification gives them, and mean what it says. Its types
 * are the kernel's here: DAT_EP_HANDLE is struct dat_ep *, DAT_COUNT is int,
 * DAT_RETURN is u32, and so on. A query takes no mask, and fills in every field.
 *
 * Calls may sleep, except those marked "atomic", which need only that interrupts
 * are enabled. Upcalls run in process context, one at a time for each dispatcher.
 * They may make any call but dat_ia_close(), and dat_evd_free() of their own.
 *
 * When a free returns, the object's events are gone from every dispatcher, and no
 * upcall is looking at one, except the caller itself. So, as with
 * cancel_work_sync(), do not free while holding a lock that such an upcall takes,
 * nor from two upcalls what the other is looking at, or runs on.
 */
#ifndef DAT_KDAT_H
#define DAT_KDAT_H

#include <linux/bitops.h>
#include <linux/socket.h>
#include <linux/types.h>

#define DAT_VERSION_MAJOR 1
#define DAT_VERSION_MINOR 2

#define DAT_NAME_MAX_LENGTH   256
#define DAT_OPTIMAL_ALIGNMENT 256
#define DAT_TIMEOUT_INFINITE  (~0U) /* any other is in microseconds */

/* A call returns DAT_SUCCESS, or DAT_CLASS_ERROR with one of the other types. */
#define DAT_CLASS_ERROR	  0x80000000U
#define DAT_TYPE_MASK	  0x3fff0000U
#define DAT_GET_TYPE(ret) ((ret)&DAT_TYPE_MASK)

enum dat_return_type {
	DAT_SUCCESS = 0,
	DAT_ABORT = 0x10000, /* the adapter has gone */
	DAT_CONN_QUAL_IN_USE = 0x20000,
	DAT_INSUFFICIENT_RESOURCES = 0x30000,
	DAT_INTERNAL_ERROR = 0x40000,
	DAT_INVALID_HANDLE = 0x50000,
	DAT_INVALID_PARAMETER = 0x60000,
	DAT_INVALID_STATE = 0x70000,
	DAT_LENGTH_ERROR = 0x80000,
	DAT_MODEL_NOT_SUPPORTED = 0x90000,
	DAT_PROVIDER_NOT_FOUND = 0xa0000,
	DAT_PRIVILEGES_VIOLATION = 0xb0000,
	DAT_PROTECTION_VIOLATION = 0xc0000,
	DAT_QUEUE_EMPTY = 0xd0000,
	DAT_QUEUE_FULL = 0xe0000,
	DAT_TIMEOUT_EXPIRED = 0xf0000,
	DAT_PROVIDER_ALREADY_REGISTERED = 0x100000,
	DAT_PROVIDER_IN_USE = 0x110000,
	DAT_INVALID_ADDRESS = 0x120000,
	DAT_INTERRUPTED_CALL = 0x130000,
	DAT_CONN_QUAL_UNAVAILABLE = 0x140000,
	DAT_NOT_IMPLEMENTED = 0x3fff0000,
};

u32 dat_strerror(u32 ret, const char **major, const char **minor); /* atomic */

/* Handles */

struct dat_cr;
struct dat_ep;
struct dat_evd;
struct dat_ia;
struct dat_lmr;
struct dat_pz;
struct dat_rmr;
struct dat_sp; /* public or reserved */
struct dat_srq;

enum dat_handle_type {
	DAT_HANDLE_TYPE_CR,
	DAT_HANDLE_TYPE_EP,
	DAT_HANDLE_TYPE_EVD,
	DAT_HANDLE_TYPE_IA,
	DAT_HANDLE_TYPE_LMR,
	DAT_HANDLE_TYPE_PSP,
	DAT_HANDLE_TYPE_PZ,
	DAT_HANDLE_TYPE_RMR,
	DAT_HANDLE_TYPE_RSP,
	DAT_HANDLE_TYPE_SRQ,
};

/* Also the cookie of an operation. */
union dat_context {
	void *as_ptr;
	u64 as_64;
	u64 as_index;
};

/* All atomic. */
u32 dat_get_handle_type(void *handle, enum dat_handle_type *type);
u32 dat_set_consumer_context(void *handle, union dat_context context);
u32 dat_get_consumer_context(void *handle, union dat_context *context);

/* Events */

enum dat_event_number {
	DAT_DTO_COMPLETION_EVENT = 0x1,
	DAT_RMR_BIND_COMPLETION_EVENT = 0x1001,
	DAT_CONNECTION_REQUEST_EVENT = 0x2001,

	DAT_CONNECTION_EVENT_ESTABLISHED = 0x4001,
	DAT_CONNECTION_EVENT_PEER_REJECTED,
	DAT_CONNECTION_EVENT_NON_PEER_REJECTED,
	DAT_CONNECTION_EVENT_ACCEPT_COMPLETION_ERROR,
	DAT_CONNECTION_EVENT_DISCONNECTED,
	DAT_CONNECTION_EVENT_BROKEN,
	DAT_CONNECTION_EVENT_TIMED_OUT,
	DAT_CONNECTION_EVENT_UNREACHABLE,

	DAT_ASYNC_ERROR_EVD_OVERFLOW = 0x8001,
	DAT_ASYNC_ERROR_IA_CATASTROPHIC,
	DAT_ASYNC_ERROR_EP_BROKEN,
	DAT_ASYNC_ERROR_TIMED_OUT,
	DAT_ASYNC_ERROR_PROVIDER_INTERNAL_ERROR,
	DAT_ASYNC_SRQ_LOW_WATERMARK, /* 1.2 has the reason, but no number for it */

	DAT_SOFTWARE_EVENT = 0x10001,
};

enum dat_dto_completion_status {
	DAT_DTO_SUCCESS,
	DAT_DTO_ERR_FLUSHED,
	DAT_DTO_ERR_LOCAL_LENGTH,
	DAT_DTO_ERR_LOCAL_EP,
	DAT_DTO_ERR_LOCAL_PROTECTION,
	DAT_DTO_ERR_BAD_RESPONSE,
	DAT_DTO_ERR_REMOTE_ACCESS,
	DAT_DTO_ERR_REMOTE_RESPONDER,
	DAT_DTO_ERR_TRANSPORT,
	DAT_DTO_ERR_RECEIVER_NOT_READY,
	DAT_DTO_ERR_PARTIAL_PACKET,
	DAT_RMR_OPERATION_FAILED,
};

/* The reasons of asynchronous events, each for its own type of handle. */
enum {
	DAT_IA_CATASTROPHIC_ERROR = 0,
	DAT_EVD_OVERFLOW_ERROR = 0,
	DAT_SRQ_LOW_WATERMARK_EVENT = 2,
};

struct dat_dto_completion_event_data {
	struct dat_ep *ep_handle;
	union dat_context user_cookie;
	enum dat_dto_completion_status status;
	u64 transfered_length;
};

struct dat_rmr_bind_completion_event_data {
	struct dat_rmr *rmr_handle;
	union dat_context user_cookie;
	enum dat_dto_completion_status status;
};

struct dat_cr_arrival_event_data {
	struct dat_sp *sp_handle;
	const struct sockaddr *local_ia_address_ptr;
	u64 conn_qual;
	struct dat_cr *cr_handle;
};

struct dat_connection_event_data {
	struct dat_ep *ep_handle;
	int private_data_size; /* the transport pads it with zeros */
	const void *private_data;
};

struct dat_asynch_error_event_data {
	void *dat_handle;
	int reason;
};

struct dat_software_event_data {
	void *pointer;
};

struct dat_event {
	enum dat_event_number event_number;
	struct dat_evd *evd_handle;
	union dat_event_data {
		struct dat_dto_completion_event_data dto_completion_event_data;
		struct dat_rmr_bind_completion_event_data
			rmr_completion_event_data;
		struct dat_cr_arrival_event_data cr_arrival_event_data;
		struct dat_connection_event_data connect_event_data;
		struct dat_asynch_error_event_data asynch_error_event_data;
		struct dat_software_event_data software_event_data;
	} event_data;
};

/* Event dispatchers */

enum dat_evd_flags {
	DAT_EVD_SOFTWARE_FLAG = 0x1,
	DAT_EVD_CR_FLAG = 0x10,
	DAT_EVD_DTO_FLAG = 0x20,
	DAT_EVD_CONNECTION_FLAG = 0x40,
	DAT_EVD_RMR_BIND_FLAG = 0x80,
	DAT_EVD_ASYNC_FLAG = 0x100,
	DAT_EVD_DEFAULT_FLAG = 0x1f0,
};

enum dat_upcall_policy {
	DAT_UPCALL_TEARDOWN = -1, /* disable, and wait for one in progress */
	DAT_UPCALL_DISABLE = 0,
	DAT_UPCALL_SINGLE_INSTANCE = 1,
	DAT_UPCALL_MANY = 100,
};

/* The event has been dequeued, and is valid until the upcall returns. */
struct dat_upcall_object {
	void *instance_data;
	void (*upcall_func)(void *instance_data, const struct dat_event *event,
			    bool more_events);
};

#define DAT_UPCALL_SAME NULL

struct dat_evd_param {
	struct dat_ia *ia_handle;
	int evd_qlen;
	enum dat_upcall_policy upcall_policy;
	struct dat_upcall_object upcall;
	enum dat_evd_flags evd_flags;
};

u32 dat_evd_kcreate(struct dat_ia *ia, int min_qlen,
		    enum dat_upcall_policy policy,
		    const struct dat_upcall_object *upcall,
		    enum dat_evd_flags flags, struct dat_evd **evd);
u32 dat_evd_modify_upcall(struct dat_evd *evd, enum dat_upcall_policy policy,
			  const struct dat_upcall_object *upcall);
u32 dat_evd_resize(struct dat_evd *evd, int min_qlen);
u32 dat_evd_free(struct dat_evd *evd);
/* Atomic. */
u32 dat_evd_query(struct dat_evd *evd, struct dat_evd_param *param);
u32 dat_evd_dequeue(struct dat_evd *evd, struct dat_event *event);
u32 dat_evd_post_se(struct dat_evd *evd, const struct dat_event *event);

/* Protection zones, and memory */

enum dat_mem_type {
	DAT_MEM_TYPE_VIRTUAL = 0x0,
	DAT_MEM_TYPE_LMR = 0x1,
	DAT_MEM_TYPE_PHYSICAL = 0x10,
	DAT_MEM_TYPE_PLATFORM = 0x20,
	DAT_MEM_TYPE_IA = 0x40,
	DAT_MEM_TYPE_BYPASS = 0x80,
};

union dat_region_description {
	void *for_va; /* from kmalloc() or vmalloc() */
	struct dat_lmr *for_lmr_handle;
	const phys_addr_t *for_array; /* whole pages */
};

enum dat_mem_priv_flags {
	DAT_MEM_PRIV_NONE_FLAG = 0x0,
	DAT_MEM_PRIV_LOCAL_READ_FLAG = 0x1,
	DAT_MEM_PRIV_REMOTE_READ_FLAG = 0x2,
	DAT_MEM_PRIV_READ_FLAG = 0x3,
	DAT_MEM_PRIV_LOCAL_WRITE_FLAG = 0x10,
	DAT_MEM_PRIV_REMOTE_WRITE_FLAG = 0x20,
	DAT_MEM_PRIV_WRITE_FLAG = 0x30,
	DAT_MEM_PRIV_ALL_FLAG = 0x33,
};

enum dat_mem_optimize_flags {
	DAT_MEM_OPTIMIZE_DONT_CARE = 0x0,
	DAT_MEM_OPTIMIZE_IA = 0x1,
	DAT_MEM_OPTIMIZE_MIN_EXPOSURE = 0x2,
	DAT_MEM_OPTIMIZE_EXACT_EXPOSURE = 0x4,
};

struct dat_lmr_triplet {
	u32 lmr_context;
	u64 virtual_address;
	u64 segment_length;
};

struct dat_rmr_triplet {
	u32 rmr_context;
	u64 target_address;
	u64 segment_length;
};

struct dat_pz_param {
	struct dat_ia *ia_handle;
};

struct dat_lmr_param {
	struct dat_ia *ia_handle;
	enum dat_mem_type mem_type;
	union dat_region_description region_desc;
	u64 length;
	struct dat_pz *pz_handle;
	enum dat_mem_priv_flags mem_priv;
	u32 lmr_context;
	u32 rmr_context;
	u64 registered_size;
	u64 registered_address;
};

struct dat_rmr_param {
	struct dat_ia *ia_handle;
	struct dat_pz *pz_handle;
	struct dat_lmr_triplet lmr_triplet;
	enum dat_mem_priv_flags mem_priv;
	u32 rmr_context;
};

enum dat_completion_flags {
	DAT_COMPLETION_DEFAULT_FLAG = 0x0,
	DAT_COMPLETION_SUPPRESS_FLAG = 0x1,
	DAT_COMPLETION_SOLICITED_WAIT_FLAG = 0x2,
	DAT_COMPLETION_UNSIGNALLED_FLAG = 0x4,
	DAT_COMPLETION_BARRIER_FENCE_FLAG = 0x8,
};

u32 dat_pz_create(struct dat_ia *ia, struct dat_pz **pz);
u32 dat_pz_query(struct dat_pz *pz, struct dat_pz_param *param);
u32 dat_pz_free(struct dat_pz *pz);

/*
 * Triplets count from the registered address. That of virtual memory is its own,
 * which a peer then learns; that of physical pages gives nothing away. The last
 * four arguments may be NULL.
 */
u32 dat_lmr_kcreate(struct dat_ia *ia, enum dat_mem_type type,
		    union dat_region_description region, u64 length,
		    struct dat_pz *pz, enum dat_mem_priv_flags privileges,
		    enum dat_mem_optimize_flags optimize, struct dat_lmr **lmr,
		    u32 *lmr_context, u32 *rmr_context, u64 *registered_length,
		    u64 *registered_address);
u32 dat_lmr_query(struct dat_lmr *lmr, struct dat_lmr_param *param);
u32 dat_lmr_free(struct dat_lmr *lmr);
u32 dat_lmr_sync_rdma_read(struct dat_ia *ia,
			   const struct dat_lmr_triplet *segments, u64 count);
u32 dat_lmr_sync_rdma_write(struct dat_ia *ia,
			    const struct dat_lmr_triplet *segments, u64 count);

u32 dat_rmr_create(struct dat_pz *pz, struct dat_rmr **rmr);
u32 dat_rmr_free(struct dat_rmr *rmr);
/* Atomic. An RMR takes one bind at a time, and cannot be freed during it. */
u32 dat_rmr_query(struct dat_rmr *rmr, struct dat_rmr_param *param);
u32 dat_rmr_bind(struct dat_rmr *rmr, const struct dat_lmr_triplet *triplet,
		 enum dat_mem_priv_flags privileges, struct dat_ep *ep,
		 union dat_context cookie, enum dat_completion_flags flags,
		 u32 *rmr_context);

/* Shared receive queues */

#define DAT_SRQ_LW_DEFAULT 0

enum dat_srq_state {
	DAT_SRQ_STATE_OPERATIONAL,
	DAT_SRQ_STATE_ERROR,
};

struct dat_srq_attr {
	int max_recv_dtos;
	int max_recv_iov;
	int low_watermark;
};

struct dat_srq_param {
	struct dat_ia *ia_handle;
	enum dat_srq_state srq_state;
	struct dat_pz *pz_handle;
	int max_recv_dtos;
	int max_recv_iov;
	int low_watermark;
	int available_dto_count;
	int outstanding_dto_count;
};

u32 dat_srq_create(struct dat_ia *ia, struct dat_pz *pz,
		   const struct dat_srq_attr *attr, struct dat_srq **srq);
u32 dat_srq_resize(struct dat_srq *srq, int max_recv_dtos);
u32 dat_srq_free(struct dat_srq *srq);
/* Atomic. */
u32 dat_srq_query(struct dat_srq *srq, struct dat_srq_param *param);
u32 dat_srq_set_lw(struct dat_srq *srq, int low_watermark);
u32 dat_srq_post_recv(struct dat_srq *srq, int count,
		      const struct dat_lmr_triplet *iov,
		      union dat_context cookie);

/* Endpoints */

/* An endpoint is unconfigured while it lacks a zone or a connection dispatcher. */
enum dat_ep_state {
	DAT_EP_STATE_UNCONNECTED,
	DAT_EP_STATE_UNCONFIGURED_UNCONNECTED,
	DAT_EP_STATE_RESERVED,
	DAT_EP_STATE_UNCONFIGURED_RESERVED,
	DAT_EP_STATE_PASSIVE_CONNECTION_PENDING,
	DAT_EP_STATE_UNCONFIGURED_PASSIVE,
	DAT_EP_STATE_ACTIVE_CONNECTION_PENDING,
	DAT_EP_STATE_TENTATIVE_CONNECTION_PENDING,
	DAT_EP_STATE_UNCONFIGURED_TENTATIVE,
	DAT_EP_STATE_CONNECTED,
	DAT_EP_STATE_DISCONNECT_PENDING,
	DAT_EP_STATE_DISCONNECTED,
	DAT_EP_STATE_COMPLETION_PENDING,
};

enum dat_service_type {
	DAT_SERVICE_TYPE_RC,
};

enum dat_qos {
	DAT_QOS_BEST_EFFORT = 0x0,
	DAT_QOS_HIGH_THROUGHPUT = 0x1,
	DAT_QOS_LOW_LATENCY = 0x2,
	DAT_QOS_ECONOMY = 0x4,
	DAT_QOS_PREMIUM = 0x8,
};

enum dat_connect_flags {
	DAT_CONNECT_DEFAULT_FLAG = 0x0,
	DAT_CONNECT_MULTIPATH_FLAG = 0x1,
};

enum dat_close_flags {
	DAT_CLOSE_ABRUPT_FLAG = 0x0,
	DAT_CLOSE_GRACEFUL_FLAG = 0x1,
	DAT_CLOSE_DEFAULT = DAT_CLOSE_ABRUPT_FLAG,
};

struct dat_ep_attr {
	enum dat_service_type service_type;
	u64 max_message_size;
	u64 max_rdma_size;
	enum dat_qos qos;
	enum dat_completion_flags recv_completion_flags;
	enum dat_completion_flags request_completion_flags;
	int max_recv_dtos;
	int max_request_dtos;
	int max_recv_iov;
	int max_request_iov;
	int max_rdma_read_in;
	int max_rdma_read_out;
	int max_rdma_read_iov;
	int max_rdma_write_iov;
};

struct dat_ep_param {
	struct dat_ia *ia_handle;
	enum dat_ep_state ep_state;
	const struct sockaddr *local_ia_address_ptr;
	u64 local_port_qual;
	const struct sockaddr *remote_ia_address_ptr;
	u64 remote_port_qual;
	struct dat_pz *pz_handle;
	struct dat_evd *recv_evd_handle;
	struct dat_evd *request_evd_handle;
	struct dat_evd *connect_evd_handle;
	struct dat_srq *srq_handle;
	struct dat_ep_attr ep_attr;
};

/* What dat_ep_modify() can change. */
enum dat_ep_param_mask {
	DAT_EP_FIELD_PZ_HANDLE = BIT(6),
	DAT_EP_FIELD_RECV_EVD_HANDLE = BIT(7),
	DAT_EP_FIELD_REQUEST_EVD_HANDLE = BIT(8),
	DAT_EP_FIELD_CONNECT_EVD_HANDLE = BIT(9),
	DAT_EP_FIELD_EP_ATTR_SERVICE_TYPE = BIT(12),
	DAT_EP_FIELD_EP_ATTR_MAX_MESSAGE_SIZE = BIT(13),
	DAT_EP_FIELD_EP_ATTR_MAX_RDMA_SIZE = BIT(14),
	DAT_EP_FIELD_EP_ATTR_QOS = BIT(15),
	DAT_EP_FIELD_EP_ATTR_RECV_COMPLETION_FLAGS = BIT(16),
	DAT_EP_FIELD_EP_ATTR_REQUEST_COMPLETION_FLAGS = BIT(17),
	DAT_EP_FIELD_EP_ATTR_MAX_RECV_DTOS = BIT(18),
	DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_DTOS = BIT(19),
	DAT_EP_FIELD_EP_ATTR_MAX_RECV_IOV = BIT(20),
	DAT_EP_FIELD_EP_ATTR_MAX_REQUEST_IOV = BIT(21),
	DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IN = BIT(22),
	DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_OUT = BIT(23),
	DAT_EP_FIELD_EP_ATTR_MAX_RDMA_READ_IOV = BIT(25),
	DAT_EP_FIELD_EP_ATTR_MAX_RDMA_WRITE_IOV = BIT(26),
	DAT_EP_FIELD_EP_ATTR_ALL = 0x6fff000,
};

/* Events for a dispatcher that is NULL are dropped. So may @attr be, for defaults. */
u32 dat_ep_create(struct dat_ia *ia, struct dat_pz *pz,
		  struct dat_evd *recv_evd, struct dat_evd *request_evd,
		  struct dat_evd *connect_evd, const struct dat_ep_attr *attr,
		  struct dat_ep **ep);
u32 dat_ep_create_with_srq(struct dat_ia *ia, struct dat_pz *pz,
			   struct dat_evd *recv_evd,
			   struct dat_evd *request_evd,
			   struct dat_evd *connect_evd, struct dat_srq *srq,
			   const struct dat_ep_attr *attr, struct dat_ep **ep);
u32 dat_ep_modify(struct dat_ep *ep, enum dat_ep_param_mask mask,
		  const struct dat_ep_param *param);
u32 dat_ep_connect(struct dat_ep *ep, const struct sockaddr *remote,
		   u64 conn_qual, u32 timeout, int private_data_size,
		   const void *private_data, enum dat_qos qos,
		   enum dat_connect_flags flags);
u32 dat_ep_dup_connect(struct dat_ep *ep, struct dat_ep *connected, u32 timeout,
		       int private_data_size, const void *private_data,
		       enum dat_qos qos);
u32 dat_ep_free(struct dat_ep *ep);
/* Atomic. */
u32 dat_ep_query(struct dat_ep *ep, struct dat_ep_param *param);
u32 dat_ep_get_status(struct dat_ep *ep, enum dat_ep_state *state,
		      bool *recv_idle, bool *request_idle);
u32 dat_ep_disconnect(struct dat_ep *ep, enum dat_close_flags flags);
u32 dat_ep_reset(struct dat_ep *ep);
u32 dat_ep_post_send(struct dat_ep *ep, int count,
		     const struct dat_lmr_triplet *iov,
		     union dat_context cookie, enum dat_completion_flags flags);
u32 dat_ep_post_recv(struct dat_ep *ep, int count,
		     const struct dat_lmr_triplet *iov,
		     union dat_context cookie, enum dat_completion_flags flags);
u32 dat_ep_post_rdma_read(struct dat_ep *ep, int count,
			  const struct dat_lmr_triplet *iov,
			  union dat_context cookie,
			  const struct dat_rmr_triplet *remote,
			  enum dat_completion_flags flags);
u32 dat_ep_post_rdma_write(struct dat_ep *ep, int count,
			   const struct dat_lmr_triplet *iov,
			   union dat_context cookie,
			   const struct dat_rmr_triplet *remote,
			   enum dat_completion_flags flags);
/* Optional. */
u32 dat_ep_recv_query(struct dat_ep *ep, int *nbufs_allocated,
		      int *bufs_alloc_span);
u32 dat_ep_set_watermark(struct dat_ep *ep, int soft, int hard);

/* Service points, and the requests that come to them */

enum dat_psp_flags {
	DAT_PSP_CONSUMER_FLAG = 0x0,
	DAT_PSP_PROVIDER_FLAG = 0x1, /* each request comes with an endpoint */
};

struct dat_psp_param {
	struct dat_ia *ia_handle;
	u64 conn_qual;
	struct dat_evd *evd_handle;
	enum dat_psp_flags psp_flags;
};

struct dat_rsp_param {
	struct dat_ia *ia_handle;
	u64 conn_qual;
	struct dat_evd *evd_handle;
	struct dat_ep *ep_handle; /* NULL once its request has come */
};

struct dat_cr_param {
	const struct sockaddr *remote_ia_address_ptr;
	u64 remote_port_qual;
	int private_data_size; /* the transport pads it with zeros */
	const void *private_data;
	struct dat_ep *local_ep_handle;
};

u32 dat_psp_create(struct dat_ia *ia, u64 conn_qual, struct dat_evd *evd,
		   enum dat_psp_flags flags, struct dat_sp **psp);
u32 dat_psp_create_any(struct dat_ia *ia, u64 *conn_qual, struct dat_evd *evd,
		       enum dat_psp_flags flags, struct dat_sp **psp);
u32 dat_psp_query(struct dat_sp *psp, struct dat_psp_param *param);
u32 dat_psp_free(struct dat_sp *psp);

/* It takes one request, and refuses the rest until the consumer frees it. */
u32 dat_rsp_create(struct dat_ia *ia, u64 conn_qual, struct dat_ep *ep,
		   struct dat_evd *evd, struct dat_sp **rsp);
u32 dat_rsp_query(struct dat_sp *rsp, struct dat_rsp_param *param);
u32 dat_rsp_free(struct dat_sp *rsp);

/* Success in accepting or rejecting a request frees it. */
u32 dat_cr_query(struct dat_cr *cr, struct dat_cr_param *param);
u32 dat_cr_accept(struct dat_cr *cr, struct dat_ep *ep, int private_data_size,
		  const void *private_data);
u32 dat_cr_reject(struct dat_cr *cr);
u32 dat_cr_handoff(struct dat_cr *cr, u64 conn_qual); /* optional */

/* Interface adapters */

struct dat_provider_info {
	char ia_name[DAT_NAME_MAX_LENGTH];
	u32 dapl_version_major;
	u32 dapl_version_minor;
	bool is_thread_safe;
};

struct dat_ia_attr {
	char adapter_name[DAT_NAME_MAX_LENGTH];
	char vendor_name[DAT_NAME_MAX_LENGTH];
	u32 hardware_version_major;
	u32 hardware_version_minor;
	u32 firmware_version_major;
	u32 firmware_version_minor;
	const struct sockaddr *ia_address_ptr; /* or one of AF_UNSPEC */
	int max_eps;
	int max_dto_per_ep;
	int max_rdma_read_per_ep_in;
	int max_rdma_read_per_ep_out;
	int max_evds;
	int max_evd_qlen;
	int max_iov_segments_per_dto;
	int max_lmrs;
	u64 max_lmr_block_size;
	u64 max_lmr_virtual_address;
	int max_pzs;
	u64 max_message_size;
	u64 max_rdma_size;
	int max_rmrs;
	u64 max_rmr_target_address;
	int max_srqs;
	int max_ep_per_srq;
	int max_recv_per_srq;
	int max_iov_segments_per_rdma_read;
	int max_iov_segments_per_rdma_write;
};

enum dat_iov_ownership {
	DAT_IOV_CONSUMER,
	DAT_IOV_PROVIDER_NOMOD,
	DAT_IOV_PROVIDER_MOD,
};

enum dat_ep_creator_for_psp {
	DAT_PSP_CREATES_EP_NEVER,
	DAT_PSP_CREATES_EP_IFASKED,
	DAT_PSP_CREATES_EP_ALWAYS,
};

struct dat_provider_attr {
	char provider_name[DAT_NAME_MAX_LENGTH];
	u32 dapl_version_major;
	u32 dapl_version_minor;
	enum dat_mem_type lmr_mem_types_supported;
	enum dat_iov_ownership iov_ownership_on_return;
	enum dat_qos dat_qos_supported;
	enum dat_completion_flags completion_flags_supported;
	bool is_thread_safe;
	int max_private_data_size;
	bool supports_multipath;
	enum dat_ep_creator_for_psp ep_creator;
	enum dat_upcall_policy upcall_policy;
	u32 optimal_buffer_alignment;
	bool srq_supported;
	bool srq_ep_pz_difference_supported;
	bool lmr_sync_req;
};

/* If there are more than @max, it fails, and *@count says how many. */
u32 dat_registry_list_providers(int max, int *count,
				struct dat_provider_info *list[]);

/* It makes the asynchronous dispatcher, with upcalls disabled. Closing frees it. */
u32 dat_ia_open(const char *name, int async_min_qlen,
		struct dat_evd **async_evd, struct dat_ia **ia);
/* Any of the results may be NULL. */
u32 dat_ia_query(struct dat_ia *ia, struct dat_evd **async_evd,
		 struct dat_ia_attr *ia_attr,
		 struct dat_provider_attr *provider_attr);
u32 dat_ia_memtype_hint(struct dat_ia *ia, enum dat_mem_type type, u64 length,
			enum dat_mem_optimize_flags optimize,
			u64 *preferred_length, u64 *preferred_alignment);
u32 dat_ia_close(struct dat_ia *ia, enum dat_close_flags flags);

#endif /* DAT_KDAT_H */
