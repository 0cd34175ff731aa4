"""A sanitizer finds nothing of ours to report, and still finds the program's own fault."""

import pytest
from harness import run
from trials import MODES, RUNS_PER_MODE, assert_books_balance, assert_stood_down

# What each says of its fault in sanitized.c.
FINDINGS = {
    "address": "heap-buffer-overflow",
    "thread": "data race",
    "memory": "use-of-uninitialized-value",
    "leak": "detected memory leaks",
    "undefined": "signed integer overflow",
}
LIBRARIES = {"address": "asan", "thread": "tsan", "leak": "lsan", "undefined": "ubsan"}

# gcc has no MemorySanitizer, and clang has no shared runtime for that or for LeakSanitizer.
# Clang 14's shared ThreadSanitizer and gcc 12's static LeakSanitizer crash even unprofiled.
BUILDS = [("gcc", name, "shared") for name in LIBRARIES]
BUILDS += [("gcc", name, "static") for name in ("address", "thread", "undefined")]
BUILDS += [("clang", name, "static") for name in FINDINGS]
BUILDS += [("clang", name, "shared") for name in ("address", "undefined")]

# The search for leaks comes after libprof's last report, in a bare clone.
LEAK_CHECK_SECONDS = 0.06

QUICK = [
    ("gcc", "thread", "shared", "record"),
    ("clang", "thread", "static", "wall"),
    ("clang", "memory", "static", "profd"),
    ("gcc", "address", "shared", "wall"),
    ("gcc", "leak", "shared", "profd"),
]
CASES = [pytest.param(*case, 1) for case in QUICK] + [
    pytest.param(*build, mode, RUNS_PER_MODE, marks=pytest.mark.soak)
    for build in BUILDS
    for mode in MODES
]


def link_flags(compiler, sanitizer, linkage):
    if compiler == "gcc":
        return [f"-static-lib{LIBRARIES[sanitizer]}"] * (linkage == "static")
    runtimes = run("clang", "-print-runtime-dir").stdout.strip()
    return ["-shared-libsan", f"-Wl,-rpath,{runtimes}"] * (linkage == "shared")


@pytest.mark.parametrize("compiler, sanitizer, linkage, mode, runs", CASES)
def test_a_sanitized_program(trial, program, compiler, sanitizer, linkage, mode, runs):
    flags = (f"-fsanitize={sanitizer}", *link_flags(compiler, sanitizer, linkage))
    # These two cost so little that the threads would end before the kernel's next tick.
    flags += ("-DROUNDS=100000",) * (sanitizer in ("leak", "undefined"))
    built = program("real/sanitized.c", *flags, compiler=compiler)

    profiled = trial.compare(mode, built, runs=runs)
    assert profiled[0].behaviour[2] == ""
    if sanitizer in ("thread", "memory"):
        assert_stood_down(profiled, "its sanitizer")
    else:
        assert_books_balance(profiled, seen=0.6, exit_seconds=LEAK_CHECK_SECONDS)

    # Naming the frames of a finding is most of its cost.
    env = {f"{name}SAN_OPTIONS": "symbolize=0" for name in ("A", "T", "M", "L", "UB")}
    control, faulty = (trial.run(each, built, sanitizer, env=env) for each in (None, mode))
    assert FINDINGS[sanitizer] in control.stderr and FINDINGS[sanitizer] in faulty.stderr
    assert (faulty.status, faulty.stdout) == (control.status, control.stdout)
