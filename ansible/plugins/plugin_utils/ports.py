# SPDX-License-Identifier: GPL-2.0-only
"""Check a node's ports, and choose the port, GID and address that its tests use."""

from typing import Optional, Sequence

from .records import Endpoint, Port, Problem, Settings, problem


def _name(port: Port) -> str:
    return f"{port['device']}/{port['number']}"


def _names(ports: Sequence[Port]) -> str:
    return ", ".join(map(_name, ports))


def _is_wanted(port: Port, settings: Settings) -> bool:
    return (settings["device"] in ("", port["device"])
            and settings["device_port"] in (0, port["number"])
            and _name(port) not in settings["ignore_ports"])


def _inactive(port: Port) -> Problem:
    netdev = port["parent"] or next((gid["netdev"] for gid in port["gids"]), "")
    if port["state"] in ("INIT", "ARMED"):
        step = "check that a subnet manager runs"
    elif port["parent"] and port["link_layer"] == "InfiniBand":
        step = "check that weft-switchd runs at SOFT_IB_SWITCH, and read its log"
    elif netdev:
        step = f"check the cable and \"ip link show {netdev}\""
    else:
        step = "check the cable and the switch port"
    return problem(f"port {_name(port)} is {port['state']}",
                   f"{step}; if the port is unused, list it in accept_ignore_ports")


def _endpoint(port: Port, settings: Settings) -> Optional[Endpoint]:
    chosen = next((gid for gid in port["gids"] if gid["index"] == settings["gid_index"]), None)
    if settings["gid_index"] >= 0 and not chosen:
        return None

    if port["link_layer"] == "InfiniBand":
        ipoib = next((gid for gid in port["gids"]
                      if gid["ipv4"] and settings["address"] in ("", gid["ipv4"])), None)
        address = ipoib["ipv4"] if ipoib else settings["address"]
        if not address:
            return None
        return {"device": port["device"], "port": port["number"], "address": address,
                "gid_index": chosen["index"] if chosen else None,
                "netdev": ipoib["netdev"] if ipoib else "", "mtu": ipoib["mtu"] if ipoib else ""}

    # perftest's own handshake needs IPv4, even if the chosen GID is an IPv6 one.
    candidates = [chosen] if chosen and chosen["ipv4"] else [
        gid for gid in port["gids"] if gid["ipv4"] and gid["type"] == "RoCE v2"]
    gid = next((gid for gid in candidates if settings["address"] in ("", gid["ipv4"])), None)
    if not gid:
        return None
    return {"device": port["device"], "port": port["number"], "address": gid["ipv4"],
            "gid_index": (chosen or gid)["index"], "netdev": gid["netdev"], "mtu": gid["mtu"]}


def _unusable(active: Sequence[Port], settings: Settings) -> Problem:
    if not settings["address"] and all(port["link_layer"] == "InfiniBand" for port in active):
        return problem(f"the address of InfiniBand port {_names(active)} is not known",
                       "give its IPoIB interface an IPv4 address, or set accept_address")
    wanted = [f"GID {settings['gid_index']}"] if settings["gid_index"] >= 0 else []
    wanted += [f"the address {settings['address']}"] if settings["address"] else []
    if wanted:
        return problem(f"no active port ({_names(active)}) has {' with '.join(wanted)}",
                       "compare accept_gid_index and accept_address with \"ibv_devinfo -v\"")
    return problem(f"no active port ({_names(active)}) has a RoCEv2 GID with an IPv4 address",
                   "give the port's network interface an IPv4 address")


def infiniband(ports: Sequence[Port], settings: Settings) -> Optional[Port]:
    """The port that management packets are tested on, which need not be the endpoint's."""
    return next((port for port in ports if _is_wanted(port, settings)
                 and (port["link_layer"], port["state"]) == ("InfiniBand", "ACTIVE")), None)


def choose(ports: Sequence[Port], settings: Settings) -> tuple[Optional[Endpoint], list[Problem]]:
    """The endpoint, if there is one, and whatever is wrong with the ports."""
    if not ports:
        return None, [problem("there is no RDMA device",
                              "run \"openibd start\"; for Soft-RoCE, first set RXE_NETDEVS in "
                              "/etc/infiniband/openib.conf")]
    wanted = [port for port in ports if _is_wanted(port, settings)]
    if not wanted:
        return None, [problem(f"the settings exclude every port ({_names(ports)})",
                              "correct accept_device, accept_device_port or accept_ignore_ports")]

    problems = [_inactive(port) for port in wanted if port["state"] != "ACTIVE"]
    active = [port for port in wanted if port["state"] == "ACTIVE"]
    endpoint = next(filter(None, (_endpoint(port, settings) for port in active)), None)
    if active and not endpoint:
        problems.append(_unusable(active, settings))
    return endpoint, problems
