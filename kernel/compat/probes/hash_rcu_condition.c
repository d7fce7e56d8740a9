// SPDX-License-Identifier: GPL-2.0-only
/* An RCU walk of a hash table may name a lock that also protects it. */
#include <linux/hashtable.h>

struct entry {
	struct hlist_node node;
};

DEFINE_HASHTABLE(table, 1);

void *probe(struct entry *entry)
{
	hash_for_each_possible_rcu(table, entry, node, 0, true)
		break;
	return entry;
}
