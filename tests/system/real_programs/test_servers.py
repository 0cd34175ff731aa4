"""Servers that fork workers, which may not open profd's socket, keep the workers' time."""

import glob
import random

import pytest
from harness import seconds_in
from privileges import needs_root
from trials import assert_books_balance

pytestmark = needs_root
DAEMON_MODES = [
    "profd",
    *(pytest.param(mode, marks=pytest.mark.soak) for mode in ("wall", "record")),
]

# Debian's settings, but for the paths and the port.
NGINX_SETTINGS = """
user www-data;
worker_processes 2;
pid work/nginx.pid;
events {}
http {
    access_log off;
    sendfile on;
    gzip on;
    gzip_types *;
    gzip_comp_level 9;
    server {
        listen 127.0.0.1:8080;
        root .;
    }
}
"""

# A reload replaces the workers, so the second half is served by new ones.
NGINX_SCRIPT = """
"$@" &
fetch() {
    curl --silent --show-error --noproxy '*' --compressed 'http://127.0.0.1:8080/text?[1-8]' | cksum
}
until [ -s nginx.pid ]; do sleep 0.02; done
fetch
kill -HUP "$(cat nginx.pid)"
fetch
kill -QUIT "$(cat nginx.pid)"
wait $!
"""


@pytest.mark.parametrize("mode", DAEMON_MODES)
def test_nginx_with_a_root_master_and_www_data_workers(trial, mode):
    numbers = random.Random(1)
    (trial.folder / "text").write_text("".join(f"{numbers.random()}\n" for _ in range(20_000)))
    (trial.folder / "nginx.conf").write_text(NGINX_SETTINGS)
    command = ("/usr/sbin/nginx", "-p", trial.folder, "-c", "nginx.conf", "-e", "work/errors")
    (one,) = trial.compare(mode, *command, script=NGINX_SCRIPT)
    assert (trial.work / "errors").read_text() == ""
    assert_books_balance([one], seen=0.9)
    assert seconds_in(one.summary, "deflate") > 0.7 * one.kernel_seconds


# The server is started as postgres, whose group may connect. Closing profd's folder then leaves
# each backend with only the socket that it inherits.
POSTGRESQL_SCRIPT = """
as_postgres="setpriv --reuid=postgres --regid=postgres --init-groups"
install -d -o postgres -m 700 data
$as_postgres initdb --no-sync --auth=trust --locale=C data >/dev/null
"$@" &
until pg_isready --quiet; do sleep 0.02; done
chmod 700 ../output
for client in 1 2 3; do
    psql -Atc 'select max(md5(n::text)) from generate_series(1, 200000) n'
done
psql -Atc 'set statement_timeout = 50' -c 'select pg_sleep(60)' 2>&1 || true
psql -Atc 'create table numbers as select generate_series(1, 100000) n' -c checkpoint
psql -Atc 'set parallel_setup_cost = 0' -c 'set min_parallel_table_scan_size = 0' \\
    -c 'select sum(n) from numbers'
$as_postgres pg_ctl stop --silent -D data
wait $!
"""


@pytest.mark.parametrize("mode", DAEMON_MODES[:2])
def test_postgresql_started_by_pg_ctl(trial, mode):
    programs = max(glob.glob("/usr/lib/postgresql/*/bin"))
    env = {"PATH": f"{programs}:/usr/sbin:/usr/bin", "PGHOST": trial.work, "PGUSER": "postgres"}
    command = ("setpriv", "--reuid=postgres", "--regid=postgres", "--init-groups", "pg_ctl")
    command += ("start", "--silent", "-D", "data", "-l", "log", "-o", f"-k {trial.work} -F")
    options = {"script": POSTGRESQL_SCRIPT, "profd_flags": ("--group", "postgres"), "env": env}
    (one,) = trial.compare(mode, *command, **options)
    assert "statement timeout" in one.stdout and "5000050000" in one.stdout
    assert_books_balance([one])
    assert seconds_in(one.summary, "PostgresMain") > 0.6 * one.kernel_seconds
