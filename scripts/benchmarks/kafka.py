"""The forecaster between two Kafka topics, beside a bare rdkafka loop that only copies the events.

The payments are simulated, and each gets an output. A rate is taken from the first output to the
last, so joining the group does not count. The brokers share the machine.
"""

import contextlib
import itertools
import os
import socket
import subprocess
import time
from collections.abc import Iterator
from functools import partial

from confluent_kafka import Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient
from confluent_kafka.cimpl import NewTopic
from harness import Bench, side_by_side

from forecaster import tune

ROUNDS = 3


@contextlib.contextmanager
def tansu(bench: Bench) -> Iterator[str]:
    with socket.create_server(("127.0.0.1", 0)) as probe:
        port = probe.getsockname()[1]
    os.environ.setdefault("KAFKA_TOOLS", str(bench.root / "target/tools/kafka"))
    tool, place = bench.shared / "tools/kafka", (str(bench.scratch / "broker"), str(port))
    subprocess.run([tool, "start", *place], check=True, stdout=subprocess.DEVNULL)
    try:
        yield f"127.0.0.1:{port}"
    finally:
        subprocess.run([tool, "stop", *place], check=True)


@contextlib.contextmanager
def mock_cluster() -> Iterator[str]:
    """It is far quicker than Tansu, so here the clients set the pace."""
    host = Producer({"test.mock.num.brokers": 1, "log_level": 0})
    [broker] = host.list_topics(timeout=10).brokers.values()
    yield f"{broker.host}:{broker.port}"


def compare(bench: Bench, name: str, address: str, model: str, rows: list[bytes]) -> None:
    client: dict[str, str | int | float | bool] = {"bootstrap.servers": address, "log_level": 0}
    producer, admin = Producer(client), AdminClient(client)
    watcher, numbers = Consumer(client | {"group.id": "watcher"}), itertools.count()

    def make(topic: str) -> list[TopicPartition]:
        # The mock cluster makes a topic of four partitions when it is first asked for.
        if name == "Tansu":
            admin.create_topics([NewTopic(topic, 4, 1)])[topic].result()
        producer.list_topics(topic, timeout=10)
        return [TopicPartition(topic, partition) for partition in range(4)]

    def rate(*command: str) -> float:
        topic = f"outputs{next(numbers)}"
        partitions, began = make(topic), None
        words = [word.replace("TOPIC", topic) for word in command]
        with subprocess.Popen(words, stderr=subprocess.DEVNULL) as process:
            try:
                while process.poll() is None:
                    count = sum(watcher.get_watermark_offsets(one, 60)[1] for one in partitions)
                    if began and count >= len(rows):
                        return (count - began[1]) / (time.perf_counter() - began[0])
                    began = began or ((time.perf_counter(), count) if count else None)
                    time.sleep(0.002 if name != "Tansu" else 0.05)
                raise RuntimeError(f"{command[0]} ended")
            finally:
                process.kill()

    make("events")
    for row in rows:
        while len(producer) > 50_000:
            producer.poll(0.01)
        producer.produce("events", row, row.split(b",")[1])
    producer.flush()
    run = [bench.program("forecaster"), "run", model, "kafka:events", "--kafka", address]
    ours, bare = side_by_side(
        ROUNDS,
        partial(rate, *run, "--all", "--output", "kafka:TOPIC", "--group", "TOPIC"),
        partial(rate, bench.program("examples/copy"), address, "events", "TOPIC"),
    )
    watcher.close()
    bench.figure(f"{name}: the forecaster, with --all and checkpoints", ours, "events/s")
    bench.figure(f"{name}: the bare loop", bare, "events/s")
    bench.target(
        f"{name}: the forecaster against the loop", ours / bare, at_least=0.5, unit="times"
    )


def run(bench: Bench) -> None:
    model = str(tune(bench, bench.root / "experiments/cards.toml"))
    simulate = ["simulate", "cards", "--events", "250000", "--seed", "2"]
    rows = bench.measure(bench.program("coordinator"), *simulate).output.encode().splitlines()[1:]
    # The mock cluster keeps only 5 MB of a partition, which these rows fit.
    with mock_cluster() as address:
        compare(bench, "mock cluster", address, model, rows)
    with tansu(bench) as address:
        compare(bench, "Tansu", address, model, rows[:15_000])
