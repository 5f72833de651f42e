//! Where the simulated vessels go: a rough chart of the roads of Brest, and each trade's habits.

use super::crowd::{DAY, HOUR, MINUTE};
use super::dice::Dice;

/// Kilometres east and north of the port.
#[derive(Clone, Copy)]
pub(super) struct Place(pub f64, pub f64);

impl Place {
    pub fn near(self, kilometres: f64, dice: &mut Dice) -> Self {
        let (east, north) = (dice.noise(kilometres), dice.noise(kilometres));
        Self(self.0 + east, self.1 + north)
    }
}

const QUAY: Place = Place(-0.6, -0.4);
const PIERHEAD: Place = Place(-0.7, -1.8);
const NARROWS: Place = Place(-6.2, -3.7);
const MOUTH: Place = Place(-10.7, -5.9);
const HEADLAND: Place = Place(-22.5, -8.5);
const OPEN_SEA: Place = Place(-36.0, -15.0);
const LE_CONQUET: Place = Place(-23.6, -2.6);
const CAMARET: Place = Place(-8.5, -10.9);
const LE_FRET: Place = Place(-1.8, -10.5);
const LANVEOC: Place = Place(2.6, -9.7);
const RIVER: Place = Place(12.0, -8.6);
const NORTH_LANE: Place = Place(-28.0, 8.0);
const SOUTH_LANE: Place = Place(-22.0, -32.0);
/// About 5 km from the port: a vessel that swings at anchor here drifts in and out of that ring.
const ANCHORAGE: Place = Place(-1.2, -4.95);
/// The way from the narrows to the river, which skirts that ring.
const FAIRWAY: Place = Place(-2.6, -5.2);
const INNER_GROUNDS: Place = Place(0.0, -7.2);
const OUTER_GROUNDS: Place = Place(-16.0, -10.0);

type Knots = f64;
type Seconds = i64;

#[derive(Clone, Copy)]
pub(super) enum Leg {
    Sail(Place, Knots),
    Fish(Place, Knots),
    Anchor(Seconds),
    Moor(Seconds),
    /// The transponder is off, or out of the receiver's range.
    Vanish(Seconds),
    /// Another vessel of the same trade comes into range here.
    Replace(Place),
}

#[derive(Clone, Copy)]
pub(super) enum Trade {
    /// Shuttles from the quay along a route, by day.
    Ferry(&'static [Place]),
    /// Fishes out of Brest, or else out of Camaret.
    Fishing {
        from_brest: bool,
    },
    Cargo,
    Passing,
}

const TO_LE_CONQUET: &[Place] = &[PIERHEAD, NARROWS, MOUTH, HEADLAND, LE_CONQUET];

/// Each trade, and how many vessels ply it at once.
pub(super) const FLEET: [(Trade, usize); 8] = [
    (Trade::Ferry(&[PIERHEAD, LE_FRET]), 2),
    (Trade::Ferry(&[PIERHEAD, LANVEOC]), 2),
    (Trade::Ferry(&[PIERHEAD, NARROWS, MOUTH, CAMARET]), 1),
    (Trade::Ferry(TO_LE_CONQUET), 1),
    (Trade::Fishing { from_brest: true }, 8),
    (Trade::Fishing { from_brest: false }, 4),
    (Trade::Cargo, 5),
    (Trade::Passing, 8),
];

impl Trade {
    pub fn home(self) -> Place {
        match self {
            Self::Ferry(_) | Self::Fishing { from_brest: true } => QUAY,
            Self::Fishing { from_brest: false } => CAMARET,
            Self::Cargo | Self::Passing => OPEN_SEA,
        }
    }

    /// The legs of the next voyage, in order.
    pub fn voyage(self, now: i64, dice: &mut Dice) -> Vec<Leg> {
        let mut voyage = Voyage {
            legs: Vec::new(),
            knots: 0.0,
            dice,
        };
        match self {
            Self::Ferry(route) => voyage.ferry(route, now),
            Self::Fishing { from_brest } => voyage.fishing(from_brest, now),
            Self::Cargo => voyage.cargo(),
            Self::Passing => voyage.passing(),
        }
        voyage.legs
    }
}

/// A voyage while its legs are being drawn.
struct Voyage<'a> {
    legs: Vec<Leg>,
    knots: f64,
    dice: &'a mut Dice,
}

