"""A store, and a file with no daemon, keep the names that their samples need from a perf map."""

import contextlib
import json
import os
import shutil
import time
from pathlib import Path

import pytest
from format_reader import is_self_contained, read_blocks, records_of
from harness import LIBPROF, PROF, PROGRAMS, folded, report, run, seconds_in
from harness import started, wait_until
from privileges import needs_root
from service import PERF_MAP, Client, now, profd

NODE = ("node", "--perf-basic-prof", "--interpreted-frames-native-stack", "--no-turbo-inlining")


def send_map(client, path):
    with open(path, "rb") as file:
        client.send(PERF_MAP, b"", [file.fileno()])


def sample(daemon, client, *addresses, at=None):
    """Waits until they are stored."""
    before = daemon.status()["samples"]
    client.send_batch(client.batch(0, *(client.sample(at, [address]) for address in addresses)))
    wait_until(lambda: daemon.status()["samples"] == before + len(addresses))


def leaves(*arguments):
    return sorted(stack[-1] for stack in folded(*arguments))


def test_only_the_sampled_names_are_kept_and_a_reused_address_gets_each_in_its_time(folder):
    with open(folder / "map", "w", buffering=1) as perf_map, profd(folder) as daemon:
        perf_map.write("".join(f"{n << 16:x} 100 unused{n}\n" for n in range(1, 100_000)))
        perf_map.write("1000 100 first\r\nno entry\n2000 100 JS:*parse /app/main.js:12:3\n")
        with Client().hello(daemon) as client:
            send_map(client, folder / "map")
            os.unlink(folder / "map")
            sample(daemon, client, 0x1010, 0x2000, 0x2100)
            perf_map.write("1000 20 second\n1000 20 still being writ")
            sample(daemon, client, 0x1010)
        blocks = daemon.stop()
    names = [b"first", b"parse main.js:12", b"second"]
    assert sorted(code["name"] for code in records_of(blocks, "code") if code["id"] > 1) == names
    assert all(map(is_self_contained, blocks))
    assert leaves(daemon.store) == ["[unknown code]", "first", "parse main.js:12", "second"]


def test_a_map_that_comes_at_the_exit_names_samples_of_earlier_segments(folder):
    (folder / "map").write_text("0x0000000000001000 0x0000000000000100 void Main.work()\n")
    with profd(folder, "--max-age", "30s") as daemon:
        with Client().hello(daemon) as client:
            sample(daemon, client, 0x1010, at=now() - 3600 * 10**6)
            time.sleep(2)  # a segment's lifetime at this age
            send_map(client, folder / "map")
        daemon.stop()
    assert len(list(daemon.store.glob("*.prof"))) == 2
    assert leaves("--until", "30m", daemon.store) == ["void Main.work()"]


def test_a_map_that_is_written_again_is_read_again(folder):
    (folder / "map").write_text("1000 100 old\n")
    with profd(folder) as daemon, Client().hello(daemon) as client:
        send_map(client, folder / "map")
        sample(daemon, client, 0x1000)
        (folder / "map").write_text("1000 100 new\n2000 100 other\n")
        sample(daemon, client, 0x1000)
    assert leaves(daemon.store) == ["new", "old"]


def test_a_map_that_is_no_regular_file_is_refused(folder):
    with profd(folder) as daemon, Client().hello(daemon) as client:
        send_map(client, "/dev/zero")
        sample(daemon, client, 0x1000)
        assert daemon.status()["malformed_blocks"] == 1


@pytest.fixture(params=["store", "file"])
def destination(request, folder):
    """Gives a context, which gives the variables for a program, and where its samples go."""

    @contextlib.contextmanager
    def collecting():
        if request.param == "file":
            yield {"LD_PRELOAD": LIBPROF, "PROF_OUTPUT": folder / "out"}, folder / "out"
            return
        with profd(folder) as daemon:
            yield daemon.environment(), daemon.store
            daemon.stop()

    return collecting


def remove_map(pid):
    Path(f"/tmp/perf-{int(pid)}.map").unlink()


def hottest(path):
    return max(report(path)["functions"], key=lambda row: row["self_seconds"])["name"]


def test_node_s_functions_are_named_after_it_and_its_map_have_gone(folder, destination):
    with destination() as (variables, path):
        truth = json.loads(run(*NODE, PROGRAMS / "hot.js", env=variables, cwd=folder).stdout)
        lines = Path(f"/tmp/perf-{truth['pid']}.map").read_bytes().count(b"\n")
        remove_map(truth["pid"])
    summary = report(path)
    assert seconds_in(summary, "heavy hot.js:7") == pytest.approx(truth["heavy"], rel=0.1)
    assert seconds_in(summary, "light hot.js:13") == pytest.approx(truth["light"], rel=0.1)
    assert len({code["name"] for code in records_of(read_blocks(path), "code")}) < lines / 5


