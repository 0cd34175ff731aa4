"""What one sample touches. Its time is mostly cache and TLB misses, and counts have no noise."""

import re
from collections.abc import Iterator
from dataclasses import dataclass, field
from pathlib import Path

from framework import LIBPROF, Figure, Unavailable, benchmark, measure
from instruments import built
from profilers import Prof

PAGE, CACHE_LINE = 4096, 64
LACKEY = ("valgrind", "--tool=lackey", "--trace-mem=yes", "--trace-syscalls=yes", "-v", "-v")


@dataclass
class Trace:
    """The addresses of one run of the handler."""

    code: list[int] = field(default_factory=list)
    data: list[int] = field(default_factory=list)
    calls: list[str] = field(default_factory=list)


def address_of(function: str, log: str) -> int:
    symbols = measure("nm", LIBPROF).output
    offset = re.search(rf"^(\w+) t {function}$", symbols, re.M)
    text = re.search(r"Reading syms from \S*/libprof.so\S*\n.*svma (\w+), avma (\w+)", log)
    if not offset or not text:
        raise Unavailable("libprof has no symbols: was it stripped?")
    return int(offset[1], 16) + int(text[2], 16) - int(text[1], 16)


def traces_in(log: str) -> Iterator[Trace]:
    """Only of signals that stored a sample: libprof skips some, since tracing makes it slow."""
    stores = address_of("sample_store", log)
    for rest in log.split(f"I  {address_of('handle_signal', log):08x},")[1:]:
        trace = Trace()
        for line in rest[: rest.index("rt_sigreturn")].splitlines()[1:-1]:
            if access := re.match(r"(I| [LSM]) +(\w+),", line):
                (trace.code if access[1] == "I" else trace.data).append(int(access[2], 16))
            elif call := re.search(r"^SYSCALL.*\) sys_(\w+)", line):
                trace.calls.append(call[1])
        if stores in trace.code:
            yield trace


def distinct(addresses: list[int], size: int) -> int:
    return len({address // size for address in addresses})


@benchmark
def footprint(folder: Path) -> Iterator[Figure]:
    """A sample of 32 frames that sends nothing. valgrind has no vDSO, so libc reads the clocks."""
    run = Prof(folder, 20)
    log = run.folder / "trace"
    variables = [f"{name}={value}" for name, value in run.variables().items()]
    lackey = (*LACKEY, "--trace-children=yes", f"--log-file={log}", "env", *variables)
    run.run([*lackey, built(folder, "yield.c"), 6], {"LD_PRELOAD": ""})
    trace = min(traces_in(log.read_text()), key=lambda trace: len(trace.code))
    yield Figure("instructions", len(trace.code))
    for what, addresses in ("code", trace.code), ("data", trace.data):
        yield Figure(f"pages of {what}", distinct(addresses, PAGE))
        yield Figure(f"cache lines of {what}", distinct(addresses, CACHE_LINE))
    readings = trace.calls.count("clock_gettime")
    yield Figure("readings of a clock", readings)
    yield Figure("other system calls", len(trace.calls) - readings, at_most=0)
