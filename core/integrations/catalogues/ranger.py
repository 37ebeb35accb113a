"""Who has access, from Apache Ranger's policies.

Policies do not say who is in a group. So a denial or an exception cancels a grant only where it names the same user,
group or role, or everyone; otherwise it is shown beside the grant.
"""

from collections.abc import Iterator, Sequence
from dataclasses import dataclass, replace
from typing import Any
from urllib.parse import quote

from ...contract.model import RangerResource
from ...errors import OutageError
from ..web import Service
from .model import Access, Effect

Json = dict[str, Any]
EVERYONE = "everyone"
_SPECIAL = {"group public": EVERYONE, "user {USER}": EVERYONE, "user {OWNER}": "the resource's owner"}
_ITEMS: dict[Effect, tuple[str, str]] = {
    "allowed": ("policyItems", "allowExceptions"),
    "denied": ("denyPolicyItems", "denyExceptions"),
    "masked": ("dataMaskPolicyItems", ""),
    "filtered": ("rowFilterPolicyItems", ""),
}


@dataclass(frozen=True)
class _Entry:
    """What one item of a policy says of one user, group or role."""

    who: str
    effect: Effect
    rights: frozenset[str]
    limits: tuple[str, ...]  # in words; with none, it holds for the whole table at all times
    policy: Json
    mask: str | None = None

    def without(self, other: "_Entry") -> "_Entry":
        return replace(self, rights=frozenset() if "all" in other.rights else self.rights - other.rights)

    def covers(self, other: "_Entry") -> bool:
        return self.who in (other.who, EVERYONE) and not self.limits


def access_to(resource: RangerResource) -> list[Access]:
    asked = {"serviceName": resource.service} | {f"resource:{key}": name for key, name in resource.resource.items()}
    path = f"service/public/v2/api/policies/{quote(resource.type, safe='')}/for-resource"
    policies = Service.with_login("Ranger").get(path, asked)
    if policies == []:
        raise OutageError("Ranger shows this login no policy for it, which does not mean that there is none.")
    entries = [entry for policy in policies if policy.get("isEnabled", True) for entry in _entries(policy)]
    standing = (_after_denials(entry, entries) for entry in entries)
    found = dict.fromkeys(_described(entry) for entry in standing if entry.rights)
    return sorted(found, key=lambda one: (list(_ITEMS).index(one.effect), one.who))


def _entries(policy: Json) -> Iterator[_Entry]:
    scope = _scope(policy)
    for effect, (items, exceptions) in _ITEMS.items():
        excepted = list(_of_items(policy, exceptions, effect))
        for entry in _of_items(policy, items, effect):
            entry = _after_exceptions(entry, excepted)
            yield replace(entry, limits=scope + entry.limits)
    if policy.get("isDenyAllElse"):
        yield _Entry("everyone else", "denied", frozenset({"all"}), scope, policy)


def _of_items(policy: Json, key: str, effect: Effect) -> Iterator[_Entry]:
    for item in policy.get(key) or ():
        rights = frozenset(one["type"] for one in item.get("accesses") or () if one.get("isAllowed", True))
        limits = ("under conditions",) if item.get("conditions") else ()
        mask = (item.get("dataMaskInfo") or {}).get("dataMaskType")
        unfiltered = effect == "filtered" and not (item.get("rowFilterInfo") or {}).get("filterExpr")
        named = [f"{kind} {name}" for kind in ("user", "group", "role") for name in item.get(f"{kind}s") or ()]
        for who in named:
            how = "not masked" if mask == "MASK_NONE" else "not filtered" if unfiltered else mask
            yield _Entry(_SPECIAL.get(who, who), effect, rights, limits, policy, how)


def _scope(policy: Json) -> tuple[str, ...]:
    columns = (policy.get("resources") or {}).get("column") or {}
    names, excludes = columns.get("values") or ["*"], columns.get("isExcludes")
    limits = (
        (excludes or "*" not in names) and f"on {'all columns but ' if excludes else ''}{', '.join(names)}",
        policy.get("validitySchedules") and "at set times",
        policy.get("conditions") and "under conditions",
    )
    return tuple(limit for limit in limits if limit)


def _after_exceptions(entry: _Entry, exceptions: Sequence[_Entry]) -> _Entry:
    for exception in exceptions:
        left = entry.without(exception)
        if left.rights == entry.rights and "all" not in entry.rights:
            continue
        others = entry.who != exception.who and entry.who.startswith("user ") and exception.who.startswith("user ")
        if exception.covers(entry) and "all" not in left.rights:
            entry = left
        elif not others:
            partly = f" for {', '.join(sorted(exception.rights))}" if left.rights else ""
            entry = replace(
                entry, limits=(*entry.limits, " ".join([f"except {exception.who}{partly}", *exception.limits]))
            )
    return entry


def _after_denials(entry: _Entry, entries: Sequence[_Entry]) -> _Entry:
    """A denial wins, unless the grant's policy has a higher priority."""
    if entry.effect != "allowed":
        return entry
    priority = entry.policy.get("policyPriority") or 0
    for other in entries:
        if other.effect == "denied" and other.covers(entry) and (other.policy.get("policyPriority") or 0) >= priority:
            entry = entry.without(other)
    return entry


def _described(entry: _Entry) -> Access:
    what = entry.mask or ("only some rows" if entry.effect == "filtered" else ", ".join(sorted(entry.rights)))
    overrides = ["overrides other policies"] if entry.policy.get("policyPriority") else []
    return Access(entry.who, entry.effect, "; ".join([what, *entry.limits, *overrides]), entry.policy["name"])
