//! A run's studies, with all their searches numbered from 0 in the order of the file.
//!
//! There may be millions of searches, so each is made from its number when it is needed.

use std::ops::{Deref, Range};

use foldhash::HashSet;
use portent_failure::Failure;
use portent_pattern::Problem;
use portent_results::tables::SearchLabel;
use portent_search::{MAX_TRIALS, Plan, Space};
use serde::Serialize;

use super::study::{Study, StudyTable, Surroundings};
use super::{problem_in, suggestion};

#[derive(Serialize)]
#[serde(transparent)]
pub struct Studies {
    studies: Vec<Study>,
    /// The numbers of each study's searches.
    #[serde(skip)]
    searches: Vec<Range<usize>>,
}

impl Studies {
    pub(super) fn check(tables: Vec<StudyTable>, around: Surroundings) -> Result<Self, Problem> {
        if tables.is_empty() {
            return Err(Problem::new(&["study"], "the list of studies is empty")
                .help("remove it, for one `auto` study"));
        }
        let (mut studies, mut names, mut room) = (Vec::new(), HashSet::default(), MAX_TRIALS);
        for (index, table) in tables.into_iter().enumerate() {
            let index = index.to_string();
            let study = Study::check(table, around, room)
                .map_err(|invalid| problem_in(&["study", &index], invalid))?;
            if !names.insert(study.name().to_owned()) {
                let message = format!("two studies are named `{}`", study.name());
                return Err(Problem::new(&["study", &index, "name"], message)
                    .help("give each study its own `name`"));
            }
            room -= study.trials();
            studies.push(study);
        }
        Ok(Self::numbered(studies))
    }

    /// One search by `auto`, with a budget that has been checked.
    pub(crate) fn auto(space: &Space, seed: u64, budget: u64) -> Self {
        Self::numbered(vec![
            Study::auto(space, seed, budget).expect("the budget is in range"),
        ])
    }

    fn numbered(studies: Vec<Study>) -> Self {
        let mut end = 0;
        let searches = studies.iter().map(|study| {
            end += study.searches();
            end - study.searches()..end
        });
        Self {
            searches: searches.collect(),
            studies,
        }
    }

    /// Drops all but the named studies. With no names, all stay.
    pub fn keep(&mut self, names: &[String]) -> Result<(), Failure> {
        let known: Vec<&str> = self.iter().map(Study::name).collect();
        if let Some(unknown) = names.iter().find(|name| !known.contains(&name.as_str())) {
            let failure = Failure::input(format_args!("--study: no study is named `{unknown}`"));
            return Err(failure.help(suggestion(unknown, &known)));
        }
        let is_kept =
            |study: &Study| names.is_empty() || names.iter().any(|name| name == study.name());
        *self = Self::numbered(self.studies.drain(..).filter(is_kept).collect());
        Ok(())
    }

    /// How many searches there are.
    pub fn searches(&self) -> usize {
        self.searches.last().map_or(0, |searches| searches.end)
    }

    /// The index of the study that a search belongs to.
    pub(crate) fn index_of(&self, search: usize) -> usize {
        self.searches
            .partition_point(|searches| searches.end <= search)
    }

    /// The numbers of the searches that are guided, or of those that are not.
    pub(crate) fn numbers(&self, are_guided: bool) -> impl Iterator<Item = usize> {
        let studies = self.iter().zip(&self.searches);
        let chosen = studies.filter(move |(study, _)| study.is_guided() == are_guided);
        chosen.flat_map(|(_, searches)| searches.clone())
    }

    pub(crate) fn plan(&self, search: usize) -> Plan {
        let index = self.index_of(search);
        self.studies[index].plan(search - self.searches[index].start)
    }

    pub(crate) fn labels(&self) -> impl Iterator<Item = SearchLabel> {
        self.iter()
            .flat_map(|study| (0..study.searches()).map(|index| study.label(index)))
    }
}

impl Deref for Studies {
    type Target = [Study];

    fn deref(&self) -> &[Study] {
        &self.studies
    }
}
