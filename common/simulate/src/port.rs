//! The `port` scenario: vessels follow their voyages, and a shore station hears most of their
//! position reports. The columns and their codes are those of the Brest data's `nari_dynamic.csv`.
//!
//! With drift, vessels come to halve their speed near the port.

use std::collections::VecDeque;
use std::iter::repeat_n;

use super::crowd::{Actor, HOUR, MINUTE, Row};
use super::dice::Dice;
use super::voyages::{FLEET, Leg, Place, Trade};

const PORT_LON: f64 = -4.4753;
const PORT_LAT: f64 = 48.38273;
const KM_PER_DEGREE_LON: f64 = 73.85;
const KM_PER_DEGREE_LAT: f64 = 111.195;
const SLOW_ZONE_KM: f64 = 8.0;
const KM_PER_MINUTE_AT_ONE_KNOT: f64 = 1.852 / 60.0;

// Navigational statuses, and the values that stand for "not available", as AIS defines them.
const UNDER_WAY: i64 = 0;
const AT_ANCHOR: i64 = 1;
const MOORED: i64 = 5;
const FISHING: i64 = 7;
const NO_RATE_OF_TURN: i64 = -127;
const NO_HEADING: i64 = 511;

pub(super) struct Vessel {
    trade: Trade,
    mmsi: i64,
    has_compass: bool,
    legs: VecDeque<Leg>,
    place: Place,
    knots: f64,
    course: f64,
    /// The bearing from the anchor, in radians.
    swing: f64,
    unheard_until: i64,
}

impl Actor for Vessel {
    const HEADER: &str = "sourcemmsi,navigationalstatus,rateofturn,speedoverground,\
                          courseoverground,trueheading,lon,lat,t";

    fn everyone(dice: &mut Dice) -> Vec<Self> {
        let trades = FLEET
            .into_iter()
            .flat_map(|(trade, count)| repeat_n(trade, count));
        trades.map(|trade| Self::new(trade, dice)).collect()
    }

    fn first_wait(&self, dice: &mut Dice) -> i64 {
        dice.whole(0, MINUTE)
    }

    fn act(&mut self, now: i64, drift: f64, dice: &mut Dice, row: &mut Row<'_>) -> i64 {
        let Some(leg) = self.legs.pop_front() else {
            self.legs = self.trade.voyage(now, dice).into();
            return 0;
        };
        let old_course = self.course;
        let mut wait = MINUTE + dice.whole(-1, 2);
        let (status, position) = match leg {
            Leg::Vanish(seconds) => return seconds,
            Leg::Replace(place) => {
                (self.mmsi, self.place) = (new_mmsi(dice), place);
                return 0;
            }
            Leg::Sail(to, knots) | Leg::Fish(to, knots) => {
                let is_near = libm::hypot(self.place.0, self.place.1) < SLOW_ZONE_KM;
                let knots = knots * (1.0 - 0.5 * drift * f64::from(is_near));
                if !self.steer(to, knots, dice) {
                    self.legs.push_front(leg);
                }
                let is_fishing = matches!(leg, Leg::Fish(..));
                (if is_fishing { FISHING } else { UNDER_WAY }, self.place)
            }
            Leg::Anchor(seconds) => {
                if seconds > wait {
                    self.legs.push_front(Leg::Anchor(seconds - wait));
                }
                (AT_ANCHOR, self.swing_at_anchor(dice))
            }
            Leg::Moor(seconds) => {
                // A moored vessel reports a third as often.
                wait *= 3;
                if seconds > wait {
                    self.legs.push_front(Leg::Moor(seconds - wait));
                }
                self.knots = 0.0;
                (MOORED, self.place)
            }
        };
        if self.is_heard(now, dice) {
            let turn = (self.course - old_course + 540.0) % 360.0 - 180.0;
            self.report(status, turn, position, dice, row);
            row.whole(now);
        }
        wait
    }
}

impl Vessel {
    fn new(trade: Trade, dice: &mut Dice) -> Self {
        Self {
            trade,
            mmsi: new_mmsi(dice),
            has_compass: !matches!(trade, Trade::Fishing { .. }) && dice.chance(0.8),
            legs: VecDeque::new(),
            place: trade.home(),
            knots: 0.0,
            course: 0.0,
            swing: 0.0,
            unheard_until: 0,
        }
    }

    /// Sails for a minute, and says whether the vessel has arrived.
    fn steer(&mut self, to: Place, knots: f64, dice: &mut Dice) -> bool {
        self.knots += 0.5 * (knots - self.knots) + dice.noise(0.03 * knots);
        let (east, north) = (to.0 - self.place.0, to.1 - self.place.1);
        let distance = (east * east + north * north).sqrt();
        let reach = self.knots * KM_PER_MINUTE_AT_ONE_KNOT;
        if distance <= reach {
            self.place = to;
            return true;
        }
        // Wind, tide and the helm push the vessel a little off its line.
        let aside = dice.noise(0.08);
        let (east, north) = (east + aside * north, north - aside * east);
        self.place.0 += east * reach / distance;
        self.place.1 += north * reach / distance;
        self.course = (libm::atan2(east, north).to_degrees() + 360.0) % 360.0;
        false
    }

    fn swing_at_anchor(&mut self, dice: &mut Dice) -> Place {
        const CABLE_KM: f64 = 0.12;
        self.swing += dice.noise(0.12);
        self.knots = dice.between(0.0, 0.3);
        let (east, north) = libm::sincos(self.swing);
        Place(
            self.place.0 + CABLE_KM * east,
            self.place.1 + CABLE_KM * north,
        )
    }

    /// Single reports are lost, more often far out, and now and then reception fails for a while.
    fn is_heard(&mut self, now: i64, dice: &mut Dice) -> bool {
        if dice.chance(0.001) {
            self.unheard_until = now + dice.whole(5 * MINUTE, HOUR);
        }
        let loss = if self.place.0 < -20.0 { 0.15 } else { 0.02 };
        now >= self.unheard_until && !dice.chance(loss)
    }

    fn report(&self, status: i64, turn: f64, position: Place, dice: &mut Dice, row: &mut Row<'_>) {
        let error_km = if dice.chance(0.001) { 0.5 } else { 0.008 };
        let (turn, heading) = match self.has_compass {
            true => (
                (turn as i64).clamp(-126, 126),
                (self.course + 360.0 + dice.noise(2.0)) as i64 % 360,
            ),
            false => (NO_RATE_OF_TURN, NO_HEADING),
        };
        row.whole(self.mmsi);
        row.whole(status);
        row.whole(turn);
        row.decimal(self.knots, 1);
        row.decimal(self.course.min(359.9), 1);
        row.whole(heading);
        let Place(east, north) = position.near(error_km, dice);
        row.decimal(PORT_LON + east / KM_PER_DEGREE_LON, 6);
        row.decimal(PORT_LAT + north / KM_PER_DEGREE_LAT, 6);
    }
}

/// No country has the prefix 100, so no real vessel has one of these numbers.
fn new_mmsi(dice: &mut Dice) -> i64 {
    dice.whole(100_000_000, 100_999_999)
}
