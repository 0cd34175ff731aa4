"""How the Mono agent gets into a program, what its options do, and what is said if it does not."""

import pytest
from harness import PROF, folded, record, report, run, seconds_in
from mono_harness import MONO, assembly, mono_flags, needs_agent, with_agent
from privileges import needs_perf

pytestmark = needs_agent
WORK = "Endings.Work()"


@pytest.fixture
def work():
    """The arguments of a tenth of a second's work, which ends with status 3."""
    return assembly("Endings"), "return", 0.1


def test_with_no_destination_it_writes_prof_data_and_says_so(work, folder):
    assert "writing prof.data" in with_agent("", *work, status=3, cwd=folder).stderr
    assert "Common.Burn(double)" in run(PROF, "report", cwd=folder).stdout


@needs_perf
def test_variables_apply_where_no_option_is_given(work, folder):
    variables = {"PROF_OUTPUT": "variable", "PROF_SERVICE": "unused", "PROF_FREQUENCY": 2000}
    assert with_agent("service=shop", *work, status=3, env=variables, cwd=folder).stderr == ""
    summary = report("--service", "shop", "--focus", "Endings.Work", folder / "variable")
    assert summary["samples"] == pytest.approx(200, rel=0.15)


@needs_perf
def test_options_win_over_variables(work, folder):
    variables = {"PROF_OUTPUT": "variable", "PROF_FREQUENCY": 100}
    with_agent("o=option,sample=2000", *work, status=3, env=variables, cwd=folder)
    assert [path.name for path in folder.iterdir()] == ["option"]
    summary = report("--focus", "Endings.Work", folder / "option")
    assert summary["samples"] == pytest.approx(200, rel=0.15)


def test_maxframes_keeps_the_innermost_frames(work, folder):
    with_agent("out=profile,maxframes=2", *work, status=3, cwd=folder)
    stacks = folded(folder / "profile")
    assert max(stacks, key=stacks.get)[-2:] == (WORK, "Common.Burn(double)")
    assert not any("Endings.Main(string[])" in stack for stack in stacks if WORK in stack[:-1])


def test_a_wrong_option_is_named_and_the_program_is_still_profiled(work, folder):
    said = with_agent("heapshot,o=profile", *work, status=3, cwd=folder).stderr
    assert '"heapshot"' in said and "sample-real[=HZ]" in said and said.count("\n") == 1
    assert seconds_in(report(folder / "profile"), WORK) > 0.08


def test_the_program_runs_on_if_the_output_cannot_be_opened(work, folder):
    said = with_agent("o=missing/profile", *work, status=3, cwd=folder).stderr
    assert "missing/profile: No such file" in said and "without a profile" in said


def test_help_lists_the_options(folder):
    assert "maxframes=N" in with_agent("help", assembly("Endings"), cwd=folder).stdout
    assert not list(folder.iterdir())


def test_under_prof_record_it_joins_and_says_what_that_overrides(work, folder):
    flag = "--profile=stat:output=own,sample=50,alloc=1k"
    said = record(folder / "profile", MONO, flag, *work, status=3, cwd=folder).stderr
    assert "overrides: output, sample\n" in said and not (folder / "own").exists()
    assert seconds_in(report(folder / "profile"), WORK) == pytest.approx(0.1, rel=0.15)
    assert folded("--metric", "alloc", folder / "profile")


def test_prof_record_reaches_a_mono_that_a_script_starts(work, folder):
    variables = {"MONO_ENV_OPTIONS": "--optimize=-inline"}
    script = ("sh", "-c", 'echo "$MONO_ENV_OPTIONS"; "$@"; exit', "sh", MONO, *work)
    result = record(folder / "profile", *script, status=3, env=variables)
    assert "--optimize=-inline" in result.stdout and "agent" not in result.stderr
    assert seconds_in(report(folder / "profile"), WORK) > 0.08


def test_prof_record_notices_a_mono_that_ran_without_the_agent(work, folder):
    said = record(folder / "profile", "env", "MONO_ENV_OPTIONS=", MONO, *work, status=3).stderr
    assert "without the agent" in said and "MONO_ENV_OPTIONS" in said


def test_a_host_that_embeds_mono_is_told_a_remedy_that_works(program, folder):
    host = (program("mono/embeds.c", *mono_flags("--libs")), assembly("Mixed"))
    assert 'mono_profiler_load("stat")' in record(folder / "profile", *host).stderr
    assert "agent" not in record(folder / "profile", *host, "stat").stderr
    assert seconds_in(report(folder / "profile"), "Mixed.Main()") > 0.3


def test_the_interpreter_runs_and_its_limit_is_stated(work, folder):
    said = with_agent("o=profile", "--interpreter", *work, status=3, cwd=folder).stderr
    assert "interprets" in said
    assert report(folder / "profile")["seconds"] > 0.08
