//! Kafka, on librdkafka's mock cluster. `scripts/test-kafka` does the like on a real broker.

use std::collections::BTreeMap;
use std::time::Duration;

use portent_testing::{free_port, wait_until};
use rdkafka::consumer::{BaseConsumer, Consumer};
use rdkafka::error::KafkaError;
use rdkafka::mocking::MockCluster;
use rdkafka::producer::{BaseProducer, BaseRecord, DefaultProducerContext, Producer};
use rdkafka::types::{RDKafkaApiKey, RDKafkaRespErr};
use rdkafka::{ClientConfig, Message, Offset, TopicPartitionList};
use serde_json::{Value, json};

use crate::support::*;

/// The mock cluster takes three seconds to form a group, so a session must be longer.
const QUICK: &str = "session.timeout.ms = 4000\nheartbeat.interval.ms = 200\n";
const PATIENCE: Duration = Duration::from_secs(60);

struct Broker {
    mock: MockCluster<'static, DefaultProducerContext>,
    /// The rows sent to each partition of `events`.
    sent: Vec<Vec<String>>,
}

impl Broker {
    fn start(folder: &Folder, partitions: usize) -> Self {
        let mock = MockCluster::new(1).unwrap();
        for (topic, count) in [
            ("events", partitions),
            ("forecaster-state", partitions),
            ("outputs", 1),
        ] {
            mock.create_topic(topic, count as i32, 1).unwrap();
        }
        folder.write("kafka.properties", QUICK);
        let sent = vec![Vec::new(); partitions];
        Self { mock, sent }
    }

    fn arguments(&self, more: &str) -> String {
        let servers = self.mock.bootstrap_servers();
        format!(
            "kafka:events --output kafka:outputs --all --kafka {servers} --kafka-config kafka.properties {more}"
        )
    }

    fn config(&self) -> ClientConfig {
        let mut config = ClientConfig::new();
        config.set("bootstrap.servers", self.mock.bootstrap_servers());
        config
    }

    /// The last digit of a row's key chooses its partition.
    fn send(&mut self, rows: &[impl AsRef<str>]) {
        let producer: BaseProducer = self
            .config()
            .set("enable.idempotence", "true")
            .create()
            .unwrap();
        for row in rows.iter().map(AsRef::as_ref) {
            let key = row.split(',').nth(1).unwrap_or("0");
            let partition = usize::from(key.bytes().last().unwrap()) % self.sent.len();
            let record = BaseRecord::to("events").key(key).payload(row);
            producer.send(record.partition(partition as i32)).unwrap();
            self.sent[partition].push(row.to_owned());
        }
        producer.flush(PATIENCE).unwrap();
    }

    fn consumer(&self) -> BaseConsumer {
        let mut config = self.config();
        config
            .set("group.id", "forecaster")
            .set("enable.auto.commit", "false");
        config
            .set("enable.partition.eof", "true")
            .set("fetch.wait.max.ms", "10");
        config.create().unwrap()
    }

    /// The keys and values of partition 0.
    fn messages(&self, topic: &str) -> Vec<(String, Option<Vec<u8>>)> {
        let (consumer, mut list, mut found) =
            (self.consumer(), TopicPartitionList::new(), Vec::new());
        list.add_partition_offset(topic, 0, Offset::Beginning)
            .unwrap();
        consumer.assign(&list).unwrap();
        loop {
            let message = match consumer.poll(PATIENCE).unwrap() {
                Err(KafkaError::PartitionEOF(_)) => return found,
                message => message.unwrap(),
            };
            let key = String::from_utf8(message.key().unwrap().to_vec()).unwrap();
            found.push((key, message.payload().map(Vec::from)));
        }
    }

    fn outputs(&self, topic: &str) -> Vec<Value> {
        let output = |(key, value): (String, Option<Vec<u8>>)| {
            let output: Value = serde_json::from_slice(&value.unwrap()).unwrap();
            assert_eq!(output["key"], key);
            output
        };
        self.messages(topic).into_iter().map(output).collect()
    }

    /// An offset is committed once its checkpoint is stored.
    fn wait_for_checkpoints(&self) {
        let (consumer, mut list) = (self.consumer(), TopicPartitionList::new());
        list.add_partition_range("events", 0, self.sent.len() as i32 - 1);
        wait_until("checkpoints", || {
            let committed = consumer.committed_offsets(list.clone(), PATIENCE).unwrap();
            let mut pairs = committed.elements().into_iter().zip(&self.sent);
            pairs.all(|(found, sent)| found.offset() == Offset::Offset(sent.len() as i64))
        });
    }

