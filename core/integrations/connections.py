"""Addresses that the operator has named, so that contracts and pages hold the name and never the secret."""

import os
import tomllib
from pathlib import Path

from ..errors import SourceError
from ..formatting import listed

PREFIX = "WINNOW_CONNECTION_"
SECRETS = Path(".streamlit", "secrets.toml")


def connections() -> dict[str, str]:
    """From Streamlit's secrets files, where it looks for them, and then from the environment."""
    found: dict[str, str] = {}
    for path in (Path.home() / SECRETS, SECRETS):
        found |= _in_secrets(path)
    return found | {
        connection_key(name.removeprefix(PREFIX)): address
        for name, address in os.environ.items()
        if name.startswith(PREFIX) and address
    }


def connection_key(name: str) -> str:
    return name.lower().replace("-", "_")


def address_of(name: str) -> str:
    known = connections()
    if connection_key(name) in known:
        return known[connection_key(name)]
    others = f" The connections are {listed(sorted(known), 20)}." if known else ""
    raise SourceError(f"No connection is named {name}. Set {PREFIX}{connection_key(name).upper()}.{others}")


def _in_secrets(path: Path) -> dict[str, str]:
    try:
        named = tomllib.loads(path.read_text(encoding="utf-8-sig")).get("connections", {})
    except FileNotFoundError:
        return {}
    except (OSError, ValueError):  # the parser's own words may quote a secret
        raise SourceError(f"{SECRETS} cannot be read as TOML. Check its text and its permissions.") from None
    addresses = {name: one.get("url") if isinstance(one, dict) else one for name, one in named.items()}
    return {connection_key(name): address for name, address in addresses.items() if isinstance(address, str)}
