# SPDX-License-Identifier: GPL-2.0-only
"""The report as JUnit XML. Its cases keep their names from run to run, and grow with the nodes."""

from typing import Sequence
from xml.etree.ElementTree import Element, SubElement, indent, tostring

from .records import Finding, headline
from .tables import printable
from .terminal import failure
from .verdict import Verdict


def _case(suite: Element, name: str, outcome: str = "", message: str = "", text: str = "") -> None:
    case = SubElement(suite, "testcase", classname=f"weft.fabric.{suite.attrib['name']}",
                      name=printable(name))
    if outcome:
        SubElement(case, outcome, message=printable(message)).text = text


def _judged(suite: Element, name: str, findings: Sequence[Finding]) -> None:
    if findings:
        _case(suite, name, "failure", headline(findings[0]), "\n".join(map(failure, findings)))
    else:
        _case(suite, name)


def render(verdict: Verdict) -> str:
    root = Element("testsuites", name="weft.fabric.accept")

    def suite(name: str) -> Element:
        return SubElement(root, "testsuite", name=name, timestamp=verdict.plan["time"].rstrip("Z"))

    nodes, by_host = suite("nodes"), {host: list[Finding]() for host in verdict.plan["hosts"]}
    for finding in verdict.findings:
        for host in finding["hosts"] if finding["kind"] == "node" else []:
            by_host[host].append(finding)
    for host, findings in by_host.items():
        _judged(nodes, host, findings)

    fabric = suite("fabric")
    for name, kind in ("links", "link"), ("whole", "fabric"):
        _judged(fabric, name, [each for each in verdict.findings if each["kind"] == kind])
    for skip in verdict.skips:
        _case(fabric, f"{skip.what} on {skip.where}", "skipped", skip.reason)

    for rail in verdict.rails:
        pairs = suite(rail.results.name)
        for name, bad in rail.bad.items():
            count = len(bad) + sum(name in rail.results.due[row] for row in rail.untested)
            _case(pairs, name, "failure" if count else "",
                  f"{count:,} of {len(rail.results):,} pairs failed, or could not be tested")

    for element in [*root, root]:
        for total, tag in ("tests", "testcase"), ("failures", "failure"), ("skipped", "skipped"):
            element.set(total, str(len(list(element.iter(tag)))))
    indent(root)
    return f'<?xml version="1.0" encoding="utf-8"?>\n{tostring(root, encoding="unicode")}\n'
