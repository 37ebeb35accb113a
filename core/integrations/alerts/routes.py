"""Where a dataset's alerts go. Addresses are secrets: they stay in the environment, and the store names them."""

import json
import os
import re
from dataclasses import dataclass
from urllib.parse import quote

from ...contract import Contract
from ...errors import OutageError, optional
from .messages import Message

DEFAULT = "WINNOW_ALERT_URL"
OWNER = "{owner}"
TOPIC = "kafka"
# Apprise's services that send mail. Given a recipient that is no mail address, most send to the sender instead.
_MAIL = re.compile(r"(?i)(\w*mail\w*|smtp\w*|ses|sendgrid|sendpulse|sparkpost|brevo|postmark|resend|o365|azure)://")


@dataclass(frozen=True)
class Route:
    variable: str  # or TOPIC
    place: int  # among the variable's addresses
    recipient: str | None = None  # the owner, for an address with a place for one; or the topic

    @staticmethod
    def named(name: str) -> "Route":
        return Route(*json.loads(name))

    @property
    def name(self) -> str:
        return json.dumps([self.variable, self.place, self.recipient])

    @property
    def known(self) -> bool:
        """This process has its address."""
        return has_brokers() if self.variable == TOPIC else self.place < len(_addresses(self.variable))

    def __str__(self) -> str:
        return (
            f"the topic {self.recipient}" if self.variable == TOPIC else f"address {self.place + 1} of {self.variable}"
        )

    def send(self, message: Message) -> None:
        if self.variable == TOPIC:
            from ..kafka import publish

            publish(str(self.recipient), message.facts["dataset"], message.facts)
            return
        apprise = optional("apprise", "alerts")
        notifier = apprise.Apprise()
        if not notifier.add(_addresses(self.variable)[self.place].replace(OWNER, quote(self.recipient or "", "@"))):
            raise OutageError("Apprise does not understand it.")
        if not notifier.notify(message.body, message.title, message.level, body_format=apprise.NotifyFormat.TEXT):
            raise OutageError("It refused, or did not answer.")


def has_addresses() -> bool:
    return any(name.startswith(DEFAULT) and value.strip() for name, value in os.environ.items())


def has_brokers() -> bool:
    return bool(os.environ.get("WINNOW_KAFKA_BOOTSTRAP_SERVERS"))


def routes_to_people(contract: Contract) -> list[Route]:
    return list(dict.fromkeys(route for owner in contract.owner or ("",) for route in routes_of(owner)))


def routes_of(owner: str) -> list[Route]:
    variable = _variable_for(owner)
    return [
        Route(variable, place, owner if OWNER in address else None)
        for place, address in enumerate(_addresses(variable))
        if OWNER not in address or (owner and not _lacks_mail(owner, address))
    ]


def why_unreached(owner: str) -> str | None:
    addresses, step = _addresses(_variable_for(owner)), f"set {_own_variable(owner)}"
    if not addresses:
        return f"they have no address, so {step} or {DEFAULT}"
    if any(_lacks_mail(owner, address) for address in addresses):
        return f"that is no mail address, so no mail is sent. Write one in the contract, or {step}"
    return None


def _lacks_mail(owner: str, address: str) -> bool:
    """It is a whole recipient that is wanted, and not the start of one, as in {owner}@example.com."""
    wanted = _MAIL.match(address) and re.search(re.escape(OWNER) + "(?!@|%40)", address)
    return bool(wanted) and not re.search(r"[^@\s]+@[^@\s]+", owner)


def _own_variable(owner: str) -> str:
    return f"{DEFAULT}_{re.sub('[^A-Z0-9]+', '_', owner.upper())}"


def _variable_for(owner: str) -> str:
    """An owner's own addresses, else the default ones."""
    own = _own_variable(owner)
    return own if _addresses(own) else DEFAULT


def routes_to_topic(contract: Contract) -> list[Route]:
    topic = contract.alerts and contract.alerts.topic
    return [Route(TOPIC, 0, topic)] if topic and has_brokers() else []


def _addresses(variable: str) -> list[str]:
    return os.environ.get(variable, "").split()
