# SPDX-License-Identifier: GPL-2.0-only
"""The filters of the roles. They are private to the collection."""

from typing import Callable

from ..plugin_utils import checks, conf, health, nodes, pairs, proof, schedule


class FilterModule:
    def filters(self) -> dict[str, Callable[..., object]]:
        return {
            "match": schedule.match,
            "programs": checks.programs,
            "commands": checks.commands,
            "nfs_commands": checks.nfs_commands,
            "judge_node": nodes.judge,
            "drop_if_lost": nodes.drop_if_lost,
            "watched": health.watched,
            "judge_health": health.judge,
            "judge_pair": pairs.judge,
            "node_faults": proof.faults,
            "witnesses": proof.witnesses,
            "pair_faults": proof.pair_faults,
            "conf_lines": conf.lines,
        }
