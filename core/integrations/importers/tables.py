"""The tables that a file or a project describes. Each becomes one contract."""

from collections.abc import Callable, Sequence
from dataclasses import dataclass

from ...errors import ContractError
from ...formatting import listed
from .draft import ContractDraft


@dataclass(frozen=True)
class Table:
    name: str
    translate: Callable[[ContractDraft], None]
    aliases: tuple[str, ...] = ()
    passed_over: str | None = None  # why it is imported only when it is asked for by name
    superseded: bool = False  # an older version, which a file's only model may have beside it


def chosen(tables: Sequence[Table], wanted: str | None) -> Table:
    if not tables:
        raise ContractError("It describes no table. Check that it is the right file or folder.")
    if wanted is None:
        found = [one for one in tables if not (one.superseded or one.passed_over)] or list(tables)
    else:
        found = [one for one in tables if one.name == wanted] or [
            one for one in tables if wanted.casefold() in map(str.casefold, (one.name, *one.aliases))
        ]
    if len(found) == 1:
        return found[0]
    problem = "describes several tables" if found else f"has no table {wanted}"
    names = listed([one.name for one in tables], 20, "or")
    raise ContractError(f"It {problem}. Choose {names} with --table, or write them all with --to DIR.")
