"""What was live at any moment: after a kill, a restart of profd, trimming or damage."""

import json
import signal

import format_reader
import pyroscope
import pytest
from harness import PROF, report, run, started, wait_until
from memory import MIB, PRELOAD_ALLOC, held, obeying, totals
from service import profd

LIVE = 4
ENDS_SNAPSHOT = 0x800


def near(*truth):
    return pytest.approx(truth, rel=0.1)


@pytest.fixture(scope="module")
def heap(program):
    return program("memory/heap.c")


def client(heap, daemon):
    return obeying(heap, env=daemon.environment() | PRELOAD_ALLOC)


def kill(child, daemon):
    child.kill()
    child.wait()
    wait_until(lambda: not daemon.status()["clients"])


def burn_until(child, condition):
    wait_until(lambda: child.do("burn 100") and condition())


def snapshots_in(path):
    return run(PROF, "dump", path, status=None).stdout.count("ends_snapshot")


@pytest.fixture(scope="module")
def history(heap, tmp_path_factory):
    """A file of profd's blocks, and three moments in it. The process was killed as it slept."""
    folder = tmp_path_factory.mktemp("history")
    with profd(folder) as daemon, client(heap, daemon) as child:
        first = child.do("leak 110", "hoard 200", "burn 1200")
        second = child.do("free 0", "burn 1200")
        seen = snapshots_in(daemon.store)
        burn_until(child, lambda: snapshots_in(daemon.store) > seen + 1)
        last = child.do("leak 130")
        kill(child, daemon)
        daemon.stop()
    return daemon.store, first, second, last


def test_a_store_tells_what_was_live_at_each_moment_and_after_a_kill(history):
    store, first, second, _ = history
    assert held("--until", first, store) == near(110, 200)
    assert held("--until", second, store) == near(110, 0)
    assert held(store) == held("--since", second, store) == near(240, 0)
    assert held(store, metric="peak") == near(110, 200)
    assert held("--since", second, store, metric="peak") == near(240, 0)
    assert held(store, metric="alloc") == near(240, 200)
    assert not report("--metric", "live", store)["incomplete_heaps"]


def test_diff_shows_growth_and_not_a_rate(history):
    store, first, _, _ = history
    arguments = ("diff", "--metric", "live", "--split", first, store)
    rows = {
        row["name"]: row for row in json.loads(run(PROF, *arguments, "--json").stdout)["functions"]
    }
    growth = [rows[name]["self"]["change_bytes"] / MIB for name in ("leak", "hoard")]
    assert growth == pytest.approx([130, -200], rel=0.1)
    assert "/s" not in run(PROF, *arguments).stdout.replace(str(store), "")


def test_by_time_gives_the_heap_at_the_end_of_each_interval(history):
    summary = report("--metric", "live", "--by", "time", "--interval", "200ms", history[0])
    levels = [round(row["bytes"] / MIB, -1) for row in summary["intervals"]]
    assert max(levels) == 310 and 110 in levels and levels[-1] == 240
    assert summary["bytes"] == pytest.approx(240 * MIB, rel=0.1)


def test_a_slice_keeps_what_was_live_before_it_began(history, folder):
    store, first, second, _ = history
    export = (PROF, "export", "--format", "prof", "-o", folder / "slice", store)
    run(*export, "--since", first, "--until", second)
    assert held(folder / "slice") == near(110, 0)
    assert held(folder / "slice", metric="peak") == near(110, 200)
    (folder / "slice").unlink()
    run(*export, "--focus", "hoard")
    assert held(folder / "slice") == (0, 0)
    assert held(folder / "slice", metric="peak") == near(0, 200)


def split_blocks(store):
    """Each block's bytes, and what it holds."""
    files = format_reader.segments(store) if store.is_dir() else [store]
    data, blocks = b"".join(path.read_bytes() for path in files), []
    while data:
        size = format_reader.HEADER.size + format_reader.HEADER.unpack_from(data)[7]
        blocks.append(data[:size])
        data = data[size:]
    return list(zip(blocks, format_reader.read_blocks(store)))


def has_level(block, condition):
    return any(s.metric == LIVE and s.detail and condition(s) for s in block.samples)


