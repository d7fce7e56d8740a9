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
FOLDERS := $(sort $(shell ./select-modules $(KDIR)/.config | cut -d' ' -f1))
JOBS = $(if $(filter -j%,$(MAKEFLAGS)),,-j$(shell nproc))

modules:
	$(if $(FOLDERS),,$(error $(KDIR) cannot have any module of Weft))
	mkdir -p $(BUILD)
	cp -R --preserve=timestamps Kbuild compat $(FOLDERS) $(BUILD)
	+compat/probe $(KDIR) $(BUILD) $(JOBS)
	$(MAKE) $(JOBS) -C $(KDIR) M=$(BUILD) WEFT_VERSION=$(WEFT_VERSION) \
		WEFT_FOLDERS='$(FOLDERS)' \
		WEFT_WERROR=$(WERROR) WEFT_FAULTS=$(FAULTS) $(CHECK_FLAGS) modules
	cp $(FOLDERS:%=$(BUILD)/%/*.ko) $(OUT)
	sed -n '/\<dat_/p' $(BUILD)/Module.symvers >$(OUT)/Module.symvers

clean:
	rm -rf $(BUILD) $(OUT)/*.ko $(OUT)/Module.symvers

.PHONY: modules clean
