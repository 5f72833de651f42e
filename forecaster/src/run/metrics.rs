//! What the forecaster has done, in Prometheus's text format, and whether it is well.
//!
//! The figures are a copy under a lock of their own, so that a scrape is answered even while the
//! stream waits for its consumer.

use std::collections::VecDeque;
use std::fmt::{Display, Write};
use std::sync::{Arc, Mutex};
use std::time::{Duration, Instant};

use portent_forecast::Confusion;

use crate::engine::{Deployment, Tally};
use crate::lock;
use crate::rules::Outbox;

/// The upper bounds of the latency buckets, in seconds.
const BUCKETS: [f64; 12] = [
    0.0001, 0.00025, 0.0005, 0.001, 0.0025, 0.005, 0.01, 0.025, 0.1, 0.5, 2.5, 10.0,
];
/// The recent MCC looks back over this many marks, which lie at least this many truths apart.
const MARKS: (usize, u64) = (10, 1000);
const LONGEST_HEALTHY_WRITE: Duration = Duration::from_secs(10);

#[derive(Default, Clone, Copy)]
pub struct Counts {
    /// Those that could be read, late ones included.
    pub events: u64,
    pub bad: u64,
    pub late: u64,
    pub keys: usize,
    pub tally: Tally,
}

#[derive(Clone, Copy)]
pub enum Part {
    Input,
    Output,
}

#[derive(Clone)]
pub struct Metrics {
    state: Arc<Mutex<State>>,
    outbox: Option<Outbox>,
}

#[derive(Default)]
struct State {
    counts: Counts,
    /// For each bucket, the events that took no longer than its bound.
    within: [u64; BUCKETS.len()],
    total_seconds: f64,
    /// The confusion counts at earlier moments, oldest first.
    marks: VecDeque<Confusion>,
    model: String,
    models_loaded: u64,
    models_refused: u64,
    clients: usize,
    troubles: [Option<String>; 2],
    writing_since: Option<Instant>,
}

impl Metrics {
    pub fn new(deployment: &Deployment, outbox: Option<&Outbox>) -> Self {
        let metrics = Self {
            state: Arc::default(),
            outbox: outbox.cloned(),
        };
        metrics.change_model(deployment, 0);
        metrics
    }

    /// The events since the last call each took `latency`, from being read to being answered.
    pub fn publish(&self, counts: Counts, latency: Duration) {
        let state = &mut *lock(&self.state);
        let (events, seconds) = (counts.events - state.counts.events, latency.as_secs_f64());
        for (within, bound) in state.within.iter_mut().zip(BUCKETS) {
            *within += if seconds <= bound { events } else { 0 };
        }
        state.total_seconds += seconds * events as f64;
        (state.counts, state.writing_since) = (counts, None);

        let (confusion, marks) = (counts.tally.confusion, &mut state.marks);
        if truths(confusion) >= marks.back().map_or(0, |&mark| truths(mark)) + MARKS.1 {
            marks.push_back(confusion);
            if marks.len() > MARKS.0 + 1 {
                marks.pop_front();
            }
        }
    }

    pub fn change_model(&self, deployment: &Deployment, keys: usize) {
        let state = &mut *lock(&self.state);
        state.model.clone_from(&deployment.hash);
        state.models_loaded += 1;
        state.counts.keys = keys;
        state.marks = VecDeque::from([state.counts.tally.confusion]);
    }

    pub fn refuse_model(&self) {
        lock(&self.state).models_refused += 1;
    }

    pub fn set_clients(&self, clients: usize) {
        lock(&self.state).clients = clients;
    }

    pub fn start_writing(&self) {
        lock(&self.state).writing_since = Some(Instant::now());
    }

    pub fn set_trouble(&self, part: Part, trouble: Option<String>) {
        lock(&self.state).troubles[part as usize] = trouble;
    }

    /// Why events are not flowing, if they are not.
    pub fn trouble(&self) -> Option<String> {
        let state = lock(&self.state);
        let waited = state.writing_since.map(|since| since.elapsed());
        let stalled = waited.filter(|&waited| waited > LONGEST_HEALTHY_WRITE);
        let stalled =
            stalled.map(|w| format!("the output has not been read for {} s", w.as_secs()));
        state.troubles.iter().flatten().next().cloned().or(stalled)
    }

    pub fn text(&self) -> String {
        let state = lock(&self.state);
        let mut page = Page::default();
        state.write_events(&mut page);
        state.write_truths(&mut page);
        state.write_latency(&mut page);
        state.write_resources(&mut page);
        drop(state);

        let rules = self.outbox.iter().flat_map(Outbox::counts);
        let rules: Vec<_> = rules
            .map(|(rule, n)| (format!("rule=\"{rule}\""), n))
            .collect();
        page.counter(
            "notices_total",
            "Notices of each rule, by what became of them.",
        );
        for (rule, counts) in &rules {
            for (result, count) in [
                ("delivered", counts.delivered),
                ("undelivered", counts.undelivered),
                ("cooling_down", counts.cooling_down),
            ] {
                page.labelled(format_args!("{rule},result=\"{result}\""), count);
            }
        }
        page.counter(
            "delivery_failures_total",
            "Attempts at delivery that failed.",
        );
        for (rule, counts) in &rules {
            page.labelled(rule, counts.failures);
        }
        page.gauge("notices_waiting", "Notices that await delivery.");
        for (rule, counts) in &rules {
            page.labelled(rule, counts.waiting);
        }
        page.text
    }
}

