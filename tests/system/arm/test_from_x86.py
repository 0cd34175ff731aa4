"""What needs no Arm kernel: each processor reads the other's files, and Mono's rules for Arm."""

import bisect
import json
import os
import re
import sys

import pytest
from arm_system import ARM_BUILD, COMPILERS, ROOT, TRIPLET, cross_build, needs_arm_tools
from harness import PROF, PROGRAMS, SOURCE, run
from symbolizers import name_addresses

pytestmark = [pytest.mark.soak, pytest.mark.timeout(7200), needs_arm_tools]

GOLDEN = SOURCE / "tests" / "golden"
MONO_IMAGE = ROOT / "usr/lib/mono/aot-cache/arm64/mcs.exe.so"


@pytest.fixture(scope="module", autouse=True)
def built():
    cross_build()


def on_arm(*command, **options):
    return run("qemu-aarch64", "-L", ROOT, *command, **options)


def cross_compile(source, output, *flags, compiler="gcc"):
    common = ("-g", "-D_GNU_SOURCE", f"-I{PROGRAMS}", f"-I{SOURCE}")
    run(*COMPILERS[compiler], *common, PROGRAMS / source, "-o", output, *flags)
    return output


def less_the_vdso(done):
    """Where a file holds no names for that, they come from the running kernel."""
    summary = json.loads(done.stdout)
    functions = [row for row in summary["functions"] if row["module"] != "[vdso]"]
    return summary | {"functions": functions, "modules": None, "notes": None}


@pytest.mark.parametrize(
    "file", [*GOLDEN.glob("*.prof"), *GOLDEN.glob("*-store")], ids=lambda file: file.name
)
def test_both_processors_read_a_golden_file_alike(file):
    metric = ("--metric", "lock") if "locks" in file.name else ()
    ours = less_the_vdso(run(PROF, "report", "--json", *metric, file))
    theirs = less_the_vdso(on_arm(ARM_BUILD / "bin" / "prof", "report", "--json", *metric, file))
    assert ours == theirs and ours["functions"]


@pytest.mark.parametrize(
    "build",
    [
        "gcc -Wl,-z,lazy",
        "gcc -Wl,-z,now,-z,force-bti,-z,pac-plt",
        "gcc -no-pie -Wl,-z,force-bti",
        "clang -fuse-ld=lld",
        "clang -fuse-ld=lld -Wl,-z,force-bti,-z,pac-plt",
        "clang -fuse-ld=mold",
    ],
)
def test_each_instruction_of_an_arm_stub_has_its_name(tmp_path, build):
    compiler, *flags = build.split()
    binary = cross_compile("named.c", tmp_path / "named", "-fno-builtin", *flags, compiler=compiler)
    code = run(f"{TRIPLET}-objdump", "--disassemble=exported_function", binary).stdout
    stubs = [int(target, 16) for target in re.findall(r"\tbl\t(\w+)", code)][::2]
    for stub, name in zip(stubs, ["strlen@plt", "puts@plt"], strict=True):
        chains = name_addresses(binary, range(stub, stub + 16, 4)).chains
        assert [chain[0].name for chain in chains.values()] == [name] * 4


def test_arms_mapping_symbols_name_nothing(tmp_path):
    binary = cross_compile("unwind_fiber.c", tmp_path / "fiber", "-O2")
    symbols = run(f"{TRIPLET}-nm", "--special-syms", binary).stdout
    marked = [int(address, 16) for address in re.findall(r"(\w+) t \$x", symbols)]
    names = {chain[-1].name for chain in name_addresses(binary, marked).chains.values()}
    assert {"start_by_jump", "_start"} <= names and "$x" not in names


def test_frames_equal_backtrace_with_pages_of_64_kib(tmp_path):
    """Debian has no such kernel."""
    unwinder = ARM_BUILD / "tests" / "libunwinder.a"
    steps = cross_compile("unwind_steps.c", tmp_path / "steps", "-O2", "-pthread", unwinder)
    done = on_arm("-p", 65536, "-cpu", "max,pauth-impdef=on", "-E", "LD_BIND_NOW=1", steps)
    counts = json.loads(done.stdout)
    assert counts["steps"] > 3000 and (counts["differing"], counts["incomplete"]) == (0, 0)


def test_the_handler_is_safe_and_fits_its_stack():
    """These tests only read the library, which the cross tools can do here."""
    env = {"PROF_BUILD": ARM_BUILD, "PATH": f"/usr/{TRIPLET}/bin:{os.environ['PATH']}"}
    file = SOURCE / "tests/system/libprof/test_signal_safety.py"
    done = run(sys.executable, "-m", "pytest", file, env=env, status=None)
    assert done.returncode == 0, done.stdout


def test_a_musl_program_starts_with_every_library_preloaded(tmp_path):
    built = cross_compile("any_libc.c", tmp_path / "any_libc", compiler="musl-gcc")
    libraries = ":".join(map(str, sorted(ARM_BUILD.glob("lib/libprof*.so"))))
    done = on_arm("-E", f"LD_PRELOAD={libraries}", built)
    assert done.stdout == on_arm(built).stdout and "unsampled" in done.stderr


def monos_rules():
    """Its own tables cover each prologue. At a call the frame is whole, and at a return gone."""
    listing = run(f"{TRIPLET}-objdump", "-d", "--no-show-raw-insn", MONO_IMAGE).stdout
    found = re.findall(r"^ *(\w+):\t(bl|blr|ret)\b", listing, re.M)
    transfers = [(int(address, 16), kind) for address, kind in found]
    for entry in run("readelf", "--debug-dump=frames-interp", MONO_IMAGE).stdout.split("\n\n"):
        if not (method := re.search(r"FDE .* pc=(\w+)\.\.(\w+)\n *(LOC.* x29 .*)\n", entry)):
            continue
        start, end = int(method[1], 16), int(method[2], 16)
        rows = [dict(zip(method[3].split(), line.split())) for line in entry.splitlines()[2:]]
        rules = {
            int(row["LOC"], 16): f"{row['CFA']} {row['x29']}".replace("x29", "fp") for row in rows
        }
        body = rules[max(rules)]
        first, last = (bisect.bisect(transfers, (limit,)) for limit in (start, end))
        for address, kind in transfers[first:last]:
            rules[address] = "sp+0 u" if kind == "ret" else body
        yield from ((f"{start:x} {end:x} {at:x}", rule) for at, rule in rules.items())


def test_rules_for_monos_arm_code_hold_in_each_prologue_and_at_each_call_and_return(program):
    expected = dict(monos_rules())
    rules = SOURCE / "libprof/mono/frame_rules_aarch64.c"
    tool = program("mono/frame_rules_of.c", f"-I{SOURCE}", rules)
    answers = run(tool, MONO_IMAGE, input="\n".join(expected)).stdout.replace("c+0", "u")
    pairs = zip(expected.items(), answers.splitlines(), strict=True)
    wrong = [(place, rule, answer) for (place, rule), answer in pairs if rule != answer]
    assert len(expected) > 50000 and wrong[:10] == []
