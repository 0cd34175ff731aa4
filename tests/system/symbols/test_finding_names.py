"""A recording's missing names are explained, and come from --symbols or a debuginfod server."""

import http.server
import threading
from types import SimpleNamespace

import pytest
from harness import PROF, PROGRAMS, record, report, run, seconds_in
from privileges import complaints
from symbolizers import build_id


@pytest.fixture(scope="module")
def stripped(tmp_path_factory):
    """A recording of a stripped program, whose source claims to be where nothing is."""
    folder = tmp_path_factory.mktemp("stripped")
    full, binary, profile = folder / "symbols" / "full", folder / "app", folder / "app.prof"
    full.parent.mkdir()
    moved = f"-fdebug-prefix-map={PROGRAMS}={folder}/gone"
    run("gcc", "-O2", "-g", moved, PROGRAMS / "annotated.c", "-o", full)
    run("strip", full, "-o", binary)
    spent = sum(map(float, record(profile, binary, flags=["--no-names"]).stdout.split()))
    return SimpleNamespace(full=full, binary=binary, profile=profile, folder=folder, spent=spent)


@pytest.fixture
def without_binary(stripped):
    aside = stripped.binary.rename(stripped.folder / "aside")
    yield
    aside.rename(stripped.binary)


@pytest.fixture
def server(stripped, tmp_path):
    """The web API of debuginfod(8), whose own server cannot be kept to the loopback interface."""
    base, asked = f"/buildid/{build_id(stripped.full)}", []
    run("objcopy", "--only-keep-debug", stripped.full, tmp_path / "debuginfo")
    run("strip", stripped.full, "-o", tmp_path / "executable")
    files = {f"{base}/{kind}": tmp_path / kind for kind in ("debuginfo", "executable")}
    for source in "annotated.c", "burn.h":
        files[f"{base}/source{stripped.folder}/gone/{source}"] = PROGRAMS / source

    class Handler(http.server.BaseHTTPRequestHandler):
        def do_GET(self):
            asked.append(self.path)
            if self.path not in files:
                return self.send_error(404)
            self.send_response(200)
            self.end_headers()
            self.wfile.write(files[self.path].read_bytes())

    with http.server.HTTPServer(("127.0.0.1", 0), Handler) as listener:
        threading.Thread(target=listener.serve_forever, args=(0.01,)).start()
        variables = {
            "DEBUGINFOD_URLS": f"http://127.0.0.1:{listener.server_port}",
            "DEBUGINFOD_CACHE_PATH": tmp_path / "cache",
            "no_proxy": "*",
        }
        yield SimpleNamespace(variables=variables, asked=asked, files=files, base=base)
        listener.shutdown()


def text_report(*arguments, **options):
    result = run(PROF, "report", *arguments, **options)
    return " ".join((result.stdout + result.stderr).split())


def test_a_hot_stripped_module_is_named_with_a_remedy(stripped):
    text = text_report(stripped.profile)
    assert f"{stripped.binary} is stripped" in text and "--symbols DIR" in text
    assert "app+0x" in text and "work_called" not in text


def test_a_stripped_program_of_the_distribution_points_to_its_debug_package(tmp_path):
    query = "WITH RECURSIVE n(i) AS (VALUES(1) UNION ALL SELECT i+1 FROM n LIMIT 500000) "
    record(tmp_path / "p", "sqlite3", ":memory:", query + "SELECT sum(i) FROM n")
    text = text_report(tmp_path / "p")
    assert "libsqlite3.so" in text and "-dbgsym" in text and "DEBUGINFOD_URLS" in text


def test_a_symbols_folder_brings_the_names(stripped):
    flags = ("--symbols", stripped.full.parent, stripped.profile)
    assert seconds_in(report(*flags), "work") == pytest.approx(stripped.spent, rel=0.1)
    assert f"{stripped.binary} is stripped" not in text_report(*flags)


def test_a_binary_that_was_rebuilt_is_said_and_not_used(stripped, without_binary):
    run("gcc", "-O1", "-g", PROGRAMS / "annotated.c", "-o", stripped.binary)
    text = text_report(stripped.profile)
    assert f"{stripped.binary} has changed since it was recorded" in text
    assert "descend" not in text and "work_called" not in text


def test_without_a_build_id_the_time_of_the_file_decides(program, tmp_path):
    binary = program("annotated.c", "-Wl,--build-id=none")
    record(tmp_path / "p", binary, flags=["--no-names"])
    assert "work_called" in text_report(tmp_path / "p")
    binary.touch()
    text = text_report(tmp_path / "p")
    assert "has changed since it was recorded" in text and "work_called" not in text


def test_debuginfod_brings_names_once(stripped, server):
    for _ in range(2):
        assert "work_inlined" in text_report(stripped.profile, env=server.variables)
    assert server.asked.count(f"{server.base}/debuginfo") == 1


def test_debuginfod_brings_source_and_code(stripped, server, without_binary):
    arguments = (PROF, "annotate", "--asm", "work", stripped.profile)
    result = run(*arguments, env=server.variables)
    assert "/* own */" in result.stdout and "<work_called>" in result.stdout
    assert not complaints(result)


def test_debuginfod_is_not_even_loaded_unless_it_is_named(stripped, server):
    def loads_client(variables):
        return "libdebuginfod" in text_report(
            stripped.profile, env=variables | {"LD_DEBUG": "libs"}
        )

    assert not loads_client({}) and not loads_client({"DEBUGINFOD_URLS": " "})
    assert loads_client(server.variables)


def test_another_build_from_debuginfod_is_not_used(stripped, server, program):
    server.files[f"{server.base}/debuginfo"] = program("annotated.c", "-O1")
    text = text_report(stripped.profile, env=server.variables)
    assert server.asked and "is stripped" in text and "work_called" not in text
