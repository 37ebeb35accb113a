"""The rules of docs/architecture.md that import-linter cannot see."""

import ast
import dataclasses
import importlib
import re
import tomllib

from tests.support.programs import ROOT

SCHEMA = "\n".join(path.read_text(encoding="utf-8") for path in (ROOT / "core/store/schema").glob("*.sql"))
TABLES = "|".join(re.findall(r"CREATE TABLE (\w+)", SCHEMA))
ON_A_TABLE = re.compile(rf"""\b(?:FROM|JOIN|INTO|UPDATE) +(?:{TABLES})\b|\binsert\(\s*[\w.]+, "(?:{TABLES})\"""")
# The report's queries run on its own copies, which have the names of the tables that they came from.
OWN_TABLES = ("core/store/", "core/integrations/report/tables.py")
MACHINERY = ("core.store", "core.engine", "core.pipeline", "core.detectors", "core.triage", "core.profiling")


def sources(*folders):
    for path in (path for folder in folders for path in sorted((ROOT / folder).rglob("*.py"))):
        yield path.relative_to(ROOT).as_posix(), path.read_text(encoding="utf-8")


def test_every_module_has_a_place_in_the_layers():
    (contract, *_) = tomllib.loads((ROOT / "pyproject.toml").read_text())["tool"]["importlinter"]["contracts"]
    places = tuple(f"core.{name}." for layer in contract["layers"] for name in layer.split(" | "))
    homeless = [name for name, _ in sources("core") if not name.replace("/", ".").startswith(places)]
    assert homeless == ["core/__init__.py", "core/integrations/__init__.py"]


def test_only_the_store_writes_sql_on_its_tables():
    naming = [name for name, text in sources("core", "pages") if ON_A_TABLE.search(text)]
    assert "core/store/card_writer.py" in naming
    assert [name for name in naming if not name.startswith(OWN_TABLES)] == []


def test_only_the_engine_and_the_sources_ask_where_rows_are():
    """The store records where it put each batch, and the commit passes that on."""
    asking = {name.split("/")[1] for name, text in sources("core", "pages") if "is_remote" in text}
    assert "engine" in asking and asking <= {"engine", "sources"}
    reading = [name for name, text in sources("core", "pages") if re.search(r"\.remote\b(?!\()", text)]
    assert [name for name in reading if not name.startswith(("core/engine/", "core/store/"))] == [
        "core/pipeline/commit.py"
    ]


def test_pages_reach_the_machinery_only_through_the_workspace():
    imported = [
        (name, node.module, getattr(importlib.import_module(node.module), alias.name))
        for name, text in sources("pages")
        for node in ast.walk(ast.parse(text))
        if isinstance(node, ast.ImportFrom) and (node.module or "").startswith(MACHINERY)
        for alias in node.names
    ]
    assert [(name, module) for name, module, thing in imported if not dataclasses.is_dataclass(thing)] == []
