//! The arguments of a call, each checked as what its function takes.

use regex::RegexBuilder;

use super::Checker;
use super::operation::{Extent, Operation, Span, Statistic, TextPattern};
use crate::syntax::{Excerpt, Form, Tree};
use crate::{NodeId, Problem, Type, limits};

/// The arguments of one call, whose number is right.
pub(super) struct Call<'c, 'a> {
    pub(super) checker: &'c mut Checker<'a>,
    pub(super) arguments: &'c [Tree<'a>],
    pub(super) excerpt: Excerpt<'a>,
}

impl<'a> Call<'_, 'a> {
    pub(super) fn any(&mut self, index: usize) -> Result<NodeId, Problem> {
        self.checker.value(&self.arguments[index])
    }

    pub(super) fn typed(&mut self, index: usize, wanted: Type) -> Result<NodeId, Problem> {
        self.checker
            .typed(&self.arguments[index], wanted, self.excerpt)
    }

    pub(super) fn number(&mut self, index: usize) -> Result<NodeId, Problem> {
        self.typed(index, Type::Number)
    }

    /// The arguments of `min` or `max`, which people mistake for the function `over_span`.
    pub(super) fn compared(&mut self, over_span: &str) -> Result<Vec<NodeId>, Problem> {
        let call = self.excerpt;
        let mistaken = |fault: &str| {
            call.problem(format!("{} compares its arguments, {fault}", call.quoted()))
                .help(format!("over a span, write `{over_span}`"))
        };
        let is_span = |tree: &Tree| matches!(tree.form, Form::Events(_) | Form::By(_));
        if self.arguments.iter().any(is_span) {
            return Err(mistaken("and takes no span"));
        }
        let nodes = self.checker.all_typed(self.arguments, Type::Number, call)?;
        // What looks back may well be a time, as in `min(elapsed(), 1h)`.
        if let [_, second] = self.arguments
            && let Some(length) = self.checker.duration(second)
            && !self.checker.drafts[nodes[0]].looks_back
        {
            let (written, seconds) = (second.excerpt.quoted(), length as f64 / 1e6);
            let warning = mistaken(&format!(
                "so {written} is the number {seconds}, and no span"
            ));
            self.checker.warnings.push(warning);
        }
        Ok(nodes)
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

    pub(super) fn events_back(&mut self) -> Result<usize, Problem> {
        if let [_, back] = self.arguments
            && (matches!(back.form, Form::Events(_)) || self.checker.duration(back).is_some())
        {
            let message = format!("expected a plain number, found {}", back.excerpt.quoted());
            let help = "`prev(x, 3)` is x three events ago. Over a span there are `sum`, `mean`, \
                        `lowest` and `highest`";
            return Err(back.excerpt.problem(message).help(help));
        }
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

    pub(super) fn edges(&mut self) -> Result<Vec<f64>, Problem> {
        let edges = self.constants(1)?;
        match edges.windows(2).position(|pair| pair[0] >= pair[1]) {
            None => Ok(edges),
            Some(before) => Err(self.arguments[before + 2]
                .excerpt
                .problem(format!("expected an edge above {}", edges[before]))
                .help("list the edges of `bins` in rising order, each once")),
        }
    }

    pub(super) fn corners(&mut self) -> Result<Vec<(f64, f64)>, Problem> {
        match self.constants(2)?.as_chunks() {
            (corners, []) => Ok(corners.iter().map(|&[lon, lat]| (lon, lat)).collect()),
            _ => Err(self.arguments[self.arguments.len() - 1]
                .excerpt
                .problem("expected a latitude after this longitude")
                .help("each corner of `in_polygon` is two numbers")),
        }
    }

    pub(super) fn with_time(&self, operation: Operation) -> Result<Operation, Problem> {
        if self.checker.settings.has_time {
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

    pub(super) fn text(&mut self, index: usize) -> Result<NodeId, Problem> {
        self.typed(index, Type::Text)
    }

    /// The longitudes and latitudes of two points.
    pub(super) fn points(&mut self) -> Result<[NodeId; 4], Problem> {
        Ok([
            self.number(0)?,
            self.number(1)?,
            self.number(2)?,
            self.number(3)?,
        ])
    }

    /// The arguments from `first` on, which must have one type.
    pub(super) fn alike(&mut self, first: usize) -> Result<Vec<NodeId>, Problem> {
        let mut nodes = vec![self.any(first)?];
        let model = (nodes[0], &self.arguments[first]);
        for tree in &self.arguments[first + 1..] {
            nodes.push(self.checker.of_same_type(model, tree, self.excerpt)?);
        }
        Ok(nodes)
    }

    pub(super) fn column_as_text(&mut self) -> Result<Operation, Problem> {
        let (node, excerpt) = (self.any(0)?, self.arguments[0].excerpt);
        let (Operation::Column(column)
        | Operation::LookupCell {
            typed_as: column, ..
        }) = *self.checker.operation(node)
        else {
            let message = format!("expected a column, found {}", excerpt.quoted());
            return Err(excerpt
                .problem(message)
                .help("`text` gives a cell as the file has it"));
        };
        let name = self.checker.columns.name(column).to_owned();
        let node = self.checker.column_as(&name, Type::Text, excerpt);
        Ok(self.checker.operation(node).clone())
    }

    pub(super) fn regex(&mut self, index: usize) -> Result<TextPattern, Problem> {
        let (node, excerpt) = (self.any(index)?, self.arguments[index].excerpt);
        let Operation::Text(text) = self.checker.operation(node) else {
            let message = format!(
                "expected a regex in single quotes, found {}",
                excerpt.quoted()
            );
            return Err(excerpt.problem(message));
        };
        let built = RegexBuilder::new(text)
            .size_limit(limits::REGEX_BYTES)
            .build();
        built.map(TextPattern).map_err(|error| match error {
            regex::Error::CompiledTooBig(_) => excerpt
                .problem("this regex is too large: compiled, it is over the limit of 4 MB")
                .help("lower its counts, write [0-9] and [a-z] for \\d and \\w, or split it and join the parts with `or`"),
            error => {
                // The last line has the cause, under a drawing of where it lies.
                let error = error.to_string();
                let cause = error.lines().last().unwrap_or_default().trim_start_matches("error: ");
                excerpt
                    .problem(format!("this is not a regex: {cause}"))
                    .help("a \\ before a sign makes it plain, and `contains` takes plain text")
            }
        })
    }

    pub(super) fn timer(&self) -> Result<Operation, Problem> {
        match self.checker.settings.sets_timer {
            Some(_) => Ok(Operation::Timer),
            None => Err((self
                .excerpt
                .problem("`timer()` is never true, since there is no timer"))
            .help("add a table [timer] with after = \"2h\"")),
        }
    }

    /// `statistic(x)`, `statistic(x, span)` or `statistic(x, span, by = g)`.
    pub(super) fn span(&mut self, statistic: Statistic) -> Result<Operation, Problem> {
        let of = match statistic {
            Statistic::Count => self.typed(0, Type::Truth)?,
            Statistic::Distinct => self.any(0)?,
            _ => self.number(0)?,
        };
        let extent = self
            .arguments
            .get(1)
            .map(|tree| self.extent(tree))
            .transpose()?;
        let by = self
            .arguments
            .get(2)
            .map(|tree| self.by(tree))
            .transpose()?;
        let operation = Operation::Span(Span {
            statistic,
            of,
            extent: extent.unwrap_or(Extent::Sequence),
            by,
            is_known_part: false,
        });
        match extent {
            Some(Extent::Microseconds(_)) => self.with_time(operation),
            _ => Ok(operation),
        }
    }

    fn extent(&self, tree: &Tree) -> Result<Extent, Problem> {
        const SPANS: &str =
            "a span is a duration, such as `30min` or `7d`, or a count, such as `10 events`";
        let found = tree.excerpt.quoted();
        let message = match (&tree.form, self.checker.duration(tree)) {
            (_, Some(length @ 1..)) => return Ok(Extent::Microseconds(length)),
            (&Form::Events(count), _) if count.fract() == 0.0 && count >= 1.0 => {
                return Ok(Extent::Events(count as u64));
            }
            (_, Some(_)) => format!("a span of {found} holds no event"),
            (Form::Events(_), _) => {
                format!("expected a whole number of events, 1 or more, found {found}")
            }
            (Form::By(_), _) => "`by` needs a span before it".to_owned(),
            (Form::Number(_), _) => format!("the span {found} has no unit"),
            _ => format!("expected a span with its unit, found {found}"),
        };
        Err(tree.excerpt.problem(message).help(SPANS))
    }

    fn by(&mut self, tree: &Tree<'a>) -> Result<NodeId, Problem> {
        let Form::By(group) = &tree.form else {
            let message = format!("expected `by = …`, found {}", tree.excerpt.quoted());
            return Err(tree
                .excerpt
                .problem(message)
                .help("write `count(true, 1d, by = terminal)`"));
        };
        let node = self.checker.value(group)?;
        self.checker.refuse_late(node, group.excerpt, "`by`")?;
        Ok(node)
    }
}
