"""Disturbs a group of forecasters on a real broker. Less repeats, their outputs must be those of
one that was left alone. `scripts/test-kafka` runs this.

Usage: real_broker.py BROKER_TOOL FOLDER_OF_PROGRAMS
"""

import json
import random
import re
import signal
import socket
import subprocess
import sys
import tempfile
import time
import urllib.error
import urllib.request
from collections.abc import Callable
from contextlib import ExitStack
from pathlib import Path

from confluent_kafka import OFFSET_BEGINNING, Consumer, Producer, TopicPartition
from confluent_kafka.admin import AdminClient, ConfigResource
from confluent_kafka.cimpl import NewTopic

PARTITIONS, SESSION_SECONDS = 4, 6
# It has a span and a timer, so a partition's state is more than its keys.
EXPERIMENT = """
name = "steps"
data = { path = "training.csv", key = "id", time = "t", max_gap = "1h" }
pattern = { match = "[x == 0] ; [x == 1] ; [x > mean(x, 5 events)]", horizon = 3 }
timer = { after = "2m" }
space = { max_order = 3, threshold = 0.3, p_min = 0.001, gamma = 0.001 }
study = [{ name = "one", strategy = "random", budget = 1 }]
"""


def wait_until(what: str, holds: Callable[[], object]) -> None:
    deadline = time.monotonic() + 180
    while not holds():
        assert time.monotonic() < deadline, f"gave up waiting for {what}"
        time.sleep(0.1)


class Forecaster:
    def __init__(self, rig: "Rig", group: str) -> None:
        self.path = rig.folder / f"{len(list(rig.folder.glob('*.log')))}-{group}.log"
        command = [str(rig.programs / "forecaster"), "run", "run/model.json", "kafka:events"]
        command += ["--all", "--output", f"kafka:{group}", "--group", group, "--metrics", "0"]
        command += ["--kafka", rig.address, "--kafka-config", "kafka.properties"]
        with self.path.open("wb") as log:
            self.process = subprocess.Popen(command, cwd=rig.folder, stderr=log)
        rig.cleanup.callback(self.process.kill)

    def log(self) -> str:
        text = self.path.read_text()
        assert self.process.poll() is None, text
        return text

    def partitions(self) -> list[int]:
        lists = re.findall(r"holding the partitions (\[.*\])", self.log())
        return list(json.loads(lists[-1])) if lists else []

    def get(self, path: str) -> str:
        address = re.findall(r"metrics at (http://[^/]+)", self.log())[0]
        direct = urllib.request.build_opener(urllib.request.ProxyHandler({}))
        try:
            return str(direct.open(address + path).read().decode())
        except urllib.error.HTTPError as refusal:
            return f"{refusal.code} {refusal.read().decode()}"

    def metric(self, name: str) -> int:
        return int(self.get("/metrics").split(f"\nportent_{name} ")[1].split()[0])

    def stop(self) -> None:
        self.process.terminate()
        assert self.process.wait() == 0, self.path.read_text()


class Rig:
    def __init__(self, tool: Path, programs: Path, folder: Path, cleanup: ExitStack) -> None:
        self.tool, self.programs, self.folder, self.cleanup = tool, programs, folder, cleanup
        with socket.create_server(("127.0.0.1", 0)) as probe:
            self.port = probe.getsockname()[1]
        self.address = f"127.0.0.1:{self.port}"
        self.client: dict[str, str | int | float | bool] = {
            "bootstrap.servers": self.address,
            "log_level": 0,
        }
        self.random, self.time = random.Random(1), 1_700_000_000
        self.ends = [0] * PARTITIONS

    def broker(self, command: str) -> None:
        words = [str(self.tool), command, str(self.folder / "broker"), str(self.port)]
        subprocess.run(words, check=True, stdout=subprocess.DEVNULL)

    def run(self, program: str, *arguments: str) -> None:
        subprocess.run([self.programs / program, *arguments], cwd=self.folder, check=True)

    def rows(self, count: int) -> list[tuple[int, int, int]]:
        self.time += count
        times = range(self.time - count, self.time)
        return [(t, self.random.randrange(60), self.random.randrange(3)) for t in times]

    def send(self, count: int = 500) -> None:
        """Simulated events, as CSV and as JSON, with a bad message first."""
        producer = Producer(self.client | {"enable.idempotence": True})
        messages = [(0, b"\xff\x00 no event")]
        for t, key, x in self.rows(count):
            text = json.dumps({"t": t, "id": key, "x": x}) if t // 50 % 2 else f"{t},{key},{x}"
            messages.append((key, text.encode()))
        for key, value in messages:
            producer.produce("events", value, str(key), partition=key % PARTITIONS)
            self.ends[key % PARTITIONS] += 1
        assert producer.flush(120) == 0

    def consumer(self, group: str) -> Consumer:
        own = {"group.id": group, "enable.auto.commit": False, "enable.partition.eof": True}
        return Consumer(self.client | own)

    def catch_up(self, group: str) -> None:
        consumer = self.consumer(group)
        partitions = [TopicPartition("events", number) for number in range(PARTITIONS)]
        wait_until(
            f"the checkpoints of {group}",
            lambda: [one.offset for one in consumer.committed(partitions, 60)] == self.ends,
        )
        consumer.close()

    def outputs(self, topic: str) -> list[tuple[bytes | None, bytes | None]]:
        consumer = self.consumer("reader")
        consumer.assign([TopicPartition(topic, 0, OFFSET_BEGINNING)])
        found = []
        while (message := consumer.poll(60)) is not None and not message.error():
            found.append((message.key(), message.value()))
        consumer.close()
        return found


