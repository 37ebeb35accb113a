"""An Open Data Contract Standard file, version 3."""

from decimal import Decimal
from typing import Any

from . import checks
from .draft import Draft, Given, NoEquivalentError, chosen, is_true

KIND = "an Open Data Contract Standard file"
_BOUNDS = {"minimum": "min", "maximum": "max", "exclusiveMinimum": "greater_than", "exclusiveMaximum": "less_than"}
_SENSITIVE = ("confidential", "restricted", "sensitive", "secret", "pii")
_UNITS = {"d": "d", "day": "d", "h": "h", "hr": "h", "hour": "h", "min": "m", "minute": "m", "w": "w", "week": "w"}


def wrote(document: Given) -> bool:
    return document.get("kind") == "DataContract" and "schema" in document


def translate(document: Given, draft: Draft, table: str | None) -> None:
    name, schema = chosen({one["name"]: one for one in document["schema"]}, table)
    team = document.get("team") or []
    members = team.get("members") or [] if isinstance(team, dict) else team
    owners = [one["username"] for one in members if "owner" in str(one.get("role")).lower() and not one.get("dateOut")]
    with draft.carrying("the name and owners"):
        draft.set(dataset=name, owner=owners or None)
    properties = schema.get("properties") or []
    for one in properties:
        _property(draft, one, one.get("physicalName") or one["name"])
    spelt = {one["name"]: one.get("physicalName") or one["name"] for one in properties}
    key = [one for one in properties if is_true(one.get("primaryKey"))]
    with draft.carrying("primaryKey"):
        key.sort(key=lambda one: int(one.get("primaryKeyPosition") or 0))
        draft.set(key=[spelt[one["name"]] for one in key] or None)
    for rule in schema.get("quality") or ():
        _quality(draft, rule, None, spelt)
    for relationship in schema.get("relationships") or ():
        with draft.carrying("relationships"):
            column = _target(relationship["from"])[1]
            _relationship(draft, spelt.get(column, column), relationship)
    for promise in document.get("slaProperties") or ():
        with draft.carrying(f"slaProperties {promise.get('property')}"):
            _service_level(draft, promise, schema, promise.get("element") or document.get("slaDefaultElement"))


def _property(draft: Draft, given: Given, column: str) -> None:
    with draft.carrying("required, unique and classification", column):
        sensitive = str(given.get("classification")).lower() in _SENSITIVE
        draft.column(column, required=is_true(given.get("required")) or None, sensitive=sensitive or None)
        if is_true(given.get("unique")):
            checks.unique(draft, [column])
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
        _quality(draft, rule, column, {})
    for relationship in given.get("relationships") or ():
        with draft.carrying("relationships", column):
            _relationship(draft, column, relationship)


def _option(draft: Draft, column: str, option: str, options: Given, kind: str | None) -> None:
    value = options[option]
    if option in _BOUNDS:
        # In 3.0, exclusiveMinimum is true or false and qualifies minimum.
        exclusive = f"exclusive{option.capitalize()}"
        if str(value).lower() not in ("true", "false"):
            checks.bounded(draft, column, **{_BOUNDS[exclusive if is_true(options.get(exclusive)) else option]: value})
    elif option in ("minLength", "maxLength"):
        checks.length(draft, column, *((value, None) if option == "minLength" else (None, value)))
    elif option == "pattern":
        checks.contains(draft, column, value)
    elif option == "format" and kind in ("date", "timestamp"):
        draft.column(column, format=value)
    else:
        raise NoEquivalentError("Winnow has no rule like it")


def _quality(draft: Draft, rule: Given, column: str | None, spelt: Given) -> None:
    metric = rule.get("metric") or rule.get("rule")
    limits = {key: value for key, value in rule.items() if key.startswith("must")}
    strict = limits in ({}, {"mustBe": "0"}, {"mustBeLessOrEqualTo": "0"}) or (
        limits == {"mustBeLessThan": "1"} and rule.get("unit") != "percent"
    )
    lenient = None
    if metric != "rowCount" and not strict:
        lenient = f"{', '.join(f'{key}: {value}' for key, value in limits.items())} lets some failing rows through"
    elif rule.get("severity") in ("warning", "info"):
        lenient = f"severity: {rule['severity']} lets failing rows through"
    with draft.carrying(metric or f"the {rule.get('type')} rule {rule.get('name') or ''}".strip(), column, lenient):
        arguments = {**rule, **(rule.get("arguments") or {})}
        if metric == "rowCount":
            _row_count(draft, limits)
        elif metric in ("duplicateValues", "duplicateCount"):
            checks.unique(draft, [column] if column else [spelt.get(one, one) for one in arguments["properties"]])
        elif column:
            _column_metric(draft, column, metric, arguments)
        else:
            raise NoEquivalentError("Winnow has no rule like it")


def _column_metric(draft: Draft, column: str, metric: str | None, arguments: Given) -> None:
    def values(key: str) -> list[Any]:
        return [value for value in arguments.get(key) or () if value not in ("null", "~")]

    if metric in ("nullValues", "missingValues", "nullCheck"):
        draft.column(column, required=True)
        checks.none_of(draft, column, values("missingValues"))
    elif metric in ("invalidValues", "validValues") and (arguments.get("validValues") or arguments.get("pattern")):
        if arguments.get("validValues"):
            checks.one_of(draft, column, values("validValues"))
        if arguments.get("pattern"):
            checks.contains(draft, column, arguments["pattern"])
    else:
        raise NoEquivalentError("Winnow has no rule like it")


def _row_count(draft: Draft, limits: Given) -> None:
    least = limits.get("mustBeGreaterOrEqualTo") or limits.get("mustBe") or limits.get("mustBeBetween", [None])[0]
    above = limits.get("mustBeGreaterThan")
    fewest = int(Decimal(least)) if least else int(Decimal(above)) + 1 if above else None
    checks.at_least_rows(draft, fewest, any(not key.startswith("mustBeGreater") for key in limits))


def _target(reference: Any) -> tuple[str, str]:
    """`table.column`. A reference by id, into another file or over several columns has no equivalent."""
    (only,) = reference if isinstance(reference, list) and len(reference) == 1 else [reference]
    if not isinstance(only, str) or only.count(".") != 1 or "/" in only:
        raise NoEquivalentError("only one column, named as table.column, can be carried")
    table, column = only.split(".")
    return table, column


def _relationship(draft: Draft, column: str, relationship: Given) -> None:
    if relationship.get("type", "foreignKey") != "foreignKey":
        raise NoEquivalentError("it is no foreign key")
    parent, field = _target(relationship["to"])
    draft.column(column, references={"dataset": parent, "column": field})
    draft.differences.append(f"{column} is looked up in the dataset {parent}, so scan that first.")


def _service_level(draft: Draft, promise: Given, table: Given, element: str | None) -> None:
    unit = _UNITS.get(str(promise.get("unit")).lower().removesuffix("s"))
    if element and _target(element)[0] not in (table["name"], table.get("physicalName")):
        raise NoEquivalentError("it is about another table")
    if unit and promise["property"] == "frequency":
        draft.set(expect_every=f"{promise['value']}{unit}")
    elif unit and element and promise["property"] in ("latency", "freshness"):
        draft.set(freshness={"column": _target(element)[1], "max_age": f"{promise['value']}{unit}"})
    else:
        raise NoEquivalentError("Winnow has no rule like it")
