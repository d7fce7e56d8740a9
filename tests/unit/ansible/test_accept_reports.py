# SPDX-License-Identifier: GPL-2.0-only
"""The three files of a run, and the page in a browser."""

import json
import os
import re
import subprocess
import sys
from html import unescape
from pathlib import Path
from xml.etree import ElementTree

import pytest
from fabric.plugin_utils import reports
from simulation import VERBS, Simulation

from lab import host

MARKUP = '<img src=x onerror="document.title=1">&amp;]]></pre>'
NOISE = "<script>document.title=1</script>\x1b[2J\0{{ 6 * 7 }}"

# What Chromium has laid out, as a page around the report sees it.
PROBE = """<iframe src="report.html" width="1280" height="900"></iframe><pre></pre><script>
onload = () => {
  const page = frames[0].document, all = name => [...page.querySelectorAll(name)];
  const top = name => page.querySelector(name).getBoundingClientRect().top;
  document.querySelector("pre").textContent = JSON.stringify({
    title: page.title, text: page.body.innerText, tags: all("*").map(each => each.localName),
    tops: ["h1", ".map", "article"].map(top), loads: frames[0].performance.getEntriesByType(
      "resource").length, overflows: page.documentElement.scrollWidth > 1280,
    cell: Math.min(...all(".map td").map(each => each.offsetWidth)),
    bad: all(".map td.bad").map(each => [each.title, getComputedStyle(each).backgroundColor])});
};</script>"""


@pytest.fixture
def folder(tmp_path):
    """Of a run with a slow node and a broken link, with markup in names and in output."""
    def speed(*each):
        return 0.2 if "d" in each else NOISE if {MARKUP, "b"} <= {*each} else 1

    reports.write(Simulation([MARKUP, "b", "c", "d", "e"], speed, [*VERBS, "rds"]).run(), tmp_path)
    return tmp_path


def test_json(folder):
    report = json.loads((folder / "report.json").read_text())
    assert (report["format"], report["version"], report["passed"]) == (
        "weft.fabric.report", 1, False)
    assert [(each["kind"], each["hosts"]) for each in report["findings"]] == [
        ("node", ["d"]), ("link", [MARKUP, "b"])]
    assert report["findings"][1]["evidence"][0]["output"] == [NOISE]
    assert [node["name"] for node in report["nodes"] if not node["passed"]] == ["d"]
    rail, = report["rails"]
    pairs = {tuple(row[:2]): dict(zip(rail["columns"], row)) for row in rail["pairs"]}
    assert len(pairs) == 10 and sum(pair["passed"] for pair in pairs.values()) == 5
    assert (pairs[MARKUP, "b"]["rping"], pairs[MARKUP, "b"]["latency"]) == (False, None)
    assert pairs["b", "c"]["bandwidth"] == pytest.approx(100, rel=0.05)


def test_junit(folder):
    root = ElementTree.parse(folder / "report.xml").getroot()
    failed = {case.get("name"): case.find("failure") for case in root.iter("testcase")
              if case.find("failure") is not None}
    assert set(failed) == {"d", "links", "rping", "bandwidth", "read_bandwidth", "latency"}
    assert (root.get("failures"), root.get("skipped")) == ("6", "1")
    assert MARKUP in [case.get("name") for case in root.iter("testcase")]
    assert "<script>document.title=1</script>?[2J?{{ 6 * 7 }}" in failed["links"].text


def test_the_page_has_no_markup_but_its_own(folder):
    page = (folder / "report.html").read_text()
    assert not re.search(r"<(img|script|link)|url\(", page) and MARKUP in unescape(page)


def browse(folder):
    host.install_dependencies("tests/unit/ansible/browser")
    (folder / "probe.html").write_text(PROBE)
    dom = host.run([
        "chromium", "--headless", "--disable-gpu", "--disable-quic", "--no-first-run",
        "--disable-background-networking", "--disable-component-update", "--disable-sync",
        *["--no-sandbox"] * (os.geteuid() == 0), f"--user-data-dir={folder}/profile",
        "--allow-file-access-from-files", "--dump-dom", (folder / "probe.html").as_uri()])
    return json.loads(unescape(re.search("<pre>(.*?)</pre>", dom, re.S)[1]))


@pytest.mark.full
def test_the_page_in_chromium(folder):
    page = browse(folder)
    assert page["title"] == "Fabric acceptance: FAILED"
    assert page["text"].startswith("FAILED: 4 of 5 nodes and 5 of 10 pairs passed")
    assert page["tops"] == sorted(page["tops"])
    assert not page["loads"] and not {"img", "script"} & set(page["tags"])
    assert f"{MARKUP}$ rping b\n<script>document.title=1</script>" in page["text"]
    assert page["text"].count("Next: ") == 2
    assert len(page["bad"]) == 2 * 2 * 5
    assert {colour for _, colour in page["bad"]} == {"rgb(161, 29, 22)"}


@pytest.mark.full
def test_the_page_of_a_thousand_nodes_stays_small_and_readable(tmp_path):
    subprocess.run([sys.executable, Path(__file__).with_name("thousand.py"), "1000", tmp_path],
                   check=True)
    page = browse(tmp_path)
    assert (tmp_path / "report.html").stat().st_size < 1 << 20 and len(page["tags"]) < 20000
    assert page["cell"] >= 10 and not page["overflows"]
    assert all(name in page["text"][:900] for name in ("node0017", "node0042", "node0005"))
    assert all(re.search("node00(17|42|05)", title) for title, _ in page["bad"]) and page["bad"]
    assert len((tmp_path / "report.txt").read_text().splitlines()) < 100
