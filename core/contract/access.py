"""Who may do what."""

import getpass
import ipaddress
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from ..errors import NotAllowedError, WinnowError
from . import Contract

Role = Literal["viewer", "owner", "admin"]


@dataclass(frozen=True)
class User:
    """Viewers look. Owners also decide the cards of the datasets whose contract names them. Admins do everything."""

    name: str
    role: Role = "admin"

    def owns(self, contract: Contract) -> bool:
        named = self.name.lower() in (owner.lower() for owner in contract.owner)
        return self.role == "admin" or (self.role == "owner" and named)

    def require_admin(self, action: str) -> None:
        if self.role != "admin":
            raise NotAllowedError(f"Only an admin may {action}. Ask one to do it, or to change your role.")

    def require_owner(self, dataset: str, contract: Contract) -> None:
        if not self.owns(contract):
            raise NotAllowedError(f"Only an owner of {dataset} or an admin may decide its cards. Ask one of them.")


def local_user() -> User:
    """Whoever can open the workspace's files can do anything with them."""
    try:
        return User(getpass.getuser())
    except (KeyError, OSError):  # a container's user may have no name
        return User("local user")


@dataclass(frozen=True)
class Roles:
    """Each entry is an email address, a pattern such as `*@example.com`, or `group:NAME`."""

    admins: tuple[str, ...] = ()
    viewers: tuple[str, ...] = ()

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        if unknown := sorted(settings.keys() - {"admins", "viewers"}):
            raise WinnowError(f"[roles] has the key '{unknown[0]}'. Use admins and viewers; contracts name the owners.")
        return cls(**{role: _texts(entries) for role, entries in settings.items()})

    def user(self, claims: Mapping[str, Any], owners: Collection[str]) -> User | None:
        """The person whom an identity token describes. A provider may vouch for strangers, so they get None."""
        email = str(claims.get("email") or "")
        if not email or str(claims.get("email_verified")).lower() == "false":
            return None
        groups = {f"group:{name}" for name in _texts(claims.get("groups") or ())}

        def among(entries: Collection[str]) -> bool:
            return any(
                entry in groups if entry.startswith("group:") else fnmatchcase(email.lower(), entry.lower())
                for entry in entries
            )

        if among(self.admins):
            return User(email, "admin")
        if email.lower() in (owner.lower() for owner in owners):
            return User(email, "owner")
        return User(email, "viewer") if among(self.viewers) else None


def _texts(given: Any) -> tuple[str, ...]:
    return tuple(map(str, given)) if isinstance(given, list | tuple) else (str(given),)


def is_loopback(host: str | None) -> bool:
    try:
        return host == "localhost" or ipaddress.ip_address(host or "").is_loopback
    except ValueError:
        return False


def is_local(bound_to: str | None, headers: Mapping[str, str]) -> bool:
    """Whether a request can only be this machine's user: not passed on by a proxy, nor sent under another name."""
    sent = {name.lower(): value for name, value in headers.items()}
    if any(name.startswith("x-forwarded-") or name in ("forwarded", "x-real-ip", "via") for name in sent):
        return False
    names = [
        urlsplit(address).hostname for address in (f"//{sent.get('host', 'localhost')}", sent.get("origin")) if address
    ]
    return is_loopback(bound_to) and all(map(is_loopback, names))
