"""An Open Data Contract Standard file, version 3."""

from collections.abc import Iterator
from functools import partial
from pathlib import Path
from typing import Any

from ...engine.sql import ident
from . import checks, patterns
from .draft import ContractDraft
from .given import Given, NoEquivalentError, is_true
from .odcs_quality import carry_quality
from .tables import Table

KIND = "an Open Data Contract Standard file"
_BOUNDS = {"minimum": "min", "maximum": "max", "exclusiveMinimum": "greater_than", "exclusiveMaximum": "less_than"}
# A classification is free text. Whatever is not known to be open is masked.
_OPEN = ("", "none", "public", "open", "general", "internal", "unclassified", "unrestricted")
_SENSITIVE = ("confidential", "restricted", "sensitive", "secret", "pii")
_UNITS = {"d": "d", "day": "d", "h": "h", "hr": "h", "hour": "h", "min": "m", "minute": "m", "w": "w", "week": "w"}


def wrote(document: Given) -> bool:
    return document.get("kind") == "DataContract" and "schema" in document


def tables(document: Given, path: Path, wanted: str | None) -> list[Table]:
    return [Table(one["name"], partial(_translate, document, one), (_name(one),)) for one in document["schema"]]


def _translate(document: Given, schema: Given, draft: ContractDraft) -> None:
    team = document.get("team") or []
    members = team.get("members") or [] if isinstance(team, dict) else team
    owners = [one["username"] for one in members if "owner" in str(one.get("role")).lower() and not one.get("dateOut")]
    with draft.carrying("the name and owners"):
        draft.set(dataset=schema["name"], owner=owners or None)
    properties = schema.get("properties") or []
    for one in properties:
        _property(draft, one, _name(one))
    spelt = _spellings(schema)
    key = [one for one in properties if is_true(one.get("primaryKey"))]
    with draft.carrying("primaryKey"):
        key.sort(key=lambda one: int(one.get("primaryKeyPosition") or 0))
        if any(is_true(inner.get("primaryKey")) for one in properties for inner in list(_with_nested(one))[1:]):
            raise NoEquivalentError("part of it is a nested field. Write it as key: [object.field]")
        draft.set(key=[spelt[one["name"]] for one in key] or None)
    for rule in schema.get("quality") or ():
        carry_quality(draft, rule, None, spelt)
    for relationship in schema.get("relationships") or ():
        with draft.carrying("relationships"):
            column = _target(relationship["from"])[1]
            _relationship(draft, spelt.get(column, column), relationship)
    for promise in document.get("slaProperties") or ():
        with draft.carrying(f"slaProperties {promise.get('property')}"):
            _service_level(draft, promise, schema, promise.get("element") or document.get("slaDefaultElement"))


def _name(given: Given) -> str:
    return given.get("physicalName") or given["name"]


def _spellings(table: Given) -> dict[str, str]:
    return {one["name"]: _name(one) for one in table.get("properties") or ()}


def _property(draft: ContractDraft, given: Given, column: str, parent_is_there: str | None = None) -> None:
    """`parent_is_there` is a condition, for a field of an object that may be missing."""
    if given.get("properties"):
        _object(draft, given, column, parent_is_there)
        return
    with draft.carrying("classification", column):
        labels = [label for one in _with_nested(given) if (label := _restriction(one))]
        draft.column(column, sensitive=bool(labels) or None)
        for label in (label for label in labels if label.lower() not in _SENSITIVE):
            draft.differences.append(f"The classification '{label}' is taken as sensitive, so it is masked.")
    if is_true(given.get("required")):
        with draft.carrying("required", column):
            draft.only_where(parent_is_there)
            checks.required(draft, column)
    if is_true(given.get("unique")):
        with draft.carrying("unique", column):
            checks.unique(draft, [column])
    if given.get("items"):
        draft.left_out.append(f"items on {column}: Winnow has no rules for the items of a list.")
    options = given.get("logicalTypeOptions") or {}
    if kind := given.get("logicalType"):
        with draft.carrying("logicalType", column):
            physical = f"{given.get('physicalType')} {options.get('format')}".lower()
            timed = kind == "date" and ("time" in physical or "hh" in physical)  # 3.0 calls both a date
            floating = kind == "number" and any(word in physical for word in ("float", "double", "real"))
            checks.of_type(draft, column, "timestamp" if timed else "float" if floating else kind)
    for option in options:
        with draft.carrying(option, column):
            _option(draft, column, option, options, kind)
    if values := given.get("enum"):
        with draft.carrying("enum", column):
            checks.one_of(draft, column, [one["value"] if isinstance(one, dict) else one for one in values])
    for rule in given.get("quality") or ():
        carry_quality(draft, rule, column, {})
    for relationship in given.get("relationships") or ():
        with draft.carrying("relationships", column):
            _relationship(draft, column, relationship)


