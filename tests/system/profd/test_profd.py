"""profd stores what real programs sample, whatever becomes of it or of them."""

import os
import re
import shutil
import signal
import socket
import sys
import time

import pytest
from format_reader import distinct_samples, is_self_contained, read_blocks, records_of
from harness import BUILD, PROF, PROFD, SOURCE, report, run, started, wait_until
from privileges import needs_perf
from service import Client, Profd, own_seconds, profd, stored_samples


def assert_all_there(daemon, output, within=0.03):
    summary = report(daemon.store)
    assert summary["seconds"] == pytest.approx(own_seconds(output), rel=within)
    assert summary["lost_samples"] == summary["damaged_blocks"] == 0


@needs_perf
def test_a_live_program_is_stored_in_short_blocks_that_stand_alone(folder, program):
    with profd(folder) as daemon:
        output = run(program("split.c"), 2, "threads", env=daemon.environment()).stdout
        blocks = daemon.stop()
    assert_all_there(daemon, output)
    assert len(distinct_samples(blocks)) == len(stored_samples(blocks))
    assert all(map(is_self_contained, blocks))
    times = [[sample.time for sample in block.samples] for block in blocks if block.samples]
    assert len(times) >= 2 and all(max(block) - min(block) <= 1e6 for block in times)
    run(PROF, "check", daemon.store)


def test_a_program_that_goes_idle_is_stored_while_it_lives(folder):
    script = (
        "import time\nwhile time.process_time() < .2: pass\nprint(time.process_time())\ninput()"
    )
    with profd(folder) as daemon:
        options = {"env": daemon.environment(), "stdin": -1}
        with started(sys.executable, "-uc", script, **options) as child:
            spent = float(child.stdout.readline())
            wait_until(lambda: daemon.status()["samples"])
            wait_until(lambda: report(daemon.store)["seconds"] > 0.9 * spent)
            assert child.poll() is None


def test_a_program_exits_when_profd_is_absent(folder, program):
    result = run(program("split.c"), 0.1, env=Profd(folder).environment())
    assert round(own_seconds(result.stdout), 4) >= 0.1 and not list(folder.iterdir())


@needs_perf
def test_a_frozen_profd_holds_nobody_up_and_stores_it_all_when_it_wakes(folder, program):
    with profd(folder) as daemon:
        daemon.freeze()
        output = run(program("split.c"), 0.6, "processes", env=daemon.environment()).stdout
        daemon.stop()
    assert_all_there(daemon, output, within=0.05)
    assert len(report(daemon.store)["processes"]) == 3


def test_a_program_exits_after_profd_is_killed(folder, program):
    with profd(folder) as daemon:
        with started(program("split.c"), 0.5, env=daemon.environment()) as child:
            wait_until(lambda: daemon.status()["connections"])
            daemon.process.kill()
            output, _ = child.communicate()
    assert child.returncode == 0 and own_seconds(output) == pytest.approx(0.5, rel=0.05)


@pytest.mark.parametrize("ending", [signal.SIGKILL, signal.SIGTERM])
def test_a_restart_loses_nothing_and_counts_nothing_twice(folder, program, ending):
    """Rings at 99 Hz hold many seconds, and the program stands still while no profd runs."""
    with profd(folder) as first:
        with started(program("split.c"), 2.5, "threads", env=first.environment(99)) as child:
            wait_until(lambda: first.status()["samples"])
            time.sleep(0.3)
            child.send_signal(signal.SIGSTOP)
            first.process.send_signal(ending)
            first.process.wait()
            before = len(distinct_samples(read_blocks(first.store)))
            with profd(folder) as second:
                child.send_signal(signal.SIGCONT)
                output, _ = child.communicate()
                samples = distinct_samples(second.stop())
    assert 0 < before < len(samples) == report(second.store)["samples"]
    assert_all_there(second, output, within=0.06)


def test_salvage_and_messages_give_each_sample_once(folder):
    with profd(folder) as daemon, Client().hello(daemon) as client:
        start = client.batch(3)
        client.write_ring(start)
        wait_until(lambda: daemon.status()["samples"] == 3)
        assert client.stored() == 0, "the batch is still open"
        rest = client.sample() + client.sample()
        client.write_ring(rest)
        client.send(1, start + rest)
        wait_until(lambda: client.stored() == client.head)
        client.write_ring(client.batch(2))
        blocks = daemon.stop()
    assert stored_samples(blocks) == client.samples
    assert all(map(is_self_contained, blocks))


def test_what_an_earlier_profd_stored_is_not_taken_again(folder):
    with profd(folder) as daemon, Client() as client:
        client.write_ring(client.batch(3))
        client.set_word(64, client.head)
        client.write_ring(client.batch(2))
        client.hello(daemon)
        assert stored_samples(daemon.stop()) == client.samples[3:]


def test_a_process_that_has_ended_is_let_go_though_its_socket_stays_open(folder):
    with profd(folder) as daemon:
        hold, release = os.pipe()
        if not (child := os.fork()):
            try:
                client = Client().hello(daemon)
                client.write_ring(client.batch(4))
                if not os.fork():
                    os.close(release)
                    os.read(hold, 1)
            finally:
                os._exit(0)
        os.waitpid(child, 0)
        try:
            wait_until(lambda: (now := daemon.status())["samples"] == 4 and not now["clients"])
        finally:
            os.close(hold)
            os.close(release)


