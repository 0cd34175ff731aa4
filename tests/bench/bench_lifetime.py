"""What profiling adds to the life of a process or a thread, however short that is."""

from collections.abc import Iterator
from pathlib import Path

from framework import PROF, Figure, Series, benchmark, interleave, measure, rotate
from instruments import built, spin, spun
from profilers import PROFILERS, Gperftools, Perf, Prof, Unprofiled, fixed_cpu, on_one_core

SPAWNS = 20


@benchmark
def startup(folder: Path) -> Iterator[Figure]:
    """Time added to the start and exit of /bin/true."""

    def spawn(kind: type[Unprofiled]) -> Unprofiled:
        run = kind(folder, 99)
        # Rewriting one file would have gperftools wait for the disk.
        wanted = run.variables() | ({"CPUPROFILE": "/dev/null"} if kind is Gperftools else {})
        variables = [f"{name}={value}" for name, value in wanted.items()]
        return run.run([built(folder, "spawn.c"), SPAWNS, *variables], {"LD_PRELOAD": ""})

    runs = rotate(11, (Unprofiled, Prof, Gperftools), spawn)
    plain, ours, peer = (Series(float(run.output()) for run in kind) for kind in runs.values())
    cpu = {kind: Series(run.cpu for run in runs[kind]) - fixed_cpu(kind, folder) for kind in runs}
    yield Figure("unprofiled", plain, "µs")
    yield Figure("added by libprof", ours - plain, "µs")
    yield Figure("added by gperftools", peer - plain, "µs")
    yield Figure("libprof against gperftools", (ours - plain) / (peer - plain), "x", at_most=0.1)
    with_profd = (cpu[Prof] - cpu[Unprofiled]) / SPAWNS * 1e6
    yield Figure("CPU time added by libprof and profd", with_profd, "µs")

    whole = interleave(
        7,
        ours=lambda: measure(PROF, "record", "-o", folder / "true.prof", "/bin/true").wall,
        peer=lambda: measure(*Perf(folder).prefix(), "/bin/true").wall,
    )
    yield Figure("the whole of prof record", whole["ours"] * 1000, "ms")
    yield Figure("the whole of perf record", whole["peer"] * 1000, "ms")


@benchmark
def threads(folder: Path) -> Iterator[Figure]:
    """CPU time to create and join a thread that does nothing, on one core, at 99 Hz."""
    command = [built(folder, "short_threads.c")]
    with on_one_core():
        runs = rotate(11, (Unprofiled, *PROFILERS), lambda kind: kind(folder, 99).run(command))
    times = {kind: Series(float(run.output()) for run in runs[kind]) for kind in runs}
    yield Figure("unprofiled", times[Unprofiled], "µs")
    for kind in PROFILERS:
        ratio = times[kind] / times[Unprofiled]
        yield Figure(f"{kind.name} against that", ratio, "x", at_most=2 if kind is Prof else None)


@benchmark
def memory(folder: Path) -> Iterator[Figure]:
    """Resident memory added to the program, once the rings have grown to their steady size."""

    def added(kind: type[Unprofiled], rate: int, thread_count: int) -> dict[str, Series]:
        # A core for each thread, since a ring grows with the samples of a second or two.
        command = spin(folder, 6 if kind is Prof else 1, threads=thread_count, frames=200)
        ours = [kind(folder, rate).run(command) for _ in range(3)]
        plain = Unprofiled(folder).run(spin(folder, 0.1, threads=thread_count, frames=200))
        return {
            what: Series(spun(run, what) - spun(plain, what) for run in ours)
            for what in ("resident", "unshared")
        }

    for kind, rate in (Prof, 99), (Prof, 999), (Prof, 4000), (Gperftools, 250):
        one, two = added(kind, rate, 1), added(kind, rate, 2)
        each, has_target = two["unshared"] - one["unshared"], kind is Prof and rate < 1000
        what = f"{kind.name} at {rate} Hz: once, with its code"
        yield Figure(what, one["resident"] - each, "KiB", at_most=1024 if has_target else None)
        yield Figure("  for each busy thread", each, "KiB", at_most=64 if has_target else None)
