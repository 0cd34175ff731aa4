"""Native heap profiles, against programs that know their own heap."""

import re
from mmap import PAGESIZE

import pytest
from format_reader import read_blocks
from harness import LIBPROF, PROF, PROGRAMS, SOURCE, folded, record, report, run
from memory import ALLOCATORS, LIBPROF_ALLOC, LIBPROF_LOCKS, MIB, PRELOAD_ALLOC, held, totals

ALLOC = ["--alloc"]


@pytest.fixture(scope="module")
def heap(program):
    return program("memory/heap.c")


@pytest.fixture(scope="module")
def known(heap, tmp_path_factory):
    profile = tmp_path_factory.mktemp("heap") / "profile"
    return profile, record(profile, heap, flags=ALLOC).stdout


def assert_as_told(profile, told):
    truth = {name: list(map(int, rest)) for name, *rest in map(str.split, told.splitlines())}
    assert len(truth) == 8
    for column, metric in enumerate(["alloc", "live", "peak"]):
        found = totals(metric, profile)
        for name, figures in truth.items():
            # What was freed must be absent, and not only small.
            assert found.get(name, 0) == pytest.approx(figures[column], rel=0.1), (metric, name)
    objects = totals("live", profile, field="total_objects")
    for name, figures in truth.items():
        assert objects.get(name, 0) == pytest.approx(figures[3], rel=0.1), name


def test_each_kind_of_block_is_allocated_live_and_at_the_peak_as_the_program_says(known):
    assert_as_told(*known)


@pytest.mark.parametrize("allocator", ALLOCATORS)
def test_another_allocator_gives_the_same_and_its_own_mappings_do_not_count(
    allocator, heap, folder
):
    done = record(folder / "profile", heap, flags=ALLOC, env={"LD_PRELOAD": ALLOCATORS[allocator]})
    assert "cannot be preloaded" not in done.stderr
    assert_as_told(folder / "profile", done.stdout)


def test_preloaded_it_writes_a_file(heap, folder):
    done = run(heap, env=PRELOAD_ALLOC | {"PROF_OUTPUT": folder / "profile"})
    assert_as_told(folder / "profile", done.stdout)


def test_memory_is_charged_to_the_line_that_allocated_it(known):
    source = (PROGRAMS / "memory/heap.c").read_text().splitlines()
    line = next(n for n, text in enumerate(source, 1) if "the line of small blocks" in text)
    groups = report("--metric", "live", "--by", "line", known[0])["groups"]
    (row,) = [row for row in groups if row["name"].endswith(f"heap.c:{line}")]
    assert row["self_bytes"] == pytest.approx(110 * MIB, rel=0.1)
    assert row["self_objects"] == pytest.approx(110 * MIB / 80, rel=0.1)
    listing = run(PROF, "annotate", "--metric", "live", "small_blocks", known[0]).stdout
    assert re.search(r"%.*the line of small blocks", listing)


@pytest.mark.parametrize("metric, kind", [("alloc", "alloc"), ("live", "inuse"), ("peak", "inuse")])
def test_pprof_has_gos_names_and_our_totals(metric, kind, known, folder):
    run(PROF, "export", "--metric", metric, "-o", folder / "heap.pb.gz", known[0])
    summary = report("--metric", metric, known[0])
    for index, field in (f"{kind}_space", "bytes"), (f"{kind}_objects", "objects"):
        flags = (
            f"-sample_index={index}",
            "-top",
            "-unit=B" if field == "bytes" else "-nodecount=3",
        )
        top = run("go", "tool", "pprof", *flags, folder / "heap.pb.gz").stdout
        assert re.search(rf"of {summary[field]}B? total", top)
    assert sum(folded("--metric", metric, known[0]).values()) == summary["bytes"]


@pytest.mark.parametrize("metric", ["live", "peak"])
def test_trees_and_every_export_take_the_heap(metric, known, folder):
    tree = report("--metric", metric, "--top-down", known[0])["top_down"]
    assert [node["objects"] for node in tree if node["name"] == "huge_blocks"] == [3]
    for name in "a.html", "a.svg", "a.speedscope.json", "callgrind.out.1":
        run(PROF, "export", "--metric", metric, "-o", folder / name, known[0])
        assert name == "a.html" or "huge_blocks" in (folder / name).read_text()
    run(PROF, "export", "--format", "prof", "--metric", metric, "-o", folder / "copy", known[0])
    assert totals(metric, folder / "copy") == totals(metric, known[0])


