"""The manual pages and the completion keep in step with the programs."""

import re

import pytest
from harness import PROF, PROFD, SOURCE, run

COMMANDS = re.findall(r"^  ([a-z]+)  ", run(PROF, "--help").stdout, re.MULTILINE)
PAGES = {"prof.1": "decoder", "profd.8": "profd", "libprof.3": "libprof"}
FLAG = r"(?<![\w-])--?[a-zA-Z][a-z-]*"
VARIABLE = r"[A-Z][A-Z_]{2,}"


def page(name):
    return (SOURCE / "doc" / name).read_text().replace("\\-", "-")


def section(text, title):
    level = "H" if title.isupper() else "[HS]"
    return re.search(rf"^\.S[HS] {title}\n(.*?)^\.S{level} ", text, re.MULTILINE | re.DOTALL)[1]


def entries(text, pattern):
    """What the headings of a page's list items name."""
    return set(re.findall(pattern, " ".join(re.findall(r"^\.TP\n\.\w+ (.*)", text, re.MULTILINE))))


def flags_in_help(*command):
    lists = re.findall(rf"^ +((?:{FLAG}(?:, )?)+)", run(*command, "--help").stdout, re.MULTILINE)
    return set(re.findall(FLAG, " ".join(lists))) | {"-h", "--help"}


def code_in(folder):
    return "".join(path.read_text() for path in (SOURCE / folder).rglob("*.[ch]"))


@pytest.mark.parametrize("command", COMMANDS)
def test_each_command_has_the_flags_of_its_help(command):
    text = section(page("prof.1"), f"prof {command}")
    if "INPUT OPTIONS" in text:
        text += section(page("prof.1"), "INPUT OPTIONS")
    assert entries(text, FLAG) | {"-h", "--help"} == flags_in_help(PROF, command)


def test_profd_has_the_flags_of_its_help():
    assert entries(page("profd.8"), FLAG) == flags_in_help(PROFD)


@pytest.mark.parametrize("name", ["prof.1", "profd.8"])
def test_no_flag_that_is_parsed_is_left_out(name):
    parsed = re.findall(r'\{"([a-z-]+)", \w+_argument', code_in(PAGES[name]))
    assert {f"--{flag}" for flag in parsed} | {"--help"} == {
        flag for flag in entries(page(name), FLAG) | {"--help"} if flag.startswith("--")
    }


@pytest.mark.parametrize("name", PAGES)
def test_each_variable_that_is_read_is_described(name):
    code = code_in(PAGES[name])
    described = entries(section(page(name), "ENVIRONMENT"), VARIABLE)
    read = set(re.findall(rf'(?:getenv|variable)\("({VARIABLE})"', code))
    if name == "libprof.3":
        read |= set(re.findall(r'"(PROF_[A-Z_]+)"', code))
    assert read and read <= described
    assert not [variable for variable in described if variable not in code]


def test_each_function_of_the_header_is_described():
    declared = set(re.findall(r"^int (prof_\w+)\(", code_in("libprof"), re.MULTILINE))
    assert entries(page("libprof.3"), r"prof_\w+") == declared
    assert set(re.findall(r"int (prof_\w+)\(", page("libprof.3"))) == declared


def test_each_option_of_the_mono_agent_is_described():
    listed = re.findall(r'^ +"  ([a-z-]+)', code_in("libprof/mono"), re.MULTILINE)
    assert entries(section(page("libprof.3"), "MONO"), r"(?<![\\\w-])[a-z-]+") == set(listed)


@pytest.mark.parametrize("name", PAGES)
def test_each_page_formats_without_a_warning(name):
    assert not run("groff", "-man", "-ww", "-z", "-Tutf8", SOURCE / "doc" / name).stderr


def completions(line, **options):
    """What Tab offers at the end of a line, whose words are parted by single spaces."""
    script = """
        source "$0"; COMP_WORDS=("$@"); COMP_CWORD=$(($# - 1))
        "_${1##*/}" "$1" "${!#}"; printf '%s\\n' "${COMPREPLY[@]}"
    """
    words = f"{PROF.parent}/{line}".rsplit(" ", line.count(" "))
    result = run("bash", "-c", script, SOURCE / "decoder" / "completion.bash", *words, **options)
    assert not result.stderr
    return set(filter(None, result.stdout.splitlines()))


def test_completion_offers_every_command_and_long_flag():
    assert completions("prof ") == {*COMMANDS, "--help", "--version"}
    for command in [(PROFD,), *((PROF, name) for name in COMMANDS)]:
        long_flags = {flag for flag in flags_in_help(*command) if flag.startswith("--")}
        assert completions(" ".join([command[0].name, *command[1:], "--"])) == long_flags


@pytest.mark.parametrize(
    "line, expected",
    [
        ("prof export --format s", {"svg", "speedscope"}),
        ("prof report --sort = ", {"self", "total"}),
        ("prof report --json my", {"my profile", "my symbols"}),
        ("prof report --symbols my", {"my symbols"}),
        ("prof record -o my", {"my profile", "my symbols"}),
        ("prof record -F 99 --wall sqlite3", {"sqlite3"}),
        ("prof record --output = p -- sqlite3", {"sqlite3"}),
        ("prof record -- ls --wa", set()),
    ],
)
def test_completion_offers_values_paths_and_programs(tmp_path, line, expected):
    (tmp_path / "my profile").touch()
    (tmp_path / "my symbols").mkdir()
    assert {word for word in completions(line, cwd=tmp_path) if "_" not in word} == expected


@pytest.mark.parametrize(
    "command, flag",
    [("report", flag) for flag in ("--by", "--color", "--metric", "--sort")] + [("export", "-f")],
)
def test_each_value_that_completion_offers_is_accepted(tmp_path, command, flag):
    values = completions(f"prof {command} {flag} ")
    assert len(values) >= 2
    for value in values:
        run(PROF, command, flag, value, tmp_path / "absent", status=1)
    run(PROF, command, flag, "nonsense", tmp_path / "absent", status=2)
