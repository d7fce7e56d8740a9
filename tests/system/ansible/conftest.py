# SPDX-License-Identifier: GPL-2.0-only

import pytest
from ansible_support import Playbooks


@pytest.fixture(scope="session")
def playbooks(tmp_path_factory):
    return Playbooks(tmp_path_factory.mktemp("collections"))


@pytest.fixture
def accept(playbooks):
    return lambda lab, *arguments: playbooks.run(lab, "accept", *arguments)
