"""The fixture that runs a real program beside its control."""

import pytest

pytest.register_assert_rewrite("trials")

from trials import Trial  # noqa: E402


@pytest.fixture
def trial(folder, program):
    return Trial(folder, program("real/cpu_time.c"))
