//! A backtest adapts a store of its own to all the data, and then scores each period.

use std::ops::Range;
use std::path::{Path, PathBuf};

use jiff::Timestamp;
use portent_events::format_time;
use portent_failure::{Cause, Failure};
use portent_model::train::{Truths, hindcast};
use portent_model::{Forecast, ModelFile};
use portent_results::adaptation::{Action, Decision};
use portent_results::backtest::{self, Backtest, Period};
use portent_results::journal::Lock;
use portent_results::store::Store;
use portent_results::{Manifest, folder, parquet};
use serde_json::json;

use super::adapter::Adapter;
use super::periods::Periods;
use super::shift::shifts;
use crate::machine::Machine;
use crate::{Data, Experiment, Observer, Options};

pub struct Backtested {
    pub folder: PathBuf,
    pub backtest: Backtest,
}

/// Replays the data into `out`, or else into a new folder `results/<name>/<time>`. If `out` holds
/// a backtest of the same experiment and data, it goes on from that one's last decision.
pub fn backtest(
    mut experiment: Experiment,
    out: Option<&Path>,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Backtested, Failure> {
    experiment.adapt_table()?;
    experiment.validation.holdout = 0.0;
    if let Some((folder, begun)) = out.zip(out.map(Backtest::read).transpose()?.flatten())
        && begun.experiment == json!(experiment)
    {
        return go_on(&experiment, folder, begun, options, observer);
    }
    out.map_or(Ok(()), folder::check_free)?;
    let machine = Machine::new(options, observer)?;
    experiment.warn(observer);
    let adapter = Adapter::new(&experiment, &machine)?;
    adapter.check_length()?;
    machine.begin_writing()?;
    let claim = folder::claim(out, &experiment.name, Timestamp::now())?;
    let begun = Backtest {
        format: Backtest::FORMAT,
        version: Manifest::VERSION.to_owned(),
        experiment: json!(experiment),
        experiment_folder: experiment.folder.to_string_lossy().into_owned(),
        data_hash: adapter.timeline.dataset.reading.hash.clone(),
        periods: Vec::new(),
    };
    begun.write(&claim.folder)?;
    adapter.complete(&claim.folder, begun)
}

/// Goes on with the backtest in a folder.
pub fn resume_backtest(
    folder: &Path,
    begun: Backtest,
    data: Data,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Backtested, Failure> {
    let experiment = Experiment::stored(begun.experiment.clone(), &begun.experiment_folder, &data)?;
    go_on(&experiment, folder, begun, options, observer)
}

fn go_on(
    experiment: &Experiment,
    folder: &Path,
    begun: Backtest,
    options: &Options,
    observer: &dyn Observer,
) -> Result<Backtested, Failure> {
    let _lock = Lock::take(folder)?;
    let machine = Machine::new(options, observer)?;
    let adapter = Adapter::new(experiment, &machine)?;
    if adapter.timeline.dataset.reading.hash != begun.data_hash {
        return Err(
            Failure::input("the data has changed since this backtest began")
                .about(folder.display())
                .help("give the original data with --data, or choose another folder with --out"),
        );
    }
    machine.begin_writing()?;
    adapter.complete(folder, begun)
}

impl Adapter<'_> {
    /// The periods, and the times of the first and the last event.
    fn calendar(&self) -> (Periods, i64, i64) {
        let events = &self.timeline.dataset.events;
        let (first, last) = (events[0].time, events[events.len() - 1].time);
        (Periods::new(&self.table, first), first, last)
    }

    fn check_length(&self) -> Result<(), Failure> {
        let (periods, first, last) = self.calendar();
        let start = periods.end_after(first);
        let all = periods.between(start, last);
        if all
            .map_err(|problem| self.experiment.blame(&problem))?
            .is_empty()
        {
            let [first, last] = [first, last].map(format_time);
            let cause =
                format!("the data, from {first} to {last}, ends before the first model is due");
            return Err(
                Failure::input(cause).help("shorten `start`, `train_on` or `every` in [adapt]")
            );
        }
        Ok(())
    }

    fn complete(&self, folder: &Path, mut backtest: Backtest) -> Result<Backtested, Failure> {
        let resumable = |failure: Failure| match failure.cause() {
            Cause::Input => failure,
            _ => failure.help(format_args!(
                "go on with `{}`",
                folder::resume_command(folder)
            )),
        };
        let dataset = &self.timeline.dataset;
        (dataset.reading.notes.iter())
            .for_each(|note| self.machine.observer.warning(Failure::input(note)));
        let store = Store::create(&folder.join(folder::STORE))?;
        self.catch_up(&store).map_err(resumable)?;
        let score = || self.score(&store, &folder.join(folder::PREDICTIONS));
        backtest.periods = self.machine.pool.install(score)?;
        parquet::write(&folder.join(folder::PERIODS), &backtest.periods).map_err(resumable)?;
        backtest.write(folder).map_err(resumable)?;
        if !self.machine.options.no_report {
            portent_report::render(folder).map_err(resumable)?;
        }
        let folder = folder.to_owned();
        Ok(Backtested { folder, backtest })
    }

    /// Scores each period in which a model ran, and writes its forecasts.
    fn score(&self, store: &Store, predictions: &Path) -> Result<Vec<Period>, Failure> {
        let decisions = (store.index()?.adaptation).map_or(Vec::new(), |it| it.decisions);
        let Some((began, first)) = decisions.iter().find_map(|it| Some((it.at, it.version?)))
        else {
            let reason = decisions.last().map_or("", |last| &last.reason);
            return Err(Failure::run(format_args!(
                "no period gave a model. In the last, {reason}"
            )));
        };
        let model = |version| ModelFile::from_json(&store.model(version)?);
        let (timeline, (periods, _, last)) = (&self.timeline, self.calendar());
        let (dataset, first_model) = (&timeline.dataset, model(first)?);
        let truths = Truths::of_stream(dataset);
        let counts = |event: usize| truths.is_true(event).is_some();
        let from = timeline.ranks(began..began).start;
        let left_alone = hindcast(&first_model, (dataset, &truths), |at| {
            at >= from && counts(at)
        })?;
        let trained_on = first_model.span.and_then(|span| span.times());
        let trained_on = trained_on.map_or(0..0, |times| timeline.ranks(times));

        let (mut scored, mut table) = (Vec::new(), parquet::Writer::create(predictions)?);
        let all = periods.between(began, last);
        for times in all.map_err(|problem| self.experiment.blame(&problem))? {
            let ranks = timeline.ranks(times.clone());
            let mut period = period(&decisions, periods.number_at(times.start), &times, last);
            period.shifts = shifts(dataset, trained_on.clone(), ranks.clone());
            let place = |rank| left_alone.partition_point(|&(event, _)| event < rank);
            let left_alone = &left_alone[place(ranks.start)..place(ranks.end)];
            let adapted = match period.version == first || left_alone.is_empty() {
                true => left_alone.to_vec(),
                false => self.forecast(&model(period.version)?, times, counts)?,
            };
            for (&(rank, alone), (_, forecast)) in left_alone.iter().zip(adapted) {
                let (event, truth) = (&dataset.events[rank], truths.is_true(rank) == Some(true));
                period.adapted.record(forecast.positive, truth);
                period.left_alone.record(alone.positive, truth);
                table.push(backtest::Forecast {
                    event: rank as u64,
                    key: dataset.key_of(event),
                    time: event.time,
                    period: period.period,
                    probability: forecast.probability,
                    positive: forecast.positive,
                    truth,
                    static_positive: alone.positive,
                })?;
            }
            scored.push(period);
        }
        table.finish().map(|()| scored)
    }

    /// A model's forecasts at these times, for the events of the whole dataset that count.
    fn forecast(
        &self,
        model: &ModelFile,
        times: Range<i64>,
        counts: impl Fn(usize) -> bool + Sync,
    ) -> Result<Vec<(usize, Forecast)>, Failure> {
        let first = self.timeline.ranks(times.clone()).start;
        let excerpt = self.timeline.excerpt(times);
        let lead_in = excerpt.lead_in();
        let is_wanted = |event| event >= lead_in && counts(first + event - lead_in);
        hindcast(model, (&excerpt, &Truths::of_stream(&excerpt)), is_wanted)
    }
}

/// A period with its version and its decision, and no forecasts yet.
fn period(decisions: &[Decision], number: u64, times: &Range<i64>, last_event: i64) -> Period {
    let (before, after) = decisions.split_at(decisions.partition_point(|it| it.at <= times.start));
    let (action, reason) = match after.first().filter(|next| next.at == times.end) {
        Some(decision) => (decision.action, &*decision.reason),
        None if last_event < times.end => (Action::Keep, "the data ends in this period"),
        None => (
            Action::Keep,
            "too few matches to judge by: there are no events",
        ),
    };
    Period {
        period: number,
        start: times.start,
        end: times.end,
        version: before.last().and_then(|it| it.version).unwrap_or_default(),
        action,
        reason: reason.to_owned(),
        adapted: Default::default(),
        left_alone: Default::default(),
        shifts: Vec::new(),
    }
}
