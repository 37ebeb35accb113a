"""Two workspaces that are told the same things, one for each engine."""

from dataclasses import replace

from core import Workspace


class Twins:
    def __init__(self, folder):
        self.here, self.there = Workspace(folder / "duckdb"), Workspace(folder / "spark [1]")

    def both(self, ask):
        """The answer, which must be the same from each."""
        expected = ask(self.here)
        assert ask(self.there) == expected
        return expected

    def scan(self, source, contract=None, frame=None, dataset="d", **options):
        """`frame` is the same rows as a Spark DataFrame."""
        expected = self.here.scan(source, dataset, contract, **options)
        assert (
            self.there.scan(source if frame is None else frame, dataset, contract, engine="spark", **options)
            == expected
        )
        self.cards()
        self.both(lambda one: list(one.anomalies()))
        return expected

    def cards(self):
        return self.both(lambda one: [replace(card, raised_at=None) for card in one.cards()])

    def decide(self, verdict, rule, **options):
        (card,) = [one for one in self.cards() if one.rule == rule]
        for one in (self.here, self.there):
            one.decide(verdict, card.id, **options)
        return card.id

    def layer(self, layer, dataset="d"):
        return self.both(lambda one: one.rows(dataset, layer, with_ids=True).to_csv(index=False)).splitlines()[1:]
