"""prof export --format prof: a slice reads as its filters did, and holds nothing else."""

import shutil

import pytest
from harness import PROF, folded, record, report, run, seconds_in
from format_reader import is_self_contained, read_blocks
from service import profd
from synthetic import ALLOC, OFF_CPU, TIME, Process, run_record, write


@pytest.fixture(scope="module")
def source(tmp_path_factory):
    api = Process("api", 1, metrics=(TIME, ALLOC)).sample("main;get", 700, labels={"user": "ann"})
    api.sample("main;upsert", 300, thread=("writer", 8), labels={"user": "bob"}).unstored(9)
    api.sample("main;Buffer", 20, metric=ALLOC).balance(cpu=1500, charged=1039, startup=30)
    other = Process("payroll", 2, wall=True).sample("main;salaries", 400).note("payroll is odd")
    other.sample("main;poll", 100, flags=OFF_CPU)
    return write(tmp_path_factory.mktemp("source") / "p", api, other, run_record(2500, 2000))


def export(source, target, *filters, **options):
    run(PROF, "export", "-o", target, *filters, source, **options)
    return target


@pytest.mark.parametrize(
    "filters",
    [
        "",
        "--service=api",
        "--pid=2 --off-cpu",
        "--since=+200ms --until=+800ms",
        "--thread=writer",
        "--label=user=ann",
        "--focus=get|salaries",
        "--ignore=upsert --until=+900ms",
    ],
)
def test_a_slice_reads_as_the_filters_did(source, tmp_path, filters):
    piece = export(source, tmp_path / "piece.prof", *filters.split())
    assert folded(piece) == folded(source, *filters.split())
    ours, theirs = report(piece), report(source, *filters.split())
    for field in "samples", "seconds", "off_cpu_seconds":
        assert ours[field] == theirs[field], field
    assert theirs["start"] <= ours["start"] <= ours["end"] <= theirs["end"]
    assert sorted(map(str, ours["threads"])) == sorted(map(str, theirs["threads"]))
    assert all(map(is_self_contained, read_blocks(piece)))


@pytest.mark.parametrize("filters", [(), ("--service=api",)])
def test_losses_and_other_metrics_travel_along(source, tmp_path, filters):
    piece = export(source, tmp_path / "piece.prof", *filters)
    assert report(piece)["losses"] == report(source, *filters)["losses"]
    assert report(piece, piece)["lost_samples"] == 9
    assert report(piece, "--metric=alloc")["samples"] == 20


@pytest.mark.parametrize(
    "option, secrets",
    [
        ("--service=api", ("payroll", "salaries")),
        ("--label=user=ann", ("payroll", "bob", "upsert", "writer")),
    ],
)
def test_a_slice_holds_nothing_else(source, tmp_path, option, secrets):
    dump = run(PROF, "dump", export(source, tmp_path / "piece.prof", option)).stdout
    assert "ann" in dump and not [secret for secret in secrets if secret in dump]


def test_a_long_slice_takes_several_blocks_and_can_be_piped(tmp_path):
    app = Process()
    for index in range(60):
        app.sample(f"main;f{index}", 500)
    path = write(tmp_path / "p", app)
    with open(path) as piped, open(tmp_path / "piece", "w") as piece:
        run(PROF, "export", "--format=prof", "--ignore=f7", "-", stdin=piped, stdout=piece)
    blocks = read_blocks(tmp_path / "piece")
    assert sum(bool(block.samples) for block in blocks) > 1 and all(map(is_self_contained, blocks))
    assert folded(tmp_path / "piece") == folded(path, "--ignore=f7")
    run(PROF, "check", tmp_path / "piece")


def test_an_empty_slice_is_not_written(source, tmp_path):
    assert not export(source, tmp_path / "piece.prof", "--service=none", status=1).exists()


def test_a_slice_of_a_store_has_its_names_when_the_store_is_gone(folder, program):
    app = shutil.copy(program("split.c"), folder / "app")
    with profd(folder) as daemon:
        for service in "api", "payroll":
            run(app, 0.3, env=daemon.environment() | {"PROF_SERVICE": service})
        daemon.stop()
    app.unlink()
    expected = folded(daemon.store, "--service=api")
    piece = export(daemon.store, folder / "piece.prof", "--service=api")
    shutil.rmtree(daemon.store)
    assert folded(piece) == expected and seconds_in(report(piece), "simulate") > 0.1
    assert "payroll" not in run(PROF, "dump", piece).stdout


def test_a_slice_of_a_recording_takes_its_names_from_that(tmp_path, program):
    app = shutil.copy(program("split.c"), tmp_path / "app")
    record(tmp_path / "p", app, 0.2)
    app.unlink()
    piece = export(tmp_path / "p", tmp_path / "piece.prof", "--focus=^render$")
    assert folded(piece) == folded(tmp_path / "p", "--focus=^render$") != {}
