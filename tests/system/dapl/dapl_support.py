# SPDX-License-Identifier: GPL-2.0-only
"""What the tests of kDAPL ask for, and what must be left afterwards."""

import re

from lab.dapl import PATIENCE

# Every operation, begun by each side, of sizes that are not whole packets.
EVERYTHING = ("client SR 4096 2 server RW 10000 server RR 256 3 client RW 512 4 client RR 70001 "
              "server SR 255")
ARRIVES_AT_CLIENT = 10000 + 70001 + 255
ARRIVES_AT_SERVER = 4096 * 2 + 256 * 3 + 512 * 4

FOREVER = "-i 1000000000"


def validated(output):
    return int(re.findall(r"Validated (\d+) bytes", output)[-1])


def assert_nothing_is_left(node):
    """No thread, connection or memory region. IPoIB and the MAD layer have QPs of their own."""
    node.wait_for("! pgrep -x kdapltest && ! for kind in cm_id qp cq mr pd; do "
                  "rdma resource show $kind; done | grep -E 'dat_provider|weft_conn'", PATIENCE)