    /// Less repeats, each partition's outputs must be those of its rows in a file.
    fn assert_whole(&self, folder: &Folder) {
        let mut by_id = BTreeMap::new();
        for output in self.outputs("outputs") {
            let (partition, offset) = output["id"].as_str().unwrap().split_once('-').unwrap();
            let id: [usize; 2] = [partition, offset].map(|number| number.parse().unwrap());
            assert_eq!(by_id.entry(id).or_insert(output.clone()), &output);
        }
        let mut expected = Vec::new();
        for (partition, rows) in self.sent.iter().enumerate() {
            for (offset, mut output) in folder.expected(rows).into_iter().enumerate() {
                output["id"] = format!("{partition}-{offset}").into();
                expected.push(output);
            }
        }
        assert_same(&Vec::from_iter(by_id.into_values()), &expected);
    }
}

fn wait_for_partitions(running: &Running, count: usize) {
    wait_until("a share of the partitions", || {
        let log = running.log();
        let held = log
            .rsplit_once("holding the partitions ")
            .and_then(|(_, rest)| rest.lines().next());
        held.is_some_and(|list| list.matches(char::is_numeric).count() == count)
    });
}

fn stop(mut running: Running) {
    running.process.signal("TERM");
    assert_eq!(running.wait(), Some(0), "{}", running.log());
}

#[test]
fn a_group_loses_nothing_when_a_member_joins_and_one_is_killed() {
    let (folder, rows) = (Folder::with_model(), rows(20, 4000, 40, 4));
    let mut broker = Broker::start(&folder, 4);
    let mut first = folder.start(&broker.arguments(""));
    broker.send(&rows[..1000]);
    let second = folder.start(&broker.arguments(""));
    broker.send(&rows[1000..2000]);
    wait_for_partitions(&second, 2);
    broker.wait_for_checkpoints();
    broker.send(&rows[2000..3000]);
    first.process.kill().unwrap();
    broker.send(&rows[3000..]);
    broker.wait_for_checkpoints();

    broker.assert_whole(&folder);
    assert!(
        second.metric("events_total") < 4000.0,
        "no checkpoint was used"
    );
}

#[test]
fn a_frozen_member_that_wakes_leaves_its_successor_s_state_alone() {
    let (folder, rows) = (Folder::with_model(), rows(21, 3000, 40, 4));
    let mut broker = Broker::start(&folder, 1);
    let mut frozen = folder.start(&broker.arguments(""));
    broker.send(&rows[..1000]);
    frozen.wait_for_metric("events_total", 1000);
    frozen.process.signal("STOP");
    let successor = folder.start(&broker.arguments(""));
    broker.send(&rows[1000..2000]);
    broker.wait_for_checkpoints();
    stop(successor);
    frozen.process.signal("CONT");
    frozen.wait_for_log("the group went on without this forecaster");
    frozen.process.kill().unwrap();

    let last = folder.start(&broker.arguments(""));
    broker.send(&rows[2000..]);
    broker.wait_for_checkpoints();
    assert_eq!(last.metric("events_total"), 1000.0);
    broker.assert_whole(&folder);
}

#[test]
fn a_state_larger_than_a_message_is_stored_and_its_predecessor_deleted() {
    let (folder, rows) = (Folder::with_model(), rows(22, 3000, 600, 4));
    let mut broker = Broker::start(&folder, 1);
    folder.write(
        "kafka.properties",
        format!("\u{feff}# Small\r\nmessage.max.bytes=2000\r\n{QUICK}"),
    );
    let mut chains = Vec::new();
    for part in rows.chunks(1500) {
        let running = folder.start(&broker.arguments(""));
        broker.send(part);
        running.wait_for_metric("events_total", 1500);
        stop(running);
        let mut compacted = BTreeMap::from_iter(broker.messages("forecaster-state"));
        compacted.retain(|_, value| value.is_some());
        assert!(compacted.len() > 10);
        chains.extend(
            compacted
                .keys()
                .map(|key| key.split(' ').nth(1).unwrap().to_owned()),
        );
        chains.dedup();
    }
    assert_eq!(chains.len(), 2);
    assert_eq!(broker.outputs("outputs").len(), rows.len());
    broker.assert_whole(&folder);
}