impl Voyage<'_> {
    fn ferry(&mut self, route: &[Place], now: i64) {
        if !(6 * HOUR..20 * HOUR).contains(&(now % DAY)) {
            return self.sleep_until(6 * HOUR, now);
        }
        self.knots = self.dice.between(13.0, 19.0);
        self.sail(route);
        self.moor(8, 25);
        let back: Vec<Place> = route.iter().rev().skip(1).copied().collect();
        self.sail(&back);
        self.berth(QUAY, 10, 45);
    }

    fn fishing(&mut self, from_brest: bool, now: i64) {
        self.sleep_until(4 * HOUR, now);
        self.knots = self.dice.between(7.0, 10.0);
        let (grounds, mut route) = match (from_brest, self.dice.chance(0.5)) {
            (true, true) => (INNER_GROUNDS, vec![PIERHEAD]),
            (true, false) => (OUTER_GROUNDS, vec![PIERHEAD, NARROWS, MOUTH]),
            (false, true) => (INNER_GROUNDS, vec![MOUTH, NARROWS, FAIRWAY]),
            (false, false) => (OUTER_GROUNDS, vec![]),
        };
        self.sail(&route);
        self.sail(&[grounds]);
        for _ in 0..self.dice.whole(6, 16) {
            let to = grounds.near(1.2, self.dice);
            self.legs.push(Leg::Fish(to, self.dice.between(2.0, 4.0)));
        }
        route.reverse();
        self.sail(&route);
        self.berth(Trade::Fishing { from_brest }.home(), 30, 90);
    }

    fn cargo(&mut self) {
        self.appear(OPEN_SEA, 12 * HOUR);
        self.knots = self.dice.between(9.0, 14.0);
        self.sail(&[HEADLAND, MOUTH, NARROWS]);
        let waits = self.dice.chance(0.4);
        if waits {
            self.sail(&[ANCHORAGE]);
            self.legs.push(Leg::Anchor(self.dice.whole(HOUR, 8 * HOUR)));
        }
        // Some only shelter at the anchorage, and leave without calling.
        if !waits || self.dice.chance(0.7) {
            self.sail(&[PIERHEAD]);
            self.berth(QUAY, 3 * 60, 14 * 60);
            self.sail(&[PIERHEAD]);
        }
        self.sail(&[NARROWS, MOUTH, HEADLAND, OPEN_SEA]);
    }

    fn passing(&mut self) {
        let routes: [&[Place]; 3] = [
            &[NORTH_LANE, HEADLAND, SOUTH_LANE],
            &[
                OPEN_SEA,
                HEADLAND,
                MOUTH,
                NARROWS,
                FAIRWAY,
                INNER_GROUNDS,
                RIVER,
            ],
            &[CAMARET, MOUTH, NARROWS, FAIRWAY, LANVEOC],
        ];
        let mut route = self.dice.pick(&routes).to_vec();
        if self.dice.chance(0.5) {
            route.reverse();
        }
        self.appear(route[0], 8 * HOUR);
        self.knots = self.dice.between(5.0, 15.0);
        self.sail(&route[1..]);
    }

    fn sail(&mut self, route: &[Place]) {
        for waypoint in route {
            let to = waypoint.near(0.2, self.dice);
            self.legs.push(Leg::Sail(to, self.knots));
        }
    }

    fn berth(&mut self, quay: Place, shortest_minutes: i64, longest_minutes: i64) {
        let to = quay.near(0.1, self.dice);
        self.legs.push(Leg::Sail(to, self.knots.min(6.0)));
        self.moor(shortest_minutes, longest_minutes);
    }

    fn moor(&mut self, shortest_minutes: i64, longest_minutes: i64) {
        let seconds = self.dice.whole(shortest_minutes, longest_minutes) * MINUTE;
        self.legs.push(Leg::Moor(seconds));
    }

    fn sleep_until(&mut self, time_of_day: i64, now: i64) {
        let seconds = (time_of_day - now).rem_euclid(DAY) + self.dice.whole(0, 2 * HOUR);
        self.legs.push(Leg::Vanish(seconds));
    }

    fn appear(&mut self, place: Place, longest_wait: i64) {
        let wait = self.dice.whole(MINUTE, longest_wait);
        self.legs.push(Leg::Vanish(wait));
        self.legs.push(Leg::Replace(place.near(0.5, self.dice)));
    }
}
