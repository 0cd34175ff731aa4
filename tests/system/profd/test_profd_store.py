"""The store stays within its limits, survives a full disk, and keeps the binaries that it needs."""

import random
import shutil
import time

import pytest
from format_reader import is_self_contained, read_blocks, records_of, segments
from harness import PROFD, report, run, seconds_in, started, wait_until
from privileges import needs_root
from service import Client, now, offer, profd, send_noise, stored_samples, visit


def size_of(store):
    return sum(path.stat().st_size for path in store.rglob("*") if path.is_file())


def test_the_oldest_samples_make_way_for_the_newest(folder):
    with profd(folder, "--max-size", "64k") as daemon:
        sent = [sample for _ in range(50) for sample in visit(daemon)]
        stored = stored_samples(daemon.stop())
    assert 56 << 10 < size_of(daemon.store) <= 64 << 10
    assert set(sent[-500:]) < set(stored) < set(sent[500:])
    assert report(daemon.store)["lost_samples"] == 0


def test_a_lower_limit_takes_effect_at_the_start(folder):
    with profd(folder, "--max-size", "256k") as daemon:
        for _ in range(40):
            visit(daemon)
        daemon.stop()
    (daemon.store / "notes.txt").write_text("")
    with profd(folder, "--max-size", "64k"):
        assert 0 < size_of(daemon.store) <= 64 << 10 and (daemon.store / "notes.txt").exists()


def test_old_samples_and_their_binaries_go_though_nothing_new_comes(folder):
    (folder / "app").write_bytes(b"binary")
    with profd(folder, "--max-age", "1s") as daemon:
        with Client().hello(daemon) as client:
            offer(client, b"\x01", folder / "app")
            send_noise(client)
        sent_at = time.time()
        wait_until(lambda: daemon.status()["samples"])
        wait_until(lambda: not daemon.status()["store"]["bytes"])
        assert time.time() - sent_at >= 1 and not size_of(daemon.store)


def test_a_segment_s_name_covers_its_times_even_for_late_samples(folder):
    hour = 3600 * 10**6
    with profd(folder) as daemon:
        for at in (now(), now() - hour, now() + hour, now()):
            visit(daemon, 10, at)
        assert len(stored_samples(daemon.stop())) == 40
    for segment in segments(daemon.store):
        _, first, last = map(int, segment.stem.split("-"))
        assert all(
            first <= at // 10**6 <= last for _, at, _ in stored_samples(read_blocks(segment))
        )
    assert report("--since", "10m", daemon.store)["samples"] == 30
    assert report("--until", "10m", daemon.store)["samples"] == 10


def test_a_block_that_fills_up_is_cut_with_its_definitions(folder):
    with profd(folder) as daemon, Client().hello(daemon) as client:
        at = now()
        for _ in range(14):
            stacks = [[1 << 63 | 1 << 32, *random.sample(range(1 << 40), 2047)] for _ in range(3)]
            client.send_batch(client.batch(0, *(client.sample(at, stack) for stack in stacks)))
        blocks = daemon.stop()
    assert sum(bool(block.samples) for block in blocks) >= 2 and all(map(is_self_contained, blocks))
    assert stored_samples(blocks) == client.samples


def test_one_profd_has_a_store_to_itself(folder):
    with profd(folder) as daemon:
        result = run(PROFD, "--socket", folder / "other", "--store", daemon.store, status=1)
    assert "another profd" in result.stderr and not (folder / "other").exists()


def test_names_outlive_a_deploy_and_a_move_of_the_store(folder, program):
    app = folder / "app"
    with profd(folder) as daemon:
        for flags in ((), ("-Dsimulate=rewritten",)):
            shutil.copy(program("split.c", *flags), app)
            run(app, 0.2, env=daemon.environment())
            app.unlink()
        daemon.stop()
    shutil.move(daemon.store, folder / "elsewhere")
    summary = report(folder / "elsewhere")
    for name in ("simulate", "rewritten"):
        assert seconds_in(summary, name) == pytest.approx(0.12, rel=0.15)


@needs_root
def test_a_program_in_other_namespaces_has_its_names_and_its_outer_pid(folder, program):
    (folder / "hidden").mkdir()
    inside = f"mount -t tmpfs none {folder}/hidden && cp {program('split.c')} {folder}/hidden"
    with profd(folder) as daemon:
        variables = " ".join(f"{name}={value}" for name, value in daemon.environment().items())
        script = f"{inside} && read pid _ </proc/self/stat && echo $pid $$"
        script += f" && exec env {variables} {folder}/hidden/split 0.2"
        with started("unshare", "--mount", "--pid", "--fork", "sh", "-c", script) as child:
            outer, inner = map(int, child.communicate()[0].split()[:2])
        assert inner == 1 and {p["pid"] for p in records_of(daemon.stop(), "process")} == {outer}
    assert seconds_in(report(daemon.store), "simulate") == pytest.approx(0.12, rel=0.15)


def test_binaries_are_kept_once_and_within_the_limit(folder):
    (folder / "small").write_bytes(bytes(10 << 10))
    (folder / "large").write_bytes(bytes(40 << 10))
    with profd(folder, "--max-size", "64k") as daemon, Client().hello(daemon) as lasting:
        offer(lasting, b"\x01", folder / "small")
        offer(lasting, b"\x02", folder / "large")
        offer(lasting, b"\x03", "/dev/zero")
        for build in (1, 4, 5, 6):
            with Client().hello(daemon) as client:
                offer(client, bytes([build]), folder / "small")
            wait_until(lambda: list(daemon.store.glob(f"binaries/*/0{build}")))
            wait_until(lambda: len(daemon.status()["clients"]) == 1)
        assert daemon.status()["store"]["refused_binaries"] == 2
        daemon.stop()
    assert sorted(path.name for path in daemon.store.glob("binaries/*/*")) == ["01", "06"]


@pytest.mark.parametrize(
    "size, age, in_bytes, in_seconds",
    [
        ("500M", "7d", 500 << 20, 7 * 86400),
        ("2GiB", "1H30M", 2 << 30, 5400),
        (" 1.5 gb\r\n", "2 Weeks ", 1_500_000_000, 14 * 86400),
        ("100000", "3600", 100000, 3600),
        ("1g", "90s", 1 << 30, 90),
    ],
)
def test_limits_are_read_as_people_type_them(folder, size, age, in_bytes, in_seconds):
    with profd(folder, "--max-size", size, "--max-age", age) as daemon:
        store = daemon.status()["store"]
    assert (store["max_bytes"], store["max_age_seconds"]) == (in_bytes, in_seconds)


@pytest.mark.parametrize(
    "option, value, cause",
    [
        ("--max-size", "1,5G", "comma"),
        ("--max-size", "-1G", "expected a number"),
        ("--max-size", "500", "at least 64K"),
        ("--max-size", "9999999T", "too large"),
        ("--max-age", "3 months", "expected a number and a unit"),
        ("--max-age", "1h30", "expected a number and a unit"),
        ("--max-age", "0", "at least 1s"),
        ("--max-age", "7", "write 7d for days"),
        ("--max-age", " 3599\n", "needs a unit"),
        ("--group", "no such group", "no such group"),
        ("--output", "file", "either"),
    ],
)
def test_a_bad_option_is_refused_with_its_cause(folder, option, value, cause):
    command = (PROFD, "--socket", folder / "socket", "--store", folder / "store", option, value)
    assert cause in run(*command, status=2, cwd=folder).stderr and not list(folder.iterdir())
