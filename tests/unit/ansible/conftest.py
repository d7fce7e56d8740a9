# SPDX-License-Identifier: GPL-2.0-only
"""Importing simulation makes the collection's plugins importable."""

import pytest
import simulation


@pytest.fixture(scope="session")
def collection():
    return simulation.COLLECTION
