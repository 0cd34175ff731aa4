"""Runs the cmocka programs, which are built under AddressSanitizer and UBSan."""

import pytest
from harness import BUILD, SOURCE, run

UNITS = sorted(source.stem for source in (SOURCE / "tests" / "unit").glob("test_*.c"))


@pytest.mark.parametrize("name", UNITS)
def test_unit(name):
    assert "PASSED" in run(BUILD / "tests" / "unit" / name).stderr
