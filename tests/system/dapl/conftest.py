# SPDX-License-Identifier: GPL-2.0-only
from contextlib import ExitStack

import pytest

from lab import dapl, infiniband
from lab.fixtures import require

pytest.register_assert_rewrite("dapl_support")


@pytest.fixture
def cleanup():
    with ExitStack() as stack:
        yield stack


@pytest.fixture
def dapl_lab(cluster, cleanup):
    """A cluster whose test ends with kDAPL unloaded, which shows that nothing holds it."""
    def make(*stacks, **options):
        lab = cluster(*stacks, **options)
        dapl.install(lab)
        cleanup.callback(lab.each, dapl.unload)
        cleanup.callback(lab.kill_jobs)
        return lab

    return make


@pytest.fixture
def roce(dapl_lab):
    """kdapltest on two nodes."""
    return [dapl.Kdapltest(node) for node in dapl_lab("weft", "weft").nodes]


@pytest.fixture
def plug(cleanup, kernel):
    """Puts a lab on soft InfiniBand. Gives kdapltest on each node, and opensm."""
    def make(lab):
        require(kernel, "rxe")
        cleanup.callback(lab.each, infiniband.unplug)
        cleanup.callback(lab.kill_jobs)
        infiniband.Switch(lab)
        opensm = infiniband.bring_up(lab)
        return [dapl.Kdapltest(node, f"{infiniband.DEVICE}a", infiniband.ipoib_address(node))
                for node in lab.nodes], opensm

    return make
