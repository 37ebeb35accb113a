"""A Kafka topic of JSON records, cut into batches.

Offsets are stored in the batch's own transaction, and reading starts from those. So wherever the process dies, no
record is lost or stored twice. The consumer group is told afterwards, for the tools that watch its lag.
"""

import json
import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass, field
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from ..contract import Contract
from ..engine.sql import Connection
from ..errors import OutageError, SourceError, log
from ..formatting import counted
from ..model.results import ScanResult
from ..pipeline.scan import ScanRequest
from ..sources.limits import MAX_CELL, MAX_COLUMNS, MAX_NESTING
from ..store.database import Store, insert
from . import kafka
from .announcing import scan_and_announce

POLL = 0.5  # seconds
LOOK_AGAIN = 60  # seconds between looks for new partitions
MOST_BYTES = 256_000_000  # in a batch
MOST_UNREADABLE = 10_000  # in a row
_SETTINGS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",
    "group.protocol": "classic",  # it never joins the group, and only this protocol takes the next setting
    "session.timeout.ms": kafka.TIMEOUT * 1000,  # how long closing waits for a broker that is gone
}
_OURS = "offsets WHERE dataset = $dataset AND cluster = $cluster AND topic = $topic"


@dataclass
class _Pending:
    """Messages that are read and not stored yet."""

    lines: list[str] = field(default_factory=list)
    readable: int = 0
    size: int = 0
    started: float = 0

    def add(self, message: Any) -> None:
        line = _record(message.value())
        self.readable += line is not None
        if line is None:
            content = (message.value() or b"").decode(errors="backslashreplace")
            line = f"partition {message.partition()}, offset {message.offset()}: {json.dumps(content)[: MAX_CELL // 2]}"
        self.started = self.started or time.monotonic()
        self.size += len(line)
        self.lines.append(line)


@dataclass
class Stream:
    store: Store
    who: str
    topic: str
    dataset: str
    contract: Contract | None
    batch_size: int
    batch_time: timedelta

    def run(self, group: str, until_caught_up: bool) -> Iterator[ScanResult]:
        with (
            self.store.dataset_lock(f"\nstream {self.dataset}\n{self.topic}"),  # a second process waits as a standby
            closing(kafka.client("Consumer", _SETTINGS | {"group.id": group})) as self._consumer,
        ):
            self._next: dict[int, int] = {}  # for each partition
            self._behind: set[int] = set()
            self._find_partitions()
            pending = _Pending()
            while self._behind or not until_caught_up:
                self._read(pending, until_caught_up)
                if self._ripe(pending):
                    yield self._store(pending)
                    pending = _Pending()
            if pending.readable:
                yield self._store(pending)
            elif pending.lines:
                log.warning(f"{counted(len(pending.lines), 'unreadable message')} will go in the next record's batch.")

    def _ripe(self, pending: _Pending) -> bool:
        """Unreadable messages alone have no columns, so they wait for a record."""
        if not pending.readable and len(pending.lines) >= MOST_UNREADABLE:
            raise SourceError(f"{MOST_UNREADABLE:,} messages in a row on {self.topic} are not JSON objects. Check it.")
        full = len(pending.lines) >= self.batch_size or pending.size >= MOST_BYTES
        return pending.readable > 0 and (full or time.monotonic() - pending.started >= self.batch_time.total_seconds())

    def _read(self, pending: _Pending, until_caught_up: bool) -> None:
        message = self._consumer.poll(POLL)
        if message is not None and not message.error():
            pending.add(message)
            self._next[message.partition()] = message.offset() + 1
        elif message is not None and message.error().code() == kafka.library().KafkaError._PARTITION_EOF:
            self._behind.discard(message.partition())
        elif message is not None:
            raise OutageError(f"Cannot read {self.topic}: {message.error().str()}. Run it again to resume.")
        if time.monotonic() - self._looked > LOOK_AGAIN:
            try:
                self._find_partitions()
            except OutageError as error:
                if until_caught_up:
                    raise
                log.warning(f"{error} Still trying.")

    def _find_partitions(self) -> None:
        library, self._looked = kafka.library(), time.monotonic()
        try:
            cluster = self._consumer.list_topics(self.topic, timeout=kafka.TIMEOUT)
        except library.KafkaException as error:
            cause = error.args[0].str()
            raise OutageError(f"Kafka cannot be reached: {cause}. Check the {kafka.PREFIX} variables.") from None
        if refusal := cluster.topics[self.topic].error:
            raise OutageError(f"Cannot read {self.topic}: {refusal.str()}. Check its name.")
        self._key = {"dataset": self.dataset, "cluster": cluster.cluster_id or "", "topic": self.topic}
        if new := cluster.topics[self.topic].partitions.keys() - self._next.keys():
            with self.store.session() as db:
                stored = dict(db.execute(f"SELECT partition, next FROM {_OURS}", self._key).fetchall())
            self._next |= {one: stored.get(one, library.OFFSET_BEGINNING) for one in new}
            self._behind |= new
            for partition in new & stored.keys():
                self._warn_of_expiry(partition)
            self._consumer.incremental_assign([library.TopicPartition(self.topic, one, self._next[one]) for one in new])

    def _warn_of_expiry(self, partition: int) -> None:
        library = kafka.library()
        with suppress(library.KafkaException):
            held = self._consumer.get_watermark_offsets(library.TopicPartition(self.topic, partition), kafka.TIMEOUT)
            if held and (gone := held[0] - self._next[partition]) > 0:
                log.warning(
                    f"Kafka deleted up to {counted(gone, 'unread message')} of {self.topic}. Raise its retention."
                )

    def _store(self, pending: _Pending) -> ScanResult:
        offsets = {partition: offset for partition, offset in self._next.items() if offset >= 0}

        def keep_offsets(db: Connection, result: ScanResult) -> None:
            db.execute(f"DELETE FROM {_OURS}", self._key)
            insert(db, "offsets", [self._key | {"partition": one, "next": offset} for one, offset in offsets.items()])

        broker = os.environ[f"{kafka.PREFIX}BOOTSTRAP_SERVERS"].split(",")[0]
        with tempfile.TemporaryDirectory(prefix="winnow-") as folder:
            path = Path(folder, f"{self.topic}.jsonl")
            path.write_text("\n".join(pending.lines) + "\n", encoding="utf-8")
            label, now = f"Kafka topic {self.topic}", datetime.now(UTC)
            request = ScanRequest(path, self.dataset, self.contract, now, label=label, on_commit=keep_offsets)
            (result,) = scan_and_announce(self.store, request, self.who, origin=(f"kafka://{broker}", self.topic))
        self._consumer.commit(offsets=[kafka.library().TopicPartition(self.topic, *one) for one in offsets.items()])
        return result


def _record(value: bytes | None) -> str | None:
    """A message as one line of JSON, with its numbers as they are written. None if it cannot be a row."""
    try:
        text = (value or b"").decode("utf-8-sig").strip()
        record = json.loads(text, parse_int=str, parse_float=str)
        fits = isinstance(record, dict) and record and len(text) <= MAX_CELL and _width(record, 1) <= MAX_COLUMNS
    except (ValueError, RecursionError):
        return None
    return text.replace("\r", " ").replace("\n", " ") if fits else None


def _width(value: Any, depth: int) -> int:
    """The columns that a value makes. One message past the reader's limits must not stop the stream for good."""
    if not isinstance(value, dict | list):
        return 1
    if depth >= MAX_NESTING:
        raise RecursionError
    widths = [_width(one, depth + 1) for one in (value.values() if isinstance(value, dict) else value)]
    return max(1, sum(widths)) if isinstance(value, dict) else 1
