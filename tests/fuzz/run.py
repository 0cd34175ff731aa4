"""Fuzzes the targets that are named, or all, with libFuzzer under AddressSanitizer and UBSan.

An input that finds a fault is written to tests/fuzz/inputs, where `make check` replays it.
Exits 1 if there was one.
"""

import argparse
import json
import os
import re
import subprocess
import sys
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

HERE = Path(__file__).resolve().parent
SOURCE = HERE.parents[1]
TARGETS = sorted(file.stem.removeprefix("fuzz_") for file in HERE.glob("fuzz_*.c"))
CFLAGS = "-O1 -g -fsanitize=fuzzer-no-link -fprofile-instr-generate -fcoverage-mapping"
LIMITS = ("-rss_limit_mb=1024", "-malloc_limit_mb=256", "-timeout=10", "-max_len=16384")


def program(name: str) -> str:
    return f"tests/fuzz/fuzz_{name}"


def build(folder: Path, names: list[str]) -> None:
    folder.mkdir(exist_ok=True)
    if not (folder / "Makefile").exists():
        subprocess.run([str(SOURCE / "configure"), "--quiet", "CC=clang"], cwd=folder, check=True)
    flags = [f"CFLAGS={CFLAGS}", "LDFLAGS=-fsanitize=fuzzer", "LIBTOOLFLAGS=--silent"]
    make = ["make", "-s", *flags, *map(program, names)]
    subprocess.run(make, cwd=folder, check=True, close_fds=False)


def coverage(folder: Path, name: str) -> list[str]:
    """A line for each of the product's source files that the target entered."""
    merge = ["llvm-profdata", "merge", f"{name}.profraw", "-o", f"{name}.profdata"]
    subprocess.run(merge, cwd=folder, check=True)
    export = ["llvm-cov", "export", "-summary-only", f"-instr-profile={name}.profdata"]
    summary = json.loads(subprocess.check_output([*export, program(name)], cwd=folder))
    files = {Path(row["filename"]): row["summary"]["lines"] for row in summary["data"][0]["files"]}
    return [
        f"  {lines['percent']:5.1f}% of {lines['count']:4} lines  {os.path.relpath(path, SOURCE)}"
        for path, lines in files.items()
        if lines["covered"] and path.suffix == ".c" and HERE not in path.parents
    ]


def fuzz(folder: Path, name: str, seconds: int) -> bool:
    corpus, kept, log = folder / "corpus" / name, HERE / "inputs" / name, folder / f"{name}.log"
    corpus.mkdir(parents=True, exist_ok=True)
    options = [f"-max_total_time={seconds}", "-print_final_stats=1", f"-artifact_prefix={kept}/"]
    options += [f"-dict={words}" for words in HERE.glob(f"{name}.dict")]
    command = [program(name), *LIMITS, *options, "-close_fd_mask=3", str(corpus), str(kept)]
    variables = os.environ | {"LLVM_PROFILE_FILE": f"{name}.profraw"}
    with log.open("wb") as output:
        status = subprocess.run(command, cwd=folder, env=variables, stderr=output).returncode
    said = log.read_text(errors="replace")
    if status:
        print(f"{name}: FAILED, as {log} tells:", *said.splitlines()[-40:], sep="\n", flush=True)
        return False
    executions = int(re.findall(r"number_of_executed_units: (\d+)", said)[-1])
    heading = f"{name}: no fault in {executions:,} executions"
    print("\n".join([heading, *coverage(folder, name)]), flush=True)
    return True


def main() -> int:
    parser = argparse.ArgumentParser(description=__doc__, epilog=f"targets: {' '.join(TARGETS)}")
    parser.add_argument("--build", type=Path, required=True, help="the folder to build in")
    parser.add_argument("--seconds", type=int, default=300, help="for each target (default 300)")
    parser.add_argument("--jobs", type=int, default=1, help="targets at a time (default 1)")
    parser.add_argument("names", nargs="*", metavar="NAME")
    options = parser.parse_args()
    names, folder = options.names or TARGETS, options.build.resolve()
    if unknown := [name for name in names if name not in TARGETS]:
        parser.error(f"no target is named {unknown[0]}; there are: {' '.join(TARGETS)}")
    if options.seconds < 1 or options.jobs < 1:
        parser.error("--seconds and --jobs must be at least 1")
    build(folder, names)
    with ThreadPoolExecutor(options.jobs) as pool:
        results = list(pool.map(lambda name: fuzz(folder, name, options.seconds), names))
    return 0 if all(results) else 1


if __name__ == "__main__":
    sys.exit(main())
