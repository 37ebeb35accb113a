"""A dbt project: its files, and what dbt_project.yml sets for each folder."""

import re
from collections.abc import Iterator, Sequence
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import Any

from ...errors import ContractError
from .given import Given, read_document

PROJECT_FILE = "dbt_project.yml"
_FOLDERS = {"model-paths": "models", "seed-paths": "seeds", "snapshot-paths": "snapshots"}
_DISABLED = re.compile(r"\{\{-?\s*config\s*\((?:(?!\}\}).)*\benabled\s*=\s*[Ff]alse\s*[,)]", re.DOTALL)


@dataclass(frozen=True)
class Project:
    """A file that lies in no project has one with no settings."""

    root: Path | None = None

    @staticmethod
    def around(path: Path) -> "Project":
        return Project(next((one for one in path.resolve().parents if (one / PROJECT_FILE).is_file()), None))

    @cached_property
    def settings(self) -> Given:
        settings = read_document(self.root / PROJECT_FILE) if self.root else {}
        if self.root and not (isinstance(settings, dict) and settings.get("name")):
            raise ContractError(f"{self.root / PROJECT_FILE} gives the project no name. Check it with dbt parse.")
        return settings

    def schema_files(self) -> list[Path]:
        return [path for path in self._files(_FOLDERS) if path.suffix in (".yml", ".yaml")]

    def singular_tests(self) -> list[Path]:
        found = self._files({"test-paths": "tests"})
        return [path for path in found if path.suffix == ".sql" and self._folders(path)[:1] != ("generic",)]

    def of_node(self, kind: str, names: Sequence[str], file: str, schema: Path) -> dict[str, Any]:
        """The settings of a model, seed or snapshot, which go by where its own file lies."""
        return self.config([kind], self._nodes.get(file, schema), names)

    def disables_itself(self, file: str) -> bool:
        path = self._nodes.get(file)
        return bool(path and path.suffix == ".sql" and _DISABLED.search(path.read_text("utf-8", "replace")))

    def config(self, sections: Sequence[str], path: Path, names: Sequence[str]) -> dict[str, Any]:
        """The deepest setting wins. A key is a setting if it has a plus, or has no keys of its own."""
        found: dict[str, Any] = {}
        level = next(filter(None, map(self.settings.get, sections)), None)
        for step in (self.settings.get("name"), *self._folders(path), *names, None):
            if not isinstance(level, dict):
                break
            for key, value in level.items():
                if key.startswith("+") or not isinstance(value, dict):
                    name = key.removeprefix("+").strip()
                    found[name] = found.get(name, {}) | (value or {}) if name == "meta" else value
            level = level.get(step)
        return found

    @cached_property
    def _nodes(self) -> dict[str, Path]:
        return {path.stem: path for path in self._files(_FOLDERS) if path.suffix in (".sql", ".py", ".csv")}

    def _files(self, folders: Given) -> Iterator[Path]:
        for key, default in folders.items() if self.root else ():
            for folder in self.settings.get(key) or [default]:
                found = sorted(Path(self.root or "", folder).rglob("*"))
                yield from (path for path in found if path.is_file() and not path.name.startswith((".", "#", "~")))

    def _folders(self, path: Path) -> tuple[str, ...]:
        """Those between the top folder, such as models, and the file."""
        inside = path if self.root and path.is_relative_to(self.root) else path.resolve()
        return inside.relative_to(self.root).parts[1:-1] if self.root and inside.is_relative_to(self.root) else ()
