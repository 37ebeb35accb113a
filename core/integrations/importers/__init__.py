"""Other tools' rules as a contract. Whatever is not carried over is listed."""

import json
from pathlib import Path

from ...contract.loading import read_yaml
from ...errors import ContractError
from . import dbt, expectations, odcs
from .draft import Draft, Imported

__all__ = ["Imported", "import_contract"]


def import_contract(path: Path | str, table: str | None = None) -> Imported:
    """`table` picks one of a file's models or tables."""
    try:
        text = Path(path).read_text(encoding="utf-8-sig")
    except (OSError, UnicodeDecodeError) as error:
        cause = error.strerror if isinstance(error, OSError) else "it is not UTF-8 text"
        raise ContractError(f"Cannot read {path}: {cause}. Check that it is the right file.") from None
    try:
        document = json.loads(text, parse_int=str, parse_float=str)  # numbers stay as they are written, as in YAML
    except (ValueError, RecursionError):
        document = read_yaml(text, str(path))
    tool = next((one for one in (expectations, odcs, dbt) if isinstance(document, dict) and one.wrote(document)), None)
    if tool is None:
        raise ContractError(
            f"{path} is not a Great Expectations suite, a dbt schema.yml or an ODCS 3 contract. Give one of those."
        )
    draft = Draft()
    try:
        tool.translate(document, draft, table)
    except (KeyError, TypeError, AttributeError, ValueError):
        raise ContractError(f"{path} is not laid out as {tool.KIND} is. Check it with its own tool.") from None
    return draft.finished(tool.KIND)
