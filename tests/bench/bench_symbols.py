"""Naming addresses, beside llvm-symbolizer."""

import random
import shutil
from collections.abc import Iterator
from pathlib import Path

from framework import BUILD, Figure, Unavailable, benchmark, interleave, measure

ADDRESS_COUNT = 20_000
LIBC = Path("/lib/x86_64-linux-gnu/libc.so.6")


def function_extents(binary: Path) -> list[range]:
    listing = measure("nm", "-S", binary).output or measure("nm", "-SD", binary).output
    rows = (row.split() for row in listing.splitlines())
    return [
        range(int(row[0], 16), int(row[0], 16) + int(row[1], 16))
        for row in rows
        if len(row) == 4 and row[2] in "tTW" and int(row[1], 16)
    ]


def node_binary() -> Path:
    """Debian's node is a small program around libnode."""
    node = shutil.which("node")
    if not node:
        raise Unavailable("node is not installed")
    libraries = [word for word in measure("ldd", node).output.split() if "/libnode" in word]
    return Path(libraries[0] if libraries else node).resolve()


def compare(folder: Path, binary: Path, at_most: float | None) -> Iterator[Figure]:
    chance, request = random.Random(1), folder / "addresses"
    extents = chance.choices(function_extents(binary), k=ADDRESS_COUNT)
    request.write_text("".join(f"{chance.choice(extent):#x}\n" for extent in extents))

    def cpu(*command: object) -> float:
        return measure("sh", "-c", 'exec "$@" <"$0" >/dev/null', request, *command).cpu

    runs = interleave(
        7,
        ours=lambda: cpu(BUILD / "tests" / "name_addresses", binary, "-"),
        peer=lambda: cpu("llvm-symbolizer", "-e", binary),
    )
    yield Figure(f"{binary.name}: CPU time", runs["ours"] * 1000, "ms")
    yield Figure(
        f"{binary.name}: against llvm-symbolizer", runs["ours"] / runs["peer"], "x", at_most=at_most
    )


@benchmark
def naming(folder: Path) -> Iterator[Figure]:
    """Names, inlined functions and lines for 20,000 addresses."""
    if not shutil.which("llvm-symbolizer"):
        raise Unavailable("llvm-symbolizer is not installed")
    yield from compare(folder, node_binary(), at_most=1)
    yield from compare(folder, LIBC, at_most=None)
