"""profd counts all that it cannot keep, and recovers by itself."""

import contextlib
import json
import resource
import shutil
import signal

import pytest
from format_reader import read_blocks, records_of
from harness import PROF, PROFD, report, run, seconds_in, started, wait_until
from privileges import needs_root
from service import Client, Profd, module, now, offer, profd, send_noise, stored_samples, visit
from synthetic import record


def lost_in(path):
    return sum(gap["count"] for gap in records_of(read_blocks(path), "gap"))


@contextlib.contextmanager
def small_disk(folder):
    """Gives a wrapper for commands that are to see it at folder/store, and its path for us."""
    (folder / "store").mkdir()
    script = f"mount -t tmpfs -o size=128k none {folder}/store && echo && exec cat"
    with started("unshare", "--mount", "sh", "-c", script, stdin=-1) as holder:
        holder.stdout.readline()
        wrapper = ("nsenter", "--mount", "--target", holder.pid)
        yield wrapper, type(folder)(f"/proc/{holder.pid}/root{folder}/store")


def fill(disk):
    run("cp", "/dev/zero", disk / "ballast", status=1)


def check_loss_and_recovery(daemon, store, fill, empty):
    kept = visit(daemon)
    wait_until(lambda: daemon.status()["samples"] == 100)
    fill()
    visit(daemon, 700)
    status = wait_until(lambda: (now := daemon.status())["lost_samples"] and now)
    assert status["unwritten_samples"] == 700 and status["store"]["error"] in daemon.log()
    empty()
    kept += visit(daemon)
    wait_until(lambda: daemon.status()["samples"] == 200)
    assert stored_samples(read_blocks(store)) == kept and not daemon.status()["store"]["error"]
    assert lost_in(store) == report(store)["lost_samples"] == 700
    run(PROF, "check", store, status=1)


def test_a_failed_write_is_counted_and_leaves_no_torn_block(folder):
    def limit(size):
        resource.prlimit(daemon.process.pid, resource.RLIMIT_FSIZE, (size, -1))

    with profd(folder) as daemon:
        check_loss_and_recovery(daemon, daemon.store, lambda: limit(8000), lambda: limit(-1))


@needs_root
def test_a_full_disk_is_outlived(folder):
    with small_disk(folder) as (wrapper, disk), profd(folder, wrapper=wrapper) as daemon:
        check_loss_and_recovery(daemon, disk, lambda: fill(disk), (disk / "ballast").unlink)
        assert "No space left" in daemon.log()


@needs_root
@pytest.mark.parametrize("option", ["--store", "--output"])
def test_every_lost_sample_is_told_though_the_disk_stays_full(folder, option):
    daemon, name = Profd(folder), "." if option == "--store" else "out"
    command = (PROFD, "--socket", daemon.socket, option, daemon.store / name)
    with small_disk(folder) as (wrapper, disk), started(*wrapper, *command) as daemon.process:
        wait_until(daemon.listens)
        fill(disk)
        visit(daemon, 700)
        wait_until(lambda: lost_in(disk / name) == 700)
        for _ in range(40):
            visit(daemon, 200)
        daemon.process.terminate()
        assert daemon.process.wait() == (option == "--output")
        assert lost_in(disk / name) == 8700
        checked = json.loads(run(PROF, "check", "--json", disk / name, status=1).stdout)
        assert checked["lost_samples"] == 8700


def remove(store):
    shutil.rmtree(store)


def empty(store):
    run("find", store, "-mindepth", 1, "-delete")


def move(store):
    store.rename(store.with_name("moved"))


def truncate(store):
    shutil.rmtree(store / "binaries")
    for segment in store.glob("*.prof"):
        segment.write_bytes(b"")


