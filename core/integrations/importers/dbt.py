"""The models, seeds, snapshots and sources of a dbt schema.yml, or of a whole project."""

import re
from collections import Counter
from collections.abc import Iterator, Mapping, Sequence
from contextlib import suppress
from dataclasses import dataclass, replace
from functools import partial
from pathlib import Path
from typing import Any

from ...errors import ContractError
from . import checks, dbt_rules, dbt_tests
from .dbt_project import Project
from .draft import ContractDraft
from .given import Given, NoEquivalentError, is_true, read_document
from .tables import Table

KIND = "a dbt schema.yml"
_NODES = ("models", "seeds", "snapshots")
_OF_TESTS = ("enabled", "severity", "error_if", "where", "fail_calc")  # the settings that change a test's verdict


@dataclass(frozen=True)
class _Node:
    name: str  # the dataset's
    addresses: tuple[tuple[str, ...], ...]  # the arguments of each ref() or source() that means it
    stated: Given  # with the settings that it inherits
    schema: Path
    test_name: str  # the name of one of its tests, with a place for the test's kind
    superseded: bool = False

    @property
    def disabled(self) -> bool:
        return str(self.stated.get("enabled")).lower() in ("false", "no", "off")


def wrote(document: Given) -> bool:
    return any(isinstance(document.get(key), list) for key in (*_NODES, "sources"))


def tables(document: Given, path: Path, wanted: str | None) -> list[Table]:
    project = Project.around(path)
    return _tables(project, list(_nodes(project, document, path)))


def project_tables(root: Path) -> tuple[list[Table], list[str]]:
    """Also lists what belongs to no table, and is left out."""
    project, nodes, left_out = Project(root.resolve()), list[_Node](), []
    for path in project.schema_files():
        try:
            if isinstance(document := read_document(path), dict):
                nodes += list(_nodes(project, document, path))
        except ContractError as error:
            left_out.append(str(error))
        except (KeyError, TypeError, AttributeError, ValueError):
            left_out.append(f"{path} is not laid out as {KIND} is. Check it with dbt parse.")
    left_out += [
        f"{path.name}: a singular test is a query. Write it as a sql rule." for path in project.singular_tests()
    ]
    return _tables(project, nodes), left_out


def _tables(project: Project, nodes: Sequence[_Node]) -> list[Table]:
    """A source's table whose name is taken gets the source's name in front."""
    named, uses = [], Counter[str]()
    for node in sorted(nodes, key=lambda node: node.addresses[0][0] == "source"):
        named.append(replace(node, name=".".join(node.addresses[0][1:])) if uses[node.name] else node)
        uses[node.name] += 1
    datasets = {address: None if node.disabled else node.name for node in named for address in node.addresses}
    return [
        Table(
            node.name,
            partial(_translate, project, node, datasets),
            tuple((".", "_v")[kind == "ref"].join(parts) for kind, *parts in node.addresses),
            "it is disabled" if node.disabled else None,
            node.superseded,
        )
        for node in named
    ]


def _nodes(project: Project, document: Given, path: Path) -> Iterator[_Node]:
    for kind, node in ((key, one) for key in _NODES for one in document.get(key) or ()):
        name = node["name"]
        versions: dict[str, Given] = {one["v"]: one for one in node.get("versions") or ()}
        latest = node.get("latest_version") or _latest(list(versions))
        for v, version in (versions or {"": {}}).items():
            full = f"{name}_v{v}" if v else name
            file = version.get("defined_in") or full
            stated = _inheriting(project.of_node(kind, [name, f"v{v}"], file, path), _of_version(node, version))
            stated |= {"enabled": "false"} if project.disables_itself(file) else {}
            is_old = bool(v) and v != latest
            addresses = (*[("ref", name)] * (not is_old), *[("ref", name, v)] * bool(v))
            yield _Node(full if is_old else name, addresses, stated, path, f"{{}}_{full}", is_old)
    for source in document.get("sources") or ():
        shared = dbt_tests.configured(source)
        shared = {key: shared[key] for key in ("freshness", "loaded_at_field", "enabled", "meta") if key in shared}
        for node in source.get("tables") or ():
            names = source["name"], node["name"]
            stated = _inheriting(_inheriting(project.config(["sources"], path, names), shared), node)
            yield _Node(names[1], (("source", *names),), stated, path, "source_{}_" + "_".join(names))


