"""JSON over HTTP."""

import os
from base64 import b64encode
from dataclasses import dataclass, field
from typing import Any

from ..errors import OutageError

TIMEOUT = 4  # seconds to connect, and to wait for each part of the reply
_REFUSALS = {401: "refused the login", 403: "denied this login access", 419: "says that the login has expired"}


class NotFoundError(OutageError):
    """The server answered 404."""


@dataclass(frozen=True)
class Service:
    name: str
    variable: str  # the environment variable that holds its address
    authorization: str | None = field(default=None, repr=False)

    @staticmethod
    def with_login(name: str) -> "Service":
        prefix = f"WINNOW_{name.upper()}"
        user, password = (os.environ.get(f"{prefix}_{part}", "") for part in ("USER", "PASSWORD"))
        login = b64encode(f"{user}:{password}".encode()).decode()
        return Service(name, f"{prefix}_URL", f"Basic {login}" if user else None)

    def get(self, path: str, parameters: dict[str, str]) -> Any:
        try:
            return self._call("GET", path, params=parameters).json()
        except ValueError:
            raise OutageError(f"{self.name} did not answer with JSON. Check {self.variable}.") from None

    def post(self, path: str, body: Any) -> None:
        self._call("POST", path, json=body)

    def _call(self, method: str, path: str, **content: Any) -> Any:
        """Neither the address nor the library's words are passed on, since either may hold a password."""
        import requests

        if not (address := os.environ.get(self.variable, "").strip()):
            raise OutageError(f"{self.variable} is not set.")
        headers = {"Accept": "application/json"} | ({"Authorization": self.authorization} if self.authorization else {})
        url = f"{address.rstrip('/')}/{path.lstrip('/')}"
        try:
            reply = requests.request(method, url, headers=headers, timeout=TIMEOUT, allow_redirects=False, **content)
        except requests.Timeout:
            raise OutageError(f"{self.name} did not answer within {TIMEOUT} seconds.") from None
        except (requests.RequestException, ValueError):
            raise OutageError(f"{self.name} cannot be reached. Check {self.variable}.") from None
        if reply.status_code >= 300:
            failure = NotFoundError if reply.status_code == 404 else OutageError
            raise failure(f"{self.name} {_REFUSALS.get(reply.status_code, 'failed')} (HTTP {reply.status_code}).")
        return reply
