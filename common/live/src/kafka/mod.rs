//! A Kafka cluster: how it is named, and how its clients are made.

mod producer;

use std::collections::BTreeMap;
use std::fmt::{self, Display};
use std::path::{Path, PathBuf};
use std::sync::{Arc, Mutex};
use std::time::Duration;

use portent_failure::Failure;
use rdkafka::admin::{
    AdminClient, AdminOptions, NewPartitions, NewTopic, ResourceSpecifier, TopicReplication,
};
use rdkafka::config::{FromClientConfigAndContext, RDKafkaLogLevel};
use rdkafka::consumer::ConsumerContext;
use rdkafka::error::{KafkaError, RDKafkaErrorCode};
use rdkafka::{ClientConfig, ClientContext};

pub use self::producer::Producer;
use crate::{SettingsFile, lock};

/// How long a broker may take to answer a question.
pub const TIMEOUT: Duration = Duration::from_secs(5);
const SERVERS: &str = "bootstrap.servers";

#[derive(clap::Args)]
pub struct KafkaArgs {
    /// The Kafka brokers to ask first
    #[arg(long, value_name = "HOST:PORT,…")]
    #[arg(env = "PORTENT_KAFKA", hide_env_values = true)]
    kafka: Option<String>,

    /// Further librdkafka properties, a name=value a line: TLS, SASL
    #[arg(long, value_name = "FILE")]
    #[arg(env = "PORTENT_KAFKA_CONFIG", hide_env_values = true)]
    kafka_config: Option<PathBuf>,
}

impl KafkaArgs {
    pub fn cluster(&self) -> Result<Cluster, Failure> {
        let properties = self.kafka_config.as_deref().map(read_properties);
        let mut properties = properties.transpose()?.unwrap_or_default();
        if let Some(servers) = self.kafka.as_ref().filter(|servers| !servers.is_empty()) {
            check_servers(servers).map_err(|cause| Failure::input(cause).about("--kafka"))?;
            properties.insert(SERVERS.into(), servers.clone());
        }
        Ok(Cluster { properties })
    }

    /// The environment that gives another program the same cluster, from any working folder.
    pub fn environment(&self) -> impl Iterator<Item = (&'static str, PathBuf)> {
        let file = self.kafka_config.iter().flat_map(std::path::absolute);
        let servers = self.kafka.iter().map(|s| ("PORTENT_KAFKA", s.into()));
        servers.chain(file.map(|path| ("PORTENT_KAFKA_CONFIG", path)))
    }
}

/// No message quotes a value, since any may be a password.
fn read_properties(path: &Path) -> Result<BTreeMap<String, String>, Failure> {
    let (file, mut properties) = (SettingsFile::read(path)?, BTreeMap::new());
    for (span, line) in file.lines() {
        let line = line.trim_start_matches('\u{feff}').trim();
        if line.is_empty() || line.starts_with('#') {
            continue;
        }
        let is_name = |name: &str| {
            name.chars()
                .all(|c| c.is_alphanumeric() || "._".contains(c))
        };
        let pair = line.split_once('=').map(|(n, v)| (n.trim(), v.trim()));
        let Some((name, value)) = pair.filter(|(name, _)| is_name(name)) else {
            return Err(file.blame(span, "write a librdkafka property as name=value"));
        };
        check_property(name, value).map_err(|cause| file.blame(span, cause))?;
        let name = name.replace("metadata.broker.list", SERVERS);
        properties.insert(name, value.to_owned());
    }
    Ok(properties)
}

fn check_property(name: &str, value: &str) -> Result<(), String> {
    let wants_tls = name.starts_with("ssl.")
        || name == "security.protocol" && value.to_lowercase().ends_with("ssl")
        || name.starts_with("sasl.mechanism") && value.starts_with("SCRAM");
    if wants_tls && !cfg!(feature = "kafka-tls") {
        return Err(format!(
            "{name} needs TLS, which this build lacks: use the Docker image, or build the \
             forecaster with --features kafka-tls"
        ));
    }
    match ClientConfig::new().set(name, value).create_native_config() {
        Ok(_) if name == "group.id" => Err("give the group by --group".into()),
        Ok(_) if name == SERVERS => check_servers(value),
        Ok(_) => Ok(()),
        Err(KafkaError::ClientConfig(_, cause, ..)) if !value.is_empty() => {
            Err(cause.replace(&format!("\"{value}\""), "\"…\""))
        }
        Err(_) => Err(format!("{name} cannot have this value")),
    }
}

fn check_servers(servers: &str) -> Result<(), String> {
    let is_sound = |server: &str| match server.trim().rsplit_once(':') {
        Some((host, port)) => !host.is_empty() && port.parse::<u16>().is_ok(),
        None => server.contains(char::is_alphabetic),
    };
    if servers.contains('@') || !servers.split(',').all(is_sound) {
        return Err(
            "write the brokers as HOST:PORT,HOST:PORT; a password goes into \
                    --kafka-config"
                .into(),
        );
    }
    Ok(())
}

#[derive(Clone)]
pub struct Cluster {
    properties: BTreeMap<String, String>,
}

