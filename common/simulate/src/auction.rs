//! The `auction` scenario. Bidders enrol, and then each item is described, bid for, and sold after
//! three beats of the hammer without a bid. Bids thin out as the price nears what the item is worth.
//!
//! With drift, bidders come to wait for the last beat.

use super::crowd::{Actor, HOUR, MINUTE, Row};
use super::dice::Dice;

const HOUSES: i64 = 40;
const BEATS: i64 = 3;

#[derive(Clone, Copy, Default)]
enum Turn {
    #[default]
    Begin,
    Enrol,
    Describe,
    Offer,
    End,
}

/// It holds one auction after another.
#[derive(Default)]
pub(super) struct House {
    number: i64,
    auctions: i64,
    turn: Turn,
    enrolled: i64,
    /// How many items are still to come, with the one on offer.
    items: i64,
    price: f64,
    worth: f64,
    /// The bidder with the highest bid, counted from 1.
    leader: Option<i64>,
    beats: i64,
}

/// An event's kind, and its bidder and price if it has them.
type Happening = (&'static str, Option<i64>, Option<f64>);

impl House {
    fn offer(&mut self, drift: f64, dice: &mut Dice) -> Happening {
        let room = (1.0 - self.price / self.worth).max(0.0);
        let patience = drift * (self.beats - 1) as f64 * 0.3;
        let eagerness = 0.04 + room * (1.2 + patience + 0.05 * self.enrolled as f64);
        match self.leader {
            Some(_) if self.beats == BEATS => {
                self.turn = if self.items > 1 {
                    Turn::Describe
                } else {
                    Turn::End
                };
                ("sell", self.leader, Some(self.price))
            }
            Some(_) if !dice.chance(eagerness) => {
                self.beats += 1;
                ("beat", None, None)
            }
            leader => {
                let rival = leader.unwrap_or(0) + dice.whole(0, self.enrolled - 2);
                (self.leader, self.beats) = (Some(rival % self.enrolled + 1), 0);
                self.price += (self.price * dice.between(0.03, 0.15)).ceil();
                ("bid", self.leader, Some(self.price))
            }
        }
    }

    fn happen(&mut self, drift: f64, dice: &mut Dice) -> Happening {
        match self.turn {
            Turn::Begin => {
                (self.turn, self.enrolled) = (Turn::Enrol, 0);
                (self.auctions, self.items) = (self.auctions + 1, dice.whole(1, 5) + 1);
                ("begin", None, None)
            }
            Turn::Enrol => {
                self.enrolled += 1;
                if self.enrolled >= 2 && dice.chance(0.3) {
                    self.turn = Turn::Describe;
                }
                ("enrol", Some(self.enrolled), None)
            }
            Turn::Describe => {
                (self.turn, self.leader, self.items) = (Turn::Offer, None, self.items - 1);
                self.price = dice.around(100.0, 0.9).ceil();
                self.worth = self.price * dice.around(1.8, 0.3);
                ("item", None, Some(self.price))
            }
            Turn::Offer => self.offer(drift, dice),
            Turn::End => {
                self.turn = Turn::Begin;
                ("end", None, None)
            }
        }
    }
}

impl Actor for House {
    const HEADER: &str = "t,auction,kind,item,bidder,price";

    fn everyone(_: &mut Dice) -> Vec<Self> {
        let house = |number| Self {
            number,
            ..Self::default()
        };
        (1..=HOUSES).map(house).collect()
    }

    fn first_wait(&self, dice: &mut Dice) -> i64 {
        dice.whole(0, 4 * HOUR)
    }

    fn act(&mut self, now: i64, drift: f64, dice: &mut Dice, row: &mut Row<'_>) -> i64 {
        let has_item = matches!(self.turn, Turn::Describe | Turn::Offer);
        let (kind, bidder, price) = self.happen(drift, dice);
        row.whole(now);
        row.text(&format!("{}-{}", self.number, self.auctions));
        row.text(kind);
        for cell in [
            has_item.then_some(self.items),
            bidder,
            price.map(|it| it as i64),
        ] {
            match cell {
                Some(number) => row.whole(number),
                None => row.text(""),
            }
        }
        match self.turn {
            Turn::Begin => dice.whole(HOUR, 8 * HOUR),
            Turn::Enrol | Turn::Describe => dice.whole(10, 3 * MINUTE),
            Turn::Offer | Turn::End => dice.whole(2, 30),
        }
    }
}
