"""A real PostgreSQL of the tests' own."""

import os
import shutil
import subprocess
import tempfile
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path

from tests.support.programs import free_port, require

PASSWORD = "s3cret-Word"


@dataclass
class Postgres:
    port: int
    programs: Path
    folder: Path

    @property
    def address(self):
        return f"postgresql://winnow@127.0.0.1:{self.port}/postgres"

    @property
    def address_with_password(self):
        return self.address.replace("@", f":{PASSWORD}@")

    def execute(self, sql):
        command = [self.programs / "psql", "-XqAt", "-v", "ON_ERROR_STOP=1", "-c", sql, self.address_with_password]
        return subprocess.run(command, stdout=subprocess.PIPE, text=True, check=True).stdout.strip()

    def start(self):
        options = f"-p {self.port} -c listen_addresses=127.0.0.1 -c unix_socket_directories= -c fsync=off"
        self.run("pg_ctl", "-D", "data", "-l", "log", "-o", options, "-w", "start")

    def stop(self):
        self.run("pg_ctl", "-D", "data", "-m", "fast", "-w", "stop")

    def run(self, program, *arguments):
        user = "nobody" if os.geteuid() == 0 else None  # it refuses to run as root
        command = [self.programs / program, *arguments]
        subprocess.run(command, cwd=self.folder, user=user, stdout=subprocess.DEVNULL, check=True)


@contextmanager
def postgres():
    debian = sorted(map(str, Path("/usr/lib/postgresql").glob("*/bin/initdb")))
    programs = Path(require("initdb", *debian)).resolve().parent
    with tempfile.TemporaryDirectory() as folder:
        server = Postgres(free_port(), programs, Path(folder))
        (server.folder / "password").write_text(PASSWORD)
        if os.geteuid() == 0:
            for path in (server.folder, server.folder / "password"):
                shutil.chown(path, "nobody")
        login = ("-U", "winnow", "--pwfile", "password", "-A", "scram-sha-256")
        server.run("initdb", "-D", "data", *login, "-E", "UTF8", "--no-locale", "--no-sync")
        server.start()
        try:
            yield server
        finally:
            server.stop()
