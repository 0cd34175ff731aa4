"""prof push, against a stand-in for Pyroscope that enforces its rules."""

import base64
import collections
import signal
import socket
import time

import pyroscope
import pytest
from harness import LIBPROF, LINK_LIBPROF, PROF, PROFD, folded, report, run, started, wait_until
from synthetic import ALLOC, MILLISECOND, OFF_CPU, TIME, Process, write

DIRECT = {"no_proxy": "*"}


@pytest.fixture
def server():
    with pyroscope.serving() as running:
        yield running
    assert running.refusals == []


def recent(age=60, **options):
    """A process that began some seconds ago, at a multiple of ten."""
    return Process(start=int(time.time() - age) // 10 * 10_000_000, **options)


@pytest.fixture
def save(tmp_path):
    return lambda *processes: write(tmp_path / "profile", *processes)


@pytest.fixture
def small(save):
    return save(recent().sample("main;work", 5))


def push(server, *arguments, env=None, **options):
    return run(PROF, "push", "--url", server.url, *arguments, env=DIRECT | (env or {}), **options)


def nanoseconds(*arguments):
    return round(report(*arguments)["seconds"] * 1e9)


def test_a_real_profile_arrives_by_service_host_and_label(tmp_path, server, program):
    profile = tmp_path / "profile"
    for service in "api", "billing":
        env = {"PROF_OUTPUT": tmp_path / service, "PROF_SERVICE": service}
        run(program("two_tenants.c", *LINK_LIBPROF), env=env)
    profile.write_bytes((tmp_path / "api").read_bytes() + (tmp_path / "billing").read_bytes())
    push(server, "--tag", "region=eu", profile)

    common = {"__name__": "process_cpu", "host": socket.gethostname(), "region": "eu"}
    assert server.total(**common) == nanoseconds(profile)
    chosen = server.total(service_name="api", tenant="small", http_route="/a b")
    assert chosen == nanoseconds("--service=api", "--label=tenant=small", profile) > 0
    arrived = collections.Counter()
    for pushed in server.profiles:
        assert pushed.types == [("samples", "count"), ("cpu", "nanoseconds")]
        for stack, value in pushed.stacks:
            arrived[stack] += value / 1000
    assert arrived == pytest.approx(folded(profile), abs=1)

    server.profiles.clear()
    push(server, "--drop-label", "tenant", "--drop-label", "host", profile)
    names = {name for pushed in server.profiles for name in pushed.labels}
    assert names == {"__name__", "service_name", "http_route"}
    assert server.total() == nanoseconds(profile)


def test_go_reads_what_is_sent(tmp_path, server, small):
    push(server, small)
    (tmp_path / "sent").write_bytes(server.profiles[0].raw)
    assert "5ms   100%  work" in run("go", "tool", "pprof", "-top", tmp_path / "sent").stdout


def test_samples_keep_their_time_to_ten_seconds(server, save):
    process = recent()
    start = process.time / 1e6
    process.time += 9_000_000
    process.sample("early").time += 22_000_000
    push(server, save(process.sample("late")))
    times = [(p.stacks[0][0], (p.seconds - start) // 10 * 10) for p in server.profiles]
    assert times == [(("early",), 0), (("late",), 30)]


def test_other_kinds_of_profile_are_other_series(server, save):
    process = recent(wall=True, metrics=(TIME, ALLOC)).sample("wait", 2, flags=OFF_CPU)
    profile = save(
        process.sample("String", 3, value=100, metric=ALLOC), recent(pid=8).sample("work")
    )
    push(server, profile)
    push(server, "--metric", "alloc", profile)
    kinds = {p.labels["__name__"]: (*p.types[-1], p.stacks[0][1]) for p in server.profiles}
    assert kinds == {
        "process_cpu": ("cpu", "nanoseconds", MILLISECOND),
        "wall": ("wall", "nanoseconds", 2 * MILLISECOND),
        "memory": ("alloc_space", "bytes", 300),
    }


def test_a_steady_run_of_allocations_is_not_taken_for_a_running_total(server, save):
    process = recent(metrics=(TIME, ALLOC))
    for _ in range(4):
        process.sample("main;String", 3, value=100, metric=ALLOC).time += 10_000_000
    push(server, "--metric", "alloc", save(process))
    assert server.total(__name__="memory") == 1200


def test_separate_pushes_in_ten_seconds_all_count_and_a_repeat_does_not(server, save):
    server.max_age = time.time()
    for pid in 7, 8, 9, 8:
        push(server, "--backfill", save(Process(pid=pid).sample("main;work", 5)))
    assert server.total() == 15 * MILLISECOND


def test_a_store_that_is_pushed_again_after_it_grew_counts_once(server, save):
    process = recent().sample("main;early", 5)
    push(server, save(process))
    process.time += 20_000_000
    push(server, save(process.sample("main;late", 2)))
    assert server.total() == 7 * MILLISECOND


def services(*names):
    """The first has 1 sample, the second 2, the third 4, and so on: a sum tells which count."""
    return [recent(pid=i + 1, service=name).sample("main", 2**i) for i, name in enumerate(names)]


@pytest.mark.parametrize("names_failures", [True, False])
def test_each_profile_of_a_request_is_counted_by_its_own_fate(server, save, names_failures):
    server.names_failures = names_failures
    server.faults = {"bad": [400] * 9, "unlucky": [503]}
    done = push(server, save(*services("good", "bad", "unlucky", "fine")), status=1)
    assert "sent 13 of 15" in done.stderr and server.total() == 13 * MILLISECOND
    if names_failures:
        assert len(server.received) == 3
    server.refusals.clear()


def test_only_the_profile_that_met_a_passing_fault_is_sent_again(server, save):
    server.faults = {"unlucky": [429]}
    push(server, save(*services("good", "unlucky", "fine")))
    assert [p.labels["service_name"] for p in server.received] == ["good", "fine", "unlucky"]
    server.refusals.clear()


@pytest.mark.parametrize("names_failures", [True, False])
@pytest.mark.parametrize("flags, sent", [((), 3), (("--no-sample-counts",), 15)])
def test_too_many_series_cost_only_the_new_ones(server, save, names_failures, flags, sent):
    server.max_series, server.names_failures = 4, names_failures
    messages = push(server, *flags, save(*services(*"abcde")), status=1).stderr
    assert f"sent {sent} of 31" in messages and server.total() == sent * MILLISECOND
    assert "--drop-label" in messages and "trying again" not in messages
    server.refusals.clear()


@pytest.mark.parametrize("count, name_size", [(17_000, 1), (2_500, 2_000)], ids=["many", "large"])
def test_a_profile_over_the_limits_is_split_and_paced(server, save, count, name_size):
    process = recent()
    for number in range(count):
        process.sample([str(number).ljust(name_size, "x")]).time -= 1000
    push(server, save(process))
    assert server.total() == count * MILLISECOND
    assert len({pushed.seconds for pushed in server.profiles}) == len(server.profiles) > 1


def test_a_deep_stack_keeps_its_leaf(server, save):
    push(server, save(recent().sample("deep;" * 1500 + "leaf")))
    assert server.profiles[0].stacks == [(("deep",) * 999 + ("leaf",), MILLISECOND)]


def test_names_are_made_fit_for_the_server(server, save):
    profile = save(recent(service="名" * 700).sample("caf\udce9"))
    tags = ("--tag=9 lives=x", "--tag=__name__=x", "--tag=a-b=first", "--tag=a.b=second")
    push(server, *tags, profile)
    assert server.profiles[0].stacks[0][0] == ("caf\ufffd",)
    fitted = {"service_name": "名" * 682, "_9_lives": "x", "a_b": "first"}
    assert server.total(__name__="process_cpu", **fitted) == MILLISECOND


def test_labels_past_the_limit_are_left_out_with_a_warning(server, save):
    profile = save(recent().sample("main", labels={f"key{i}": "x" for i in range(40)}))
    assert "--drop-label" in push(server, profile).stderr and server.total() == MILLISECOND


def test_old_samples_are_sent_only_as_backfill(server, save):
    profile = save(recent(age=7200).sample("old", 2), recent().sample("new", 3))
    assert "left out 2 samples" in push(server, profile).stderr
    assert server.total() == 3 * MILLISECOND
    push(server, "--focus", "old", profile, status=1)
    server.max_age = 10_000
    push(server, "--focus", "old", "--backfill", profile)
    assert server.total() == 5 * MILLISECOND


@pytest.mark.parametrize("saved", ["me:p w", "me:p w\n", "\ufeff me:p w \r\n\r\n"])
def test_a_password_comes_from_a_file_as_editors_save_it(tmp_path, server, small, saved):
    (tmp_path / "secret").write_text(saved)
    push(server, "--credentials", tmp_path / "secret", "--tenant", "team-a", small)
    headers = server.requests[0][1]
    assert headers["Authorization"] == "Basic " + base64.b64encode(b"me:p w").decode()
    assert headers["X-Scope-OrgID"] == "team-a"


def test_a_token_and_tenant_come_from_the_environment(server, small):
    push(server, small, env={"PROF_PUSH_CREDENTIALS": "t0ken\n", "PROF_PUSH_TENANT": "team-b"})
    push(server, small)
    sent = [(seen["Authorization"], seen["X-Scope-OrgID"]) for _, seen, _ in server.requests]
    assert sent == [("Bearer t0ken", "team-b"), (None, None)]


@pytest.mark.parametrize("saved", [b"", b"s3cret\nX-Other: 1", "me:s3cret".encode("utf-16")])
def test_malformed_credentials_are_neither_sent_nor_shown(tmp_path, server, small, saved):
    (tmp_path / "file").write_bytes(saved)
    done = push(server, "--credentials", tmp_path / "file", small, status=1)
    assert "hold" in done.stderr and "s3cret" not in done.stderr and not server.requests


@pytest.mark.parametrize("status", [409, 429, 500, 503, 504, None])
def test_a_passing_fault_is_retried(server, small, status):
    server.script = [(status, {}, b"")]
    push(server, small)
    assert server.total() == 5 * MILLISECOND and len(server.requests) == 2


def test_retries_back_off_obey_the_server_and_end(server, small):
    server.script = [(429, {"Retry-After": 1}, b"")] + [(503, {}, b"")] * 5
    assert "sent 0 of 5" in push(server, "--retries", 2, small, status=1).stderr
    first, second, third = (moment for moment, _, _ in server.requests)
    assert second - first >= 1 and third - second >= 1


@pytest.mark.parametrize("status, advice", [(400, "400"), (401, "--credentials"), (307, "--url")])
def test_a_refusal_is_quoted_as_text_and_not_retried(server, small, status, advice):
    server.script = [(status, {"Location": server.url + pyroscope.PATH}, b"no\x1b[2J thanks")]
    messages = push(server, small, status=1).stderr
    assert advice in messages and "thanks" in messages and "\x1b" not in messages
    assert len(server.requests) == 1


@pytest.mark.parametrize("ending", ["/", pyroscope.PATH])
def test_the_url_may_have_the_calls_path(server, small, ending):
    push(server, "--url", server.url + ending, small)
    assert server.total() == 5 * MILLISECOND


def test_wrong_usage_sends_nothing(server, small):
    for arguments, cause in {
        ("--url", server.url.removeprefix("http://")): "http://",
        ("--tenant", "a\r\nX-Other: 1"): "tenant",
        ("--tag", "region"): "KEY=VALUE",
        ("--retries", "many"): "'many'",
        ("--interval", "5"): "--follow",
    }.items():
        assert cause in push(server, *arguments, small, status=2).stderr
    assert not server.requests


def following(server, store, state):
    command = (PROF, "push", "--url", server.url, "--follow", "--interval", "1s", store)
    return started(*command, env=DIRECT | {"STATE_DIRECTORY": state})


def stop(process):
    process.send_signal(signal.SIGTERM)
    assert process.wait(60) == 0


def test_following_a_store_sends_each_sample_once_across_restarts(folder, server, program):
    store, state, path = folder / "store", folder / "state", folder / "socket"

    def work(service):
        env = {"LD_PRELOAD": LIBPROF, "PROF_SOCKET": path, "PROF_SERVICE": service}
        run(program("split.c"), 0.1, env=env)

    with started(PROFD, "--socket", path, "--store", store) as profd:
        wait_until(path.exists)
        with following(server, store, state) as follower:
            work("live")
            wait_until(lambda: server.total(service_name="live"))
            second = ("--follow", "--state", next(state.iterdir()), store)
            assert "another prof push" in push(server, *second, status=1).stderr
            stop(follower)
        work("meanwhile")
        stop(profd)
    with started(PROFD, "--socket", path, "--store", store) as profd:
        wait_until(path.exists)
        work("next segment")
        stop(profd)

    with following(server, store, state) as follower:
        wait_until(lambda: server.total() >= nanoseconds(store))
        stop(follower)
    for service in "live", "meanwhile", "next segment":
        assert server.total(service_name=service) == nanoseconds("--service", service, store) > 0


@pytest.mark.parametrize("ending", [signal.SIGTERM, signal.SIGKILL])
def test_a_follower_that_ends_in_an_outage_loses_nothing(tmp_path, server, small, ending):
    server.script = [(503, {"Retry-After": 200}, b"")]
    with following(server, small, tmp_path) as follower:
        wait_until(lambda: server.requests)
        follower.send_signal(ending)
        follower.wait(60)
    with following(server, small, tmp_path) as follower:
        wait_until(server.total)
        stop(follower)
    assert server.total() == 5 * MILLISECOND


def test_a_follower_goes_on_past_the_limit_of_series(tmp_path, server, save):
    server.max_series = 2
    known, new = services("known", "new")
    profile = save(known, new)
    with following(server, profile, tmp_path) as follower:
        wait_until(server.total)
        with profile.open("ab") as file:
            file.write(known.sample("later", 4).blocks[-1])
        wait_until(lambda: server.total() == 5 * MILLISECOND)
        stop(follower)
    server.refusals.clear()


def test_another_file_is_not_taken_for_a_position(server, small):
    before = small.read_bytes()
    assert "not a position" in push(server, "--follow", "--state", small, small, status=1).stderr
    assert small.read_bytes() == before
