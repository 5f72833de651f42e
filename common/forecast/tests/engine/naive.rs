//! The model by definition: counts of every string, and a sum over every path.

use std::collections::{BTreeMap, BTreeSet};

use portent_forecast::{Step, Symbol, Training};

#[derive(Debug, Clone)]
pub struct Automaton {
    /// By symbol. One more, at the end, is for a symbol outside the alphabet.
    pub letters: Vec<u64>,
    pub next: Vec<Vec<u32>>,
    pub is_match: Vec<bool>,
}

impl Automaton {
    pub fn symbols(&self) -> usize {
        self.letters.len() - 1
    }

    pub fn after(&self, state: u32, symbol: Option<Symbol>) -> u32 {
        let letter = self.letters[symbol.map_or(self.symbols(), usize::from)];
        self.next[state as usize][letter as usize]
    }

    pub fn run(&self, symbols: &[Option<Symbol>]) -> Vec<Step> {
        let mut state = 0;
        let step = |&symbol| {
            state = self.after(state, symbol);
            Step {
                symbol,
                state,
                is_match: self.is_match[state as usize],
            }
        };
        symbols.iter().map(step).collect()
    }
}

pub struct Model {
    counts: BTreeMap<Vec<Symbol>, Vec<u64>>,
    symbols: usize,
    g: f64,
    pub candidates: usize,
    pub tree: BTreeSet<Vec<Symbol>>,
}

impl Model {
    pub fn train<'a>(
        sequences: impl Iterator<Item = &'a Vec<Option<Symbol>>>,
        symbols: usize,
        training: Training,
    ) -> Self {
        let mut counts: BTreeMap<Vec<Symbol>, Vec<u64>> = BTreeMap::new();
        for sequence in sequences {
            let sequence: Vec<Symbol> = sequence.iter().map(|symbol| symbol.unwrap()).collect();
            for (end, &symbol) in sequence.iter().enumerate() {
                for start in end.saturating_sub(training.max_order as usize)..=end {
                    let following = counts.entry(sequence[start..end].to_vec());
                    following.or_insert(vec![0; symbols])[usize::from(symbol)] += 1;
                }
            }
        }
        let g = training.gamma.min(1.0 / symbols as f64);
        let mut model = Self {
            counts,
            symbols,
            g,
            candidates: 0,
            tree: BTreeSet::from([vec![]]),
        };
        for string in model.counts.keys().filter(|string| !string.is_empty()) {
            if model.total(string) < training.p_min * model.total(&[]) {
                continue;
            }
            model.candidates += 1;
            let kept = (0..symbols).any(|symbol| {
                let probability = model.unsmoothed(string, symbol);
                let ratio = probability / model.unsmoothed(&string[1..], symbol);
                probability >= g && (ratio >= 1.05 || ratio <= 1.0 / 1.05)
            });
            if kept {
                model
                    .tree
                    .extend((0..string.len()).map(|start| string[start..].to_vec()));
            }
        }
        model
    }

    fn total(&self, string: &[Symbol]) -> f64 {
        self.counts[string].iter().sum::<u64>() as f64
    }

    fn unsmoothed(&self, string: &[Symbol], symbol: usize) -> f64 {
        self.counts[string][symbol] as f64 / self.total(string)
    }

    pub fn contexts(&self) -> usize {
        let prefixes = self
            .tree
            .iter()
            .flat_map(|s| (0..=s.len()).map(|end| &s[..end]));
        BTreeSet::from_iter(prefixes).len()
    }

    pub fn distribution(&self, history: &[Symbol]) -> Vec<f64> {
        let mut suffixes = (0..=history.len()).map(|start| &history[start..]);
        let longest = suffixes.find(|&suffix| self.tree.contains(suffix)).unwrap();
        let smoothed = |p: f64| p * (1.0 - self.symbols as f64 * self.g) + self.g;
        (0..self.symbols)
            .map(|symbol| smoothed(self.unsmoothed(longest, symbol)))
            .collect()
    }

    /// The probability that the first match is 1, 2, … events away.
    pub fn waiting_time(
        &self,
        automaton: &Automaton,
        history: &[Symbol],
        state: u32,
        horizon: usize,
    ) -> Vec<f64> {
        let mut waiting = vec![0.0; horizon];
        for (symbol, probability) in (0..).zip(self.distribution(history)) {
            let next = automaton.after(state, Some(symbol));
            if automaton.is_match[next as usize] {
                waiting[0] += probability;
            } else if horizon > 1 {
                let longer = [history, &[symbol]].concat();
                let later = self.waiting_time(automaton, &longer, next, horizon - 1);
                for (sum, later) in waiting[1..].iter_mut().zip(later) {
                    *sum += probability * later;
                }
            }
        }
        waiting
    }
}
