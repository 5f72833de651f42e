//! The functions of the language, and what each accepts.

use std::ops::RangeInclusive;

use super::Checker;
use super::arguments::Call;
use super::operation::{AreaQuestion, Operation, Question, Statistic};
use crate::syntax::{Excerpt, Tree};
use crate::{Problem, Type, nearest};

struct Function {
    /// Starts with the name.
    usage: &'static str,
    arguments: RangeInclusive<usize>,
    build: fn(&mut Call) -> Result<Operation, Problem>,
}

const MANY: usize = usize::MAX;

static FUNCTIONS: &[Function] = &[
    function("prev(x) or prev(x, n)", 1..=2, |call| {
        Ok(Operation::Prev(call.any(0)?, call.events_back()?))
    }),
    function("last(x)", 1..=1, |call| Ok(Operation::Last(call.any(0)?))),
    function("elapsed()", 0..=0, |call| {
        call.with_time(Operation::Elapsed)
    }),
    function("duration(condition)", 1..=1, |call| {
        let condition = call.typed(0, Type::Truth)?;
        call.with_time(Operation::Duration(condition))
    }),
    function("first(x)", 1..=1, |call| Ok(Operation::First(call.any(0)?))),
    function("since(condition)", 1..=1, |call| {
        let condition = call.typed(0, Type::Truth)?;
        call.with_time(Operation::Since(condition))
    }),
    function("sum(x, span, by = group)", 1..=3, |call| {
        call.span(Statistic::Sum)
    }),
    function("mean(x, span, by = group)", 1..=3, |call| {
        call.span(Statistic::Mean)
    }),
    function("lowest(x, span, by = group)", 1..=3, |call| {
        call.span(Statistic::Lowest)
    }),
    function("highest(x, span, by = group)", 1..=3, |call| {
        call.span(Statistic::Highest)
    }),
    function("std(x, span, by = group)", 1..=3, |call| {
        call.span(Statistic::Std)
    }),
    function("count(condition, span, by = group)", 1..=3, |call| {
        call.span(Statistic::Count)
    }),
    function("distinct(x, span, by = group)", 1..=3, |call| {
        call.span(Statistic::Distinct)
    }),
    function("if(condition, a, b) or if(condition, a)", 2..=3, |call| {
        let (condition, values) = (call.typed(0, Type::Truth)?, call.alike(1)?);
        Ok(Operation::If(condition, values[0], values.get(1).copied()))
    }),
    function("coalesce(a, b, …)", 1..=MANY, |call| {
        Ok(Operation::Coalesce(call.alike(0)?))
    }),
    function("text(column)", 1..=1, |call| call.column_as_text()),
    function("lower(x)", 1..=1, |call| {
        Ok(Operation::Lower(call.text(0)?))
    }),
    function("contains(x, 'a')", 2..=2, |call| {
        Ok(Operation::Contains(call.text(0)?, call.text(1)?))
    }),
    function("starts_with(x, 'a')", 2..=2, |call| {
        Ok(Operation::StartsWith(call.text(0)?, call.text(1)?))
    }),
    function("matches(x, 'regex')", 2..=2, |call| {
        Ok(Operation::Matches(call.text(0)?, call.regex(1)?))
    }),
    function("state('workflow')", 1..=1, |call| {
        call.about_workflow(Question::State)
    }),
    function("instances('workflow')", 1..=1, |call| {
        call.about_workflow(Question::Instances)
    }),
    function("timer()", 0..=0, |call| call.timer()),
    function(
        "in_polygon(lon, lat, lon1, lat1, lon2, lat2, lon3, lat3, …)",
        8..=MANY,
        |call| {
            let (lon, lat) = (call.number(0)?, call.number(1)?);
            Ok(Operation::InPolygon {
                lon,
                lat,
                corners: call.corners()?,
            })
        },
    ),
    function("distance_km(lon, lat, lon0, lat0)", 4..=4, |call| {
        Ok(Operation::DistanceKm(call.points()?))
    }),
    function("bearing(lon, lat, lon0, lat0)", 4..=4, |call| {
        Ok(Operation::Bearing(call.points()?))
    }),
    function("area(lon, lat, 'ports')", 3..=3, |call| {
        call.area(AreaQuestion::HolderName)
    }),
    function("in_area(lon, lat, 'ports')", 3..=3, |call| {
        call.area(AreaQuestion::IsInside)
    }),
    function("nearest_area(lon, lat, 'ports')", 3..=3, |call| {
        call.area(AreaQuestion::NearestName)
    }),
    function("km_to_area(lon, lat, 'ports')", 3..=3, |call| {
        call.area(AreaQuestion::Kilometres)
    }),
    function("bins(x, edge1, edge2, …)", 2..=MANY, |call| {
        Ok(Operation::Bins(call.number(0)?, call.edges()?))
    }),
    function("abs(x)", 1..=1, |call| Ok(Operation::Abs(call.number(0)?))),
    function("min(x, y, …)", 1..=MANY, |call| {
        Ok(Operation::Min(call.compared("lowest")?))
    }),
    function("max(x, y, …)", 1..=MANY, |call| {
        Ok(Operation::Max(call.compared("highest")?))
    }),
    function("missing(x)", 1..=1, |call| {
        Ok(Operation::Missing(call.any(0)?))
    }),
    function("hour()", 0..=0, |call| call.with_time(Operation::Hour)),
    function("weekday()", 0..=0, |call| {
        call.with_time(Operation::Weekday)
    }),
];