def test_a_forked_child_counts_only_what_it_allocates(heap, folder):
    parent, child = record(folder / "profile", heap, "forks", flags=ALLOC).stdout.split()
    for metric in "alloc", "live", "peak":
        for pid, truth in (parent, (0, 200)), (child, (120, 0)):
            assert held("--pid", pid, folder / "profile", metric=metric) == pytest.approx(
                truth, 0.1
            )


def test_it_is_safe_in_fork_the_loader_a_handler_and_a_threads_end(heap, folder):
    record(folder / "profile", heap, "hazards", flags=["--alloc", "--locks"])
    live = totals("live", folder / "profile")
    assert live["leak"] == pytest.approx(60 * 2 * MIB, rel=0.1)
    assert "churn" not in live and "allocate_in_handler" not in live


@pytest.mark.parametrize("allocator", ["glibc", *ALLOCATORS, "loaded later"])
def test_each_operator_new_counts_once_at_its_caller(allocator, program, folder):
    if allocator == "loaded later":
        library = program("memory/containers.cpp", "-shared", "-fPIC")
        script = f"import ctypes; it = ctypes.CDLL('{library}'); exit(it.run() or it.fail())"
        command = ("/usr/bin/python3", "-c", script)
    else:
        # mimalloc's own operator new aborts where it should throw.
        command = (program("memory/containers.cpp"), *["succeed"] * (allocator == "mimalloc"))
    env = {"LD_PRELOAD": ALLOCATORS.get(allocator, "")}
    told = record(folder / "profile", *command, flags=ALLOC, env=env).stdout
    truth = {name: int(size) for name, size in map(str.split, told.splitlines())}
    live = totals("live", folder / "profile")
    assert len(truth) == 3
    assert {name: live.get(name, 0) for name in truth} == pytest.approx(truth, rel=0.1)
    own = totals("alloc", folder / "profile", field="self_bytes")
    assert own["objects"] == pytest.approx(truth["objects"], rel=0.1)


def test_rusts_default_allocator_is_seen(folder):
    run("rustc", "-g", "-O", "-o", folder / "vectors", PROGRAMS / "memory/vectors.rs")
    record(folder / "profile", folder / "vectors", flags=ALLOC)
    stacks = folded("--metric", "live", folder / "profile")
    heaviest = max(stacks, key=stacks.get)
    assert stacks[heaviest] == pytest.approx(120e6, rel=0.1)
    assert "vectors::keep" in heaviest and "with_capacity" in heaviest[-1]


def test_an_allocator_that_is_linked_in_is_said_to_be_unseen(program, folder):
    record(
        folder / "profile",
        program("memory/heap.c", PROGRAMS / "memory/own_malloc.c"),
        "forks",
        flags=ALLOC,
    )
    notes = report("--metric", "live", folder / "profile")["notes"]
    assert any("Cannot see the allocator of heap" in note for note in notes)


def test_a_program_that_does_not_ask_has_no_wrapper(folder):
    maps = record(folder / "profile", "cat", "/proc/self/maps").stdout
    assert "libprof.so" in maps and "libprof-" not in maps
    exported = run("nm", "-D", "--defined-only", LIBPROF).stdout.split()
    assert not {"malloc", "free", "mmap", "pthread_mutex_lock"} & set(exported)
    refusal = run(PROF, "report", "--metric", "live", folder / "profile", status=1).stderr
    assert "--alloc" in refusal


@pytest.mark.parametrize("library", [LIBPROF_ALLOC, LIBPROF_LOCKS], ids=lambda path: path.name)
def test_the_wrappers_link_only_libc_and_libprof(library):
    needed = re.findall(r"NEEDED.*\[(.*)\]", run("readelf", "--dynamic", library).stdout)
    # Before 2.34, glibc keeps some of its functions in libdl and libpthread.
    names = {name.split(".")[0] for name in needed if "ld-linux" not in name}
    assert names == {"libc", "libdl", "libpthread", "libprof"}


