# SPDX-License-Identifier: GPL-2.0-only
Name:           base-system
Version:        9
Release:        1
Summary:        For tests: the names of what RHEL has, and a Debian root has too
License:        GPL-2.0-only

# Packages of RHEL and EPEL.
Provides:       chkconfig dkms gcc infiniband-diags iproute kmod libibverbs-utils
Provides:       librdmacm-utils make openssl perftest rdma-core
Provides:       /bin/sh /bin/bash rtld(GNU_HASH)

# What programs that are built on Debian 12 ask for.
Provides:       libc.so.6()(64bit) libm.so.6()(64bit) libz.so.1()(64bit)
Provides:       libjansson.so.4()(64bit) libjansson.so.4(libjansson.so.4)(64bit)
Provides:       libkmod.so.2()(64bit) libkmod.so.2(LIBKMOD_5)(64bit)
Provides:       libmnl.so.0()(64bit) libmnl.so.0(LIBMNL_1.0)(64bit)
Provides:       libmnl.so.0(LIBMNL_1.2)(64bit)
Provides:       %{lua: for _, v in ipairs({"2.5", "3", "3.2", "3.4"}) do
                    print("libc.so.6(GLIBC_2." .. v .. ")(64bit) ") end
                for v = 4, 36 do print("libc.so.6(GLIBC_2." .. v .. ")(64bit) ") end}

%description
It has no file.

%files
