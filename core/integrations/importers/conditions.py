"""A Great Expectations `row_condition`, in any of its four notations, as SQL."""

import ast
import re
from typing import Any

from ...engine.sql import ident, literal
from .checks import COPIED_SQL
from .draft import ContractDraft, all_of
from .given import Given, NoEquivalentError, Number

_QUOTED = r"""'(?:[^'\\]|\\.)*'|"(?:[^"\\]|\\.)*"|`[^`]*`"""
_OPERATORS = {"==": "=", "!=": "<>", "NOT_IN": "NOT IN"} | {sign: sign for sign in ("<", "<=", ">", ">=", "IN")}
_SIGNS: dict[type, str] = {
    ast.Eq: "=", ast.NotEq: "<>", ast.Lt: "<", ast.LtE: "<=", ast.Gt: ">", ast.GtE: ">=", ast.In: "IN",
    ast.NotIn: "NOT IN", ast.Add: "+", ast.Sub: "-", ast.Mult: "*", ast.Div: "/",
}  # fmt: skip
_NULL_TESTS = {"isnull": "IS NULL", "isna": "IS NULL", "notnull": "IS NOT NULL", "notna": "IS NOT NULL"}


def condition_sql(draft: ContractDraft, condition: Any, parser: str | None) -> str:
    if isinstance(condition, dict) and condition["type"] != "pass_through":
        return _of_object(draft, condition)
    text = condition["pass_through_filter"] if isinstance(condition, dict) else condition
    if parser == "spark":
        draft.differences.append(COPIED_SQL)
        return re.sub(_QUOTED, lambda found: _requoted(found[0]), text)
    try:
        # As pandas does it: & and | bind like `and` and `or`, and backticks hold a name.
        python = re.sub(rf"{_QUOTED}|[&|]", lambda found: _as_python(found[0]), text)
        return _Query(draft, is_pandas=not text.lstrip().startswith("col(")).sql(ast.parse(python.strip(), mode="eval"))
    except SyntaxError:
        raise _untranslatable(text) from None


def _of_object(draft: ContractDraft, condition: Given) -> str:
    kind = condition["type"]
    if kind in ("and", "or"):
        return all_of([_of_object(draft, one) for one in condition["conditions"]], kind.upper())
    name = condition["column"]["name"]
    if kind == "nullity":
        return f"{ident(name)} IS {'' if condition['is_null'] else 'NOT '}NULL"
    sign = _OPERATORS[condition["operator"]]
    if kind == "column_comparison":
        return f"{ident(name)} {sign} {ident(condition['other_column']['name'])}"
    return _compared(draft, ident(name), sign, _constant(condition["parameter"]))


def _compared(draft: ContractDraft, left: str, sign: str, right: str) -> str:
    """For the notations that every engine reads, each in its own way."""
    if sign in ("<>", "NOT IN"):
        draft.differences.append(f"A row where {left} is missing does not meet {sign} {right}. On pandas it would.")
    return f"{left} {sign} {right}"


def _constant(value: Any) -> str:
    if isinstance(value, list):
        return f"({', '.join(map(_constant, value))})"
    if isinstance(value, Number | bool | int | float):
        return str(value).lower()
    if not isinstance(value, str):
        raise TypeError(value)
    return literal(value)


def _requoted(quoted: str) -> str:
    """In Spark's SQL, either kind of quote holds a text."""
    return ident(quoted[1:-1]) if quoted[0] == "`" else literal(ast.literal_eval(quoted))


def _as_python(token: str) -> str:
    return f"col({token[1:-1]!r})" if token[0] == "`" else {"&": " and ", "|": " or "}.get(token, token)


def _untranslatable(text: str) -> NoEquivalentError:
    return NoEquivalentError(f"its row_condition has {text}, which Winnow cannot translate. Write it as a where")


class _Query:
    """pandas' `query`, and Great Expectations' own `col("a") > 1`. In pandas a missing value differs from all."""

    def __init__(self, draft: ContractDraft, is_pandas: bool) -> None:
        self._draft, self._is_pandas = draft, is_pandas

    def sql(self, node: ast.AST) -> str:
        match node:
            case ast.Expression(body=body):
                return self.sql(body)
            case ast.Name(id=name) | ast.Call(func=ast.Name(id="col"), args=[ast.Constant(value=str(name))]):
                return ident(name)
            case ast.Constant(value=value) | ast.Call(func=ast.Name(id="date"), args=[ast.Constant(value=value)]):
                return _constant(value)
            case ast.List(elts=items) | ast.Tuple(elts=items):
                return f"({', '.join(map(self.sql, items))})"
            case ast.BoolOp(op=operator, values=parts):
                return all_of([self.sql(part) for part in parts], type(operator).__name__.upper())
            case ast.UnaryOp(op=ast.Not() | ast.Invert(), operand=operand):
                return f"({self.sql(operand)}) IS NOT TRUE"
            case ast.UnaryOp(op=ast.USub(), operand=ast.Constant() | ast.Name() as operand):
                return f"-{self.sql(operand)}"
            case ast.BinOp(left=left, op=operator, right=right) if type(operator) in _SIGNS:
                return f"({self.sql(left)} {_SIGNS[type(operator)]} {self.sql(right)})"
            case ast.Compare(left=left, ops=operators, comparators=others) if _SIGNS.keys() >= {*map(type, operators)}:
                return all_of(list(map(self._comparison, [left, *others], operators, others)))
            case ast.Call(func=ast.Attribute(value=column, attr=test), args=[]) if test.lower() in _NULL_TESTS:
                return f"{self.sql(column)} {_NULL_TESTS[test.lower()]}"
            case ast.Call(func=ast.Attribute(value=column, attr="isin"), args=[ast.List() as values]):
                return self._comparison(column, ast.In(), values)
        raise _untranslatable(ast.unparse(node))

    def _comparison(self, left: ast.AST, operator: ast.cmpop, right: ast.AST) -> str:
        sign = _SIGNS[type(operator)]
        if isinstance(right, ast.List | ast.Tuple):
            sign = {"=": "IN", "<>": "NOT IN"}.get(sign, sign)
        elif sign.endswith("IN"):
            raise _untranslatable(f"in {ast.unparse(right)}")
        if self._is_pandas and sign in ("<>", "NOT IN"):
            return f"({self.sql(left)} {sign} {self.sql(right)}) IS NOT FALSE"
        return _compared(self._draft, self.sql(left), sign, self.sql(right))
