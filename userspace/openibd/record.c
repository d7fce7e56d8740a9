// SPDX-License-Identifier: GPL-2.0-only
#include <errno.h>
#include <stdio.h>
#include <stdlib.h>
#include <string.h>
#include <sys/stat.h>
#include <unistd.h>

#include "pretend.h"
#include "record.h"
#include "sysfs.h"

#define JOURNAL RUN_DIR "/journal"
#define NETDEVS RUN_DIR "/netdevs"

/* A reader finds the old file or the new one, whenever we are killed. */
static void put(const char *path, const char *text)
{
	int err;

	if (pretending)
		return;
	err = sysfs_write(text, RUN_DIR "/new");
	if (!err && rename(RUN_DIR "/new", path))
		err = -errno;
	if (err)
		say("note: cannot write %s: %s", path, strerror(-err));
}

static void drop(const char *path)
{
	if (!pretending)
		unlink(path);
}

static const char *mark_of(const struct nldev_device *link)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), RUN_DIR "/%s.link", link->name);
	return path;
}

static const char *file_of(const char *netdev)
{
	static char path[PATH_MAX];

	snprintf(path, sizeof(path), NETDEVS "/%s", netdev);
	return path;
}

/* The mark holds the device's index, which a later namesake cannot have. */
void record_link_as_ours(const struct nldev_device *link)
{
	char index[16];

	snprintf(index, sizeof(index), "%u\n", link->index);
	put(mark_of(link), index);
}

bool record_link_is_ours(const struct nldev_device *link)
{
	return sysfs_read_number("%s", mark_of(link)) == link->index;
}

void record_forget_link(const struct nldev_device *link)
{
	drop(mark_of(link));
}

/* Each line is TYPE/NETDEV/NAME/SWITCH, since no name can have a slash. */
void record_open_journal(const struct nldev_devices *owed)
{
	char *text = xasprintf("%s", "");

	for (size_t i = 0; i < owed->count; i++) {
		const struct nldev_device *link = &owed->item[i];
		char *more = xasprintf("%s%s/%s/%s/%s\n", text,
				       link->soft_ib ? "ib" : "roce",
				       link->rxe_netdev, link->name,
				       link->ib_switch);

		free(text);
		text = more;
	}
	put(JOURNAL, text);
	free(text);
}

bool record_read_journal(struct nldev_devices *owed)
{
	FILE *file = fopen(JOURNAL, "re");
	char line[256], type[8];

	if (!file)
		return false;
	while (fgets(line, sizeof(line), file)) {
		struct nldev_device link = { 0 };

		if (sscanf(line, "%7[^/]/%15[^/]/%63[^/]/", type,
			   link.rxe_netdev, link.name) != 3)
			continue;
		line[strcspn(line, "\n")] = '\0';
		snprintf(link.ib_switch, sizeof(link.ib_switch), "%s",
			 strrchr(line, '/') + 1);
		link.soft_ib = !strcmp(type, "ib");
		*list_append(owed) = link;
	}
	fclose(file);
	return true;
}

void record_close_journal(void)
{
	drop(JOURNAL);
}

void record_netdev(const char *netdev, const char *file)
{
	char *absolute = realpath(file, NULL);

	if (absolute && netdev[0] && !pretending) {
		mkdir(NETDEVS, 0755);
		put(file_of(netdev), absolute);
	}
	free(absolute);
}

bool record_read_netdev(const char *netdev, char file[PATH_MAX])
{
	return !strchr(netdev, '/') &&
	       !sysfs_read(file, PATH_MAX, "%s", file_of(netdev));
}

void record_forget_netdevs(void)
{
	struct sysfs_dir all = sysfs_list(NETDEVS);

	for (int i = 0; i < all.count; i++)
		drop(file_of(all.entry[i]->d_name));
	sysfs_dir_free(&all);
}