impl Cluster {
    pub fn topic(&self, name: &str) -> Result<Topic, Failure> {
        let is_allowed = |c: char| c.is_ascii_alphanumeric() || "._-".contains(c);
        if !(1..250).contains(&name.len()) || !name.chars().all(is_allowed) {
            return Err(Failure::input(format_args!(
                "{name:?} cannot name a Kafka topic: use up to 249 of a-z, A-Z, 0-9 and . _ -"
            )));
        }
        if !self.properties.contains_key(SERVERS) {
            let failure = Failure::input(format_args!("kafka:{name} needs a broker"));
            return Err(failure.help("give --kafka HOST:PORT, or set PORTENT_KAFKA"));
        }
        Ok(Topic {
            cluster: self.clone(),
            name: name.to_owned(),
        })
    }

    pub fn property(&self, name: &str) -> Option<&str> {
        self.properties.get(name).map(String::as_str)
    }

    /// The user's properties override `defaults`, and `fixed` override those.
    pub fn client<Context: ClientContext, Client: FromClientConfigAndContext<Context>>(
        &self,
        context: Context,
        defaults: &[(&str, &str)],
        fixed: &[(&str, &str)],
    ) -> Result<Client, Failure> {
        let common = [
            ("client.id", "portent"),
            ("socket.keepalive.enable", "true"),
            ("reconnect.backoff.max.ms", "1000"),
        ];
        let own = self.properties.iter().map(|(n, v)| (&**n, &**v));
        let defaults = common.iter().chain(defaults).copied();
        let mut config = ClientConfig::new();
        for (name, value) in defaults.chain(own).chain(fixed.iter().copied()) {
            config.set(name, value);
        }
        config.set_log_level(RDKafkaLogLevel::Debug);
        // Each property has been checked alone, so an error is about their combination.
        let client = config.create_with_context(context);
        client.map_err(|error| Failure::input(error).about("--kafka-config"))
    }
}

/// Keeps librdkafka's latest complaint, which says more than the code of a failed call.
#[derive(Clone, Default)]
pub struct Complaints(Arc<Mutex<Option<String>>>);

impl Complaints {
    pub fn explain(&self, error: impl Display) -> String {
        lock(&self.0).clone().unwrap_or_else(|| error.to_string())
    }

    pub fn clear(&self) {
        *lock(&self.0) = None;
    }
}

impl ConsumerContext for Complaints {}

impl ClientContext for Complaints {
    fn log(&self, _: RDKafkaLogLevel, facility: &str, message: &str) {
        tracing::debug!("librdkafka: {facility}: {message}");
    }

    fn error(&self, error: KafkaError, reason: &str) {
        use RDKafkaErrorCode::{AllBrokersDown, PartitionEOF};
        if !matches!(
            error.rdkafka_error_code(),
            Some(AllBrokersDown | PartitionEOF)
        ) {
            *lock(&self.0) = Some(reason.to_owned());
        }
    }
}

#[derive(Clone)]
pub struct Topic {
    pub cluster: Cluster,
    pub name: String,
}

impl Topic {
    /// Sees to it that the topic has so many partitions. If it is absent, it gets these settings.
    pub fn provide(&self, partitions: usize, settings: &[(&str, &str)]) -> Result<(), String> {
        let count = |on_demand| {
            let probe = Producer::new(&self.cluster, &[("allow.auto.create.topics", on_demand)]);
            probe.map_err(|f| f.one_line())?.partitions(&self.name)
        };
        let existing = count("false")?;
        if existing >= partitions {
            return Ok(());
        }
        let (admin, options) = self.admin()?;
        let results = if existing > 0 {
            let more = NewPartitions::new(&self.name, partitions);
            block_on(admin.create_partitions([&more], &options))
        } else {
            let as_the_broker_says = TopicReplication::Fixed(-1);
            let mut topic = NewTopic::new(&self.name, partitions as i32, as_the_broker_says);
            topic.config = settings.to_vec();
            block_on(admin.create_topics([&topic], &options))
        };
        let refusal = match results.map(|mut results| results.pop()) {
            Ok(Some(Err((_, code)))) => code.to_string(),
            Ok(_) => return Ok(()),
            Err(error) => error.to_string(),
        };
        // Another program may have made it, or the brokers may do so on demand.
        if count("true")? >= partitions {
            return Ok(());
        }
        let settings = String::from_iter(settings.iter().map(|(n, v)| format!(", {n}={v}")));
        Err(format!(
            "{refusal}: make it with {partitions} partitions{settings}"
        ))
    }

    /// None if the brokers do not tell.
    pub fn setting(&self, name: &str) -> Option<String> {
        let ((admin, options), topic) = (self.admin().ok()?, ResourceSpecifier::Topic(&self.name));
        let mut settings = block_on(admin.describe_configs([&topic], &options)).ok()?;
        settings.pop()?.ok()?.get(name)?.value.clone()
    }

    /// Deletes the topic, if it can.
    pub fn delete(&self) {
        if let Ok((admin, options)) = self.admin() {
            let _ = block_on(admin.delete_topics(&[&self.name], &options));
        }
    }

    fn admin(&self) -> Result<(AdminClient<Complaints>, AdminOptions), String> {
        let admin = self.cluster.client(Complaints::default(), &[], &[]);
        let options = AdminOptions::new().request_timeout(Some(TIMEOUT));
        Ok((admin.map_err(|failure| failure.one_line())?, options))
    }
}

impl Display for Topic {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        write!(formatter, "kafka:{}", self.name)
    }
}

fn block_on<T>(future: impl Future<Output = T>) -> T {
    let runtime = tokio::runtime::Builder::new_current_thread().build();
    runtime.expect("it needs no resource").block_on(future)
}
