//! The rules file, checked whole before the first event.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time;

use portent_events::internal::{Limits, Reset};
use portent_events::read::{DecimalMark, Duration};
use portent_failure::Failure;
use portent_live::kafka::Cluster;
use portent_live::{RedisStream, SettingsFile};
use portent_model::ModelFile;
use portent_queue::RedisUrl;
use serde::Deserialize;
use toml::Spanned;

use super::action::{Action, KafkaAction, Mail, RedisAction, Webhook};
use super::kpi::Compiler;
use super::outbox::{Outbox, Route};
use super::subject::EventColumns;
use super::{Condition, Kpi, KpiSummary, Rule, Rules, Tracker};
use crate::Stop;

const RETRY_FOR: time::Duration = time::Duration::from_secs(60);
/// Each rule has a thread and a queue.
const MOST_RULES: usize = 100;
const MOST_KPIS: usize = 100;

/// What the rules and KPIs are to work with.
pub struct Surroundings<'a> {
    /// The main one, whose calendar the KPIs go by.
    pub model: &'a ModelFile,
    pub limits: Limits,
    pub redis: Option<&'a RedisUrl>,
    pub kafka: &'a Cluster,
    pub stop: &'a Stop,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    undelivered: Option<PathBuf>,
    #[serde(default)]
    rule: Vec<Spanned<RuleTable>>,
    #[serde(default)]
    kpi: Vec<Spanned<KpiTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KpiTable {
    name: Spanned<String>,
    value: Spanned<String>,
    every: Reset,
    by: Option<Spanned<String>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RuleTable {
    name: Spanned<String>,
    when: Spanned<String>,
    cool_down: Option<Duration>,
    retry_for: Option<Duration>,
    webhook: Option<Spanned<WebhookTable>>,
    mail: Option<Spanned<MailTable>>,
    redis: Option<Spanned<RedisTable>>,
    kafka: Option<Spanned<KafkaTable>>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct WebhookTable {
    url: Secret,
    #[serde(default)]
    headers: BTreeMap<String, Secret>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct MailTable {
    server: Secret,
    from: String,
    to: portent_events::read::Names,
    subject: Option<String>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RedisTable {
    stream: String,
    server: Option<Secret>,
}

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct KafkaTable {
    topic: String,
}

/// Text that may be kept out of the file.
#[derive(Deserialize)]
#[serde(untagged, expecting = "expected text, or { env = \"NAME\" }")]
enum Secret {
    Given(String),
    Named { env: String },
}

impl Secret {
    fn text(&self) -> Result<String, String> {
        match self {
            Self::Given(text) => Ok(text.clone()),
            Self::Named { env } => env::var(env).map_err(|error| format!("{env}: {error}")),
        }
    }
}

impl Rules {
    /// Reads the file, and starts the threads that deliver.
    pub fn read(path: &Path, around: &Surroundings) -> Result<Self, Failure> {
        let settings = SettingsFile::read(path)?;
        let file: RulesFile = settings.parse()?;
        if file.rule.is_empty() && file.kpi.is_empty() {
            return Err(settings.blame(0..0, "it has no [[rule]] and no [[kpi]]"));
        }
        let mut draft = Draft {
            settings: &settings,
            around,
            rules: Vec::new(),
            routes: Vec::new(),
            kpis: Vec::new(),
            tracker: Tracker::default(),
            labels: Vec::new(),
            event_columns: EventColumns::default(),
        };
        file.rule
            .iter()
            .try_for_each(|table| draft.add_rule(table))?;
        file.kpi.iter().try_for_each(|table| draft.add_kpi(table))?;
        draft.tracker.labels = draft.labels.into();
        let undelivered = file.undelivered.unwrap_or("undelivered.jsonl".into());
        Ok(Self {
            outbox: Outbox::start(
                draft.routes,
                &settings.folder().join(undelivered),
                around.stop,
            )?,
            rules: draft.rules,
            kpis: draft.kpis,
            tracker: draft.tracker,
            event_columns: draft.event_columns.0,
            patience: time::Duration::MAX,
        })
    }
}

/// The file's tables so far.
struct Draft<'a> {
    settings: &'a SettingsFile,
    around: &'a Surroundings<'a>,
    rules: Vec<Rule>,
    routes: Vec<Route>,
    kpis: Vec<KpiSummary>,
    tracker: Tracker,
    labels: Vec<String>,
    event_columns: EventColumns,
}

impl Draft<'_> {
    fn add_rule(&mut self, spanned: &Spanned<RuleTable>) -> Result<(), Failure> {
        let (settings, table) = (self.settings, spanned.get_ref());
        if self.rules.len() == MOST_RULES {
            return Err(settings.blame(spanned.span(), format!("the limit is {MOST_RULES} rules")));
        }
        let name = checked(settings, &table.name, |name| plain_name(name))?;
        let (number, mark) = (crc32fast::hash(name.as_bytes()), self.decimal_mark());
        if self.rules.iter().any(|rule| rule.number == number) {
            return Err(settings.blame(table.name.span(), "each rule needs a name of its own"));
        }
        (self.tracker.conditions).push(checked(settings, &table.when, |when| {
            Condition::compile(when, mark, self.around.limits, &mut self.event_columns)
        })?);
        let (action, in_words) = action(settings, spanned, self.around)?;
        self.label(&["rule", &name, table.when.get_ref()]);
        self.routes.push(Route {
            rule: name.clone(),
            action,
            retry_for: table.retry_for.map_or(RETRY_FOR, Into::into),
        });
        self.rules.push(Rule {
            name,
            when: table.when.get_ref().clone(),
            action: in_words,
            number,
            cool_down: table.cool_down.map(Duration::microseconds),
        });
        Ok(())
    }

    fn add_kpi(&mut self, spanned: &Spanned<KpiTable>) -> Result<(), Failure> {
        let (settings, table) = (self.settings, spanned.get_ref());
        if self.kpis.len() == MOST_KPIS {
            return Err(settings.blame(spanned.span(), format!("the limit is {MOST_KPIS} KPIs")));
        }
        let name = table.name.get_ref().clone();
        if name.is_empty() || self.kpis.iter().any(|kpi| kpi.name == name) {
            return Err(settings.blame(table.name.span(), "each KPI needs a name of its own"));
        }
        let (zone, limits) = (&self.around.model.tables.data.time_zone, self.around.limits);
        let mut compiler = Compiler {
            notation: (zone.clone(), self.decimal_mark()),
            limits,
            event_columns: &mut self.event_columns,
        };
        let value = checked(settings, &table.value, |value| compiler.value(value))?;
        let by = table
            .by
            .as_ref()
            .map(|by| checked(settings, by, |by| compiler.by(by)));
        let (formulas, every) = ((value, by.transpose()?), (table.every, zone.clone()));
        (self.tracker.kpis).push(Kpi::new(name.clone(), formulas, every, limits));
        let by = table
            .by
            .as_ref()
            .map(|by| format!(", by {by}"))
            .unwrap_or_default();
        let definition = format!("{}, every {}{by}", table.value, table.every);
        self.label(&["kpi", &name, &definition]);
        self.kpis.push(KpiSummary { name, definition });
        Ok(())
    }

    fn label(&mut self, definition: &[&str]) {
        let checksum = crc32fast::hash(definition.join("\n").as_bytes());
        self.labels.push(format!("{checksum:08x}"));
    }

    /// For the columns that the model does not read as numbers itself.
    fn decimal_mark(&self) -> DecimalMark {
        let model = self.around.model;
        let comma = model
            .layout
            .decimal
            .values()
            .find(|&&mark| mark == DecimalMark::Comma);
        (model.tables.data.decimal.or(comma.copied())).unwrap_or(DecimalMark::Point)
    }
}

fn checked<T, U>(
    settings: &SettingsFile,
    value: &Spanned<T>,
    check: impl FnOnce(&T) -> Result<U, String>,
) -> Result<U, Failure> {
    check(value.get_ref()).map_err(|cause| settings.blame(value.span(), cause))
}

/// A name goes into JSON, metrics and mail as it is.
fn plain_name(name: &str) -> Result<String, String> {
    let is_plain = |c: char| c.is_alphanumeric() || " -_.".contains(c);
    if name.is_empty() || !name.chars().all(is_plain) {
        return Err("a rule's name is made of letters, digits, spaces and - _ .".into());
    }
    Ok(name.to_owned())
}

/// Also says what it is, without its address.
fn action(
    settings: &SettingsFile,
    rule: &Spanned<RuleTable>,
    around: &Surroundings,
) -> Result<(Box<dyn Action>, String), Failure> {
    let table = rule.get_ref();
    match (&table.webhook, &table.mail, &table.redis, &table.kafka) {
        (Some(webhook), None, None, None) => checked(settings, webhook, |webhook| {
            let header = |(name, value): (&String, &Secret)| Ok((name.clone(), value.text()?));
            let headers: Result<_, String> = webhook.headers.iter().map(header).collect();
            let action = Webhook::new(&webhook.url.text()?, headers?)?;
            Ok((Box::new(action) as _, "webhook".into()))
        }),
        (None, Some(mail), None, None) => checked(settings, mail, |mail| {
            let by_default = || format!("{}: {{key}}", table.name.get_ref());
            let subject = mail.subject.clone().unwrap_or_else(by_default);
            let action = Mail::new(&mail.server.text()?, &mail.from, &mail.to, subject)?;
            Ok((Box::new(action) as _, "mail".into()))
        }),
        (None, None, Some(redis), None) => checked(settings, redis, |redis| {
            let own = redis.server.as_ref().map(Secret::text).transpose()?;
            let own = own.map(|url| url.parse::<RedisUrl>()).transpose();
            let own = own.map_err(|error| error.to_string())?;
            let stream = RedisStream::new(own.as_ref().or(around.redis), &redis.stream);
            let action = RedisAction(stream.map_err(|f| f.one_line())?, None);
            Ok((Box::new(action) as _, format!("redis:{}", redis.stream)))
        }),
        (None, None, None, Some(kafka)) => checked(settings, kafka, |kafka| {
            let action = KafkaAction::new(around.kafka, &kafka.topic).map_err(|f| f.one_line())?;
            Ok((Box::new(action) as _, format!("kafka:{}", kafka.topic)))
        }),
        _ => Err(settings.blame(
            rule.span(),
            "a rule needs exactly one of webhook, mail, redis and kafka",
        )),
    }
}
