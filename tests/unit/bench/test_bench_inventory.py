# SPDX-License-Identifier: GPL-2.0-only
"""From a user's inventory to two ssh commands. tests/system/openibd runs them."""

import pytest

from bench.inventory import two_hosts
from bench.machine import ssh_command
from lab import LabError

INVENTORY = """
[rack]
a ansible_host=192.0.2.1 ansible_port=2222
b
[spare]
c
[rack:vars]
ansible_user=admin
"""


@pytest.fixture
def inventory(tmp_path):
    path = tmp_path / "my hosts"
    path.write_text(INVENTORY)
    return path


def test_hosts_come_in_order_with_their_groups_variables(inventory):
    hosts = two_hosts(inventory, ["c", "a"])
    assert [ssh_command(*each)[6:] for each in hosts.items()] == [
        ["--", "c"], ["-l", "admin", "-p", "2222", "--", "192.0.2.1"]]


@pytest.mark.parametrize("names, message", [
    (None, "two hosts, not 3"), (["a", "a"], "two hosts, not 1"), (["a", "z"], "no host 'z'")])
def test_anything_but_two_hosts_is_refused(inventory, names, message):
    with pytest.raises(LabError, match=message):
        two_hosts(inventory, names)


def test_a_bad_inventory_is_refused(inventory):
    with pytest.raises(LabError, match="there is no inventory"):
        two_hosts(inventory.with_name("missing"), None)
    inventory.write_text("[rack\na\nb\n")
    with pytest.raises(LabError, match="Unable to parse"):
        two_hosts(inventory, None)


def test_a_template_is_not_taken_for_text():
    with pytest.raises(LabError, match="a: ansible_user is a template"):
        ssh_command("a", {"ansible_user": "{{ admin }}"})
