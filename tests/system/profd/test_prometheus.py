"""prof status --prometheus, as Prometheus's own client library and promtool read it."""

import os
import shutil

import pytest
from harness import PROF, run, wait_until
from prometheus_client.parser import text_string_to_metric_families
from service import Client, profd

ODD_NAMES = ['a "quoted" \\ name', b"line\nend\x1b\xc2\x9b", b"\xff", b"\xfe", "", "日本"]


def metrics_of(daemon, **options):
    return run(PROF, "status", "--prometheus", "--socket", daemon.socket, **options).stdout


def parse(text):
    samples = [s for family in text_string_to_metric_families(text) for s in family.samples]
    values = {(s.name, *s.labels.values()): s.value for s in samples}
    assert len(values) == len(samples)
    return values


def come_and_go(daemon, services):
    for service in services:
        with Client(service).hello(daemon) as client:
            client.send_batch(client.batch(3))
            os.pwrite(client.memfd, (2).to_bytes(8, "little"), 8)
    wait_until(lambda: daemon.status()["samples"] == 3 * len(services))


def test_a_service_s_counts_outlive_its_processes(folder):
    with profd(folder) as daemon:
        come_and_go(daemon, ["api", "api", "db"])
        size = sum(segment.stat().st_size for segment in daemon.store.glob("*.prof"))
        assert parse(metrics_of(daemon))["profd_store_bytes",] == size
        with Client("db").hello(daemon):
            values = parse(metrics_of(daemon))
    expected = {
        "clients": (0, 1),
        "connections_total": (2, 2),
        "samples_total": (6, 3),
        "sampled_cpu_seconds_total": (0.006, 0.003),
        "dropped_samples_total": (4, 2),
    }
    for name, counts in expected.items():
        assert (values[f"profd_{name}", "api"], values[f"profd_{name}", "db"]) == counts
    assert (values["profd_up",], values["profd_store_failing",]) == (1, 0)
    assert parse(metrics_of(daemon, status=1)) == {("profd_up",): 0}


def test_any_name_gives_one_series_and_stays_text(folder):
    with profd(folder) as daemon:
        come_and_go(daemon, ODD_NAMES)
        values = parse(metrics_of(daemon))
    samples = {key[1]: value for key, value in values.items() if key[0] == "profd_samples_total"}
    assert samples == {ODD_NAMES[0]: 3, "line?end???": 3, "\ufffd": 6, "": 3, "日本": 3}


def test_services_past_the_limit_are_counted_together(folder):
    with profd(folder) as daemon:
        come_and_go(daemon, [f"service{number}" for number in range(1030)])
        assert parse(metrics_of(daemon))["profd_samples_total", "[other]"] == 18


@pytest.mark.soak
@pytest.mark.skipif(not shutil.which("promtool"), reason="needs promtool, from Debian's prometheus")
def test_promtool_finds_no_fault(folder):
    with profd(folder) as daemon:
        come_and_go(daemon, ODD_NAMES)
        result = run("promtool", "check", "metrics", input=metrics_of(daemon))
    assert not result.stdout + result.stderr
