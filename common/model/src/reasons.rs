//! Which values moved a forecast's probability most.

use portent_events::Value;
use portent_forecast::Context;
use serde::Serialize;

use crate::derive::Source;
use crate::scorer::Opinions;
use crate::{Markov, Predictor, Present};

const REASONS: usize = 3;

#[derive(Debug, Clone, PartialEq, Serialize)]
pub struct Reason {
    pub input: String,
    pub value: Value,
    /// How much lower the probability would be without this value's share; negative if higher.
    pub effect: f64,
}

impl Predictor {
    /// Of the latest forecast, the strongest first.
    pub fn reasons(&self, present: &Present) -> Vec<Reason> {
        if present.opinions.is_ruled_out {
            let free = Opinions {
                is_ruled_out: false,
                ..present.opinions
            };
            return vec![Reason {
                input: "the workflows and constraints".to_owned(),
                value: Value::Text("only a violation could bring a match".to_owned()),
                effect: -self.scorer.probability(free),
            }];
        }
        let mut reasons = self.reasons_of_trees(present);
        if let Some(markov) = &self.scorer.markov {
            reasons.extend(self.reasons_of_markov(markov, present));
        }
        reasons.sort_by(|a, b| b.effect.abs().total_cmp(&a.effect.abs()));
        reasons.truncate(REASONS);
        reasons
    }

    /// Each split on a tree's path moves the log-odds, and its input is credited with that.
    fn reasons_of_trees(&self, present: &Present) -> Vec<Reason> {
        let Some((forest, _)) = &self.scorer.trees else {
            return Vec::new();
        };
        let (values, opinions) = (present.known().inputs, present.opinions);
        let mut shares = vec![0.0; values.len()];
        forest.explain(values, &mut shares);
        let probability = self.scorer.probability(opinions);
        let effect = |share: f64| {
            let without = Opinions {
                log_odds_of_trees: opinions.log_odds_of_trees - share,
                ..opinions
            };
            probability - self.scorer.probability(without)
        };
        let mut effects = Vec::from_iter(shares.into_iter().map(effect).enumerate());
        effects.sort_by(|a, b| b.1.abs().total_cmp(&a.1.abs()));
        let reason = |(column, effect): (usize, f64)| Reason {
            input: self.names.input(&self.inputs[column]),
            value: self.names.value(&self.inputs[column], values[column]),
            effect,
        };
        let of_correction = (opinions.correction != 0.0).then(|| Reason {
            input: "correction for earlier errors in this sequence".to_owned(),
            value: Value::Number(opinions.correction),
            effect: effect(opinions.correction),
        });
        let strongest = effects.into_iter().take(REASONS).map(reason);
        strongest.chain(of_correction).collect()
    }

    /// The paper's model is told the state, then the symbol, then the earlier symbols, and each is
    /// credited with the change that it makes.
    fn reasons_of_markov(&self, markov: &Markov, present: &Present) -> [Reason; 3] {
        let (known, nothing) = (present.known(), Context::default());
        let probability = |context, state| {
            self.scorer.probability(Opinions {
                probability_of_markov: Some(markov.forecasts.probability(context, state)),
                ..present.opinions
            })
        };
        let at_start = probability(nothing, 0);
        let with_state = probability(nothing, known.state);
        let with_symbol = probability(self.advance(nothing, present.symbol), known.state);
        let with_all = probability(known.context, known.state);

        let symbol = |symbol: u16| self.names.category(Source::Symbol, symbol.into());
        let mut earlier = markov.forecasts.string(known.context);
        earlier.pop();
        let earlier = Vec::from_iter(earlier.into_iter().map(|s| symbol(s).to_string()));
        let reason = |input: &str, value, effect| Reason {
            input: input.to_owned(),
            value,
            effect,
        };
        [
            reason(
                "the automaton's state",
                Value::Number(known.state.into()),
                with_state - at_start,
            ),
            reason(
                "the present symbol",
                present.symbol.map_or(Value::Missing, symbol),
                with_symbol - with_state,
            ),
            reason(
                "the earlier symbols",
                match earlier.is_empty() {
                    true => Value::Missing,
                    false => Value::Text(earlier.join("; then ")),
                },
                with_all - with_symbol,
            ),
        ]
    }
}
