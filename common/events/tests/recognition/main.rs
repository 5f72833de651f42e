//! From rows to symbols and matches: worked examples, and random cases judged by a naive evaluator.

mod case;
mod dice;
mod examples;
mod inputs;
mod live;
mod memory;
mod naive;
mod names;
mod random;
mod streams;
mod workflows;

use std::path::Path;

use portent_events::internal::{self, Holdout, ReadOptions};
use portent_events::read::Reader;
use portent_events::{Dataset, Error, KeyState, Recogniser, Step, Symbol};
use tempfile::TempDir;

/// The tables of an experiment file that recognition depends on.
struct Tables(internal::Tables);

impl Tables {
    fn parse(text: &str) -> Self {
        Self(toml::from_str(text).unwrap_or_else(|error| panic!("{error}")))
    }

    fn compile(&self) -> Result<Recogniser, Error> {
        Ok(Recogniser::new(self.0.clone())?)
    }

    fn dataset(&self, folder: &Path) -> Result<Dataset, Error> {
        self.dataset_without(Holdout::None, folder)
    }

    fn dataset_without(&self, holdout: Holdout, folder: &Path) -> Result<Dataset, Error> {
        let options = ReadOptions {
            inputs: true,
            holdout,
            ..ReadOptions::default()
        };
        Dataset::read_with(&self.compile()?, folder, options)
    }

    /// Steps through the rows in file order, as a live stream would bring them. Every state is
    /// stored and loaded between two events.
    fn steps(&self, folder: &Path, alphabet: &[Symbol]) -> Vec<Step> {
        let recogniser = self.compile().unwrap();
        let reader = Reader {
            table: &self.0.data,
            folder,
            wanted: recogniser.columns(),
            progress: None,
        };
        let keep = |batches: &mut Vec<_>, batch| {
            batches.push(batch);
            Ok(())
        };
        let (batches, _) = reader.read(Vec::new, Ok, keep).unwrap();

        let mut stepper = recogniser.stepper(alphabet);
        let mut stored = std::collections::HashMap::new();
        let mut steps = Vec::new();
        for batch in &batches {
            for row in 0..batch.len() {
                let bytes = (stored.entry(batch.key(row)))
                    .or_insert_with(|| postcard::to_stdvec(&KeyState::default()).unwrap());
                let mut state = postcard::from_bytes(bytes).unwrap();
                assert!(stepper.fits(&state));
                steps.push(stepper.step(batch, row, &mut state));
                *bytes = postcard::to_stdvec(&state).unwrap();
            }
        }
        steps
    }
}

/// A folder with the files 0.csv, 1.csv and so on.
fn folder_of(files: &[impl AsRef<[u8]>]) -> TempDir {
    let folder = TempDir::new().unwrap();
    for (number, text) in files.iter().enumerate() {
        std::fs::write(folder.path().join(format!("{number}.csv")), text).unwrap();
    }
    folder
}

#[test]
fn the_reference_experiments_have_their_counts() {
    let Some(shared) = portent_testing::shared() else {
        return;
    };
    let folder = shared.join("reference");
    let text = |name: String| std::fs::read_to_string(folder.join(name)).unwrap();
    for name in ["brest", "cards", "sepsis", "suez"] {
        let dataset = Tables::parse(&text(format!("{name}.toml"))).dataset(&folder);
        let found = serde_json::to_value(dataset.unwrap().summary()).unwrap();
        let expected: serde_json::Value =
            serde_json::from_str(&text(format!("{name}.summary.json"))).unwrap();
        for count in ["events", "keys", "sequences", "symbols", "matches"] {
            assert_eq!(found[count], expected[count], "{count} of {name}");
        }
    }
}