def test_a_stale_socket_is_replaced_and_a_live_one_is_not(folder):
    with socket.socket(socket.AF_UNIX, socket.SOCK_SEQPACKET) as stale:
        stale.bind(str(folder / "socket"))
    with profd(folder) as daemon:
        second = run(PROFD, "--socket", daemon.socket, "--store", folder / "other", status=1)
        assert "is in use" in second.stderr and daemon.listens()
        daemon.stop()
    assert not daemon.socket.exists()


def test_a_file_in_the_socket_s_place_is_left_alone(folder):
    (folder / "notes").write_text("mine")
    result = run(PROFD, "--socket", folder / "notes", "--store", folder / "store", status=1)
    assert "not a socket" in result.stderr and (folder / "notes").read_text() == "mine"


def test_an_idle_profd_does_not_wake(folder):
    def sleeps():
        before = daemon.kernel_figure("voluntary_ctxt_switches")
        time.sleep(1.5)
        return daemon.kernel_figure("voluntary_ctxt_switches") == before

    with profd(folder) as daemon, Client().hello(daemon) as client:
        client.send_batch(client.batch(1))
        wait_until(lambda: daemon.status()["samples"])
        wait_until(sleeps)


def test_status_shows_clients_and_losses_and_keeps_names_as_text(folder):
    with profd(folder) as daemon, Client(name=b"bad\x1b[2J\xff").hello(daemon) as client:
        client.send_batch(client.batch(5))
        os.pwrite(client.memfd, (7).to_bytes(8, "little"), 8)
        status = wait_until(lambda: (now := daemon.status())["samples"] and now)
        text = run(PROF, "status", "--socket", daemon.socket).stdout
    (listed,) = status["clients"]
    assert (listed["pid"], listed["name"]) == (os.getpid(), "bad\x1b[2J\ufffd")
    assert (listed["samples"], status["samples"], status["lost_samples"]) == (5, 5, 7)
    assert status["store"]["bytes"] == sum(f.stat().st_size for f in daemon.store.glob("*.prof"))
    assert "\x1b" not in text and "7 samples that clients had no room for" in text
    assert report(daemon.store)["lost_samples"] == 7


def test_status_says_when_no_profd_listens(folder):
    result = run(PROF, "status", "--socket", folder / "socket", status=1)
    assert f"no profd listens on {folder}/socket" in result.stderr


def test_systemd_starts_profd_on_the_first_connection(folder, program):
    daemon = Profd(folder)
    activate = ("systemd-socket-activate", "--seqpacket", "--listen", daemon.socket)
    with started(*activate, PROFD, "--store", daemon.store) as daemon.process:
        assert "Listening" in daemon.process.stderr.readline()
        run(program("split.c"), 0.1, env=daemon.environment())
        wait_until(lambda: daemon.status()["samples"])
        assert records_of(daemon.stop(), "process")[0]["name"] == b"split"
    assert daemon.socket.exists(), "it belongs to systemd"


def test_the_units_are_valid_and_hardened(folder):
    service = (BUILD / "profd/profd.service").read_text()
    (folder / "profd.service").write_text(re.sub(r"=\S+/profd --", f"={PROFD} --", service))
    shutil.copy(SOURCE / "profd/profd.socket", folder)
    verdict = run("systemd-analyze", "verify", folder / "profd.service", folder / "profd.socket")
    assert "profd" not in verdict.stderr
    run("systemd-analyze", "security", "--offline=yes", "--threshold=15", folder / "profd.service")


@pytest.mark.skipif(
    "#define ENABLE_PROBES" not in (BUILD / "config.h").read_text(),
    reason="configured with --disable-probes",
)
def test_gdb_stops_at_a_probe_and_reads_its_arguments(folder):
    names = re.findall(r"Provider: profd\s+Name: (\w+)", run("readelf", "-n", PROFD).stdout)
    assert set(names) == {"start", "stop", "connect", "salvage", "flush", "drop"}
    steps = ["break -probe-stap profd:start", "run", "print (char *)$_probe_arg0"]
    command = (PROFD, "--socket", folder / "socket", "--store", folder / "store")
    output = run("gdb", "-nx", "-batch", *(f"-ex={step}" for step in steps), "--args", *command)
    assert f'"{folder}/socket"' in output.stdout


@pytest.mark.soak
def test_memory_and_descriptors_stay_flat_while_processes_come_and_go(folder, program):
    def churn(count):
        loop = f"seq {count} | xargs -P 8 -I N {program('split.c')} 0.005"
        run("sh", "-c", loop, env=daemon.environment(), timeout=900)
        wait_until(lambda: not daemon.status()["clients"])
        return daemon.kernel_figure("VmRSS"), len(os.listdir(f"/proc/{daemon.process.pid}/fd"))

    with profd(folder) as daemon:
        (memory, descriptors), (later_memory, later_descriptors) = churn(1000), churn(10000)
    assert later_memory < memory + 1024 and later_descriptors <= descriptors + 2
