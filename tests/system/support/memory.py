"""What the tests of heaps and locks share."""

import contextlib
import subprocess

from harness import BUILD, LIBPROF, report, started

MIB = 1 << 20
LIBPROF_ALLOC = BUILD / "lib" / "libprof-alloc.so"
LIBPROF_LOCKS = BUILD / "lib" / "libprof-locks.so"
PRELOAD_ALLOC = {"LD_PRELOAD": f"{LIBPROF_ALLOC}:{LIBPROF}"}
ALLOCATORS = {
    "jemalloc": "libjemalloc.so.2",
    "tcmalloc": "libtcmalloc_minimal.so.4",
    "mimalloc": "libmimalloc.so",
}


def totals(metric, *arguments, field="total_bytes"):
    """Each function's figure, by its name."""
    rows = report("--metric", metric, *arguments)["functions"]
    return {row["name"]: row[field] for row in rows}


def held(*arguments, metric="live"):
    """The MiB that heap.c's `leak` and `hoard` hold."""
    found = totals(metric, *arguments)
    return found.get("leak", 0) / MIB, found.get("hoard", 0) / MIB


@contextlib.contextmanager
def obeying(*command, **options):
    """Runs `heap obey`. Its `do` carries out some lines, and gives the time after the last."""

    def do(*lines):
        for line in lines:
            print(line, file=child.stdin, flush=True)
            answer = child.stdout.readline().strip()
        return f"@{answer}"

    with started(*command, "obey", stdin=subprocess.PIPE, **options) as child:
        child.do = do
        yield child
