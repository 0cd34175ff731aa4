"""What the wall clock costs a program whose threads are idle."""

import re
from collections.abc import Iterator
from pathlib import Path

from framework import LIBPROF, Figure, benchmark, compile_program, interleave, measure

SECONDS = 6


@benchmark
def idle_threads(folder: Path) -> Iterator[Figure]:
    """A thousand threads that wait on a semaphore, under PROF_CLOCK=wall."""
    waits = compile_program(folder, "../programs/hazards/waits.c")

    def share_of_core(frequency: int) -> float:
        sampling = f"LD_PRELOAD={LIBPROF} PROF_CLOCK=wall PROF_FREQUENCY={frequency}"
        command = f"{sampling} PROF_OUTPUT=idle.prof {waits} thousand_idle_threads {SECONDS} 2>&1"
        said = measure("sh", "-c", command, cwd=folder).output
        return 100 * float(re.findall(r"cpu_seconds (\S+)", said)[0]) / SECONDS

    runs = interleave(2, slow=lambda: share_of_core(99), fast=lambda: share_of_core(999))
    yield Figure("at 99 Hz", runs["slow"], "% of a core", at_most=2)
    yield Figure("at 999 Hz", runs["fast"], "% of a core", at_most=2)
