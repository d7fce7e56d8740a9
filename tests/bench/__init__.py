# SPDX-License-Identifier: GPL-2.0-only
"""Weft beside inbox and TCP, in the lab: python3 -m bench [NAME...].

    programs   running perftest, iperf3 and rds-stress, and reading what they print
    report     medians, ratios, the table and the JSON; chart is the picture
    inventory  the benchmark rxe on a user's own machines, each of them a machine

Each other module is the benchmark of that name: what it measures, and its targets.
"""
