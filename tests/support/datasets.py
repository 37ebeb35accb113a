"""Short ways to scan a few rows and to look at what became of them."""

import yaml

from core.contract import parse_contract


class Dataset:
    """The dataset `d` in a workspace, fed with CSV text."""

    def __init__(self, workspace, contract=""):
        self.workspace, self.folder, self._day = workspace, workspace.folder.parent, 0
        self.contract = self.parsed(contract)

    def parsed(self, contract):
        return parse_contract(contract if isinstance(contract, str) else yaml.safe_dump(contract), self.folder)

    def scan(self, text, day=None, **options):
        """By default, as the next day of March 2025."""
        self._day = day or self._day + 1
        return self.scan_all(text, **{"at": f"2025-03-{self._day:02}"} | options)[0]

    def scan_all(self, text, name="in.csv", **options):
        (self.folder / name).write_text(text, encoding="utf-8")
        return self.workspace.scan(self.folder / name, "d", self.contract, **options)

    def layer(self, layer, *columns):
        """A column's values as text, or tuples of several columns'."""
        table = self.workspace.rows("d", layer)
        cells = [
            [None if value is None else str(value) for value in table[name].array.__arrow_array__().to_pylist()]
            for name in columns
        ]
        return cells[0] if len(columns) == 1 else list(zip(*cells, strict=True))

    def ids(self):
        """The ids in gold, quarantine and discarded."""
        return [[int(one) for one in self.layer(name, "id")] for name in ("gold", "quarantine", "discarded")]

    def card(self, rule, status="open"):
        (card,) = [one for one in self.workspace.cards("d", status) if one.rule == rule]
        return card

    def open_rules(self):
        return sorted(card.rule for card in self.workspace.cards("d"))

    def decide(self, verdict, rule, **options):
        return self.workspace.decide(verdict, self.card(rule).id, **options)[0]

    def recheck(self, contract, **options):
        self.contract = self.parsed(contract)
        return self.workspace.recheck("d", self.contract, **options)