/// Other names that people try, many of them from SQL and pandas.
static HABITS: [(&str, &str); 8] = [
    ("distance", "distance_km"),
    ("avg", "mean"),
    ("average", "mean"),
    ("stddev", "std"),
    ("nunique", "distinct"),
    ("lag", "prev"),
    ("shift", "prev"),
    ("ifnull", "coalesce"),
];

const fn function(
    usage: &'static str,
    arguments: RangeInclusive<usize>,
    build: fn(&mut Call) -> Result<Operation, Problem>,
) -> Function {
    Function {
        usage,
        arguments,
        build,
    }
}

impl Function {
    fn named(name: &str) -> Option<&'static Function> {
        FUNCTIONS.iter().find(|known| known.name() == name)
    }

    fn name(&self) -> &'static str {
        self.usage.split('(').next().unwrap_or(self.usage)
    }

    fn wanted(&self) -> String {
        match (*self.arguments.start(), *self.arguments.end()) {
            (0, 0) => "no arguments".to_owned(),
            (1, 1) => "1 argument".to_owned(),
            (fewest, MANY) => format!("{fewest} or more arguments"),
            (fewest, most) if fewest == most => format!("{most} arguments"),
            (fewest, most) if fewest + 1 == most => format!("{fewest} or {most} arguments"),
            (fewest, most) => format!("{fewest} to {most} arguments"),
        }
    }
}

/// How the function of this name is called, if there is one.
pub(crate) fn usage(name: &str) -> Option<&'static str> {
    Function::named(name).map(|function| function.usage)
}

impl<'a> Checker<'a> {
    pub(super) fn call(
        &mut self,
        name: Excerpt<'a>,
        arguments: &[Tree<'a>],
        excerpt: Excerpt<'a>,
    ) -> Result<Operation, Problem> {
        let Some(function) = Function::named(name.text()) else {
            let names: Vec<&str> = FUNCTIONS.iter().map(Function::name).collect();
            let habit = HABITS
                .iter()
                .find(|(habit, _)| habit.eq_ignore_ascii_case(name.text()));
            let help = match habit
                .map(|(_, ours)| ours)
                .or_else(|| nearest(name.text(), &names))
            {
                Some(near) => format!("did you mean `{near}`?"),
                None => format!("the functions are {}", names.join(", ")),
            };
            return Err(name
                .problem(format!("unknown function {}", name.quoted()))
                .help(help));
        };
        if !function.arguments.contains(&arguments.len()) {
            let (wanted, found) = (function.wanted(), arguments.len());
            return Err(excerpt
                .problem(format!(
                    "expected {wanted} for {}, found {found}",
                    name.quoted()
                ))
                .help(format!("it is written {}", function.usage)));
        }
        (function.build)(&mut Call {
            checker: self,
            arguments,
            excerpt,
        })
    }
}
