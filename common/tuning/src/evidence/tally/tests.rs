use portent_results::evidence::{Group, Judge};
use proptest::prelude::*;

use super::*;

const MINUTE: i64 = 60_000_000;

/// Each story is a key's. `+` is a positive forecast, `-` a negative one and `M` a match, a minute
/// apart.
fn tally(stories: &[&str], horizon: usize, delay: Option<i64>) -> Forecaster {
    let setup = Setup {
        threshold: 0.5,
        has_time: true,
        delay,
        stretch_length: 4,
    };
    let mut tally = Tally::new([None], setup);
    for (key, story) in (0..).zip(stories) {
        let moment = |(index, letter): (usize, char)| Moment {
            time: index as i64 * MINUTE,
            block: 0,
            is_match: letter == 'M',
            forecast: (letter != 'M').then(|| Judged {
                probability: f64::from(letter == '+'),
                is_true: story[index..].find('M').is_some_and(|wait| wait <= horizon),
                symbol: Some(0),
                paper: None,
            }),
        };
        tally.add(key, story.char_indices().map(moment));
    }
    let mut forecaster = Forecaster::default();
    tally.finish(&mut forecaster);
    forecaster
}

#[test]
fn a_warning_that_comes_too_early_is_a_false_alarm() {
    let found = tally(&["++---M++++MM-+"], 3, Some(0));
    let block = Block {
        fold: None,
        matches: 3,
        sudden_matches: 1,
        alarms: 3,
        false_alarms: 2,
    };
    assert_eq!(found.blocks, [block]);
    assert_eq!(
        found.leads,
        [Lead {
            fold: None,
            events: 3,
            seconds: Some(180.0),
            matches: 1
        }]
    );
}

#[test]
fn a_match_happened_lately_only_once_it_is_known() {
    let levels = |delay| {
        let levels = tally(&["-M-------------"], 3, delay).levels.into_iter();
        let lately = levels.filter(|level| level.judge == Judge::Lately);
        Vec::from_iter(lately.flat_map(|level| vec![level.level; level.not_followed as usize]))
    };
    assert_eq!(
        levels(Some(0)),
        [1, 2, 3, 4, 6, 6, 8, 8, 12, 12, 12, 12, 16]
    );
    assert_eq!(levels(Some(11 * MINUTE)), [12, 12, 16]);
    assert!(levels(None).is_empty());
}

#[test]
fn keys_are_resampled_unless_a_few_hold_most_of_the_events() {
    let groups = |stories: &[&str]| {
        let mut groups = Vec::from_iter(
            tally(stories, 1, None)
                .levels
                .iter()
                .map(|level| level.group),
        );
        groups.dedup();
        groups
    };
    assert_eq!(
        groups(&["-+"; 10]),
        Vec::from_iter((0..10).map(Group::Keys))
    );
    assert_eq!(groups(&["-+-+-+-+", "-+"]), [0, 1, 2].map(Group::Stretch));
}

proptest! {
    #![proptest_config(portent_testing::seeded!(256))]

    #[test]
    fn the_tally_follows_the_definitions(story in prop::collection::vec(prop::sample::select(&b"++--M"[..]), 0..40), horizon in 1..6usize) {
        let is_true = |at: usize| story[at + 1..].iter().take(horizon).any(|&letter| letter == b'M');
        let places: Vec<usize> = (0..story.len()).collect();
        let runs = places.split(|&at| story[at] != b'+').filter(|run| !run.is_empty());
        let false_alarms = runs.clone().filter(|run| !run.iter().any(|&at| is_true(at)));
        let lead = |&at: &usize| {
            let reach = (1..=horizon.min(at)).take_while(|back| story[at - back] != b'M');
            reach.filter(|back| story[at - back] == b'+').max()
        };
        let mut expected: Vec<usize> = places.iter().filter(|&&at| story[at] == b'M').filter_map(lead).collect();
        expected.sort_unstable();
        let followed = places.iter().filter(|&&at| story[at] != b'M' && is_true(at)).count() as u64;

        let Forecaster { blocks, forecasts, leads, levels, .. } = tally(&[str::from_utf8(&story).unwrap()], horizon, Some(0));
        prop_assert_eq!(blocks[0].false_alarms as usize, false_alarms.count());
        prop_assert_eq!(blocks[0].alarms as usize, runs.count());
        prop_assert_eq!(leads.iter().flat_map(|lead| vec![lead.events as usize; lead.matches as usize]).collect::<Vec<_>>(), expected);
        prop_assert_eq!(forecasts.iter().map(|alike| alike.followed).sum::<u64>(), followed);
        prop_assert_eq!(levels.iter().filter(|level| level.judge == Judge::Model).map(|level| level.followed).sum::<u64>(), followed);
    }
}
