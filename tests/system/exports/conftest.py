"""The browsers that the page is tested in. Each is started once."""

import browser as browsers
import pytest
from harness import PROF, run
from synthetic import Process, write

NAMES = [
    pytest.param(name, marks=pytest.mark.xdist_group(name)) for name in ("chromium", "firefox")
]


@pytest.fixture(scope="session")
def chromium():
    with browsers.chromium() as page:
        yield page


@pytest.fixture(scope="session")
def firefox():
    with browsers.firefox() as page:
        yield page


@pytest.fixture(params=NAMES)
def browser(request):
    return request.getfixturevalue(request.param)


@pytest.fixture
def show(browser, tmp_path):
    """Exports a recording, or a made-up process, and opens the result. It must raise no error."""

    def export_and_open(profile, *flags, kind="html", fragment="", env=None):
        if isinstance(profile, Process):
            profile = write(tmp_path / "prof.data", profile)
        run(PROF, "export", "-o", tmp_path / f"page.{kind}", *flags, profile, env=env)
        return browser.open(tmp_path / f"page.{kind}", fragment)

    yield export_and_open
    # Firefox stops the script of a page that it leaves, here an earlier test's, and calls that so.
    left = "Script terminated by timeout"
    assert [c for c in browser.complaints() if left not in c or f"{tmp_path}/" in c] == []
