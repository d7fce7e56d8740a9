# SPDX-License-Identifier: GPL-2.0-only
"""Under Secure Boot, the key of DKMS is enrolled as the manual says, and the stack then starts."""

import pexpect
import pytest
from openibd_support import openibd

from bench.programs import rping
from lab import NodeSpec, host, images, manual, qemu
from lab.firmware import Firmware

pytestmark = pytest.mark.full

PASSWORD = "once"
DOWN, ENTER = "\x1b[B", "\r"

# What shim's MokManager shows, and the answer.
DIALOGUE = [
    ("Enroll MOK", DOWN + ENTER),
    ("View key 0", DOWN + ENTER),
    ("Enroll the key(s)?", DOWN + ENTER),
    ("Password:", PASSWORD + ENTER),
    ("Reboot", ENTER),
]


def confirm_at_the_console(firmware):
    program, *arguments = [*host.CONFINED, *qemu.QEMU, *qemu.TCG, "-m", "512", "-serial", "stdio",
                           *qemu.firmware_arguments(firmware)]
    with pexpect.spawn(program, arguments, timeout=600) as console:
        for shown, answer in DIALOGUE:
            console.expect_exact(shown)
            console.send(answer)
        console.expect(pexpect.EOF)


def test_enrolment(new_lab, tmp_path):
    enrol, = manual.inline("docs/install.md", "mokutil")
    firmware = Firmware(tmp_path / "firmware")
    image = images.with_weft().install("secure-boot", ["mokutil"])

    def boot():
        lab = new_lab([NodeSpec(stack=None, image=image, firmware=firmware)], boot="system")
        assert "SecureBoot enabled" in lab.nodes[0].run("mokutil --sb-state").stdout
        return lab, lab.nodes[0]

    lab, node = boot()
    assert node.loaded_stack() is None
    assert enrol in openibd(node, "start", 1).stderr
    assert enrol in node.run("weft-doctor", check=False).stdout
    node.run(f"printf '%s\\n' {PASSWORD} {PASSWORD} | {enrol}")
    node.run("mokutil --timeout -1")  # Or shim waits only 10 s for a key to be pressed.
    lab.kill(node)

    confirm_at_the_console(firmware)

    _, node = boot()
    assert node.loaded_stack() == "weft"
    node.run("ulimit -l unlimited; weft-doctor")
    rping(node, node, node.addr, count=3)
