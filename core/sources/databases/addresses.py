"""Keeping a server's secrets, and where need be its whereabouts, out of messages."""

import re
from urllib.parse import unquote

_LOGIN = re.compile(r"://(?P<user>[^:@/]*)(?::(?P<password>.*))?@")
_HOST = re.compile(r"://(?:.*@)?(?P<host>[^@/?]*?)(?::(?P<port>\d+))?(?:[/?]|$)")


def without_secrets(message: str, address: str) -> str:
    """A driver's words may quote the password, or any option."""
    login = _LOGIN.search(address)
    options = re.findall(r"(?i)(?:pass\w*|pwd|secret|token|key|credentials\w*|sig\w*)=([^&;]+)", unquote(address))
    for secret in filter(None, [login and login["password"], *options]):
        message = message.replace(secret, "***").replace(unquote(secret), "***")
    return message


def without_address(message: str, address: str) -> str:
    """Nor the host, its port and IP address, or the user."""
    message = re.sub(r"\b[a-z][\w+]*://[^\s'\"]*[^\s'\".,:]", "***", without_secrets(message, address))
    message = re.sub(r"\b\d{1,3}(\.\d{1,3}){3}\b|(?<=\()[\da-f]*:[\da-f:]+(?=\))", "***", message)
    place, login = _HOST.search(address), _LOGIN.search(address)
    for part in filter(None, place.groups() if place else ()):
        message = re.sub(rf"(?<![\w.]){re.escape(part)}(?!\w)", "***", message)
    return re.sub(rf"(?<=['\"]){re.escape(login['user'])}(?=['\"])", "***", message) if login else message
