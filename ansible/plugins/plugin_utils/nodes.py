# SPDX-License-Identifier: GPL-2.0-only
"""Judge a node by what node_info found, and by whether it keeps answering."""

from typing import Any, Mapping, Optional, Sequence, cast

from . import ports
from .checks import INFINIBAND_PROGRAMS, PACKAGES, RDS_PROGRAMS, Dapl, Nfs
from .records import Node, Port, Problem, Settings, TaskResult, problem

_WEFT_SUFFIX = "-weft"


def _settings(variables: Mapping[str, Any]) -> Settings:
    """An argument spec checks that "1" would make an int, but leaves it a string."""
    settings = {}
    for name, kind in Settings.__annotations__.items():
        value = variables[name]
        if kind == list[str]:
            settings[name] = value.split(",") if isinstance(value, str) else list(value)
        else:
            settings[name] = kind(value)
    return cast(Settings, settings)


def _weft_version(module_version: str) -> Optional[str]:
    if module_version.endswith(_WEFT_SUFFIX):
        return module_version.removesuffix(_WEFT_SUFFIX)
    return None


def _stack(modules: Mapping[str, str]) -> str:
    versions = {_weft_version(version) for version in modules.values()} or {None}
    return " + ".join(sorted(f"weft {version}" if version else "inbox" for version in versions))


def _stack_problems(info: TaskResult, settings: Settings) -> list[Problem]:
    expected = settings["stack"]
    if expected == "weft" and not info["modules"]:
        return [problem("none of Weft's modules is loaded",
                        "install the package weft, and run \"openibd start\"")]
    if expected == "auto":
        expected = "weft" if info["installed"] or settings["version"] else "any"
    wanted = settings["version"] or info["installed"]

    problems = []
    for module, module_version in info["modules"].items():
        version = _weft_version(module_version)
        if expected == "weft" and not version:
            problems.append(problem(
                f"{module} is inbox's, but Weft's is expected",
                f"check that \"dkms status\" lists weft for {info['kernel']}, and run "
                "\"openibd restart\"; or set accept_stack=inbox"))
        elif expected == "inbox" and version:
            problems.append(problem(
                f"{module} is Weft's, but inbox's is expected",
                "remove the package weft-dkms and reload the module; or set accept_stack=weft"))
        elif expected == "weft" and wanted and version != wanted:
            problems.append(problem(
                f"{module} is version {version}, but {wanted} is expected",
                "run \"openibd restart\" to load the installed version"
                if wanted == info["installed"] else
                f"install Weft {wanted}, and run \"openibd restart\""))
    return problems


def _no_rds(info: TaskResult) -> str:
    if "rds" not in info["modules"]:
        return "RDS is not loaded; RDS_LOAD=yes in openib.conf loads it"
    return "the RDS tools are missing" if RDS_PROGRAMS & set(info["missing"]) else ""


def _no_nfs(info: TaskResult) -> str:
    if not info["root"]:
        return "it takes root; run Ansible with --become"
    return f"{Nfs.program} is not installed" if Nfs.program in info["missing"] else ""


def _no_dapl(info: TaskResult) -> str:
    if "ib_dat_provider" not in info["modules"]:
        return "kernel DAPL is not loaded; DAPL_LOAD=yes in openib.conf loads it"
    if not info["root"]:
        return "it takes root; run Ansible with --become"
    return f"{Dapl.program} is not installed" if Dapl.program in info["missing"] else ""


def _no_infiniband(info: TaskResult, port: Optional[Port]) -> str:
    if not port:
        return "there is no active InfiniBand port"
    if not info["root"]:
        return "it takes root; run Ansible with --become"
    if "ib_umad" not in info["modules"]:
        return "ib_umad is not loaded; UMAD_LOAD=yes in openib.conf loads it"
    missing = INFINIBAND_PROGRAMS & set(info["missing"])
    return "infiniband-diags is not installed" if missing else ""


def _task_problem(result: TaskResult) -> Optional[Problem]:
    message = " ".join(str(result.get("msg", "")).split())
    if result.get("unreachable"):
        return problem(f"it is unreachable: {message}",
                       "check that it is up, and that you can log in to it with ssh")
    if result.get("failed"):
        return problem(f"a task failed on it: {message}",
                       "see that task's error above; if it timed out, look at the node's console")
    return None


def absent(name: str, why: Problem) -> Node:
    """A node of which nothing is known."""
    return {"name": name, "kernel": "", "stack": "", "settings": None, "endpoint": None,
            "nfs": None, "infiniband": None, "no_rds": "", "no_nfs": "", "no_infiniband": "",
            "no_dapl": "", "problems": [why]}


def judge(info: TaskResult, name: str, variables: Mapping[str, Any]) -> Node:
    failure = _task_problem(info)
    if failure:
        return absent(name, failure)
    settings = _settings(variables)
    endpoint, port_problems = ports.choose(info["ports"], settings)
    infiniband = ports.infiniband(info["ports"], settings)
    lacks = [program for program in info["missing"]
             if program not in (Dapl.program, Nfs.program, *INFINIBAND_PROGRAMS)]
    missing = [problem(f"{program} is not installed", f"install the package {PACKAGES[program]}")
               for program in lacks
               if program not in RDS_PROGRAMS or "rds" in info["modules"]]
    return {
        "name": name,
        "kernel": info["kernel"],
        "stack": _stack(info["modules"]) if info["modules"] or info["ports"] else "",
        "settings": settings,
        "endpoint": None if set(lacks) - RDS_PROGRAMS else endpoint,
        "nfs": info["nfs"],
        "infiniband": infiniband,
        "no_rds": _no_rds(info),
        "no_nfs": _no_nfs(info),
        "no_dapl": _no_dapl(info),
        "no_infiniband": _no_infiniband(info, infiniband),
        "problems": _stack_problems(info, settings) + port_problems + missing,
    }


def drop_if_lost(node: Node, results: Sequence[TaskResult]) -> Node:
    """Take a node that stopped answering out of later rounds, which would each wait for it."""
    failure = next(filter(None, map(_task_problem, results)), None)
    if not failure:
        return node
    dropped = cast(Node, dict(node))
    dropped["endpoint"] = None
    dropped["problems"] = [*node["problems"], failure]
    return dropped
