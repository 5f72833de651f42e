//! What the page is told: the map with its counts, and the details of the part that it shows.

use std::collections::HashMap;
use std::path::PathBuf;
use std::time::Duration;

use portent_events::format_time;
use portent_live::lock;
use portent_model::Deployment;
use portent_model::engine::Engine;
use portent_results::store::Store;
use serde_json::{Value, json};

use super::Console;
use super::history::{figures, seconds_of};
use crate::Args;
use crate::metrics::ModelCounts;
use crate::rules::Rules;
use crate::service::Service;

const LIKELIEST_KEYS: usize = 20;
/// How long a look at the keys waits for a stream that is held up.
const PATIENCE: Duration = Duration::from_secs(2);

/// The page's address after the `#`, such as `model=0&key=4011`.
type View = HashMap<String, String>;

/// The parts of the map that never change.
pub struct Layout {
    input: String,
    output: String,
    /// The folder of each model's file, which may be a store.
    folders: Vec<PathBuf>,
    rules: Vec<Value>,
    kpis: Vec<Value>,
}

impl Layout {
    pub(crate) fn new(args: &Args, rules: Option<&Rules>) -> Self {
        let named = |end: &str, dash: &str| if end == "-" { dash } else { end }.to_owned();
        Self {
            input: named(&args.input, "standard input"),
            output: named(&args.output, "standard output"),
            folders: ([&args.model].into_iter().chain(&args.also))
                .map(|path| path.with_file_name(""))
                .collect(),
            rules: rules
                .iter()
                .flat_map(|all| &all.rules)
                .map(|rule| json!(rule))
                .collect(),
            kpis: rules
                .iter()
                .flat_map(|all| &all.kpis)
                .map(|kpi| json!(kpi))
                .collect(),
        }
    }
}

impl Console {
    pub(super) async fn state(&self, view: View) -> Value {
        let index = |name: &str| view.get(name)?.parse::<usize>().ok();
        let (metrics, counts) = (&self.shared.metrics, self.shared.metrics.counts());
        let deployed = metrics.models();
        let models = deployed.iter().zip(&counts.models);
        let mut state = json!({
            "trouble": metrics.trouble(),
            "input": {
                "name": self.layout.input,
                "events": counts.events,
                "bad": counts.bad,
                "late": counts.late(),
                "deleted": counts.deleted,
                "clients": metrics.clients(),
            },
            "output": { "name": self.layout.output, "lines": counts.lines },
            "models": Vec::from_iter(models.map(|(model, counts)| model_state(model, counts))),
        });
        {
            let history = lock(&self.history);
            state["input"]["rate"] = json!(history.rate);
            (state["uptime"], state["history"]) = (json!(history.seconds), json!(history.samples));
        }
        self.add_rules(&mut state, index("rule"));
        self.add_kpis(&mut state, index("kpi"));
        if let Some(model) = index("model").filter(|&model| model < deployed.len()) {
            let versions = Store::open(&self.layout.folders[model]).and_then(|store| store.list());
            state["versions"] = json!(versions.ok());
            match view.get("key").cloned() {
                Some(key) => state["key"] = self.look(move |s| key_state(s, model, &key)).await,
                None => state["likely"] = self.look(move |s| likeliest(s, model)).await,
            }
        }
        state
    }

    fn add_rules(&self, state: &mut Value, shown: Option<usize>) {
        let mut rules = self.layout.rules.clone();
        let lanes = self
            .shared
            .metrics
            .outbox()
            .into_iter()
            .flat_map(|outbox| &outbox.lanes);
        for (index, (rule, lane)) in rules.iter_mut().zip(lanes).enumerate() {
            rule["counts"] = json!(lane.counts());
            if shown == Some(index) {
                let entries = lane.trail().into_iter().map(|entry| {
                    let (key, json) = entry.notice.map(|notice| (notice.key, notice.json)).unzip();
                    json!({ "at": seconds_of(entry.at), "key": key, "json": json, "error": entry.error })
                });
                state["trail"] = entries.collect();
            }
        }
        state["rules"] = rules.into();
    }

    fn add_kpis(&self, state: &mut Value, shown: Option<usize>) {
        let mut kpis = self.layout.kpis.clone();
        for (index, kpi) in kpis.iter_mut().enumerate() {
            let name = kpi["name"].as_str().unwrap_or_default().to_owned();
            self.shared.metrics.with_kpi(name, |history| {
                kpi["readings"] = json!(history.readings);
                if shown == Some(index) {
                    let series = history.series.iter();
                    state["series"] = series
                        .map(|(key, points)| json!({ "key": key, "points": points }))
                        .collect();
                }
            });
        }
        state["kpis"] = kpis.into();
    }

    /// Looks between two batches of events. It is null if the stream is held up.
    async fn look(&self, at: impl FnOnce(&Service) -> Value + Send + 'static) -> Value {
        let service = self.shared.service.clone();
        let seen = tokio::time::timeout(PATIENCE, async {
            let turn = self.turn.clone().acquire_owned().await.ok()?;
            let (sender, answer) = tokio::sync::oneshot::channel();
            // The runtime would wait at its end for a blocking task of its own.
            std::thread::spawn(move || (sender.send(at(&lock(&service))), turn));
            answer.await.ok()
        });
        seen.await.ok().flatten().unwrap_or_default()
    }
}

fn model_state(deployment: &Deployment, counts: &ModelCounts) -> Value {
    let (model, tally) = (&deployment.model, counts.tally);
    let horizon = model.tables.pattern.horizon;
    json!({
        "name": model.name,
        "hash": deployment.hash,
        "pattern": model.tables.pattern.r#match,
        "horizon": horizon.events().map_or(horizon.to_string(), |count| format!("{count} events")),
        "threshold": model.threshold,
        "unit": deployment.predictor.unit(),
        "evaluation": model.evaluation,
        "keys": counts.keys,
        "forecasts": tally.forecasts,
        "positives": tally.positives,
        "matches": tally.matches,
        "unknown_symbols": tally.unknown_symbols,
        "recent": figures(counts),
    })
}

fn time_in(engine: &Engine, time: i64) -> String {
    let has_time = engine.deployment().model.tables.data.has_time();
    if has_time {
        format_time(time)
    } else {
        String::new()
    }
}

fn likeliest(service: &Service, model: usize) -> Value {
    let mut keys = Vec::new();
    for engine in service.engines(model) {
        for key in engine.likeliest(LIKELIEST_KEYS) {
            keys.extend(engine.outlook(key).map(|outlook| {
                let (probability, time) = (outlook.events[0].probability, outlook.events[0].time);
                let row = json!({ "key": key, "probability": probability, "eta": outlook.eta, "time": time_in(engine, time) });
                (probability.map(f32::to_bits), time, row)
            }));
        }
    }
    keys.sort_by_key(|&(probability, time, _)| std::cmp::Reverse((probability, time)));
    keys.into_iter()
        .take(LIKELIEST_KEYS)
        .map(|(.., row)| row)
        .collect()
}

fn key_state(service: &Service, model: usize, key: &str) -> Value {
    let found = service
        .engines(model)
        .find_map(|engine| Some((engine, engine.outlook(key)?)));
    found.map_or(Value::Null, |(engine, outlook)| {
        let events = outlook.events.iter().map(|event| {
            let time = time_in(engine, event.time);
            json!({ "time": time, "symbol": event.symbol, "state": event.state, "probability": event.probability })
        });
        json!({ "events": Vec::from_iter(events), "eta": outlook.eta, "reasons": outlook.reasons })
    })
}
