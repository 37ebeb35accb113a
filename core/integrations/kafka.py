"""Kafka's settings, and publishing one record."""

import json
import logging
import os
from typing import Any

from ..errors import OutageError, WinnowError, optional

PREFIX = "WINNOW_KAFKA_"
TIMEOUT = 10  # seconds
# librdkafka reports each retry, and may quote its settings. Failures reach the user as errors instead.
_SILENT = logging.Logger("winnow.kafka", logging.CRITICAL + 1)


def library() -> Any:
    return optional("confluent_kafka", "kafka")


def client(kind: str, settings: dict[str, Any]) -> Any:
    """A Producer or Consumer. WINNOW_KAFKA_SASL_PASSWORD gives sasl.password, and so on; `settings` override them."""
    kafka = library()
    given = {
        name.removeprefix(PREFIX).lower().replace("_", "."): value
        for name, value in os.environ.items()
        if name.startswith(PREFIX) and value
    }
    if "bootstrap.servers" not in given:
        raise WinnowError(
            f"No Kafka broker is named. Set {PREFIX}BOOTSTRAP_SERVERS, such as to kafka.example.com:9092."
        )
    try:
        return getattr(kafka, kind)({"socket.timeout.ms": TIMEOUT * 1000} | given | settings, logger=_SILENT)
    except kafka.KafkaException as error:
        cause = error.args[0].str()
        for value in given.values():
            cause = cause.replace(f'"{value}"', '"***"')
        raise WinnowError(f"Kafka's settings are not valid: {cause}. Check the {PREFIX} variables.") from None


def publish(topic: str, key: str, record: dict[str, Any]) -> None:
    """Returns once the brokers have it."""
    producer = client("Producer", {"acks": "all", "message.timeout.ms": int(TIMEOUT * 1000)})
    outcomes: list[Any] = []
    try:
        producer.produce(topic, json.dumps(record), key, on_delivery=lambda error, _: outcomes.append(error))
    except library().KafkaException as error:
        outcomes.append(error.args[0])
    producer.flush(TIMEOUT + 1)
    if not outcomes or outcomes[0] is not None:
        raise OutageError(f"Kafka did not take it: {outcomes[0].str() if outcomes else 'no answer'}.")