def test_trimming_the_start_loses_nothing_of_the_heap(history, folder):
    store, _, second, _ = history
    blocks = split_blocks(store)
    freed = next(
        i for i, (_, block) in enumerate(blocks) if has_level(block, lambda s: not s.value)
    )
    (folder / "rest").write_bytes(b"".join(data for data, _ in blocks[freed + 1 :]))
    assert held(folder / "rest") == near(240, 0)
    assert held("--until", second, folder / "rest") == near(110, 0)


def test_frees_in_a_damaged_block_are_not_shown_as_live(history, folder):
    store, _, second, _ = history
    blocks = split_blocks(store)
    freed = next(
        i for i, (_, block) in enumerate(blocks) if has_level(block, lambda s: not s.value)
    )
    data = [data for data, _ in blocks]
    data[freed] = data[freed][:-1] + bytes([data[freed][-1] ^ 1])
    (folder / "damaged").write_bytes(b"".join(data))
    assert held(folder / "damaged") == near(240, 0)
    assert held("--until", second, folder / "damaged") == near(110, 0)
    assert not report("--metric", "live", folder / "damaged")["incomplete_heaps"]


def test_a_history_that_no_snapshot_mends_is_said_to_be_incomplete(heap, folder):
    with obeying(heap, env=PRELOAD_ALLOC | {"PROF_OUTPUT": folder / "profile"}) as child:
        child.do("hoard 200", "free 0")
    blocks = split_blocks(folder / "profile")
    kept = [
        data for data, block in blocks if not any(s.flags & ENDS_SNAPSHOT for s in block.samples)
    ]
    (folder / "rest").write_bytes(b"".join(kept))
    summary = report("--metric", "peak", folder / "rest")
    assert summary["incomplete_heaps"] == 1
    assert any("lacks part of the heap's history" in note for note in summary["notes"])


def test_a_new_profd_with_a_new_store_learns_the_whole_heap(heap, folder):
    with profd(folder) as daemon, client(heap, daemon) as child:
        child.do("leak 110", "hoard 200", "spread 3000")
        daemon.process.send_signal(signal.SIGKILL)
        daemon.process.wait()
        run("rm", "-r", daemon.store)
        child.do("free 0")
        with profd(folder) as daemon:
            burn_until(child, lambda: snapshots_in(daemon.store) and daemon.status()["clients"])
            burn_until(
                child, lambda: not report("--metric", "live", daemon.store)["incomplete_heaps"]
            )
            kill(child, daemon)
            daemon.stop()
    assert held(daemon.store) == near(110, 0)
    assert totals("live", daemon.store)["spread"] == pytest.approx(1500 * MIB, rel=0.02)


def test_a_moment_leaves_out_the_processes_that_had_ended(heap, folder):
    with profd(folder) as daemon:
        with client(heap, daemon) as child:
            child.do("hoard 200")
            kill(child, daemon)
        with client(heap, daemon) as child:
            moment = child.do("leak 110", "burn 10")
            kill(child, daemon)
        daemon.stop()
    assert held("--until", moment, daemon.store) == near(110, 0)
    assert held(daemon.store) == near(110, 200)


def test_a_file_has_the_heap_of_a_process_that_was_killed_as_it_slept(heap, folder):
    with obeying(heap, env=PRELOAD_ALLOC | {"PROF_OUTPUT": folder / "profile"}) as child:
        child.do("leak 110", "hoard 200", "free 0")
        child.kill()
    assert held(folder / "profile") == near(110, 0)


@pytest.mark.parametrize("follows", [False, True])
def test_push_sends_what_is_in_use_at_each_time(follows, history, folder):
    push = (PROF, "push", "--metric", "live", history[0], "--url")
    with pyroscope.serving() as server:
        if follows:
            flags = ("--follow", "--state", folder / "state")
            with started(*push, server.url, *flags, env={"no_proxy": "*"}):
                wait_until(
                    lambda: any(
                        sum(v for _, v in p.stacks) > 200 * MIB and "hoard" not in str(p.stacks)
                        for p in server.profiles
                    )
                )
        else:
            run(*push, server.url, env={"no_proxy": "*"})
    last = max(server.profiles, key=lambda pushed: pushed.seconds)
    assert last.labels["__name__"] == "memory" and not server.refusals
    assert last.types == [("inuse_objects", "count"), ("inuse_space", "bytes")]
    assert sum(value for _, value in last.stacks) == pytest.approx(240 * MIB, rel=0.1)
