"""Runs the examples of a page under docs/integrations, as they are written."""

import os
import re
import shlex
import subprocess

from tests.support.programs import ROOT, WINNOW


def blocks(page, language, swaps=None):
    """The page's code blocks. `swaps` puts a test's own servers in place of the page's."""
    text = (ROOT / "docs" / "integrations" / page).read_text(encoding="utf-8")
    for old, new in (swaps or {}).items():
        assert old in text, f"{page} does not mention {old}"
        text = text.replace(old, new)
    return re.findall(rf"^```{language}\n(.*?)^```", text, flags=re.MULTILINE | re.DOTALL)


def run_shell(script, folder, env=None):
    """Runs a block in `folder`, on the workspace `folder/workspace`, and stops at its first failure."""
    environment = os.environ | {"WINNOW_WORKSPACE": str(folder / "workspace")} | (env or {})
    prelude = f'set -e\nwinnow() {{ {shlex.join(WINNOW)} "$@"; }}\n'
    done = subprocess.run(
        ["bash", "-c", prelude + script], cwd=folder, env=environment, capture_output=True, text=True, check=False
    )
    assert done.returncode == 0, done.stdout + done.stderr
    return done


def everything_stored(workspace):
    """The bytes of a workspace's files, with the store's tables spelt out, since it compresses them."""
    with workspace._store.session() as db:
        tables = [db.execute(f"FROM {name}").fetchall() for (name,) in db.execute("SHOW TABLES").fetchall()]
    return repr(tables).encode() + b"".join(one.read_bytes() for one in workspace.folder.rglob("*") if one.is_file())
