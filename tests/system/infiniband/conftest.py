# SPDX-License-Identifier: GPL-2.0-only
import socket
from contextlib import ExitStack, closing

import pytest

from lab import infiniband
from lab.network import Network
from lab.soft_port import SoftPort

pytest.register_assert_rewrite("infiniband_support")


@pytest.fixture
def fabric(cluster, tmp_path):
    """Plugs nodes into a switch. Unless told not to, the first runs opensm, and all are active."""
    from infiniband_support import Fabric

    def make(count=2, tree=None, opensm="", listen=None, **options):
        lab = cluster(*["weft"] * count, **options)
        cleanup.callback(lab.each, infiniband.unplug)
        cleanup.callback(lab.kill_jobs)
        made = Fabric(lab, infiniband.Switch(lab, tree and tree.write(tmp_path / "topology"),
                                             f"--listen {listen}" if listen else ""))
        lab.each(infiniband.plug)
        if opensm is not None:
            made.start_opensm(opensm)
        return made

    with ExitStack() as cleanup:
        yield make


class Bench:
    """A switch and ports in a namespace, with no guest."""

    def __init__(self, network, cleanup, folder):
        self._network, self._cleanup, self._folder = network, cleanup, folder

    def start(self, tree=None, options=""):
        self.switch = self._cleanup.enter_context(infiniband.Switch(
            self._network, tree and tree.write(self._folder / "topology"), options))
        return self.switch

    def port(self, guid, name=""):
        return SoftPort(self._cleanup.enter_context(self._network.new_socket(socket.SOCK_DGRAM)),
                        guid, name or f"node{guid}")


@pytest.fixture
def bench(tmp_path):
    with closing(Network(0)) as network, ExitStack() as cleanup:
        network.connect()
        yield Bench(network, cleanup, tmp_path)
