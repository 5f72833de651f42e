//! The name, help and labels of each metric.

use std::fmt::{self, Debug};

use portent_live::lock;
use portent_model::Deployment;
use prometheus_client::collector::Collector;
use prometheus_client::encoding::{DescriptorEncoder, NoLabelSet, prometheus_text};
use prometheus_client::metrics::MetricType;
use prometheus_client::registry::Registry;

use super::{BUCKETS, Metrics, ModelCounts, State};
use crate::rules::Outbox;

pub fn text(metrics: Metrics) -> String {
    let (mut registry, mut text) = (Registry::with_prefix("portent"), String::new());
    registry.register_collector(Box::new(metrics));
    prometheus_text::encode(&mut text, &registry).expect("writing to memory cannot fail");
    text
}

impl Collector for Metrics {
    fn encode(&self, encoder: DescriptorEncoder) -> fmt::Result {
        let mut page = Page(encoder);
        let state = lock(&self.state);
        page.stream(&state)?;
        page.models(&state)?;
        drop(state);
        page.rules(self.outbox.as_ref())
    }
}

impl Debug for Metrics {
    fn fmt(&self, formatter: &mut fmt::Formatter) -> fmt::Result {
        formatter.write_str("Metrics")
    }
}

type Labels<'a> = Vec<(&'a str, &'a str)>;

fn plain<T>(value: T) -> [(Labels<'static>, T); 1] {
    [(Vec::new(), value)]
}

fn by<'a, T>(
    label: &'a str,
    values: impl IntoIterator<Item = (&'a str, T)>,
) -> impl Iterator<Item = (Labels<'a>, T)> {
    (values.into_iter()).map(move |(text, value)| (vec![(label, text)], value))
}

/// The samples of each model. Where there are several, these have the label `model`.
fn each<'a, T, Samples: IntoIterator<Item = (Labels<'a>, T)>>(
    state: &'a State,
    samples: impl Fn(&'a Deployment, &ModelCounts) -> Samples,
) -> Vec<(Labels<'a>, T)> {
    let mut all = Vec::new();
    for (model, counts) in state.models.iter().zip(&state.counts.models) {
        for (mut labels, value) in samples(model, counts) {
            labels.extend((state.models.len() > 1).then_some(("model", &*model.model.name)));
            all.push((labels, value));
        }
    }
    all
}

struct Page<'a>(DescriptorEncoder<'a>);