@pytest.mark.parametrize("text", ["65536", "64k", " 64 KiB\r\n", "64KB", "0.0625M"])
def test_the_interval_is_read_as_people_write_it(text, heap, folder):
    record(folder / "profile", heap, "obey", flags=[f"--alloc={text}"], input="leak 64\n")
    assert report("--metric", "alloc", folder / "profile")["samples"] == pytest.approx(
        1024, rel=0.05
    )


@pytest.mark.parametrize("text", ["", "0", "1,5M", "-1", "2G", "1.5", "12 bits"])
def test_a_bad_interval_is_refused(text, folder):
    done = record(folder / "profile", "true", flags=[f"--alloc={text}"], status=2)
    assert "from 1 byte to 1 GiB" in done.stderr


def test_the_total_is_set_beside_the_resident_memory(heap, folder):
    record(folder / "profile", heap, "obey", flags=ALLOC, input="touch 120\n")
    summary = report("--metric", "live", folder / "profile")
    assert 120 * MIB <= summary["bytes"] < summary["resident_bytes"] < 135 * MIB
    assert re.search(
        r"9\d% of the 1\d\d MiB that was resident",
        run(PROF, "report", "--metric", "live", folder / "profile").stdout,
    )


def test_what_a_full_table_cannot_follow_is_counted(heap, folder):
    record(folder / "profile", heap, "obey", flags=["--alloc=1K"], input="map 70000\n")
    summary = report("--metric", "live", folder / "profile")
    assert summary["untracked_bytes"] == (70000 - 65536) * PAGESIZE
    assert any("table of the heap was full" in note for note in summary["notes"])
    assert totals("alloc", folder / "profile")["map"] == 70000 * PAGESIZE


def test_the_leading_sites_of_a_real_program_agree_with_heaptracks(folder):
    query = (
        "create table t(a, b); create index i on t(b);"
        "with recursive c(x) as (select 1 union all select x + 1 from c limit 30000)"
        " insert into t select zeroblob(3000), hex(randomblob(300)) from c;"
        "select length(group_concat(b)) from t;"
    )
    command = ("sqlite3", ":memory:", query)
    run("heaptrack", "-o", folder / "theirs", *command)
    (theirs,) = folder.glob("theirs.*")
    flags = ("--flamegraph-cost-type", "peak", "--print-flamegraph", folder / "stacks")
    run("heaptrack_print", *flags, theirs)
    stacks = [line.rsplit(" ", 1) for line in (folder / "stacks").read_text().splitlines()]
    record(folder / "profile", *command, flags=ALLOC)
    ours = totals("peak", folder / "profile")

    leaders = [name for name in ours if re.fullmatch(r"sqlite3\w+", name) and ours[name] > 15 * MIB]
    assert len(leaders) >= 4
    for name in leaders:
        peak = sum(int(size) for stack, size in stacks if re.search(rf"\b{name}\b", stack))
        assert ours[name] == pytest.approx(peak, rel=0.1, abs=5 * MIB), name


def test_a_python_allocation_has_its_python_function(folder):
    script = "def keep(): return [bytes(30000) for _ in range(4000)]\nkept = keep()\n"
    script += "import os; os._exit(0)"
    record(folder / "profile", "/usr/bin/python3", "-c", script, flags=ALLOC)
    assert totals("live", folder / "profile")["keep"] == pytest.approx(120e6, rel=0.1)


def test_the_golden_file_opens_whole():
    golden = SOURCE / "tests" / "golden" / "v1-heap.prof"
    run(PROF, "check", golden)
    assert_as_told(golden, golden.with_suffix(".txt").read_text())
    levels = {
        s.detail: s for b in read_blocks(golden) for s in b.samples if s.metric == 4 and s.detail
    }
    summary = report("--metric", "live", golden)
    assert sum(level.value for level in levels.values()) == summary["bytes"]
    assert sum(level.count for level in levels.values()) == summary["objects"]
