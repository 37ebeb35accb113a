"""Business metrics that are added with a form."""

from typing import Literal

from ..engine.sql import ident, literal
from ..errors import ContractError
from ..model.metric_keys import business_key
from ..store.batches import load_batches
from ..store.contracts import current_contract, save_contract
from .base import WorkspaceBase

MetricKind = Literal["sum", "mean", "count", "share"]
MOST_BATCHES = 400  # as far back as Trends draws


class Metrics(WorkspaceBase):
    def add_metric(
        self,
        dataset: str,
        name: str,
        kind: MetricKind,
        column: str | None = None,
        by: str | None = None,
        value: str | None = None,
    ) -> str:
        """Adds a metric to the contract, and works it out for the stored batches. Returns its key on Trends.

        `count` and `share` are of the rows in which `column` is `value`, or is not missing when there is no `value`.
        A `count` with no column is of all rows.
        """
        from ..contract.editing import Append, edited
        from ..pipeline.metrics import past_values
        from ..store.metric_history import save_metric_history

        if not (name := name.strip()):
            raise ContractError("A metric needs a name, such as revenue. Give it one.")
        stated = {"name": name, "sql": _aggregate(kind, column, value)} | ({"by": by} if by else {})
        with self._store.session() as db:
            contract, batches = current_contract(db, dataset), load_batches(db, dataset)
        self.user.require_owner(dataset, contract)
        change = Append(("metrics",), [stated])
        usable = [one for one in batches if one.data_rows and one.role != "undated" and not one.pruned]
        if not usable:
            raise ContractError(f"{dataset} has no stored rows to work {name} out on. Scan a batch first.")
        values = past_values(self._store, contract, edited(contract, change).metrics[-1], usable[-MOST_BATCHES:])
        with self._store.transaction() as db:  # the contract may have changed meanwhile
            save_contract(db, dataset, edited(current_contract(db, dataset), change), self.user.name, given=False)
            save_metric_history(db, name, values)
        return business_key(name)


def _aggregate(kind: str, column: str | None, value: str | None) -> str:
    if kind not in ("sum", "mean", "count", "share"):
        raise ContractError(f"'{kind}' is not a kind of metric. Choose sum, mean, count or share.")
    if not column:
        if kind != "count":
            raise ContractError(f"A {kind} is of a column. Choose one.")
        return "count(*)"
    cell = ident(column)
    if kind in ("sum", "mean"):
        return f"{'sum' if kind == 'sum' else 'avg'}({cell})"
    chosen = f"{cell} IS NOT DISTINCT FROM {literal(value.strip())}" if value else f"{cell} IS NOT NULL"
    return f"count_if({chosen})" if kind == "count" else f"avg({chosen})"
