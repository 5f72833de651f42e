//! How good the forecaster is, in the sentences that the page and the terminal both give.

use maud::{Markup, Render, html};
use portent_results::evidence::Judge;
use portent_results::holdout_gap;

use crate::numbers::Run;
use crate::numbers::baselines::Comparison;
use crate::numbers::usefulness::{FEWEST_MATCHES, Performance, Usefulness};
use crate::text::{counted, fact, score};

pub struct Verdict {
    pub opening: Sentence,
    pub comparisons: Vec<Sentence>,
    pub closing: Sentence,
}

/// Pieces of text, each with how the page marks it.
#[derive(Default)]
pub struct Sentence(Vec<(Mark, String)>);

enum Mark {
    Plain,
    Strong,
    Bad,
    /// With its name in `scripts/sql/`.
    Fact(String),
}

impl Verdict {
    pub fn of(usefulness: &Usefulness, run: &Run) -> Self {
        let (leading, validation) = (usefulness.leading(), &usefulness.validation);
        let mut opening = Sentence::default().mcc(leading);
        opening = opening.say(" An MCC of 1 is perfect, and 0 is guessing.");
        let mut closing = Sentence::default();
        closing = match &usefulness.holdout {
            None => closing.say("The search chose by this same figure, which flatters it. Set validation.holdout for one that is free of that choice."),
            Some(holdout) if holdout.matches == 0 => closing.say("The holdout has no match, so it says nothing."),
            Some(holdout) if !leading.is_holdout() => closing.mcc(holdout).say(" That is too few to judge by."),
            Some(holdout) if holdout_gap(validation.confusion.mcc(), holdout.confusion.mcc()) => {
                let warning = " The holdout’s is far lower: expect that on new data.";
                closing.mcc(validation).mark(Mark::Strong, warning)
            }
            Some(_) => closing.mcc(validation),
        };
        let compare = |comparison| Sentence::default().compare(leading, comparison, run);
        let mut comparisons: Vec<_> = leading.comparisons.iter().map(compare).collect();
        if leading.matches < FEWEST_MATCHES {
            comparisons = vec![
                Sentence::default()
                    .say("There are too few matches to compare it with any baseline."),
            ];
        }
        Self {
            opening,
            comparisons,
            closing,
        }
    }

    /// A line for each sentence.
    pub fn text(&self) -> String {
        let sentences = [&self.opening]
            .into_iter()
            .chain(&self.comparisons)
            .chain([&self.closing]);
        let lines =
            sentences.map(|sentence| String::from_iter(sentence.0.iter().map(|piece| &*piece.1)));
        Vec::from_iter(lines).join("\n")
    }
}

pub fn baseline_name(judge: Judge) -> &'static str {
    match judge {
        Judge::Model => "the model",
        Judge::Paper => "the paper’s model",
        Judge::Symbol => "the present symbol alone",
        Judge::Lately => "“it happened lately”",
    }
}

impl Sentence {
    fn mark(mut self, mark: Mark, text: impl Into<String>) -> Self {
        self.0.push((mark, text.into()));
        self
    }

    fn say(self, text: impl Into<String>) -> Self {
        self.mark(Mark::Plain, text)
    }

    fn mcc(self, part: &Performance) -> Self {
        let place = if part.is_holdout() {
            "On the holdout, which no search saw,"
        } else {
            "In cross-validation"
        };
        self.say(format!("{place} its MCC is "))
            .mark(
                Mark::Fact(format!("{}_mcc", part.part)),
                score(part.confusion.mcc()),
            )
            .say(format!(", with {}.", counted(part.matches, "match")))
    }

    fn compare(self, part: &Performance, with: &Comparison, run: &Run) -> Self {
        let named = |figure| Mark::Fact(format!("{}_{}_{figure}", part.part, with.judge.name()));
        let ends = with
            .interval
            .as_ref()
            .map(|interval| (interval.low, interval.high));
        // A rule can do worse than guessing on the holdout, and leading it then is no merit.
        let is_ahead = with.margin > 0.0 && part.confusion.mcc() > 0.0;
        let mut sentence = match ends {
            Some((low, _)) if is_ahead && low > 0.0 => {
                self.say("It ").mark(Mark::Strong, "beats").say(" ")
            }
            Some((_, high)) if high < 0.0 => {
                self.say("It is ").mark(Mark::Bad, "worse").say(" than ")
            }
            _ if is_ahead => self
                .say("It is ")
                .mark(Mark::Bad, "not clearly better")
                .say(" than "),
            _ => self
                .say("It is ")
                .mark(Mark::Bad, "no better")
                .say(" than "),
        };
        sentence = sentence
            .say(format!("{}, which has ", baseline_name(with.judge)))
            .mark(named("mcc"), score(with.confusion.mcc()));
        sentence = match ends {
            Some((low, high)) => sentence
                .say(" (95% interval of the difference: ")
                .mark(named("low"), score(low))
                .say(" to ")
                .mark(named("high"), score(high))
                .say(")."),
            None => sentence.say(" (the run’s record allows no interval)."),
        };
        if !is_ahead && !with.confusion.meets(run.min_precision()) {
            sentence = sentence.say(" That rule falls short of the precision asked for.");
        }
        if !is_ahead && run.alerts_per_day().is_some() {
            sentence = sentence.say(" That rule is not held to the alert budget.");
        }
        sentence
    }
}

impl Render for Sentence {
    fn render(&self) -> Markup {
        html! {
            @for (mark, text) in &self.0 {
                @match mark {
                    Mark::Plain => (text),
                    Mark::Strong => strong { (text) },
                    Mark::Bad => strong.bad { (text) },
                    Mark::Fact(name) => (fact(name, text.clone())),
                }
            }
        }
    }
}
