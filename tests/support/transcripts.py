"""Follows a page of the manual as its reader would. `python -m tests.support.transcripts PAGE` rewrites its output."""

import re
import shlex
import sys
import tempfile
from pathlib import Path

from .programs import winnow

SAVED = re.compile(r"Save (?:this|it) as `([^`]+)`[^`]*```\w+\n(.*?)```", re.DOTALL)
CONSOLE = re.compile(r"(?<=```console\n).*?(?=```)", re.DOTALL)


def replayed(page, folder):
    """The page, with what each of its commands prints now."""
    for name, content in SAVED.findall(page):
        (Path(folder) / name).write_text(content, encoding="utf-8")

    def session(block):
        lines = []
        for command in re.findall(r"^\$ winnow (.*)", block[0], re.MULTILINE):
            done = winnow(folder, *shlex.split(command), env={"COLUMNS": "120"})
            lines += [f"$ winnow {command}", *(line.rstrip() for line in (done.stdout + done.stderr).splitlines())]
        return "\n".join(lines) + "\n"

    return CONSOLE.sub(session, page)


if __name__ == "__main__":
    path = Path(sys.argv[1])
    with tempfile.TemporaryDirectory() as scratch:
        path.write_text(replayed(path.read_text(encoding="utf-8"), scratch), encoding="utf-8")
