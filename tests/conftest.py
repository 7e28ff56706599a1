import os
from pathlib import Path

import pytest
from hypothesis import settings

from svnorm.parallel import available_cores
from tests.support import ROOT, SHARED

settings.register_profile("seeded", derandomize=True, deadline=None, max_examples=30, database=None)
settings.load_profile("seeded")


def pytest_xdist_auto_num_workers():
    """One more than the cores, since many tests wait for other processes."""
    return available_cores() + 1


def pytest_collection_modifyitems(items):
    """The slow files go first, so that no worker is left with one at the end."""
    items.sort(
        key=lambda item: (
            not any(word in str(item.path.relative_to(ROOT)) for word in ("real_speech", "recipes", "docs"))
        )
    )


@pytest.fixture
def shared():
    if not SHARED.is_dir():
        pytest.skip("needs the speech and SPHERE samples of ../shared/data")
    return SHARED


@pytest.fixture
def here(tmp_path):
    """Run the test in an empty folder."""
    before = Path.cwd()
    os.chdir(tmp_path)
    yield tmp_path
    os.chdir(before)
