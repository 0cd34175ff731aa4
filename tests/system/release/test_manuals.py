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


def test_the_synopsis_has_each_command():
    assert set(COMMANDS) <= set(re.findall(r"\w+", section(page("prof.1"), "SYNOPSIS")))


@pytest.mark.parametrize("name", PAGES)
def test_each_page_names_this_release(name):
    assert f'"{run(PROF, "--version").stdout.strip()}"' in page(name).splitlines()[0]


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
        ("prof record --alloc = 1M --locks sqlite3", {"sqlite3"}),
        ("prof top --by t", {"thread"}),
        ("prof control --pid 1 ", {"pause", "resume", "frequency"}),
        ("prof control frequency ", set()),
        ("prof control --socket my", {"my profile", "my symbols"}),
    ],
)
def test_completion_offers_values_paths_and_programs(tmp_path, line, expected):
    (tmp_path / "my profile").touch()
    (tmp_path / "my symbols").mkdir()
    assert {word for word in completions(line, cwd=tmp_path) if "_" not in word} == expected


def words_in(text):
    return set(re.findall(r"\b[a-z]+\b", re.sub(r"^\.\w+|\\f\w", "", text, flags=re.MULTILINE)))


@pytest.mark.parametrize(
    "command, flag",
    [("report", flag) for flag in ("--by", "--color", "--metric", "--sort")]
    + [("export", "--format"), ("record", "--sampler")],
)
def test_help_page_and_completion_have_each_value_of_an_option(tmp_path, command, flag):
    """The truth is the list that the command gives when it refuses a value."""
    refusal = run(PROF, command, flag, "0", "absent", status=2, cwd=tmp_path).stderr
    listed = re.search(r"(?:takes|choose|is) (\w+(?:, \w+)* or \w+)(?:=KEY(.*);)?", refusal)
    values = words_in(listed[1]) - {"or"} | words_in(listed[2] or "") & {"time"}
    assert completions(f"prof {command} {flag} ") == values
    assert values <= words_in(run(PROF, command, "--help").stdout)
    items = (section(page("prof.1"), title) for title in (f"prof {command}", "INPUT OPTIONS"))
    described = [item for item in "".join(items).split(".TP\n") if flag in item.split("\n")[0]]
    assert values <= words_in("".join(described))
    for value in values:
        status = 127 if command == "record" else 1
        run(PROF, command, flag, value, "./absent", status=status, cwd=tmp_path)
