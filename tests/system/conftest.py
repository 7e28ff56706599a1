import pytest

from tests.stored.experiment import copy_experiment


@pytest.fixture
def exp(here, tmp_path_factory):
    """Run the test in its own copy of the tiny experiment."""
    copy_experiment(tmp_path_factory, here)
    return here
