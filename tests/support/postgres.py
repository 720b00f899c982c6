"""A throwaway PostgreSQL from Debian's package, on a free loopback port."""

import itertools
import os
import shutil
import socket
import subprocess
import tempfile
from contextlib import contextmanager
from pathlib import Path

import psycopg

from tests.support.shared import require


class Postgres:
    def __init__(self, programs, folder):
        self._programs, self._folder = programs, folder
        self._user = "postgres" if os.geteuid() == 0 else None  # the server refuses to run as root
        self._numbers = itertools.count()
        self.running = False
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        if self._user:
            shutil.chown(folder, self._user)
        self._run("initdb", "--username=postgres", "--auth=trust", "--encoding=UTF8", "--locale=C", "--no-sync")

    def url(self, database="postgres"):
        return f"postgresql://postgres@127.0.0.1:{self.port}/{database}"

    def fresh_url(self):
        """The URL of a new, empty database."""
        name = f"test_{next(self._numbers)}"
        with psycopg.connect(self.url(), autocommit=True) as connection:
            connection.execute(f"CREATE DATABASE {name}")
        return self.url(name)

    def start(self):
        settings = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories=''"
        self._run("pg_ctl", "start", "--wait", "--log", self._folder / "log", "--options", settings)
        self.running = True

    def stop(self):
        """Stop as a crash would. The data stays, and `start` brings it back on the same port."""
        if self.running:
            self._run("pg_ctl", "stop", "--wait", "--mode=immediate")
            self.running = False

    def restart(self):
        self.stop()
        self.start()

    def _run(self, program, *arguments):
        # Not subprocess's `user=`: that forks, and a fork crashes while gRPC calls are in flight.
        as_user = ["setpriv", f"--reuid={self._user}", f"--regid={self._user}", "--clear-groups"] if self._user else []
        command = [*as_user, self._programs / program, "--pgdata", self._folder / "data", *arguments]
        done = subprocess.run(command, cwd=self._folder, capture_output=True, text=True)
        assert done.returncode == 0, f"{program} failed: {done.stdout}{done.stderr}"


@contextmanager
def postgres():
    """Yields a running `Postgres`, and removes it afterwards."""
    installed = sorted(Path("/usr/lib/postgresql").glob("*/bin/initdb"))
    require(installed, "needs PostgreSQL: apt-get install postgresql")
    with tempfile.TemporaryDirectory(prefix="postgres-") as folder:
        server = Postgres(installed[-1].parent, Path(folder))
        server.start()
        try:
            yield server
        finally:
            server.stop()
