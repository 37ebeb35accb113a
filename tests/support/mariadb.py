"""A real MariaDB of the tests' own, on loopback."""

import getpass
import subprocess
import tempfile
from contextlib import closing, contextmanager, suppress
from dataclasses import dataclass
from pathlib import Path

import pymysql
from pymysql.constants import CLIENT

from tests.support.programs import free_port, require
from tests.support.servers import wait_for

PASSWORD = "s3cret-Word"
_SMALL = (
    "--no-defaults",
    "--innodb-log-file-size=4M",
    "--innodb-flush-log-at-trx-commit=0",
    f"--user={getpass.getuser()}",
)


@dataclass
class MariaDB:
    port: int

    @property
    def address(self):
        return f"mariadb://winnow@127.0.0.1:{self.port}/shop"

    def execute(self, sql):
        """The rows of the last statement."""
        login = {"user": "winnow", "password": PASSWORD, "database": "shop", "client_flag": CLIENT.MULTI_STATEMENTS}
        with closing(pymysql.connect(host="127.0.0.1", port=self.port, autocommit=True, **login)) as connection:
            cursor = connection.cursor()
            cursor.execute(sql)
            rows = cursor.fetchall()
            while cursor.nextset():
                rows = cursor.fetchall()
            return list(rows)


@contextmanager
def mariadb():
    program, install = require("mariadbd", "/usr/sbin/mariadbd"), require("mariadb-install-db")
    with tempfile.TemporaryDirectory() as folder:
        server, data, setup = MariaDB(free_port()), f"--datadir={folder}/data", Path(folder, "setup.sql")
        subprocess.run([install, *_SMALL, data, "--skip-test-db"], capture_output=True, check=True)
        setup.write_text(
            "CREATE DATABASE shop CHARACTER SET utf8mb4;\n"
            f"GRANT ALL ON *.* TO winnow@'127.0.0.1' IDENTIFIED BY '{PASSWORD}';\n"
        )
        place = (
            "--bind-address=127.0.0.1",
            f"--port={server.port}",
            f"--socket={folder}/socket",
            "--skip-name-resolve",
        )

        def answers():
            assert process.poll() is None, "MariaDB did not start"
            with suppress(pymysql.OperationalError):
                return server.execute("SELECT 1")

        with subprocess.Popen(
            [program, *_SMALL, data, *place, f"--init-file={setup}"], stderr=subprocess.DEVNULL
        ) as process:
            try:
                wait_for(answers)
                yield server
            finally:
                process.kill()
