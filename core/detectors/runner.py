"""Runs the learned detectors on one batch."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import asdict, replace
from functools import partial

import duckdb

from ..errors import WinnowError, log
from ..model.batch import Batch, History
from ..model.findings import Finding
from ..profiling.shape import Layout
from ..profiling.table import TableProfile
from .protocol import Context, Detector, State

EARLY_REFITS = (1, 2, 4, 7, 14)  # batches; while there are few, each adds much
LAYOUT_VERSION, LAYOUT_EVERY = 1, 28
# These say that the contract, the machine or the user wants the scan to stop, and not that a detector is at fault.
_FATAL = (WinnowError, OSError, duckdb.IOException, duckdb.InterruptException, duckdb.FatalException)


class Runner:
    """A detector that fails is named in `failures`, and the others still count. WINNOW_STRICT makes it raise."""

    def __init__(self, batch: Batch, history: History) -> None:
        self.failures: list[str] = []
        self.context = Context(batch, history, profile := TableProfile(batch, history))
        profile.sample  # noqa: B018  (rows that cannot be read are the source's fault, and do stop a scan)
        with self._contained("column roles"):
            # A column's kind can change, and its role must then be learned again.
            kinds = {column.name: column.kind == "text" for column in batch.columns}
            state = refitted(history, "layout", LAYOUT_VERSION, LAYOUT_EVERY, partial(_fit_layout, profile, kinds))
            if state:
                roles = {name: role for name, role in state["roles"].items() if state["texts"][name] == kinds.get(name)}
                profile.learned = Layout(roles, state["shape"], state["key"])

    def run(
        self, detectors: Sequence[Detector], batch: Batch | None = None, found: Sequence[Finding] = ()
    ) -> list[Finding]:
        """`batch` is the same batch, with the rows that are still passing."""
        context = replace(self.context, batch=batch or self.context.batch, found=tuple(found))
        findings = []
        for one in detectors:
            with self._contained(one.label):
                state = refitted(context.history, one.name, one.version, one.refit_every, partial(one.fit, context))
                findings += one.score(context, state)
        return findings

    @contextmanager
    def _contained(self, label: str) -> Iterator[None]:
        try:
            yield
        except Exception as error:
            if isinstance(error, _FATAL) or os.environ.get("WINNOW_STRICT"):
                raise
            log.debug(f"The check of {label} failed.", exc_info=True)
            # Only the error's type is told, since its message may hold a value.
            self.failures.append(f"The check of {label} could not run on this batch ({type(error).__name__}).")


def refitted(
    history: History, name: str, version: int, every: int, fit: Callable[[State | None], State | None]
) -> State | None:
    """The stored state, fitted again if that is due. The count of batches says when, in a backfill too."""
    count = len(history.batches)
    due = max(count - count % every, *(early if early <= count else 0 for early in EARLY_REFITS))
    stored = history.fitted.get(name) or {}
    previous = stored.get("state") if stored.get("version") == version and stored["batches"] <= count else None
    if not count or (previous is not None and stored["batches"] >= due):
        return previous
    if (state := fit(previous)) is not None:
        history.fitted[name] = {"version": version, "batches": count, "state": state}
    return state


def _fit_layout(profile: TableProfile, texts: dict[str, bool], _: State | None) -> State:
    return asdict(profile.learn()) | {"texts": texts}
