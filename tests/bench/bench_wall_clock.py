"""What the wall clock costs a program whose threads are idle."""

import re
from collections.abc import Iterator
from pathlib import Path

from framework import PROF, Figure, benchmark, compile_program, interleave, measure

SECONDS = 6


@benchmark
def idle_threads(folder: Path) -> Iterator[Figure]:
    """A thousand threads that wait on a semaphore, under prof record --wall."""
    waits = compile_program(folder, "../programs/hazards/waits.c")

    def share_of_core(frequency: int) -> float:
        record = (PROF, "record", "--wall", "-F", frequency, "-o", folder / "idle.prof", "--")
        said = measure(*record, "sh", "-c", f"{waits} thousand_idle_threads {SECONDS} 2>&1").output
        return 100 * float(re.findall(r"cpu_seconds (\S+)", said)[0]) / SECONDS

    runs = interleave(2, slow=lambda: share_of_core(99), fast=lambda: share_of_core(999))
    yield Figure("at 99 Hz", runs["slow"], "% of a core", at_most=2)
    yield Figure("at 999 Hz", runs["fast"], "% of a core", at_most=2)