impl State {
    fn write_events(&self, page: &mut Page) {
        let Counts { tally, .. } = self.counts;
        page.counter(
            "events_total",
            "Events read, late and ignored ones included.",
        )
        .value(self.counts.events);
        page.counter("skipped_events_total", "Events that were bad or late.")
            .labelled("reason=\"bad\"", self.counts.bad)
            .labelled("reason=\"late\"", self.counts.late);
        page.counter(
            "ignored_events_total",
            "Events left out by the model's own settings.",
        )
        .value(tally.ignored);
        page.counter(
            "unknown_symbols_total",
            "Events with a symbol that training never saw.",
        )
        .value(tally.unknown_symbols);
        page.counter("forecasts_total", "Forecasts made, whether printed or not.")
            .labelled("positive=\"true\"", tally.positives)
            .labelled("positive=\"false\"", tally.forecasts - tally.positives);
        page.counter("matches_total", "Matches.")
            .value(tally.matches);
    }

    fn write_truths(&self, page: &mut Page) {
        let all = self.counts.tally.confusion;
        let before = self.marks.front().copied().unwrap_or_default();
        let recent = Confusion {
            tp: all.tp - before.tp,
            fp: all.fp - before.fp,
            tn: all.tn - before.tn,
            fn_: all.fn_ - before.fn_,
        };
        page.counter("confusion_total", "Forecasts whose truth has arrived.")
            .labelled("outcome=\"tp\"", all.tp)
            .labelled("outcome=\"fp\"", all.fp)
            .labelled("outcome=\"tn\"", all.tn)
            .labelled("outcome=\"fn\"", all.fn_);
        page.gauge("mcc", "The MCC of all truths so far.")
            .value(all.mcc());
        page.gauge(
            "recent_mcc",
            "The MCC of the running model's latest truths.",
        )
        .value(recent.mcc());
    }

    fn write_latency(&self, page: &mut Page) {
        let (events, help) = (
            self.counts.events,
            "From reading an event to writing its output.",
        );
        page.family("latency_seconds", "histogram", help);
        for (within, bound) in self.within.iter().zip(BUCKETS) {
            page.sample(format_args!("_bucket{{le=\"{bound}\"}}"), within);
        }
        page.sample("_bucket{le=\"+Inf\"}", events)
            .sample("_sum", self.total_seconds)
            .sample("_count", events);
    }

    fn write_resources(&self, page: &mut Page) {
        page.gauge("keys", "Live keys.").value(self.counts.keys);
        page.counter(
            "forgotten_keys_total",
            "Keys that fell idle, or were one too many.",
        )
        .labelled("reason=\"expired\"", self.counts.tally.expired_keys)
        .labelled("reason=\"evicted\"", self.counts.tally.evicted_keys);
        page.gauge("clients", "Open TCP connections.")
            .value(self.clients);
        page.gauge(
            "model_info",
            "The running model, by the start of its file's BLAKE3 hash.",
        )
        .labelled(format_args!("hash=\"{}\"", self.model), 1);
        page.counter("models_total", "Model files, the first included.")
            .labelled("result=\"loaded\"", self.models_loaded)
            .labelled("result=\"refused\"", self.models_refused);
    }
}

fn truths(confusion: Confusion) -> u64 {
    confusion.tp + confusion.fp + confusion.tn + confusion.fn_
}

#[derive(Default)]
struct Page {
    text: String,
    /// The name of the family that samples are being added to.
    family: String,
}

impl Page {
    fn counter(&mut self, name: &str, help: &str) -> &mut Self {
        self.family(name, "counter", help)
    }

    fn gauge(&mut self, name: &str, help: &str) -> &mut Self {
        self.family(name, "gauge", help)
    }

    fn family(&mut self, name: &str, kind: &str, help: &str) -> &mut Self {
        self.family = format!("portent_{name}");
        let _ = writeln!(
            self.text,
            "# HELP {0} {help}\n# TYPE {0} {kind}",
            self.family
        );
        self
    }

    fn value(&mut self, value: impl Display) -> &mut Self {
        self.sample("", value)
    }

    fn labelled(&mut self, labels: impl Display, value: impl Display) -> &mut Self {
        self.sample(format_args!("{{{labels}}}"), value)
    }

    fn sample(&mut self, suffix: impl Display, value: impl Display) -> &mut Self {
        let _ = writeln!(self.text, "{}{suffix} {value}", self.family);
        self
    }
}
