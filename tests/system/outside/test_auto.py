"""With no flag, whatever libprof cannot sample is sampled from outside, and nothing twice."""

import pytest
from attaching import build_go, measured, needs_perf_events, needs_root, whole_share
from harness import PROF, report, run, seconds_in
from hazard import cpu_seconds_of_children
from privileges import needs_real_processor

pytestmark = needs_perf_events
SECONDS = 0.5


def command_for(kind, place, program):
    def stages(*flags, **options):
        return place.add(program("outside/stages.c", *flags, **options))

    return {
        "static": lambda: [stages("-static")],
        "static musl": lambda: [stages("-static", compiler="musl-gcc")],
        "dynamic musl": lambda: [stages(compiler="musl-gcc")],
        "Go": lambda: [build_go("outside/stages.go", place.folder)],
        "Go with a loader": lambda: [build_go("outside/stages.go", place.folder, "-buildmode=pie")],
        "sanitizer": lambda: ["setarch", "-R", stages("-fsanitize=thread")],
        "cleared environment": lambda: ["env", "-i", stages()],
        "another socket": lambda: [
            "env",
            f"PROF_SOCKET={place.folder}/none",
            "PROF_FREQUENCY=1",
            stages(),
        ],
    }[kind]()


@pytest.mark.parametrize(
    "kind",
    [
        "static",
        "static musl",
        "dynamic musl",
        "Go",
        "Go with a loader",
        pytest.param("sanitizer", marks=needs_real_processor("its start-up rivals its work")),
        "cleared environment",
        "another socket",
    ],
)
def test_a_descendant_that_libprof_cannot_sample_is_sampled_once(place, program, kind):
    words = " ".join(map(str, command_for(kind, place, program)))
    done = place.record("sh", "-c", f"{words} {SECONDS}; true")
    summary = report(place.profile)
    truth = measured(done.stdout)
    known = summary["seconds"] + summary["losses"]["uncovered_seconds"]
    assert known == pytest.approx(sum(truth.values()), abs=0.08)
    # What ran before the process was found is uncovered, and is all of the first stage.
    for late, (name, seconds) in zip([summary["losses"]["uncovered_seconds"], 0, 0], truth.items()):
        assert 0.8 * seconds - late - 0.005 < seconds_in(summary, name) < 1.2 * seconds, name
    assert whole_share(summary) >= 0.99
    assert "Could not sample" not in done.stderr + " ".join(summary["notes"])


def test_a_dynamic_musl_command_runs_and_is_sampled(place, program):
    done = place.record(*command_for("dynamic musl", place, program), 0.2)
    truth = measured(done.stdout)["simulate"]
    assert seconds_in(report(place.profile), "simulate") == pytest.approx(truth, rel=0.2)


def test_a_process_that_enters_a_sandbox_is_taken_over(place, program):
    done = place.record(place.add(program("outside/handover.c")), "sandbox")
    summary = report(place.profile)
    assert seconds_in(summary, "before") == pytest.approx(0.2, rel=0.15)
    assert 0.3 < seconds_in(summary, "after") < 0.44
    assert "only until" not in done.stderr


def test_time_counts_once_across_an_exec_from_a_static_program(place, program):
    static = place.add(program("outside/handover.c", "-static")).rename(place.folder / "static")
    dynamic = place.add(program("outside/handover.c"))
    cpu_before = cpu_seconds_of_children()
    place.record(static, "exec", dynamic)
    most = cpu_seconds_of_children() - cpu_before
    summary = report(place.profile)
    assert seconds_in(summary, "before") == pytest.approx(0.2, rel=0.15)
    assert seconds_in(summary, "after") == pytest.approx(0.4, rel=0.15)
    assert 0.6 <= summary["seconds"] + summary["losses"]["uncovered_seconds"] < min(most, 0.7)


def test_many_brief_static_programs_are_seen(place, program):
    static = place.add(program("split.c", "-static"))
    done = place.record("sh", "-c", f"for i in $(seq 100); do {static} 0.005; done")
    truth = sum(measured(done.stdout).values())
    seen = sum(seconds_in(report(place.profile), name) for name in ("simulate", "render", "save"))
    assert 0.6 * truth < seen < 1.1 * truth


@needs_root
def test_a_command_can_unmount_what_was_sampled(place, program):
    script = f"mount -t tmpfs none bin && cp {program('split.c', '-static')} bin/inner"
    run(
        PROF,
        "record",
        "unshare",
        "-m",
        "sh",
        "-c",
        f"{script} && bin/inner 0.3 && umount bin",
        cwd=place.folder,
    )
    assert seconds_in(report(place.folder / "prof.data"), "render") == pytest.approx(0.09, rel=0.2)


def test_a_daemon_is_found_though_its_parent_has_gone(place, program):
    static = place.add(program("split.c", "-static"))
    done = place.record("sh", "-c", f"({static} 0.3 &) | cat")
    truth = measured(done.stdout)["render"]
    assert seconds_in(report(place.profile), "render") == pytest.approx(truth, rel=0.2)
