//! The functions of the language, and what each accepts.

use std::ops::RangeInclusive;

use super::Checker;
use crate::syntax::Excerpt;
use crate::syntax::expression::Tree;
use crate::{NodeId, Operation, Problem, Type, limits, nearest};

/// The arguments of one call, whose number is right.
struct Call<'c, 'a> {
    checker: &'c mut Checker<'a>,
    arguments: &'c [Tree<'a>],
    excerpt: Excerpt<'a>,
}

struct Function {
    /// Starts with the name.
    usage: &'static str,
    arguments: RangeInclusive<usize>,
    build: fn(&mut Call) -> Result<Operation, Problem>,
}

const MANY: usize = usize::MAX;

static FUNCTIONS: [Function; 13] = [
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
        let coordinates = [
            call.number(0)?,
            call.number(1)?,
            call.number(2)?,
            call.number(3)?,
        ];
        Ok(Operation::DistanceKm(coordinates))
    }),
    function("bins(x, edge1, edge2, …)", 2..=MANY, |call| {
        Ok(Operation::Bins(call.number(0)?, call.edges()?))
    }),
    function("abs(x)", 1..=1, |call| Ok(Operation::Abs(call.number(0)?))),
    function("min(x, y, …)", 1..=MANY, |call| {
        Ok(Operation::Min(call.numbers()?))
    }),
    function("max(x, y, …)", 1..=MANY, |call| {
        Ok(Operation::Max(call.numbers()?))
    }),
    function("missing(x)", 1..=1, |call| {
        Ok(Operation::Missing(call.any(0)?))
    }),
    function("hour()", 0..=0, |call| call.with_time(Operation::Hour)),
    function("weekday()", 0..=0, |call| {
        call.with_time(Operation::Weekday)
    }),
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
            (fewest, most) => format!("{fewest} or {most} arguments"),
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
            let help = match nearest(name.text(), &names) {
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

impl Call<'_, '_> {
    fn any(&mut self, index: usize) -> Result<NodeId, Problem> {
        self.checker.value(&self.arguments[index])
    }

    fn typed(&mut self, index: usize, wanted: Type) -> Result<NodeId, Problem> {
        self.checker
            .typed(&self.arguments[index], wanted, self.excerpt)
    }

    fn number(&mut self, index: usize) -> Result<NodeId, Problem> {
        self.typed(index, Type::Number)
    }

    fn numbers(&mut self) -> Result<Vec<NodeId>, Problem> {
        self.checker
            .all_typed(self.arguments, Type::Number, self.excerpt)
    }

    /// The arguments from `first` on, which may not depend on the event.
    fn constants(&mut self, first: usize) -> Result<Vec<f64>, Problem> {
        (first..self.arguments.len())
            .map(|index| {
                let (node, excerpt) = (self.number(index)?, self.arguments[index].excerpt);
                self.checker.constant(node).ok_or_else(|| {
                    excerpt
                        .problem(format!(
                            "expected a constant number, found {}",
                            excerpt.quoted()
                        ))
                        .help("write a number, or the name of one from [define]")
                })
            })
            .collect()
    }

    fn events_back(&mut self) -> Result<usize, Problem> {
        match self.constants(1)?[..] {
            [] => Ok(1),
            [n] if n.fract() == 0.0 && (1.0..=limits::LOOK_BACK as f64).contains(&n) => {
                Ok(n as usize)
            }
            _ => Err(self.arguments[1]
                .excerpt
                .problem("expected a whole number of events, from 1 to the limit of 10,000")
                .help("`last` and `duration` look back any distance")),
        }
    }

    fn edges(&mut self) -> Result<Vec<f64>, Problem> {
        let edges = self.constants(1)?;
        match edges.windows(2).position(|pair| pair[0] >= pair[1]) {
            None => Ok(edges),
            Some(before) => Err(self.arguments[before + 2]
                .excerpt
                .problem(format!("expected an edge above {}", edges[before]))
                .help("list the edges of `bins` in rising order, each once")),
        }
    }

    fn corners(&mut self) -> Result<Vec<(f64, f64)>, Problem> {
        match self.constants(2)?.as_chunks() {
            (corners, []) => Ok(corners.iter().map(|&[lon, lat]| (lon, lat)).collect()),
            _ => Err(self.arguments[self.arguments.len() - 1]
                .excerpt
                .problem("expected a latitude after this longitude")
                .help("each corner of `in_polygon` is two numbers")),
        }
    }

    fn with_time(&self, operation: Operation) -> Result<Operation, Problem> {
        if self.checker.has_time {
            return Ok(operation);
        }
        Err(self
            .excerpt
            .problem(format!(
                "{} needs a time, and the events have none",
                self.excerpt.quoted()
            ))
            .help("name the column that holds it with `time` in [data]"))
    }
}
