"""prof top and prof report beside a profd that is writing."""

import json
import shlex

import pytest
from harness import PROF, run, seconds_in, started, wait_until
from service import profd


@pytest.fixture
def daemon(folder, program):
    """Its one client works in short bursts for as long as the test lasts."""
    loop = f"while :; do {program('split.c')} 0.05 threads; sleep 0.3; done"
    with profd(folder) as running:
        with started("sh", "-c", loop, env=running.environment(PROF_SERVICE="api")):
            yield running


@pytest.fixture
def terminal(folder):
    def tmux(*words, status=0):
        return run("tmux", "-S", folder / "tmux", "-f/dev/null", *words, status=status).stdout

    # In the foreground, so that it ends with the test.
    with started("tmux", "-D", "-S", folder / "tmux", "-f/dev/null", env={"SHELL": "/bin/sh"}):
        wait_until((folder / "tmux").exists)
        yield tmux


def test_top_follows_keys_a_resize_and_the_end_of_profd(daemon, terminal):
    def shows(*words):
        wait_until(lambda: all(word in terminal("capture-pane", "-p") for word in words))

    command = shlex.join([str(PROF), "top", "--socket", str(daemon.socket), "--window=5m"])
    terminal("new-session", "-d", "-x80", "-y20", f"{command}; echo ended $?; read line")
    shows("Last 300 s", "simulate", "render", "(q)uit")
    terminal("send-keys", "s", "+")
    shows("Last 600 s", "Service", "api")
    terminal("send-keys", "f")
    terminal("resize-window", "-x44", "-y9")
    shows("simulate", "more)", "(q)uit")
    daemon.process.terminate()
    shows("no profd listens", "simulate")
    terminal("send-keys", "q")
    shows("ended 0")


def test_top_prints_one_table_into_a_pipe(daemon):
    def table(*options):
        return run(PROF, "top", "--socket", daemon.socket, "--window=5m", *options).stdout

    wait_until(lambda: "simulate" in table())
    assert "simulate" not in table("--ignore=simulate")
    assert "Nothing matches --service" in table("--service=db")


def test_top_without_a_profd_says_so(folder):
    assert "no profd listens" in run(PROF, "top", "--socket", folder / "none", status=1).stderr


def test_a_store_is_whole_and_only_grows_while_profd_writes(daemon):
    seen = [0]

    def has_grown_twice():
        summary = json.loads(run(PROF, "report", "--json", "--no-inlines", daemon.store).stdout)
        assert (summary["damaged_blocks"], summary["lost_samples"]) == (0, 0)
        seconds = seconds_in(summary, "simulate")
        assert seconds >= seen[-1]
        seen.extend({seconds} - {seen[-1]})
        return len(seen) > 2

    wait_until(has_grown_twice)