def test_names_are_there_while_node_runs_and_after_it_is_killed(folder, destination):
    script = "function spin() { for (let i = 0; i < 1e6; i++); }; for (;;) spin()"
    with destination() as (variables, path):
        with started(*NODE, "-e", script, env=variables, cwd=folder) as node:
            wait_until(lambda: path.exists() and "spin [eval]:1" in names_so_far(path))
            node.kill()
        remove_map(node.pid)
    assert "spin [eval]:1" in names_so_far(path)


def names_so_far(path):
    text = run(PROF, "export", "--format", "folded", path, status=None).stdout
    return {name for line in text.splitlines() for name in line.rsplit(" ", 1)[0].split(";")}


@needs_root
def test_a_map_in_a_container_s_own_tmp_is_found(folder, program, destination):
    """The test's folder is in the /tmp that is hidden, so it is reached as the current one."""
    shutil.copy(program("generated_loop.c"), folder)
    shutil.copy(LIBPROF, folder / "libprof.so")
    with destination() as (variables, path):
        inside = {
            name: str(value).replace(str(folder), "/proc/self/cwd")
            for name, value in variables.items()
        }
        inside["LD_PRELOAD"] = "./libprof.so"
        words = [f"{name}={value}" for name, value in inside.items()]
        script = 'mount -t tmpfs none /tmp && exec env "$@"'
        command = (*words, "./generated_loop", "%1$lx %2$zx my loop\n")
        container = ("unshare", "--mount", "--pid", "--fork", "sh", "-c", script, "sh")
        assert run(*container, *command, cwd=folder).stdout == "1\n"
    assert hottest(path) == "my loop"


@pytest.mark.parametrize(
    "change",
    [
        "touch -d yesterday $map",
        "mv $map moved; ln -s $PWD/moved $map",
        "rm $map; mkfifo $map",
        pytest.param("chown 65534 $map; touch -d tomorrow $map", marks=needs_root),
        "touch -d tomorrow $map",
    ],
)
def test_a_map_that_may_not_be_the_program_s_is_not_used(folder, program, destination, change):
    """Without randomisation, the program's code lies in the range that is planted."""
    plant = "map=/tmp/perf-$$.map; echo 7fff00000000 ffffffff planted >$map"
    script = f'{plant}; {change}; exec setarch --addr-no-randomize env "$@"'
    with destination() as (variables, path):
        words = [f"{name}={value}" for name, value in variables.items()]
        command = ("sh", "-c", script, "sh", *words, program("generated_loop.c"))
        remove_map(run(*command, cwd=folder).stdout)
    assert (hottest(path) == "planted") == change.startswith("touch -d tomorrow")


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("dotnet"), reason="needs conda-forge's dotnet-runtime")
def test_dotnet_s_methods_are_named_after_it_has_gone(folder, destination):
    """Mono's compiler builds it, so that the runtime is enough."""
    run("mcs", f"-out:{folder}/spike.dll", PROGRAMS / "Spike.cs")
    runtime = {
        "framework": {"name": "Microsoft.NETCore.App", "version": "6.0.0"},
        "rollForward": "LatestMajor",
        "configProperties": {"System.Globalization.Invariant": True},
    }
    (folder / "spike.runtimeconfig.json").write_text(json.dumps({"runtimeOptions": runtime}))
    with destination() as (variables, path):
        variables |= {"DOTNET_PerfMapEnabled": 3}
        with started("dotnet", folder / "spike.dll", env=variables) as dotnet:
            dotnet.communicate()
        remove_map(dotnet.pid)
        Path(f"/tmp/perfinfo-{dotnet.pid}.map").unlink(missing_ok=True)
    assert dotnet.returncode == 0 and "Rehash" in hottest(path)


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("javac"), reason="needs a JDK")
def test_java_s_methods_are_named_by_the_map_that_it_writes_at_exit(folder, destination):
    (folder / "Spike.java").write_text(
        "class Spike { static long rehash(long h) {"
        " for (int i = 0; i < 1000000; i++) h = h * 31 ^ i; return h; }"
        " public static void main(String[] a) {"
        " long h = 1; for (int i = 0; i < 2000; i++) h = rehash(h); System.out.println(h); } }"
    )
    run("javac", "Spike.java", cwd=folder)
    flags = ("-XX:+UnlockDiagnosticVMOptions", "-XX:+DumpPerfMapAtExit", "-XX:-Inline")
    with destination() as (variables, path):
        with started("java", *flags, "-cp", folder, "Spike", env=variables) as java:
            java.communicate()
        remove_map(java.pid)
    assert java.returncode == 0 and "rehash" in hottest(path)
