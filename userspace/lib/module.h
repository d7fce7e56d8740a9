/* SPDX-License-Identifier: GPL-2.0-only */
/* Kernel modules: whose is loaded, whose is installed, loading, unloading. */
#ifndef WEFT_MODULE_H
#define WEFT_MODULE_H

#include <stdbool.h>
#include <time.h>

#define MODULE_ENROL_ADVICE                                                      \
	"enrol the key of DKMS with \"mokutil --import /var/lib/dkms/mok.pub\" " \
	"(on Ubuntu, /var/lib/shim-signed/mok/MOK.der), and reboot"

enum module_origin {
	MODULE_ABSENT,
	MODULE_INBOX,
	MODULE_WEFT,
};

struct module_copy {
	enum module_origin origin;
	char version[64];    /* most inbox modules have none */
	char srcversion[32]; /* tells two builds of one version apart */
	/* Of a file. */
	bool in_tree; /* it was built with the kernel */
	time_t installed_at;
	char signer[128]; /* empty if it is not signed */
};

/* Any kernel that has one of Weft's modules has this one. */
#define MODULE_WEFT_BASE "ib_umad"

/* The copy in the running kernel. */
struct module_copy module_loaded(const char *name);

/* The copy that module_load() would pick. */
struct module_copy module_installed(const char *name);

/* The same for another kernel, given its release. */
struct module_copy module_installed_for(const char *release, const char *name);

/* Whether @loaded is there, and module_load() would pick another copy. */
bool module_is_outdated(const char *name, const struct module_copy *loaded);

/* Whether the running kernel loads only what it has a key for. */
bool module_signatures_are_enforced(void);

/* Whether anything but other modules has a reference to it. */
bool module_is_pinned(const char *name);

/* As modprobe(8) and rmmod(8) do. Return 0 or -errno; -EAGAIN if pinned. */
int module_load(const char *name);
int module_unload(const char *name);

/* As insmod(8) does, with the kernel's own copy, which is in kernel/@folder. */
int module_load_inbox(const char *name, const char *folder);

#endif
