"""Refuses SQL that could take huge memory or time, by bounding what each part of it can build.

It is decided from the text, because DuckDB neither counts nor interrupts the work inside one function call.
"""

import re
from math import inf, prod

import duckdb

from .sql_tree import Node, arguments, children, functions, nodes, parse

CELL = 250  # the size that a cell is taken to have
MOST_SIZE = 60_000  # of one value: 240 cells, so that nothing may grow with the square of a cell's length
MOST_STEPS = 50_000  # of an expression once DuckDB has written out its shorthands
NUMBER = 40  # the size of a number or a time, as text
ANY_GROWTH = 8  # of a function that is not named below; bin() and the escapes do no more
MOST_TESTED_CASES = 2  # inside each other

_FIXED_SIZE = re.compile(r"BOOLEAN|U?(TINY|SMALL|BIG|HUGE)?INT(EGER)?|DOUBLE|FLOAT|DECIMAL|DATE|TIME[A-Z_ ]*|INTERVAL")
_ARITHMETIC = {"+", "-", "*", "/", "//", "%"}
_KEEPS_SIZE = re.compile(
    r"\|\||->>?|concat|[lr]?trim|[lu]case|lower|upper|left|right|substr(ing)?|reverse|translate|strip_accents"
    r"|nfc_normalize|least|greatest|if|nullif|split_part|regexp_extract|str(ing)?_split|split|date_?part|row|min|max"
    r"|json_extract(_string)?|(list|array)_(value|extract|slice|concat|sort|distinct)"
)
# Each, with the position of the argument that says how many times.
_COUNTED = {
    "repeat": 1, "lpad": 1, "rpad": 1, "list_resize": 1, "array_resize": 1, "bitstring": 1, "to_base": 2, "bar": 3,
    "equi_width_bins": 2,
}  # fmt: skip
# Each puts a copy of one argument at many places in another.
_MULTIPLIES = re.compile(
    r"(list|array)_(select|aggr(egate)?)|aggregate|array_to_string.*|concat_ws|(from_)?json_trans.*"
)
_NESTING = re.compile(r"list|array|struct|map|union|json|variant|blob|bytea|bit", re.IGNORECASE)


class _Unbounded(Exception):
    """Its argument is the function that has no bound."""


def multiplies_when_parsed(sql: str) -> bool:
    """The parser copies the x of CASE x WHEN for each WHEN, so this must be known before it runs."""
    text, testing = sql.encode(), []
    for start, kind in duckdb.tokenize(sql):
        word = text[start : start + 4].upper() if kind == duckdb.token_type.keyword else b""
        if word == b"CASE":
            testing.append(True)
        elif word == b"WHEN" and testing:
            if testing[-1] and sum(testing) > MOST_TESTED_CASES:
                return True
            testing[-1] = False
        elif word.startswith(b"END") and testing:
            testing.pop()
    return False


def oversized(tree: Node, sql: str) -> tuple[str, str] | None:
    """Why the expression is too large to run, if it is, and what to do."""
    if _steps(tree) > MOST_STEPS + len(sql):
        return "it is nested too deeply", "Split it into several rules."
    try:
        _size(tree, MOST_SIZE + len(sql.encode()))
    except _Unbounded as large:
        return f"{large} could build a huge value", "Keep lengths and counts small and fixed, as in least(n, 100)."
    return None


def _steps(node: Node) -> float:
    """BETWEEN and macros such as nullif repeat their arguments, which doubles the work at each level."""
    copies = 2 if node["class"] == "BETWEEN" else 1
    for macro in (one for one in functions().get(_name(node), ()) if one.kind == "macro"):
        used = [one["column_names"][0] for one in nodes(parse(macro.definition)) if one["class"] == "COLUMN_REF"]
        copies = max(copies, *map(used.count, macro.parameters), 1)
    return 1 + copies * sum(map(_steps, children(node)))


def _name(node: Node) -> str:
    return node.get("function_name", "").lower()


