//! The rules file, checked whole before the first event.

use std::collections::BTreeMap;
use std::env;
use std::path::{Path, PathBuf};
use std::time;

use portent_events::read::Duration;
use portent_failure::Failure;
use portent_live::{RedisStream, SettingsFile};
use portent_queue::RedisUrl;
use serde::Deserialize;
use toml::Spanned;

use super::Rule;
use super::action::{Action, Mail, RedisAction, Webhook};
use super::condition::Condition;
use super::outbox::{Outbox, Route};
use crate::Stop;

const RETRY_FOR: time::Duration = time::Duration::from_secs(60);
/// Each rule has a thread and a queue.
const MOST_RULES: usize = 100;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
struct RulesFile {
    undelivered: Option<PathBuf>,
    rule: Vec<Spanned<RuleTable>>,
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

pub(super) fn read(
    path: &Path,
    redis: Option<&RedisUrl>,
    stop: &Stop,
) -> Result<(Vec<Rule>, Outbox), Failure> {
    let settings = SettingsFile::read(path)?;
    let file: RulesFile = settings.parse()?;
    let (mut rules, mut routes) = (Vec::<Rule>::new(), Vec::new());
    for table in &file.rule {
        if rules.len() == MOST_RULES {
            return Err(settings.blame(table.span(), format!("the limit is {MOST_RULES} rules")));
        }
        let RuleTable { name, when, .. } = table.get_ref();
        let number = crc32fast::hash(name.get_ref().as_bytes());
        if rules.iter().any(|rule| rule.number == number) {
            return Err(settings.blame(name.span(), "each rule needs a name of its own"));
        }
        rules.push(Rule {
            name: checked(&settings, name, |name| plain_name(name))?,
            number,
            condition: checked(&settings, when, |when| Condition::compile(when))?,
            cool_down: table.get_ref().cool_down.map(Duration::microseconds),
        });
        routes.push(Route {
            rule: name.get_ref().clone(),
            action: action(&settings, table, redis)?,
            retry_for: table.get_ref().retry_for.map_or(RETRY_FOR, Into::into),
        });
    }
    let undelivered = file.undelivered.unwrap_or("undelivered.jsonl".into());
    let outbox = Outbox::start(routes, &settings.folder().join(undelivered), stop)?;
    Ok((rules, outbox))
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

fn action(
    settings: &SettingsFile,
    rule: &Spanned<RuleTable>,
    default_server: Option<&RedisUrl>,
) -> Result<Box<dyn Action>, Failure> {
    let table = rule.get_ref();
    match (&table.webhook, &table.mail, &table.redis) {
        (Some(webhook), None, None) => checked(settings, webhook, |webhook| {
            let header = |(name, value): (&String, &Secret)| Ok((name.clone(), value.text()?));
            let headers: Result<_, String> = webhook.headers.iter().map(header).collect();
            Ok(Box::new(Webhook::new(&webhook.url.text()?, headers?)?) as _)
        }),
        (None, Some(mail), None) => checked(settings, mail, |mail| {
            let by_default = || format!("{}: {{key}}", table.name.get_ref());
            let subject = mail.subject.clone().unwrap_or_else(by_default);
            Ok(Box::new(Mail::new(
                &mail.server.text()?,
                &mail.from,
                &mail.to,
                subject,
            )?) as _)
        }),
        (None, None, Some(redis)) => checked(settings, redis, |redis| {
            let own = redis.server.as_ref().map(Secret::text).transpose()?;
            let own = own.map(|url| url.parse::<RedisUrl>()).transpose();
            let own = own.map_err(|error| error.to_string())?;
            let stream = RedisStream::new(own.as_ref().or(default_server), &redis.stream);
            Ok(Box::new(RedisAction(stream.map_err(|f| f.one_line())?, None)) as _)
        }),
        _ => Err(settings.blame(
            rule.span(),
            "a rule needs exactly one of webhook, mail and redis",
        )),
    }
}
