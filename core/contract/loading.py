"""YAML text to a validated contract."""

from collections import ChainMap
from collections.abc import Mapping
from pathlib import Path
from typing import Any

import yaml
from pydantic import ValidationError

from ..errors import ContractError
from .model import Contract

MOST_VALUES = 1_000_000  # aliases can make a short file stand for billions
_VALUE_LENGTH = 100  # characters

ContractLike = Contract | Path | str | Mapping[str, Any]


def as_contract(given: ContractLike) -> Contract:
    """A contract from its path, or from a mapping shaped like the YAML."""
    if isinstance(given, Contract):
        return given
    if isinstance(given, Mapping):
        return parse_contract(yaml.safe_dump(dict(given), sort_keys=False, allow_unicode=True))
    path = Path(given)
    try:
        text = path.read_text(encoding="utf-8-sig")
    except UnicodeDecodeError:
        raise ContractError(f"The contract {path} is not UTF-8 text. Save it as UTF-8.") from None
    except OSError as error:
        raise ContractError(f"Cannot read the contract {path}: {error.strerror}. Check its path.") from None
    return parse_contract(text, path.parent, f"The contract {path}")


def parse_contract(text: str, folder: Path = Path(), label: str = "The contract") -> Contract:
    try:
        contract = Contract.model_validate(read_yaml(text, label))
    except ValidationError as error:
        raise ContractError(f"{label} is not valid. {_explained(error)}") from None
    contract._text, contract._folder = text, folder.absolute()
    return contract


def read_yaml(text: str, label: str = "The contract") -> Any:
    """Mappings, lists and texts: a value means what its author typed, so NO, 007 and on stay texts."""

    def plain(node: yaml.Node, in_list: bool = False) -> Any:
        if isinstance(node, yaml.SequenceNode):
            return [plain(item, in_list=True) for item in node.value]
        if isinstance(node, yaml.MappingNode):
            return mapping(node)
        left_blank = not in_list and not getattr(node, "style", None) and node.value in ("", "~", "null")
        return None if left_blank else node.value

    def mapping(node: yaml.MappingNode) -> dict[str, Any]:
        merged: dict[str, Any] = {}
        own: dict[str, Any] = {}
        for key, value in node.value:
            where = f"line {key.start_mark.line + 1}"
            if not isinstance(key, yaml.ScalarNode):
                raise ContractError(f"{label} has a key on {where} that is not a name. Put it in quotes.")
            if key.value == "<<" and not key.style and (shared := _mappings(value)):
                merged |= ChainMap(*map(mapping, shared))  # the first of a list wins
            elif key.value in own:
                raise ContractError(f"{label} gives '{key.value}' twice, again on {where}. Merge the two.")
            else:
                own[key.value] = plain(value)
        return merged | own

    try:
        root = yaml.compose(text, Loader=yaml.BaseLoader)
        if root is not None and _size(root, {}) > MOST_VALUES:
            raise ContractError(f"{label} has more than {MOST_VALUES:,} values. Move long lists to `references`.")
        return None if root is None else plain(root)
    except yaml.MarkedYAMLError as error:
        line = error.problem_mark.line + 1 if error.problem_mark else 1
        raise ContractError(f"{label} is not valid YAML at line {line}: {error.problem}. Correct that line.") from None
    except (yaml.YAMLError, RecursionError):
        raise ContractError(f"{label} is not valid YAML. Check that it is the right file.") from None


def _mappings(node: yaml.Node) -> list[yaml.MappingNode]:
    """What a merge key takes: one mapping, or a list of them."""
    items: list[Any] = node.value if isinstance(node, yaml.SequenceNode) else [node]
    return items if all(isinstance(item, yaml.MappingNode) for item in items) else []


def _size(node: yaml.Node, known: dict[int, int]) -> int:
    """The values that a node stands for once its aliases are written out. A long text counts as several."""
    if isinstance(node, yaml.ScalarNode):
        return 1 + len(node.value) // _VALUE_LENGTH
    if id(node) not in known:
        parts = [part for pair in node.value for part in pair] if isinstance(node, yaml.MappingNode) else node.value
        known[id(node)] = 1 + sum(_size(part, known) for part in parts)
    return known[id(node)]


def _explained(error: ValidationError) -> str:
    problem = error.errors()[0]
    place = ".".join(str(part + 1) if isinstance(part, int) else part for part in problem["loc"])
    if problem["type"] == "value_error":
        message = str(problem["ctx"]["error"])
    elif problem["type"] == "missing":
        message = "this key is needed"
    elif problem["type"] in ("model_type", "dict_type"):
        message = "expected keys with values, like {name: value}"
    elif problem["type"] == "tuple_type":
        message = "expected a list, like [a, b]"
    else:
        message = f"{problem['msg'].replace('Input should', 'it should')}, not {problem['input']!r}"
    return f"At {place}: {message}." if place else f"{message[0].upper()}{message[1:]}."
