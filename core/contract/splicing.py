"""Rewrites one place in a YAML text.

The parser finds the place. No library's dump of the whole document will do: even ruamel.yaml's respaces every line,
and loses the comments that follow a removed key.
"""

import json
import re
from collections.abc import Mapping
from decimal import Decimal
from typing import Any

from yaml import AliasEvent, BaseLoader, CollectionNode, MappingNode, Node, ScalarNode, SequenceNode, compose

KeyPath = tuple[str | int, ...]  # keys, and positions in lists

_PLAIN = re.compile(r"-?\w[\w.+/@()*<>=-]*( [\w.+/@()*<>=-]+)*")  # can be read only as itself, wherever it stands


def inline(value: Any) -> str:
    """A value as YAML on one line. A text is read back as the same text, whatever it holds."""
    if isinstance(value, Mapping):
        return "{" + ", ".join(f"{inline(key)}: {inline(item)}" for key, item in value.items()) + "}"
    if isinstance(value, list | tuple):
        return "[" + ", ".join(map(inline, value)) + "]"
    if value is None or isinstance(value, bool):
        return json.dumps(value)
    text = f"{Decimal(str(value)):f}" if isinstance(value, float | Decimal) else str(value)
    if _PLAIN.fullmatch(text) and text != "null":
        return text
    return "".join(c if c.isprintable() else f"\\U{ord(c):08x}" for c in json.dumps(text, ensure_ascii=False))


def remark(comment: str) -> str:
    """A comment for the end of a line, which it cannot leave."""
    words = "".join(char if char.isprintable() else " " for char in comment).strip()
    return f"  # {words}" if words else ""


class _AliasesInPlace(BaseLoader):
    """An alias is a node where it is written, not the node that it stands for."""

    def compose_node(self, parent: Any, index: Any) -> Any:
        if not self.check_event(AliasEvent):
            return super().compose_node(parent, index)
        event = self.get_event()
        return ScalarNode("", f"*{event.anchor}", event.start_mark, event.end_mark)


def spliced(text: str, path: KeyPath, meant: Any, appended: int, renamed: str | None, comment: str) -> str:
    """`text`, saying at `path` what the document `meant` has there. `appended` counts the new items of a list."""
    text = "" if text.strip() == "{}" else text
    node, note = compose(text, _AliasesInPlace), remark(comment)
    if node is None:
        lines = _block(meant, path, bool(appended), 0, note)
        return _with_lines(text, len(text.rstrip()), lines).lstrip("\r\n").rstrip() + _newline(text)
    for depth, step in enumerate(path):
        is_last, entries = depth == len(path) - 1, _entries(node)
        if step not in entries:
            return _with_key(text, node, meant, path[depth:], bool(appended), note)
        parent, (first, node) = node, entries[step]
        if is_last and renamed:
            text = _with_value(text, first, node, meant[renamed], note)
            return _replaced(text, first.start_mark.index, first.end_mark.index, inline(renamed))
        if is_last and (len(meant) < len(entries) if isinstance(meant, list) else step not in meant):
            return _without(text, parent, first.start_mark.index, _end(text, first, node))
        meant = meant[step]
        if _is_block(parent) and _is_blank(node) and (appended or not is_last):
            lines = _block(meant, path[depth + 1 :], bool(appended), first.start_mark.column + 2, note)
            return _with_lines(text, first.end_mark.index, lines)
        if not (isinstance(node, CollectionNode) and node.value):
            break
    if appended and isinstance(node, SequenceNode) and node.value:
        return _with_items(text, node, [inline(item) for item in meant[-appended:]], note)
    return _with_value(text, first, node, meant, note)


def _entries(node: Node) -> dict[str | int, tuple[Node, Node]]:
    """Each entry's first node, and its value."""
    if isinstance(node, MappingNode):
        return {key.value: (key, value) for key, value in node.value}
    return {position: (item, item) for position, item in enumerate(node.value)}


def _is_block(node: Node) -> bool:
    return isinstance(node, CollectionNode) and not node.flow_style


def _is_blank(node: Node) -> bool:
    return isinstance(node, ScalarNode) and not node.value and not node.style


def _end(text: str, first: Node, node: Node) -> int:
    """Where an entry ends. The end marks of a block and of a blank lie beyond the comments that follow them."""
    while _is_block(node):
        first, node = list(_entries(node).values())[-1]
    if _is_blank(node):
        return first.end_mark.index + _length(r"[ \t]*:", text[first.end_mark.index :])
    return len(text[: node.end_mark.index].rstrip())


def _block(meant: Any, path: KeyPath, is_list: bool, indent: int, note: str) -> list[str]:
    """The lines for the keys of a path that is not there yet."""
    lines = []
    for step in path:
        lines.append(f"{' ' * indent}{inline(step)}:")
        meant, indent = meant[step], indent + 2
    if is_list:
        return lines + [f"{' ' * indent}- {inline(item)}{note}" for item in meant]
    return [*lines[:-1], f"{lines[-1]} {inline(meant)}{note}"]


def _with_key(text: str, mapping: Node, meant: Any, path: KeyPath, is_list: bool, note: str) -> str:
    key, value = mapping.value[-1]
    end = _end(text, key, value)
    if not _is_block(mapping):
        return _replaced(text, end, end, f", {inline(path[0])}: {inline(meant[path[0]])}", note)
    if "<<" in _entries(mapping):  # the key may hide a merged one, so it must say all that the two said
        path, is_list = path[:1], False
    return _with_lines(text, end, _block(meant, path, is_list, key.start_mark.column, note))


def _with_value(text: str, first: Node, node: Node, value: Any, note: str) -> str:
    end = _end(text, first, node)
    if first is not node and (_is_blank(node) or _is_block(node)):
        return _replaced(text, first.end_mark.index, end, f": {inline(value)}", note)
    return _replaced(text, node.start_mark.index, end, inline(value), note)


def _with_items(text: str, node: Node, items: list[str], note: str) -> str:
    last = node.value[-1]
    end = _end(text, last, last)
    if not _is_block(node):
        return _replaced(text, end, end, "".join(f", {item}" for item in items), note)
    dash = text[_line_start(text, last.start_mark.index) : last.start_mark.index]
    return _with_lines(text, end, [dash + item + note for item in items])


def _without(text: str, parent: Node, start: int, end: int) -> str:
    if _is_block(parent):
        end += _length(r".*\n?", text[end:])
        if isinstance(parent, MappingNode) and text[_line_start(text, start) : start].strip():  # after a list's dash
            return _replaced(text, start, end + _length(r" *", text[end:]), "")
        return _replaced(text, _line_start(text, start), end, "")
    if comma := _length(r"\s*,[ \t]*", text[end:]):
        return _replaced(text, start, end + comma, "")
    return re.sub(r",[ \t]*\Z", "", text[:start]) + text[end:]


def _with_lines(text: str, after: int, lines: list[str]) -> str:
    end = _line_end(text, after)
    return _replaced(text, end, end, "".join(_newline(text) + line for line in lines))


def _replaced(text: str, start: int, end: int, new: str, note: str = "") -> str:
    line_end = _line_end(text, end)
    return text[:start] + new + text[end:line_end] + note + text[line_end:]


def _newline(text: str) -> str:
    return "\r\n" if "\r\n" in text else "\n"


def _line_start(text: str, position: int) -> int:
    return text.rfind("\n", 0, position) + 1


def _line_end(text: str, position: int) -> int:
    return position + _length(r"[^\r\n]*", text[position:])


def _length(pattern: str, text: str) -> int:
    return found.end() if (found := re.match(pattern, text)) else 0
