//! The `cards` scenario: each card has its own spending habits. Now and then a thief tries a card
//! with ever larger payments, and more often its holder goes on a spree that starts alike.
//!
//! With drift, thieves come to look as sprees did, and sprees as thieves did.

use super::crowd::{Actor, DAY, HOUR, MINUTE, Row};
use super::dice::Dice;

const CARDS: i64 = 2_000;

struct Category {
    name: &'static str,
    median_amount: f64,
    online_share: f64,
}

const fn category(name: &'static str, median_amount: f64, online_share: f64) -> Category {
    Category {
        name,
        median_amount,
        online_share,
    }
}

/// The everyday ones first, then those that thieves and sprees go for.
static CATEGORIES: [Category; 8] = [
    category("cafe", 6.0, 0.02),
    category("transport", 11.0, 0.3),
    category("groceries", 32.0, 0.1),
    category("restaurant", 38.0, 0.15),
    category("fuel", 52.0, 0.0),
    category("clothing", 60.0, 0.4),
    category("electronics", 120.0, 0.6),
    category("travel", 210.0, 0.85),
];
const EVERYDAY: usize = 5;

/// Payments in quick succession, most of them larger than the last.
struct Run {
    is_fraud: bool,
    payments_left: i64,
    amount: f64,
    growth: f64,
    mean_wait: f64,
}

impl Run {
    /// A thief tests the card with a trifle, and goes on until it is blocked.
    fn fraud(drift: f64, dice: &mut Dice) -> Self {
        Self {
            is_fraud: true,
            payments_left: dice.whole(6, 13),
            amount: dice.around(3.0 + 5.0 * drift, 0.8),
            growth: dice.between(1.25, 1.8),
            mean_wait: dice.around((4.0 + 8.0 * drift) * MINUTE as f64, 0.8),
        }
    }

    /// A spree, which breaks off before eight rises.
    fn decoy(drift: f64, dice: &mut Dice) -> Self {
        Self {
            is_fraud: false,
            payments_left: dice.whole(3, 7),
            amount: dice.around(8.0 - 5.0 * drift, 0.8),
            growth: dice.between(1.2, 1.7),
            mean_wait: dice.around((12.0 - 8.0 * drift) * MINUTE as f64, 0.8),
        }
    }
}

pub(super) struct Card {
    number: i64,
    /// How this holder's amounts compare with the usual ones.
    wealth: f64,
    mean_wait: f64,
    favourites: [&'static Category; 3],
    run: Option<Run>,
}

impl Actor for Card {
    const HEADER: &str = "t,card,amount,category,channel,is_fraud";

    fn everyone(dice: &mut Dice) -> Vec<Self> {
        let card = |number| Self {
            number,
            wealth: dice.around(1.0, 0.4),
            mean_wait: dice.around(10.0 * HOUR as f64, 0.5),
            favourites: [(); 3].map(|()| dice.pick(&CATEGORIES[..EVERYDAY])),
            run: None,
        };
        (100_001..=100_000 + CARDS).map(card).collect()
    }

    fn first_wait(&self, dice: &mut Dice) -> i64 {
        dice.wait(self.mean_wait) as i64
    }

    fn act(&mut self, now: i64, drift: f64, dice: &mut Dice, row: &mut Row<'_>) -> i64 {
        if self.run.is_none() {
            let is_asleep = !(7 * HOUR..23 * HOUR).contains(&(now % DAY)) && dice.chance(0.9);
            if dice.chance(0.002) {
                self.run = Some(Run::fraud(drift, dice));
            } else if is_asleep {
                return dice.wait(self.mean_wait) as i64;
            } else if dice.chance(0.012) {
                self.run = Some(Run::decoy(drift, dice));
            }
        }
        let is_fraud = self.run.as_ref().is_some_and(|run| run.is_fraud);
        let likeness_to_thief = match self.run {
            None => 0.0,
            Some(_) if is_fraud => 1.0 - drift,
            Some(_) => drift,
        };
        let (category, amount) = self.next_payment(dice);
        row.whole(now);
        row.whole(self.number);
        row.decimal(amount.max(0.5), 2);
        row.text(category.name);
        let usual = (1.0 - likeness_to_thief) * category.online_share;
        let is_online = dice.chance(usual + likeness_to_thief * 0.85);
        row.text(if is_online { "online" } else { "shop" });
        row.whole(is_fraud.into());
        self.run.take_if(|run| run.payments_left == 0);
        let run_wait = self.run.as_ref().map(|run| run.mean_wait);
        20 + dice.wait(run_wait.unwrap_or(self.mean_wait)) as i64
    }
}

impl Card {
    fn next_payment(&mut self, dice: &mut Dice) -> (&'static Category, f64) {
        if let Some(run) = &mut self.run {
            let amount = run.amount;
            run.amount *= dice.around(run.growth, 0.18);
            run.payments_left -= 1;
            return (dice.pick(&CATEGORIES[EVERYDAY..]), amount);
        }
        let category = match dice.chance(0.7) {
            true => *dice.pick(&self.favourites),
            false => dice.pick(&CATEGORIES),
        };
        let median = category.median_amount * self.wealth;
        (category, dice.around(median, 0.55))
    }
}
