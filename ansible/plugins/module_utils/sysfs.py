# SPDX-License-Identifier: GPL-2.0-only
"""What sysfs says of a node's RDMA modules, ports and error counters."""

import fcntl
import ipaddress
import re
import socket
from pathlib import Path
from typing import Any, Dict, List, Tuple

# The modules that Weft has its own of.
SHADOWED_MODULES = ("ib_dat_provider", "ib_umad", "rdma_rxe", "rds", "rds_rdma", "rds_tcp",
                    "svcrdma")

# What only damage counts. Drops and retries are left out, since load alone causes them.
_ERRORS = (
    "counters/excessive_buffer_overrun_errors", "counters/link_downed",
    "counters/link_error_recovery", "counters/local_link_integrity_errors",
    "counters/port_rcv_errors", "counters/port_rcv_remote_physical_errors",
    "counters/symbol_error", "hw_counters/drop_icrc", "hw_counters/drop_malformed",
    "hw_counters/link_downed", "hw_counters/rx_icrc_encapsulated")
_NETDEV_ERRORS = ("rx_crc_errors", "rx_frame_errors", "tx_carrier_errors")

_SIOCGIFADDR = 0x8915
_IFREQ_SIZE = 40


def read(path: Path) -> str:
    """An attribute, or "" if it has no value: reading an unused one fails."""
    try:
        return path.read_text().strip()
    except OSError:
        return ""


def _in_order(directory: Path) -> List[Path]:
    """The entries of a directory, with rxe2 before rxe10."""
    return sorted(directory.glob("*"),
                  key=lambda path: re.sub(r"\d+", lambda n: n.group().zfill(10), path.name))


def modules(sysfs: Path) -> Dict[str, str]:
    """The version of each shadowed module that is loaded. Inbox's have none."""
    return {name: read(sysfs / "module" / name / "version")
            for name in SHADOWED_MODULES if (sysfs / "module" / name).is_dir()}


def _ipv4_of(netdev: str) -> str:
    with socket.socket(socket.AF_INET, socket.SOCK_DGRAM) as udp:
        try:
            request = fcntl.ioctl(udp, _SIOCGIFADDR, netdev.encode().ljust(_IFREQ_SIZE, b"\0"))
        except OSError:
            return ""
    return socket.inet_ntoa(request[20:24])


def _ipoib(sysfs: Path, gid: str) -> Tuple[str, str]:
    """The first IPoIB interface of a GID that has an IPv4 address, and that address."""
    for netdev in _in_order(sysfs / "class/net"):
        if read(netdev / "address").replace(":", "").endswith(gid.replace(":", "")):
            ipv4 = _ipv4_of(netdev.name)
            if ipv4:
                return netdev.name, ipv4
    return "", ""


def _gids(sysfs: Path, port: Path) -> List[Dict[str, Any]]:
    gids = []
    for entry in _in_order(port / "gids"):
        text = read(entry)
        if not text.strip("0:"):
            continue
        if read(port / "link_layer") == "InfiniBand":
            netdev, ipv4 = _ipoib(sysfs, text)
        else:
            netdev = read(port / "gid_attrs/ndevs" / entry.name)
            ipv4 = str(ipaddress.IPv6Address(text).ipv4_mapped or "")
        gids.append({
            "index": int(entry.name),
            "type": read(port / "gid_attrs/types" / entry.name),
            "ipv4": ipv4,
            "netdev": netdev,
            "mtu": read(sysfs / "class/net" / netdev / "mtu") if netdev else "",
        })
    return gids


def ports(sysfs: Path) -> List[Dict[str, Any]]:
    """Every port of every RDMA device, with the GIDs that are in use."""
    return [{
        "device": device.name,
        "number": int(port.name),
        "state": read(port / "state").partition(": ")[2],
        "link_layer": read(port / "link_layer"),
        "lid": int(read(port / "lid") or "0", 0),
        "sm_lid": int(read(port / "sm_lid") or "0", 0),
        "guid": read(device / "node_guid").replace(":", ""),
        "rate": float(read(port / "rate").partition(" ")[0] or "0"),
        "model": read(device / "board_id"),
        "firmware": read(device / "fw_ver"),
        "parent": read(device / "parent"),
        "gids": _gids(sysfs, port),
    } for device in _in_order(sysfs / "class/infiniband") for port in _in_order(device / "ports")]


def error_counters(sysfs: Path) -> Dict[str, Dict[str, int]]:
    """Those that each port and its netdev have, by DEVICE/PORT and by the file."""
    counters = {}
    for port in sysfs.glob("class/infiniband/*/ports/*"):
        netdev = read(port / "gid_attrs/ndevs/0")
        files = [port / name for name in _ERRORS] + [
            sysfs / "class/net" / netdev / "statistics" / name for name in _NETDEV_ERRORS]
        counters["%s/%s" % (port.parents[1].name, port.name)] = {
            str(path): int(text) for path, text in zip(files, map(read, files)) if text.isdecimal()}
    return counters
