# SPDX-License-Identifier: GPL-2.0-only
"""perftest's tables, laid out as its versions print them."""

import math
import random

import pytest
from fabric.plugin_utils.check import OutputError
from fabric.plugin_utils.perftest import bandwidth_gbps, latency_usec

BW = " #bytes     #iterations    BW peak[{0}/sec]    BW average[{0}/sec]   MsgRate[Mpps]"
ROW = " 65536      1200             0.00               {}\t\t   0.000600"
LAT = " #bytes #iterations    t_min[usec]    t_max[usec]  t_typical[usec]"
LAT_MORE = "    t_avg[usec]    t_stdev[usec]   99% percentile[usec]   99.9% percentile[usec] "


@pytest.mark.parametrize("unit, gbps", [("Gb", 100), ("MB", 0.8388608), ("MiB", 0.8388608)])
def test_bandwidth_units(unit, gbps):
    assert bandwidth_gbps([BW.format(unit), ROW.format("100.00")], 65536) == pytest.approx(gbps)


def test_warnings_and_other_sizes_are_passed_over():
    output = [" Mtu             : 1024[B]", "-" * 87, BW.format("Gb"),
              " 32768 5 1.00 2.00 0.1",
              "Conflicting CPU frequency values detected: 1200.000000 != 3000.000000.",
              ROW.format("7.50"), "-" * 87]
    assert bandwidth_gbps(output, 65536) == 7.5


@pytest.mark.parametrize("output", [
    [LAT, " 64 1000 1.10 9.00 1.25"],
    [LAT + LAT_MORE, " 64      1000     1.10    9.00    1.25  \t  1.40 \t0.2\t\t3.00 \t\t9.00"],
    [" #bytes        #iterations       t_avg[usec]    tps average", " 64 800000 1.25 400000.00"],
])
def test_latency_layouts(output):
    assert latency_usec(output, 64) == 1.25


@pytest.mark.parametrize("output, cause", [
    ([], "no table"),
    ([BW.format("Gb")], "no table"),
    ([ROW.format("1.00")], "no table"),
    ([BW.format("Gb"), " 65536 1200 0.00"], "does not fit"),
    ([BW.format("Gb"), ROW.format("1,50")], "does not fit"),
    ([BW.format("Gb"), " 4096 5 1.00 2.00 0.1"], "no result for 65536"),
    ([BW.format("TB"), ROW.format("1.00")], "no column"),
    ([BW.format("Gb"), ROW.format("0.00")], "is 0"),
    ([BW.format("Gb"), ROW.format("-nan")], "is nan"),
    ([BW.format("Gb"), ROW.format("inf")], "is inf"),
])
def test_unusable_output(output, cause):
    with pytest.raises(OutputError, match=cause):
        bandwidth_gbps(output, 65536)


def test_damaged_output_gives_a_positive_number_or_an_error():
    rng = random.Random(2)
    errors = 0
    for _ in range(3000):
        text = BW.format("Gb") + "\n" + ROW.format("7.50")
        for _ in range(rng.randint(1, 3)):
            at = rng.randrange(len(text))
            text = text[:at] + rng.choice(["", *" \n-0[]#e\u00b2"]) + text[at + rng.randrange(6):]
        try:
            assert 0 < bandwidth_gbps(text.splitlines(), 65536) < math.inf
        except OutputError:
            errors += 1
    assert 0 < errors < 3000