def step(text: str) -> None:
    print(f"{time.strftime('%T')} {text}", flush=True)


def share(*members: Forecaster) -> None:
    def is_shared() -> bool:
        held = [member.partitions() for member in members]
        return all(held) and sorted(p for own in held for p in own) == list(range(PARTITIONS))

    wait_until("the partitions to be shared", is_shared)


def disturb(rig: Rig) -> None:
    step("two forecasters share the partitions")
    first = Forecaster(rig, "disturbed")
    share(first)
    rig.send()
    second = Forecaster(rig, "disturbed")
    rig.send()
    share(first, second)
    rig.catch_up("disturbed")

    # Tansu notices a silent member only when another joins after its session has run out.
    step("one is killed, and one is added")
    rig.send()
    second.process.kill()
    rig.send()
    time.sleep(SESSION_SECONDS + 2)
    frozen = Forecaster(rig, "disturbed")
    share(first, frozen)
    rig.catch_up("disturbed")

    step("one is frozen past its session, and wakes")
    rig.send()
    frozen.process.send_signal(signal.SIGSTOP)
    time.sleep(SESSION_SECONDS + 2)
    successor = Forecaster(rig, "disturbed")
    rig.send()
    rig.catch_up("disturbed")
    frozen.process.send_signal(signal.SIGCONT)
    wait_until("its expulsion", lambda: "the group went on without" in frozen.log())
    rig.send()
    share(first, frozen, successor)
    rig.catch_up("disturbed")

    step("the broker restarts")
    rig.send()
    rig.broker("stop")
    wait_until("trouble", lambda: first.get("/health").startswith("503 cannot"))
    rig.broker("start")
    rig.send()
    rig.catch_up("disturbed")
    wait_until("health", lambda: first.get("/health") == "ok\n")

    step("all stop, and a new one reads only what is new")
    # Tansu never replaces a leader that leaves while the group is changing, so each waits its turn.
    members = [first, frozen, successor]
    while members:
        share(*members)
        time.sleep(5)
        members.pop().stop()
    last = Forecaster(rig, "disturbed")
    rig.send(300)
    rig.catch_up("disturbed")
    assert last.metric("events_total") == 300
    assert last.metric('skipped_events_total{reason="bad"}') == 1
    last.stop()


def check(rig: Rig) -> None:
    training = "t,id,x\n" + "".join(f"{t},{key},{x}\n" for t, key, x in rig.rows(4000))
    (rig.folder / "training.csv").write_text(training)
    (rig.folder / "steps.toml").write_text(EXPERIMENT)
    (rig.folder / "kafka.properties").write_text(f"session.timeout.ms={SESSION_SECONDS}000")
    rig.run("coordinator", "run", "steps.toml", "--no-report", "--out", "run")
    rig.cleanup.callback(rig.broker, "stop")
    rig.broker("start")
    admin = AdminClient(rig.client)
    topics = [
        NewTopic("events", PARTITIONS, 1),
        NewTopic("calm", 1, 1),
        NewTopic("disturbed", 1, 1),
    ]
    for made in admin.create_topics(topics).values():
        made.result()

    disturb(rig)

    step("one undisturbed forecaster gives the same")
    calm = Forecaster(rig, "calm")
    rig.catch_up("calm")
    calm.stop()
    expected, found = rig.outputs("calm"), rig.outputs("disturbed")
    assert len(expected) == len(set(expected)) > sum(rig.ends)
    assert set(found) == set(expected), sorted(set(found) ^ set(expected), key=str)[:5]
    assert all(key and key.decode() == json.loads(value or "")["key"] for key, value in expected)
    step(f"{len(expected)} outputs are equal, and {len(found) - len(expected)} came again")
    [settings] = admin.describe_configs([ConfigResource("topic", "calm-state")]).values()
    assert settings.result()["cleanup.policy"].value == "compact"

    step("the load driver makes its own topics, and removes them")
    (rig.folder / "plan.toml").write_text(
        'model = "run/model.json"\nsource.path = "training.csv"\npatience = "60s"\n'
        'target = { input = "kafka", output = "kafka" }\n'
        'phase = [{ duration = "2s", rate = 1000 }]'
    )
    rig.run("forecaster", "load", "plan.toml", "--kafka", rig.address)
    assert not [name for name in admin.list_topics(timeout=60).topics if "load" in name]


def main() -> None:
    tool, programs = (Path(argument).resolve() for argument in sys.argv[1:])
    with tempfile.TemporaryDirectory() as folder, ExitStack() as cleanup:
        try:
            check(Rig(tool, programs, Path(folder), cleanup))
        except BaseException:
            for log in sorted(Path(folder).glob("*.log")):
                print(f"--- {log.name}\n{log.read_text()}", file=sys.stderr)
            for log in Path(folder).glob("broker/log"):
                print(f"--- the broker\n{log.read_text()[:4000]}", file=sys.stderr)
            raise


if __name__ == "__main__":
    main()
