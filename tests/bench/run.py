"""Runs the benchmarks: all of them, or those that are named. Exits 1 if one could not be run."""

import argparse
import importlib
import os
import platform
import re
import subprocess
import sys
import tempfile
from pathlib import Path

from framework import BENCHMARKS, HERE, Figure, Series, Unavailable


def number(value: float) -> str:
    return f"{value:,.0f}" if abs(value) >= 1000 else f"{value:.3g}"


def verdict(figure: Figure, median: float) -> str:
    if figure.at_most is not None:
        return f"at most {number(figure.at_most)}: " + outcome(median <= figure.at_most)
    if figure.at_least is not None:
        return f"at least {number(figure.at_least)}: " + outcome(median >= figure.at_least)
    return ""


def outcome(is_met: bool) -> str:
    return "met" if is_met else "MISSED"


def format_figure(figure: Figure) -> str:
    series = figure.value if isinstance(figure.value, Series) else Series([figure.value])
    spread = " to ".join(map(number, series.quartiles)) if len(series.values) > 1 else ""
    value = f"{number(series.median):>9} {figure.unit:<6}"
    return f"  {figure.what:<58} {value} {spread:<20} {verdict(figure, series.median)}".rstrip()


def describe_machine() -> str:
    model = re.search(r"model name\s*: (.*)", Path("/proc/cpuinfo").read_text())
    processor = f"{os.cpu_count()} x {model[1] if model else platform.machine()}"
    return f"{processor}, Linux {platform.release()}, load {os.getloadavg()[0]:.1f}"


def run_benchmark(name: str, folder: Path) -> bool:
    print(f"\n{name}: {BENCHMARKS[name].__doc__}", flush=True)
    try:
        for figure in BENCHMARKS[name](folder):
            print(format_figure(figure), flush=True)
    except (Unavailable, FileNotFoundError, subprocess.SubprocessError) as error:
        said = getattr(error, "stderr", None) or b""
        print(f"  FAILED: {error}\n{said.decode(errors='replace')}".rstrip(), flush=True)
        return False
    return True


def main() -> int:
    for file in sorted(HERE.glob("bench_*.py")):
        importlib.import_module(file.stem)
    listing = "\n".join(f"  {name:<18}{run.__doc__}" for name, run in BENCHMARKS.items())
    parser = argparse.ArgumentParser(
        description=__doc__,
        epilog=f"benchmarks:\n{listing}",
        formatter_class=argparse.RawDescriptionHelpFormatter,
    )
    parser.add_argument("names", nargs="*", metavar="NAME")
    names = parser.parse_args().names or list(BENCHMARKS)
    if unknown := [name for name in names if name not in BENCHMARKS]:
        parser.error(f"no benchmark is named {unknown[0]}; there are:\n{listing}")

    print(f"{describe_machine()}\nMedians of interleaved runs, then their quartiles.")
    with tempfile.TemporaryDirectory(prefix="prof-bench-") as folder:
        results = [run_benchmark(name, Path(folder)) for name in names]
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