def _object(draft: ContractDraft, given: Given, column: str, parent_is_there: str | None) -> None:
    """Its fields are columns with dotted names. It has none of its own, and is there when any of them is."""
    options, is_required = given.get("logicalTypeOptions") or {}, is_true(given.get("required"))
    is_there = " OR ".join(f"{ident(leaf)} IS NOT NULL" for leaf in _leaves(given, column))
    inherited = {"classification": label} if (label := _restriction(given)) else {}
    needed = [one["name"] for one in given["properties"] if is_true(one.get("required"))]
    needed += options.get("required") or []
    for one in given["properties"]:
        field = one | inherited | {"required": one["name"] in needed}
        _property(draft, field, f"{column}.{_name(one)}", parent_is_there if is_required else is_there)
    if is_required and not needed:
        with draft.carrying("required", column):
            draft.only_where(parent_is_there)
            draft.rule(name=f"{column} is required", sql=is_there)
    draft.differences.append(f"{column} counts as missing when all its listed fields are.")
    draft.differences += [f"Only the listed fields of {column} are masked."] if inherited else []
    others = [key for key in ("quality", "relationships") if given.get(key)] + ["unique"] * is_true(given.get("unique"))
    for key in (*others, *(option for option in options if option != "required")):
        draft.left_out.append(f"{key} on {column}: an object has no column of its own, only its fields have.")


def _restriction(given: Given) -> str | None:
    label = str(given.get("classification") or "").strip()
    return None if label.lower() in _OPEN else label


def _leaves(given: Given, column: str) -> list[str]:
    fields = given.get("properties") or ()
    return [leaf for one in fields for leaf in _leaves(one, f"{column}.{_name(one)}")] or [column]


def _with_nested(given: Given) -> Iterator[Given]:
    yield given
    for inner in (*(given.get("properties") or ()), *filter(None, [given.get("items")])):
        yield from _with_nested(inner)


def _option(draft: ContractDraft, column: str, option: str, options: Given, kind: str | None) -> None:
    value = options[option]
    if option in _BOUNDS:
        # In 3.0, exclusiveMinimum is true or false and qualifies minimum.
        exclusive = f"exclusive{option.capitalize()}"
        if str(value).lower() not in ("true", "false"):
            checks.bounded(draft, column, **{_BOUNDS[exclusive if is_true(options.get(exclusive)) else option]: value})
    elif option in ("minLength", "maxLength"):
        checks.length(draft, column, *((value, None) if option == "minLength" else (None, value)))
    elif option == "pattern":
        patterns.contains(draft, column, value)
    elif option == "format" and kind in ("date", "timestamp"):
        draft.column(column, format=value)
    else:
        raise NoEquivalentError("Winnow has no rule like it")


def _target(reference: Any) -> tuple[str, str]:
    """`table.column`. A reference by id, into another file or over several columns has no equivalent."""
    (only,) = reference if isinstance(reference, list) and len(reference) == 1 else [reference]
    if not isinstance(only, str) or only.count(".") != 1 or "/" in only:
        raise NoEquivalentError("only one column, named as table.column, can be carried")
    table, column = only.split(".")
    return table, column


def _relationship(draft: ContractDraft, column: str, relationship: Given) -> None:
    if relationship.get("type", "foreignKey") != "foreignKey":
        raise NoEquivalentError("it is no foreign key")
    checks.references(draft, column, *_target(relationship["to"]))


def _service_level(draft: ContractDraft, promise: Given, table: Given, element: str | None) -> None:
    unit = _UNITS.get(str(promise.get("unit")).lower().removesuffix("s"))
    if element and _target(element)[0] not in (table["name"], table.get("physicalName")):
        raise NoEquivalentError("it is about another table")
    if unit and promise["property"] == "frequency":
        draft.set(expect_every=f"{promise['value']}{unit}")
    elif unit and element and promise["property"] in ("latency", "freshness"):
        column = _target(element)[1]
        draft.set(freshness={"column": _spellings(table).get(column, column), "max_age": f"{promise['value']}{unit}"})
    else:
        raise NoEquivalentError("Winnow has no rule like it")
