# SPDX-License-Identifier: GPL-2.0-only
#
# make KDIR=<kernel build tree> OUT=<folder>     leaves OUT/*.ko, and the symbol
#                                                versions for consumers of kDAPL
#
#   WEFT_VERSION   needed when this folder is built alone, as DKMS does
#   WERROR=1       a warning fails the build
#   FAULTS=1       for tests: failures can be injected through debugfs
#   CHECK_FLAGS    passed to kbuild, such as "C=1 W=1"
#
# Older kbuilds write beside the sources, so the build runs on a copy in OUT.

KDIR ?= /lib/modules/$(shell uname -r)/build
WEFT_VERSION ?= $(shell ../scripts/version)

ifeq ($(OUT),)
$(error name a folder for the modules: make OUT=DIR)
endif
ifneq ($(words $(abspath $(OUT)) $(KDIR)),2)
$(error kbuild cannot work in a path with a space; choose another OUT or KDIR)
endif
ifeq ($(wildcard $(KDIR)/Module.symvers),)
$(error $(KDIR) has no Module.symvers; install that kernel's headers, or build it)
endif

BUILD := $(abspath $(OUT))/build
LOG := $(BUILD)/make.log
SELECT := ./select-modules $(KDIR)/.config
FOLDERS := $(sort $(shell $(SELECT) 2>/dev/null | cut -d' ' -f1))
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

SHELL := bash
.SHELLFLAGS := -o pipefail -c

modules:
	@test -n '$(FOLDERS)' || { $(SELECT); false; }
	mkdir -p $(BUILD)
	cp -R --preserve=timestamps Kbuild compat $(FOLDERS) $(BUILD)
	+compat/probe $(KDIR) $(BUILD) $(JOBS)
	@{ $(MAKE) $(JOBS) -C $(KDIR) M=$(BUILD) WEFT_VERSION=$(WEFT_VERSION) \
		WEFT_FOLDERS='$(FOLDERS)' \
		WEFT_WERROR=$(WERROR) WEFT_FAULTS=$(FAULTS) $(CHECK_FLAGS) modules; } 2>&1 | tee $(LOG) || \
		{ echo "weft: the build failed; its output is in $(LOG)" >&2; false; }
	cp $(FOLDERS:%=$(BUILD)/%/*.ko) $(OUT)
	sed -n '/\<dat_/p' $(BUILD)/Module.symvers >$(OUT)/Module.symvers
	@echo "weft: built in $(abspath $(OUT)):" $$($(SELECT) 2>/dev/null | cut -d' ' -f2)
	@$(SELECT) 2>&1 >/dev/null

clean:
	rm -rf $(BUILD) $(OUT)/*.ko $(OUT)/Module.symvers

.PHONY: modules clean