#[test]
fn bad_messages_are_skipped_and_a_broker_that_is_away_is_waited_for() {
    let folder = Folder::with_model();
    let mut broker = Broker::start(&folder, 1);
    broker.send(&[
        "{\"t\": 1}x",
        "1700000000,k1,0,0",
        "",
        "1,k1,\"",
        "soon,k1,0,0",
    ]);
    broker.mock.broker_down(1).unwrap();
    let running = Running::spawn(&folder, &broker.arguments(""), None);
    running.wait_for_log("cannot read kafka:events");
    assert!(running.get("/health").contains("503"));
    broker.mock.broker_up(1).unwrap();
    broker.wait_for_checkpoints();
    wait_until("health", || running.get("/health").contains("200 OK"));

    broker.mock.broker_down(1).unwrap();
    wait_until("trouble", || running.get("/health").contains("kafka:"));
    broker.mock.broker_up(1).unwrap();
    broker.send(&[
        "{\n \"t\": 1700000001, \"id\": \"k1\", \"x\": 1\n}",
        "1700000002,k1,2,0",
        r#"{"t": 1700000003, "id": "a\",\"key\":\"é", "x": 1}"#,
    ]);
    broker.wait_for_checkpoints();
    let outputs = broker.outputs("outputs");
    let found = Vec::from_iter(
        outputs
            .iter()
            .map(|output| json!([output["id"], output["kind"]])),
    );
    let expected = json!([
        ["0-1", "forecast"],
        ["0-5", "forecast"],
        ["0-6", "match"],
        ["0-7", "forecast"]
    ]);
    assert_eq!(json!(found), expected);
    assert_eq!(running.metric("skipped_events_total{reason=\"bad\"}"), 4.0);
    assert!(running.log().contains("0-4"), "{}", running.log());
}

#[test]
fn messages_that_expired_unread_are_counted() {
    let (folder, rows) = (Folder::with_model(), rows(23, 20, 2, 4));
    let mut broker = Broker::start(&folder, 1);
    let running = folder.start(&broker.arguments(""));
    broker.send(&rows[..10]);
    broker.wait_for_checkpoints();
    stop(running);
    // The mock cluster keeps 5 MB of a partition.
    (0..7).for_each(|_| broker.send(&[" ".repeat(900_000)]));
    broker.send(&rows[10..]);
    let running = folder.start(&broker.arguments(""));
    running.wait_for_metric("events_total", 10);
    let [deleted, bad] = ["deleted", "bad"]
        .map(|why| running.metric(&format!("skipped_events_total{{reason=\"{why}\"}}")));
    assert_eq!((deleted, bad), (2.0, 5.0));
}

#[test]
fn an_output_that_the_broker_refuses_ends_the_program_before_its_checkpoint() {
    let (folder, rows) = (Folder::with_model(), rows(24, 50, 2, 4));
    let mut broker = Broker::start(&folder, 1);
    let mut running = folder.start(&broker.arguments(""));
    broker.wait_for_checkpoints();
    running.process.signal("STOP");
    broker.send(&rows);
    let refusal = RDKafkaRespErr::RD_KAFKA_RESP_ERR_TOPIC_AUTHORIZATION_FAILED;
    broker
        .mock
        .request_errors(RDKafkaApiKey::Produce, &[refusal; 2]);
    running.process.signal("CONT");
    assert_eq!(running.wait(), Some(1));
    assert!(running.log().contains("cannot write to kafka:"));

    broker.mock.clear_request_errors(RDKafkaApiKey::Produce);
    let _next = folder.start(&broker.arguments(""));
    broker.wait_for_checkpoints();
    broker.assert_whole(&folder);
}

#[test]
fn an_output_that_the_broker_fails_to_take_is_sent_again() {
    let (folder, rows) = (Folder::with_model(), rows(28, 50, 2, 4));
    let broker = Broker::start(&folder, 1);
    let fault = RDKafkaRespErr::RD_KAFKA_RESP_ERR_UNKNOWN;
    broker
        .mock
        .request_errors(RDKafkaApiKey::Produce, &[fault; 2]);
    let arguments = broker.arguments("").replace("kafka:events", "input");
    succeeded(folder.run(&format!("run model.json {arguments}"), csv(&rows)));
    let mut outputs = broker.outputs("outputs");
    outputs.sort_by_key(|output| output["time"].to_string());
    assert_same(&outputs, &folder.expected(&rows));
}

#[test]
fn each_partition_keeps_its_kpis_and_waiting_notices_over_a_kill() {
    let (folder, rows) = (Folder::with_model(), rows(25, 600, 10, 4));
    let mut broker = Broker::start(&folder, 2);
    broker.mock.create_topic("alarms", 1, 1).unwrap();
    let rules = |action: &str| {
        let kpi = "[[kpi]]\nname = 'matches'\nvalue = 'count(matched)'\nevery = 'day'";
        let rule = "[[rule]]\nname = 'alarm'\nwhen = \"kind == 'match'\"\nretry_for = '1h'";
        folder.write("rules.toml", format!("{kpi}\n{rule}\n{action}"));
    };
    rules(&format!(
        "webhook.url = 'http://127.0.0.1:{}/'",
        free_port()
    ));
    let running = folder.start(&broker.arguments("--rules rules.toml"));
    running.wait_for_log("has 2 partitions, and each has its own time");
    broker.send(&rows);
    broker.wait_for_checkpoints();
    drop(running);

    rules("kafka.topic = 'alarms'");
    let running = folder.start(&broker.arguments("--rules rules.toml"));
    broker.send(&["1700020000,k0,3,1", "1700020000,k1,3,1"]);
    broker.wait_for_checkpoints();
    let of_kind = |kind: &str| {
        Vec::from_iter(
            broker
                .outputs("outputs")
                .into_iter()
                .filter(|o| o["kind"] == kind),
        )
    };
    let ids = |outputs: Vec<Value>| {
        let mut ids = Vec::from_iter(outputs.iter().map(|output| output["id"].to_string()));
        ids.sort();
        ids
    };
    let matches = ids(of_kind("match"));
    running.wait_for_metric(
        "notices_total{rule=\"alarm\",result=\"delivered\"}",
        matches.len(),
    );
    assert_eq!(ids(broker.outputs("alarms")), matches);
    let kpis = of_kind("kpi");
    assert_eq!(kpis.len(), 2);
    for kpi in kpis {
        let own = matches
            .iter()
            .filter(|id| id[..2] == kpi["id"].to_string()[..2]);
        assert_eq!(kpi["value"].as_f64(), Some(own.count() as f64));
    }
}

