# SPDX-License-Identifier: GPL-2.0-only
# The test adds the headers, Weft's symbol versions, and the example of docs/dapl.md.
modules:
	cp -R --preserve=timestamps . $(OUT)
	$(MAKE) -C $(KDIR) M=$(OUT) KBUILD_EXTRA_SYMBOLS=$(OUT)/weft.symvers modules