@pytest.mark.parametrize("harm", [remove, empty, move, truncate])
def test_a_store_that_is_taken_away_starts_again_and_says_so(folder, harm):
    (folder / "app").write_text("binary")
    with profd(folder) as daemon, Client().take_requests().hello(daemon) as client:
        offer(client, b"\x01", folder / "app")
        send_noise(client, 10)
        wait_until(lambda: daemon.status()["samples"] and list(daemon.store.glob("binaries/*/01")))
        harm(daemon.store)
        send_noise(client, 20)
        wait_until(lambda: client.requests()[2])
        offer(client, b"\x01", folder / "app")
        store = daemon.status()["store"]
        assert "removed or emptied" in run(PROF, "status", "--socket", daemon.socket).stdout
        run(PROFD, "--socket", folder / "other", "--store", daemon.store, status=1)
        assert stored_samples(daemon.stop()) == client.samples[10:]
    assert (store["times_emptied"], store["error"]) == (1, None)
    assert [path.read_text() for path in daemon.store.glob("binaries/*/*")] == ["binary"]
    told = run(PROF, "report", daemon.store)
    assert "removed or emptied" in told.stdout + told.stderr
    assert report(daemon.store)["lost_samples"] == 0


def test_a_running_program_sends_its_binary_again_to_a_store_that_was_removed(folder, program):
    def kept():
        return [path.read_bytes() for path in daemon.store.glob("binaries/*/*")]

    app = folder / "app"
    shutil.copy(program("split.c"), app)
    with profd(folder) as daemon, started(app, 1000, env=daemon.environment(99)) as child:
        wait_until(lambda: daemon.status()["samples"] and app.read_bytes() in kept())
        daemon.freeze()
        remove(daemon.store)
        daemon.process.send_signal(signal.SIGCONT)
        wait_until(lambda: app.read_bytes() in kept())
        child.kill()
        daemon.stop()
    app.unlink()
    assert seconds_in(report(daemon.store), "simulate") > 0


def test_a_store_that_cannot_be_made_again_is_an_error_until_it_can(folder):
    with profd(folder) as daemon:
        remove(daemon.store)
        daemon.store.write_text("in the way")
        visit(daemon, 30)
        status = wait_until(lambda: (now := daemon.status())["lost_samples"] and now)
        assert (status["unwritten_samples"], status["store"]["error"]) == (30, "Not a directory")
        daemon.store.unlink()
        wait_until(lambda: daemon.store.exists() and lost_in(daemon.store) == 30)


def test_hundreds_of_binaries_at_once_are_all_kept(folder):
    (folder / "app").write_text("binary")
    with profd(folder) as daemon:
        with Client().hello(daemon) as client:
            for number in range(500):
                offer(client, number.to_bytes(2, "big"), folder / "app")
        daemon.stop()
    assert len(list(daemon.store.glob("binaries/*/*"))) == 500


def test_a_sampled_binary_that_was_never_sent_is_counted_until_it_comes(folder):
    def counts():
        store = daemon.status()["store"]
        return store["refused_binaries"], store["missing_binaries"]

    (folder / "app").write_text("binary")
    with profd(folder) as daemon:
        for _ in range(2):
            with Client().hello(daemon) as client:
                client.send_batch(client.batch(1, module(b"\x01"), module(b"\x02")))
                offer(client, b"\x02", folder / "app")
        wait_until(lambda: daemon.status()["samples"] == 2)
        assert counts() == (1, 1) and "ended without sending it" in daemon.log()
        with Client().hello(daemon) as client:
            offer(client, b"\x01", folder / "app")
        wait_until(lambda: counts() == (1, 0))


def test_status_counts_events_apart_from_samples(folder):
    compilations = [record(7, ordinal, now(), 1, 0, 2, 0, 1000, 0) for ordinal in range(3, 10)]
    with profd(folder) as daemon, Client().hello(daemon) as client:
        client.send_batch(client.batch(3, *compilations))
        status = wait_until(lambda: (now := daemon.status())["samples"] and now)
    for counts in (status, *status["clients"], *status["services"]):
        assert (counts["samples"], counts["events"]) == (3, 7)
    assert report(daemon.store)["samples"] == 3
