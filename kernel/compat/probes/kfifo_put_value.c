// SPDX-License-Identifier: GPL-2.0-only
/* kfifo_put() takes a value, not a pointer to it. */
#include <linux/kfifo.h>

struct item {
	int value;
};

DEFINE_KFIFO(fifo, struct item, 2);

int probe(struct item item)
{
	return kfifo_put(&fifo, item);
}
