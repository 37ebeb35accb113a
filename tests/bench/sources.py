"""What watching a PostgreSQL database costs. It starts a server of its own.

usage: python -m tests.bench.sources idle | large [ROWS]
"""

import os
import subprocess
import sys
import tempfile

from tests.support.postgres import PASSWORD, postgres
from tests.support.programs import WINNOW

TABLES, TABLE_ROWS = 20, 20_000


def measured(folder, *arguments):
    """The command's CPU seconds, with its start-up, and its peak memory in GiB."""
    command = subprocess.Popen([*WINNOW, "--workspace", folder, *arguments], stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(command.pid, 0)
    assert status == 0, arguments
    return usage.ru_utime + usage.ru_stime, usage.ru_maxrss / 2**20


def fill(server, name, rows, dated=False):
    clock = ", timestamptz '2025-03-04' + id * interval '1 second' AS updated_at" * dated
    server.execute(f"""CREATE UNLOGGED TABLE {name} AS SELECT id, (ARRAY['new', 'paid', 'sent'])[1 + id % 3] AS state,
        round((10 + random() * 90)::numeric, 2) AS total {clock} FROM generate_series(1, {rows}) id;
        ALTER TABLE {name} ADD PRIMARY KEY (id)""")


def idle(server, folder):
    """Half are snapshots, and half have a watermark."""
    for number in range(TABLES):
        fill(server, f"t{number}", TABLE_ROWS, dated=number % 2)
    measured(folder, "add", server.address)
    measured(folder, "run")
    for label, options in (("first run with nothing new", ["--now"]), ("the next", ["--now"]), ("nothing due", [])):
        print(f"{label}: {measured(folder, 'run', *options)[0] / TABLES:.3f} CPU seconds a table")


def large(server, folder, rows="20000000"):
    fill(server, "orders", int(rows))
    measured(folder, "add", server.address)
    print("{:,} rows: {:.0f} CPU seconds, {:.2f} GiB at the peak".format(int(rows), *measured(folder, "run")))


if __name__ == "__main__":
    os.environ["PGPASSWORD"] = PASSWORD
    with postgres() as server, tempfile.TemporaryDirectory() as folder:
        {"idle": idle, "large": large}[sys.argv[1]](server, folder, *sys.argv[2:])