impl Page<'_> {
    fn stream(&mut self, state: &State) -> fmt::Result {
        let counts = &state.counts;
        let help = "Events read, late and ignored ones included.";
        self.counter("events", help, plain(counts.events))?;
        let skipped = [
            ("bad", counts.bad),
            ("late", counts.late()),
            ("deleted", counts.deleted),
        ];
        let help = "Events that were bad, late, or deleted unread.";
        self.counter("skipped_events", help, by("reason", skipped))?;

        let help = "From reading an event to writing its output.";
        let buckets = Vec::from_iter(BUCKETS.into_iter().zip(state.in_bucket));
        (self
            .0
            .encode_descriptor("latency_seconds", help, None, MetricType::Histogram)?)
        .encode_histogram::<NoLabelSet>(state.total_seconds, counts.events, &buckets, None)?;

        let clients = state.clients as f64;
        self.gauge("clients", "Open TCP connections.", plain(clients))?;
        let files = [
            ("loaded", state.models_loaded),
            ("refused", state.models_refused),
        ];
        let help = "Model files, the first included.";
        self.counter("models", help, by("result", files))
    }

    fn models(&mut self, state: &State) -> fmt::Result {
        let help = "Events left out by the model's own settings.";
        self.counter(
            "ignored_events",
            help,
            each(state, |_, m| plain(m.tally.ignored)),
        )?;
        let help = "Events that broke a workflow or a constraint, once for each.";
        self.counter(
            "violations",
            help,
            each(state, |_, m| plain(m.tally.violations)),
        )?;
        let help = "Partial matches and instances of workflows that were over their limits.";
        self.counter(
            "dropped_partial_matches",
            help,
            each(state, |_, m| plain(m.tally.dropped)),
        )?;
        let help = "Events with a symbol that training never saw.";
        self.counter(
            "unknown_symbols",
            help,
            each(state, |_, m| plain(m.tally.unknown_symbols)),
        )?;
        let made = each(state, |_, &ModelCounts { tally, .. }| {
            let negatives = tally.forecasts - tally.positives;
            by(
                "positive",
                [("true", tally.positives), ("false", negatives)],
            )
        });
        self.counter("forecasts", "Forecasts made, whether printed or not.", made)?;
        self.counter(
            "matches",
            "Matches.",
            each(state, |_, m| plain(m.tally.matches)),
        )?;

        let outcomes = each(state, |_, model| {
            let all = model.tally.confusion;
            by(
                "outcome",
                [
                    ("tp", all.tp),
                    ("fp", all.fp),
                    ("tn", all.tn),
                    ("fn", all.fn_),
                ],
            )
        });
        self.counter("confusion", "Forecasts whose truth has arrived.", outcomes)?;
        let help = "The MCC of all truths so far.";
        self.gauge(
            "mcc",
            help,
            each(state, |_, m| plain(m.tally.confusion.mcc())),
        )?;
        let help = "The MCC of the running model's latest truths.";
        self.gauge(
            "recent_mcc",
            help,
            each(state, |_, m| plain(m.recent.mcc())),
        )?;

        self.gauge(
            "keys",
            "Live keys.",
            each(state, |_, m| plain(m.keys as f64)),
        )?;
        let forgotten = each(state, |_, &ModelCounts { tally, .. }| {
            by(
                "reason",
                [
                    ("expired", tally.expired_keys),
                    ("evicted", tally.evicted_keys),
                ],
            )
        });
        self.counter(
            "forgotten_keys",
            "Keys that fell idle, or were one too many.",
            forgotten,
        )?;
        let help = "The running model, by the start of its file's BLAKE3 hash.";
        self.gauge(
            "model_info",
            help,
            each(state, |model, _| by("hash", [(&*model.hash, 1.0)])),
        )
    }

    fn rules(&mut self, outbox: Option<&Outbox>) -> fmt::Result {
        let rules: Vec<_> = outbox.into_iter().flat_map(Outbox::counts).collect();
        let notices = rules.iter().flat_map(|&(rule, counts)| {
            let results = [
                ("delivered", counts.delivered),
                ("undelivered", counts.undelivered),
                ("cooling_down", counts.cooling_down),
            ];
            results.map(|(result, count)| (vec![("rule", rule), ("result", result)], count))
        });
        let help = "Notices of each rule, by what became of them.";
        self.counter("notices", help, notices)?;
        let failures = rules.iter().map(|&(rule, counts)| (rule, counts.failures));
        let help = "Attempts at delivery that failed.";
        self.counter("delivery_failures", help, by("rule", failures))?;
        let waiting = rules.iter().map(|&(rule, n)| (rule, n.waiting as f64));
        let help = "Notices that await delivery.";
        self.gauge("notices_waiting", help, by("rule", waiting))
    }

    /// The encoder adds `_total` to the name.
    fn counter<'a>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels<'a>, u64)>,
    ) -> fmt::Result {
        let mut family = (self.0).encode_descriptor(name, help, None, MetricType::Counter)?;
        samples.into_iter().try_for_each(|(labels, count)| {
            (family.encode_family(&labels)?).encode_counter::<NoLabelSet, _, u64>(&count, None)
        })
    }

    fn gauge<'a>(
        &mut self,
        name: &str,
        help: &str,
        samples: impl IntoIterator<Item = (Labels<'a>, f64)>,
    ) -> fmt::Result {
        let mut family = (self.0).encode_descriptor(name, help, None, MetricType::Gauge)?;
        (samples.into_iter())
            .try_for_each(|(labels, value)| family.encode_family(&labels)?.encode_gauge(&value))
    }
}
