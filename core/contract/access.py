"""Who may do what."""

import getpass
import ipaddress
import re
import time
from collections.abc import Collection, Mapping
from dataclasses import dataclass
from fnmatch import fnmatchcase
from typing import Any, Literal, Self
from urllib.parse import urlsplit

from ..errors import NotAllowedError, WinnowError
from . import Contract, name_key

Role = Literal["viewer", "owner", "admin"]
_REPEAT = re.compile(r"_\d+(?=$|[.\[])")  # as in email_2, the name that a repeated header is given


_ended: set["SignIn"] = set()  # a sign-out removes the browser's cookie, but its other tabs stay connected


@dataclass(frozen=True)
class SignIn:
    """One identity token, which all of a browser's tabs share."""

    token: str
    expires: float  # in seconds since 1970

    @classmethod
    def of(cls, claims: Mapping[str, Any]) -> Self:
        token = repr([claims.get(name) for name in ("iss", "sub", "iat", "nonce")])
        return cls(token, float(claims.get("exp") or 0))

    @property
    def is_over(self) -> bool:
        return self in _ended or time.time() >= self.expires

    def end(self) -> None:
        _ended.difference_update([one for one in tuple(_ended) if time.time() >= one.expires])
        _ended.add(self)


@dataclass(frozen=True)
class User:
    """Viewers look. Owners also decide the cards of the datasets whose contract names them. Admins do everything."""

    name: str
    role: Role = "admin"
    sign_in: SignIn | None = None

    def owns(self, contract: Contract) -> bool:
        named = self.name.lower() in (owner.lower() for owner in contract.owner)
        return self.role == "admin" or (self.role == "owner" and named)

    def require_admin(self, action: str) -> None:
        if self.role != "admin":
            raise NotAllowedError(f"Only an admin may {action}. Ask one to do it, or to change your role.")

    def require_owner(self, dataset: str, contract: Contract) -> None:
        if not self.owns(contract):
            raise NotAllowedError(f"Only an owner of {dataset} or an admin may decide its cards. Ask one of them.")


def is_covered(column: str, sensitive: Collection[str]) -> bool:
    """Whether a column is one of these, repeats the header of one, is nested in one, or holds one that is nested."""
    if not sensitive:
        return False
    key = name_key(column)
    names = {key, _REPEAT.sub("", key, count=1), _REPEAT.sub("", key)}
    pairs = [(name, one) for name in names for one in map(name_key, sensitive)]
    return any(a == b or a.startswith((f"{b}.", f"{b}[")) or b.startswith(f"{a}.") for a, b in pairs)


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
    trust_provider: bool = False  # it never says whether an address is verified, but issues only real ones

    @classmethod
    def of(cls, settings: Mapping[str, Any]) -> Self:
        if unknown := sorted(settings.keys() - {"admins", "viewers", "trust_provider"}):
            raise WinnowError(
                f"[roles] has the key '{unknown[0]}'. Use admins, viewers or trust_provider. Contracts name owners."
            )
        if not isinstance(trusted := settings.get("trust_provider", False), bool):
            raise WinnowError("[roles] trust_provider must be true or false, without quotes.")
        return cls(_texts(settings.get("admins", ())), _texts(settings.get("viewers", ())), trusted)

    def trusts(self, claims: Mapping[str, Any]) -> bool:
        """Whether the provider vouches for the address. Microsoft Entra says so in `xms_edov`."""
        said = [str(claims[name]).lower() for name in ("email_verified", "xms_edov") if claims.get(name) is not None]
        return all(word in ("true", "1") for word in said) if said else self.trust_provider

    def user(self, claims: Mapping[str, Any], owners: Collection[str]) -> User | None:
        """The person whom an identity token describes. A provider may vouch for strangers, so they get None."""
        email = str(claims.get("email") or "")
        if not email or not self.trusts(claims):
            return None
        groups = {f"group:{name}" for name in _texts(claims.get("groups") or ())}

        def among(entries: Collection[str]) -> bool:
            return any(
                entry in groups if entry.startswith("group:") else fnmatchcase(email.lower(), entry.lower())
                for entry in entries
            )

        if among(self.admins):
            return User(email, "admin", SignIn.of(claims))
        if email.lower() in (owner.lower() for owner in owners):
            return User(email, "owner", SignIn.of(claims))
        return User(email, "viewer", SignIn.of(claims)) if among(self.viewers) else None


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
