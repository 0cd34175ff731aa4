"""Fixtures for the tests of the outside sampler."""

import pytest
from attaching import Place


@pytest.fixture
def place(folder):
    return Place(folder)


@pytest.fixture(scope="session")
def sleepers(program):
    return program("outside/sleepers.c")