def _size(node: Node, most: float) -> float:
    """A bound on the bytes or items of a node's value."""
    sizes = {id(child): _size(child, most) for child in children(node)}
    if node["class"] == "FUNCTION":
        size = _call_size(node, [sizes[id(one)] for one in arguments(node)])
    elif node["class"] == "CONSTANT":
        size = len(_text(node).encode()) + 1
    elif node["class"] == "COLUMN_REF":
        size = CELL
    elif node["class"] == "TYPE":  # an array of a fixed length has room for it all, even when it is NULL
        lengths = [_amount(one) for one in children(node) if one["class"] != "TYPE"]
        inner = sum(sizes[id(one)] for one in children(node) if one["class"] == "TYPE") or 1
        size = inner * (prod(lengths) if node["type_name"].lower() == "array" else 1)
    elif node["class"] == "CAST":  # a nested value is quoted and escaped when it becomes text
        size = sizes[id(node["child"])] * (ANY_GROWTH if _is_nested(node["child"]) else 1)
        size = max(size, *sizes.values())
    elif node["class"] in ("BETWEEN", "COMPARISON", "CONJUNCTION") or node["type"].startswith("COMPARE"):
        size = NUMBER
    else:
        size = max(sizes.values(), default=1) if node["class"] == "CASE" else sum(sizes.values())
    if size > most:
        raise _Unbounded(_name(node) or "it")
    return size


def _is_nested(node: Node) -> bool:
    return any(_NESTING.search(one.get("type_name") or _name(one)) or _name(one) == "row" for one in nodes(node))


def _call_size(call: Node, sizes: list[float]) -> float:
    name, given = _name(call), arguments(call)
    if call["schema"] not in ("", "main"):  # a.repeat(3) is repeat(a, 3)
        given, sizes = [parse("cell"), *given], [CELL, *sizes]
    total, in_order = sum(sizes), not any(one["name"] for one in call["arguments"])
    if name in _COUNTED and len(given) > _COUNTED[name]:
        times = _count(given[_COUNTED[name]]) if in_order else inf
        return times * (sizes[0] if name == "repeat" else sizes[-1] if "resize" in name else 4) + total
    if name in ("range", "generate_series"):
        return NUMBER * sum(_amount(one) for one in given) + 1
    if name in ("printf", "format"):
        return _formatted_size(given[0], sizes) if given and in_order else inf
    if name in ("replace", "regexp_replace") and len(given) > 2:
        return _replaced_size(name, given, sizes) if in_order else prod(sizes)
    if _MULTIPLIES.fullmatch(name):
        return total + sizes[0] * len(sizes) if name == "concat_ws" and sizes else prod(sizes)
    results = [one.result or "" for one in functions().get(name, ()) if one.kind != "table"]
    if all(map(_FIXED_SIZE.fullmatch, results)):
        return NUMBER
    if name in _ARITHMETIC:  # + also joins lists
        return total if any(map(_is_nested, given)) else max(NUMBER, *sizes)
    return total if _KEEPS_SIZE.fullmatch(name) else NUMBER + total * ANY_GROWTH


def _replaced_size(name: str, given: list[Node], sizes: list[float]) -> float:
    old, new = (_text(one) if one["class"] == "CONSTANT" else None for one in given[1:3])
    if new is None:
        return sizes[0] * sizes[2]
    if name == "replace":
        return sizes[0] * max(1, len(new.encode()) / max(1, len((old or "").encode())))
    copies, is_global = max(1, new.count("\\")), len(given) > 3
    return sizes[0] * max(copies, sizes[2] - 1) if is_global else sizes[0] * copies + sizes[2]


def _formatted_size(template: Node, sizes: list[float]) -> float:
    """A width may be written in the template, or be taken from an argument."""
    if template["class"] != "CONSTANT" or re.search(r"%[^a-zA-Z]*\*|\{[^}]*\{", text := _text(template)):
        return inf
    widths = sum(float(one) for slot in re.findall(r"%[^a-zA-Z]*|\{[^}]*", text) for one in re.findall(r"\d+", slot))
    return sizes[0] + widths + (text.count("%") + text.count("{")) * max(sizes)


def _count(node: Node) -> float:
    """A bound on a number from above."""
    if node["class"] == "CAST" and node["type_expr"]["type_name"].upper() in ("INT", "INTEGER", "BIGINT"):
        return _count(node["child"])
    if _name(node) == "least":
        return min((_amount(one) for one in arguments(node) if one["class"] == "CONSTANT"), default=inf)
    return _amount(node)


def _amount(node: Node) -> float:
    """A bound on a number's size, whatever its sign."""
    if node["class"] == "CONSTANT":
        return abs(float(_text(node))) if re.fullmatch(r"-?\d+(\.\d+)?", _text(node)) else inf
    if _name(node) in ("length", "len", "strlen", "char_length") and len(node["arguments"]) == 1:
        return CELL if arguments(node)[0]["class"] == "COLUMN_REF" else inf
    return sum(_amount(one) for one in arguments(node)) if _name(node) in ("+", "-") else inf


def _text(constant: Node) -> str:
    return constant["literal"]["text"]
