"""A Kafka topic of JSON records, cut into batches.

Offsets are stored in the batch's own transaction, and reading starts from those. So wherever the process dies, no
record is lost or stored twice. The consumer group is told afterwards, for the tools that watch its lag.
"""

import os
import tempfile
import time
from collections.abc import Iterator
from contextlib import closing, suppress
from dataclasses import dataclass
from datetime import UTC, datetime, timedelta
from pathlib import Path
from typing import Any

from ..contract import Contract, name_key
from ..engine.sql import Connection
from ..errors import OutageError, log
from ..formatting import counted
from ..model.results import ScanResult
from ..pipeline.batching import Part
from ..pipeline.request import ScanRequest
from ..sources.source import Opener
from ..store.batches import load_batches
from ..store.contracts import contract_in_force
from ..store.database import Store, digest
from ..store.positions import TopicKey, offsets_of, save_offsets
from . import kafka
from .announcing import scan_and_announce
from .messages import Pending

POLL = 0.5  # seconds
LOOK_AGAIN = 60  # seconds between looks for new partitions
MOST_BYTES = 256_000_000  # in a batch
MOST_UNREADABLE = 10_000  # that wait for a record, before they are stored as a batch of their own
_SETTINGS = {
    "enable.auto.commit": False,
    "enable.partition.eof": True,
    "auto.offset.reset": "earliest",
    "group.protocol": "classic",  # it never joins the group, and only this protocol takes the next setting
    "session.timeout.ms": kafka.TIMEOUT * 1000,  # how long closing waits for a broker that is gone
}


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
            self._last: dict[int, Any] = {}  # the message before that, or its stored digest
            self._behind: set[int] = set()
            self._find_partitions()
            pending = self._follow_contract(Pending((), {}))
            while self._behind or not until_caught_up:
                self._read(pending, until_caught_up)
                if self._ripe(pending):
                    yield self._store(pending)
                    pending = self._follow_contract(pending)
            if pending.readable:
                yield self._store(pending)
                return
            self._warn_of_tombstones(pending)
            if pending.lines:
                log.warning(f"{counted(len(pending.lines), 'unreadable message')} will go in the next record's batch.")

    def _follow_contract(self, last: Pending) -> Pending:
        """An empty batch, under the contract and the columns as they are now."""
        with self.store.session() as db:
            contract = contract_in_force(db, self.dataset, self.contract)
            stored = [one for one in load_batches(db, self.dataset) if one.in_history and not one.unusable]
        columns = stored[-1].reading.columns if stored else ()
        named = {name_key(name): name for name in contract.named_columns}
        # A column that was only ever lacking is not carried on for good.
        filled = {name_key(one.name): one.source for one in columns if one.name not in stored[-1].reading.blank}
        self._usual, self._reading = list((named | filled).values()), contract.read
        key = contract.key if contract.load == "upsert" else ()
        texts = {name_key(one.name) for one in columns if one.kind == "text"}
        return Pending(key, {name: name_key(name) in texts for name in key} | last.is_text, last.keys_agree)

    def _ripe(self, pending: Pending) -> bool:
        """Unreadable messages alone have no columns, so they wait for a record."""
        if pending.size >= MOST_BYTES:
            return True
        if not pending.readable:
            return len(pending.lines) >= MOST_UNREADABLE
        return (
            len(pending.lines) >= self.batch_size
            or time.monotonic() - pending.started >= self.batch_time.total_seconds()
        )

    def _read(self, pending: Pending, until_caught_up: bool) -> None:
        message = self._consumer.poll(POLL)
        if message is not None and not message.error():
            if self._is_new(message):
                pending.add(message)
                self._next[message.partition()], self._last[message.partition()] = message.offset() + 1, message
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

    def _is_new(self, message: Any) -> bool:
        """Reading starts one message early. If that is not the one that was stored, this is another topic."""
        partition = message.partition()
        if message.offset() >= self._next[partition]:
            return True
        if message.offset() + 1 != self._next[partition] or _digest(message) != _digest(self._last.get(partition)):
            self._consumer.incremental_unassign([kafka.library().TopicPartition(self.topic, partition)])
            self._start_again(partition)
            self._assign(partition)
        return False

    def _start_again(self, partition: int) -> None:
        log.warning(f"{self.topic} was made again, so its partition {partition} is read from its beginning.")
        self._next[partition] = kafka.library().OFFSET_BEGINNING
        self._last.pop(partition, None)

    def _assign(self, partition: int) -> None:
        start = self._next[partition] - bool(self._last.get(partition))
        self._consumer.incremental_assign([kafka.library().TopicPartition(self.topic, partition, start)])
        self._behind.add(partition)

    def _find_partitions(self) -> None:
        library, self._looked = kafka.library(), time.monotonic()
        try:
            cluster = self._consumer.list_topics(self.topic, timeout=kafka.TIMEOUT)
        except library.KafkaException as error:
            cause = error.args[0].str()
            raise OutageError(f"Kafka cannot be reached: {cause}. Check the {kafka.PREFIX} variables.") from None
        if refusal := cluster.topics[self.topic].error:
            raise OutageError(f"Cannot read {self.topic}: {refusal.str()}. Check its name.")
        self._key = TopicKey(self.dataset, cluster.cluster_id or "", self.topic)
        if new := cluster.topics[self.topic].partitions.keys() - self._next.keys():
            with self.store.session() as db:
                stored = offsets_of(db, self._key)
            for partition in sorted(new):
                self._next[partition], self._last[partition] = stored.get(partition, (library.OFFSET_BEGINNING, None))
                if partition in stored:
                    self._compare_offsets(partition)
                self._assign(partition)

    def _compare_offsets(self, partition: int) -> None:
        library = kafka.library()
        with suppress(library.KafkaException):
            held = self._consumer.get_watermark_offsets(library.TopicPartition(self.topic, partition), kafka.TIMEOUT)
            if held and held[1] < self._next[partition]:
                self._start_again(partition)
            elif held and (gone := held[0] - self._next[partition]) > 0:
                log.warning(
                    f"Kafka deleted up to {counted(gone, 'unread message')} of {self.topic}. Raise its retention."
                )

    def _warn_of_tombstones(self, pending: Pending) -> None:
        if pending.passed_over:
            cause = "their keys are not the contract's" if pending.key else "the dataset is no upsert"
            log.warning(f"Passed over {counted(pending.passed_over, 'tombstone')} of {self.topic}: {cause}.")

    def _store(self, pending: Pending) -> ScanResult:
        offsets = {partition: offset for partition, offset in self._next.items() if offset >= 0}

        def keep_offsets(db: Connection, result: ScanResult) -> None:
            save_offsets(db, self._key, {one: (offsets[one], _digest(self._last[one])) for one in offsets})

        self._warn_of_tombstones(pending)
        broker = os.environ[f"{kafka.PREFIX}BOOTSTRAP_SERVERS"].split(",")[0]
        with tempfile.TemporaryDirectory(prefix="winnow-") as folder:
            path = Path(folder, f"{self.topic}.jsonl")
            request = ScanRequest(
                Opener(lambda con: pending.source(con, path, self._reading, self._usual)),
                self.dataset,
                self.contract,
                label=f"Kafka topic {self.topic}",
                on_commit=keep_offsets,
                tombstones=pending.tombstones,
                parts=[Part(datetime.now(UTC), len(pending.lines))],
            )
            (result,) = scan_and_announce(self.store, request, self.who, origin=(f"kafka://{broker}", self.topic))
        self._consumer.commit(offsets=[kafka.library().TopicPartition(self.topic, *one) for one in offsets.items()])
        return result


def _digest(message: Any) -> str | None:
    if message is None or isinstance(message, str):
        return message
    return digest((message.timestamp()[1], message.key(), message.value()))
