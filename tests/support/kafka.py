"""A Kafka broker for tests: the one that WINNOW_TEST_KAFKA names, else librdkafka's mock cluster on loopback."""

import os
import time
import uuid

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition


class Broker:
    def __init__(self):
        real = os.environ.get("WINNOW_TEST_KAFKA")
        self.producer = Producer({"bootstrap.servers": real} if real else {"test.mock.num.brokers": 1, "log_level": 3})
        first, *_ = self.producer.list_topics(timeout=30).brokers.values()
        self.address = real or f"{first.host}:{first.port}"

    def topic(self):
        name = f"winnow-test-{uuid.uuid4().hex[:8]}"
        self.partitions(name)
        return name

    def partitions(self, topic):
        for _ in range(100):  # asking makes the topic, which takes a real broker a moment
            if found := sorted(self.producer.list_topics(topic, timeout=30).topics[topic].partitions):
                return found
            time.sleep(0.1)
        raise TimeoutError(topic)

    def send(self, topic, values, spread=True):
        partitions = self.partitions(topic)[: None if spread else 1]
        for place, value in enumerate(values):
            self.producer.produce(topic, value, partition=partitions[place % len(partitions)])
        assert self.producer.flush(30) == 0

    def messages(self, topic):
        consumer = self._consumer("reader")
        consumer.assign([TopicPartition(topic, one, OFFSET_BEGINNING) for one in self.partitions(topic)])
        found, ends = [], 0
        while ends < len(self.partitions(topic)):
            message = consumer.poll(30)
            ends += bool(message.error())
            found += [] if message.error() else [message]
        consumer.close()
        return found

    def committed(self, topic, group="winnow"):
        consumer = self._consumer(group)
        offsets = consumer.committed([TopicPartition(topic, one) for one in self.partitions(topic)], 30)
        consumer.close()
        return sum(max(0, one.offset) for one in offsets)

    def _consumer(self, group):
        settings = {"enable.partition.eof": True, "enable.auto.commit": False}
        return Consumer({"bootstrap.servers": self.address, "group.id": group} | settings)
