"""Who may do what."""

import getpass
from dataclasses import dataclass
from typing import Literal

from .contract import Contract
from .errors import NotAllowedError

Role = Literal["viewer", "owner", "admin"]


@dataclass(frozen=True)
class User:
    """Viewers look. Owners also decide the cards of the datasets whose contract names them. Admins do everything."""

    name: str
    role: Role = "admin"

    def owns(self, contract: Contract) -> bool:
        named = self.name.casefold() in (owner.casefold() for owner in contract.owner)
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