#[test]
fn a_file_s_outputs_are_with_the_broker_when_the_program_ends() {
    let (folder, rows) = (Folder::with_model(), rows(26, 500, 5, 4));
    let broker = Broker::start(&folder, 1);
    let arguments = broker.arguments("").replace("kafka:events", "input");
    succeeded(folder.run(&format!("run model.json {arguments}"), csv(&rows)));
    assert_same(&broker.outputs("outputs"), &folder.expected(&rows));
}

#[test]
fn the_load_driver_tests_a_running_forecaster() {
    let folder = Folder::with_model();
    let mut broker = Broker::start(&folder, 1);
    let _running = folder.start(&broker.arguments(""));
    broker.send(&["1600000000,earlier,0,0"]);
    broker.wait_for_checkpoints();
    folder.write("events.csv", csv(&rows(27, 500, 5, 4)));
    let plan = "model = 'model.json'\npatience = '60s'\nsource.path = 'events.csv'\n\
        target = { input = 'kafka:events', output = 'kafka:outputs' }\n\
        [[phase]]\nduration = '0.5s'\nrate = 1000";
    folder.write("plan.toml", plan);
    let servers = broker.mock.bootstrap_servers();
    succeeded(folder.run(&format!("load plan.toml --kafka {servers}"), ""));
    assert_eq!(broker.outputs("outputs").len(), 501);
}

#[test]
fn bad_settings_are_named_and_no_password_is_shown() {
    let folder = Folder::with_model();
    let broker = Broker::start(&folder, 1);
    let tls = (!cfg!(feature = "kafka-tls"))
        .then_some(("security.protocol=SASL_SSL", "--features kafka-tls"));
    let files = [
        (
            "# Login\n\nsasl.pasword=hunter2",
            "line 3: No such configuration property",
        ),
        (
            "sasl.password hunter2=",
            "line 1: write a librdkafka property as name=value",
        ),
        ("security.protocol=hunter2", "line 1: Invalid value"),
        (
            "sasl.jaas.config=Plain required password=\"hunter2\";",
            "JAAS",
        ),
        (
            "bootstrap.servers=me:hunter2@127.0.0.1:1",
            "a password goes into",
        ),
        ("group.id=hunter2", "--group"),
        (
            "enable.idempotence=true\nacks=1\nsasl.password=hunter2",
            "`acks` must be set to `all`",
        ),
    ];
    let usual = format!("run model.json {}", broker.arguments(""));
    let cases = files
        .into_iter()
        .chain(tls)
        .map(|(file, words)| (file, usual.clone(), words));
    let arguments = [
        (
            "run model.json kafka:events".into(),
            "give --kafka HOST:PORT",
        ),
        (
            "run model.json kafka://me:hunter2@127.0.0.1/events".into(),
            "kafka:TOPIC",
        ),
        (
            usual.replace("kafka:events", "kafka:événements"),
            "cannot name a Kafka topic",
        ),
        (
            usual.replace("kafka:outputs", "kafka:forecaster-state"),
            "keeps its state",
        ),
    ];
    for (file, arguments, words) in cases.chain(arguments.map(|(a, words)| ("", a, words))) {
        folder.write("kafka.properties", file);
        assert!(!failed(folder.run(&arguments, ""), 2, words).contains("hunter2"));
    }

    let login = "security.protocol=SASL_PLAINTEXT\nsasl.mechanism=PLAIN\nsasl.username=me\n\
        sasl.password=hunter2\ndebug=all";
    folder.write("kafka.properties", login);
    let running = Running::spawn(&folder, &broker.arguments("--log-level debug"), None);
    running.wait_for_log("cannot read kafka:events");
    let shown = running.log() + &running.get("/health");
    assert!(shown.contains("SASL") && !shown.contains("hunter2"));
}