def _inheriting(inherited: Given, node: Given) -> dict[str, Any]:
    own = dbt_tests.configured(node)
    merged = {key: (inherited.get(key) or {}) | own[key] for key in ("meta", "freshness") if own.get(key)}
    return {**inherited, **own, **merged}


def _latest(versions: Sequence[str]) -> str | None:
    with suppress(ValueError):
        return max(versions, key=float, default=None)
    return max(versions)


def _of_version(model: Given, version: Given) -> Given:
    """A column that a version states again keeps the model's tests, but not its type or constraints."""
    if not version:
        return model
    own = [column for column in version.get("columns") or () if "name" in column]
    choice: Given = next((one for one in version.get("columns") or () if "name" not in one), {})
    include, again = choice.get("include", "all"), {column["name"] for column in own}
    kept = [
        column | {"data_type": None, "constraints": None} if column["name"] in again else column
        for column in model.get("columns") or ()
        if (include in ("all", "*") or column["name"] in include)
        and column["name"] not in (choice.get("exclude") or ())
    ]
    stated = [part[key] for part in (version, model) for key in dbt_tests.KEYS if part.get(key) is not None]
    return {
        **model,
        "config": (model.get("config") or {}) | (version.get("config") or {}),
        "constraints": version.get("constraints") or model.get("constraints"),
        "columns": kept + own,
        "data_tests": stated[0] if stated else None,  # a version's own take the place of the model's
        "tests": None,
    }


def _translate(
    project: Project, node: _Node, datasets: Mapping[tuple[str, ...], str | None], draft: ContractDraft
) -> None:
    stated = node.stated
    with draft.carrying("the name"):
        draft.set(dataset=node.name)
    if node.disabled:
        draft.left_out.append(f"every test: {node.name} is disabled.")
        return
    if not is_true(stated.get("enabled", True)):
        draft.differences.append("Jinja decides whether dbt runs this table. Its rules are imported either way.")
    with draft.carrying("the owner"):
        owner = (stated.get("meta") or {}).get("owner")
        draft.set(owner=owner.get("email") or owner["name"] if isinstance(owner, dict) else owner)
    if freshness := stated.get("freshness"):
        with draft.carrying("freshness"):
            if freshness.get("filter") or not freshness.get("error_after"):
                raise NoEquivalentError("it has a filter or only warns, and Winnow's freshness blocks the batch")
            dbt_rules.freshness(draft, dbt_tests.column_of(stated["loaded_at_field"]), **freshness["error_after"])
    for part in (*(stated.get("columns") or ()), stated):
        column = None if part is stated else dbt_tests.column_of(part["name"], is_true(part.get("quote")))
        if column and part.get("data_type"):
            with draft.carrying("data_type", column):
                checks.of_type(draft, column, part["data_type"])
        for constraint in part.get("constraints") or ():
            dbt_tests.carry(draft, constraint["type"], constraint, column, datasets)
        for kind, given in dbt_tests.tests_of(part):
            name = given.get("name") or _test_name(node, kind, given | ({"column_name": column} if column else {}))
            inherited = project.config(dbt_tests.KEYS, node.schema, [name])
            given = {key: inherited[key] for key in _OF_TESTS if key in inherited} | given
            dbt_tests.carry(draft, kind, given, column, datasets)


def _test_name(node: _Node, kind: str, given: Given) -> str:
    """The name that dbt makes up, by which dbt_project.yml can single out a test."""
    parts: list[Any] = []
    for key in sorted(given.keys() - {*_OF_TESTS, *dbt_tests.SETTINGS}):
        value = given[key]
        parts += value.values() if isinstance(value, dict) else value if isinstance(value, list) else [value]
    package, _, test = kind.rpartition(".")
    words = (re.sub(r"(?a)\W+", "_", {"true": "True", "false": "False"}.get(str(one), str(one))) for one in parts)
    return "_".join(filter(None, [package, node.test_name.replace("{}", test, 1)])) + "_" + "__".join(words)
