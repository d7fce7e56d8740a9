// SPDX-License-Identifier: GPL-2.0-only
/* process_mad() takes whole MADs, and no size of the one that came. */
#include <rdma/ib_verbs.h>

int probe(const struct ib_device_ops *ops)
{
	return ops->process_mad(NULL, 0, 1, NULL, NULL, NULL, NULL, NULL, NULL);
}
