# SPDX-License-Identifier: GPL-2.0-only
"""Which pairs of a rail are bad: those that failed, are too slow, or have no result."""

import math
from itertools import compress
from typing import Optional

from .baseline import Earlier
from .checks import CHECKS
from .records import Policy, Problem, problem
from .results import Results

_SLOW_STEP = ("run the commands by hand; look for other load on the nodes, for errors and "
              "retries in \"rdma statistic\", and at each cable and switch port on the path")


class Assessment:
    """bad has the bad rows of each check. Those in untested have a node or a rail to blame."""

    def __init__(self, results: Results, policy: Policy, earlier: Optional[Earlier]) -> None:
        self.results, self._policy, self._earlier = results, policy, earlier
        self.slow = {name: self._outliers(name) for name in results.figures}
        self.bad = {name: set(self.slow.get(name, ())) for name in results.checks}
        for row, problems in results.problems.items():
            for name in problems:
                self.bad[name].add(row)

        self.unfit = {node["name"] for node in results.nodes
                      if results.name not in node["endpoints"]}
        self.untested: set[int] = set()
        self._find_gaps()
        self.failed = self.untested.union(*self.bad.values())

    def _find_gaps(self) -> None:
        """What has no record has not passed. A pair that has failed runs nothing more."""
        results = self.results
        seen = set(results.problems)
        for name, values in results.values.items():
            for row in compress(range(len(results)), map(math.isnan, values)):
                if name in results.due[row] and row not in seen:
                    seen.add(row)
                    excused = not (results.rail["usable"]
                                   and self.unfit.isdisjoint(results.ends(row)))
                    (self.untested if excused else self.bad[name]).add(row)

    def _bounds(self, name: str) -> list[tuple[float, str]]:
        """The worst values that pass, and what each is. A limit of 0 is none."""
        policy, median = self._policy, self.results.medians.get(name, 0)
        if CHECKS[name].lower_is_better:
            absolute, variable = policy["max_latency"], "accept_max_latency"
            ratio = policy["max_latency_ratio"]
        else:
            absolute, variable = policy["min_bandwidth"], "accept_min_bandwidth"
            ratio = policy["min_bandwidth_ratio"]
        bounds = [(absolute, variable), (ratio * median, f"{ratio:g} times the median")]
        return [bound for bound in bounds if bound[0]]

    def _bound_of_baseline(self, name: str, row: int) -> float:
        ratio = self._policy["baseline_ratio"]
        if not self._earlier or not ratio or name not in self._earlier.values:
            return math.nan
        then = self._earlier.values[name][row]
        return then / ratio if CHECKS[name].lower_is_better else then * ratio

    def _outliers(self, name: str) -> set[int]:
        # With the sign, less is worse. Every comparison with a missing value is false.
        sign = -1 if CHECKS[name].lower_is_better else 1
        floor = max((sign * bound for bound, _ in self._bounds(name)), default=-math.inf)
        values = self.results.values[name]
        slow = {row for row, value in enumerate(values) if sign * value < floor}
        if self._earlier:
            slow.update(row for row, value in enumerate(values)
                        if sign * value < sign * self._bound_of_baseline(name, row))
        return slow

    def problem(self, name: str, row: int) -> Problem:
        results, check = self.results, CHECKS[name]
        if name in results.problems.get(row, ()):
            return results.problems[row][name]
        if row not in self.slow.get(name, ()):
            return problem("its tests did not all run", "see the errors above")
        value, sign = results.values[name][row], -1 if check.lower_is_better else 1
        bound, what = next(each for each in [
            *self._bounds(name), (self._bound_of_baseline(name, row), "the baseline's limit")]
            if sign * value < sign * each[0])
        tries = results.repeats[row] + 1
        return problem(f"{check.show(value)} {check.unit}"
                       f"{f', the best of {tries} runs,' if tries > 1 else ''} is "
                       f"{'over' if check.lower_is_better else 'under'} {check.show(bound)} "
                       f"({what})", _SLOW_STEP, *results.evidence.get((row, name), []))
