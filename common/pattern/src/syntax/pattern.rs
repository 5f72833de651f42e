//! The grammar of patterns, from the loosest binding to the tightest.

use super::Excerpt;
use super::cursor::{Cursor, Parsed};
use super::tokens::Kind;
use super::{Form, Tree, expression};
use crate::{Problem, limits, nearest};

#[derive(Debug)]
pub(crate) struct Pattern<'a> {
    pub(crate) operator: Operator,
    pub(crate) parts: Vec<Pattern<'a>>,
    /// What stands in a bracket.
    condition: Option<Tree<'a>>,
    /// What a bracket's event is called.
    pub(crate) name: Option<Excerpt<'a>>,
    pub(crate) excerpt: Excerpt<'a>,
}

impl<'a> Pattern<'a> {
    fn new(operator: Operator, parts: Vec<Self>, excerpt: Excerpt<'a>) -> Self {
        Self {
            operator,
            parts,
            condition: None,
            name: None,
            excerpt,
        }
    }

    /// What stands in each bracket, from left to right.
    pub(crate) fn brackets(&self) -> Vec<&Tree<'a>> {
        let inner = self.parts.iter().flat_map(Self::brackets);
        self.condition.iter().chain(inner).collect()
    }

    /// This pattern and all inside it, from left to right.
    pub(crate) fn all_parts(&self) -> Vec<&Self> {
        let inner = self.parts.iter().flat_map(Self::all_parts);
        [self].into_iter().chain(inner).collect()
    }

    pub(crate) fn names(&self) -> Vec<Excerpt<'a>> {
        self.all_parts()
            .iter()
            .filter_map(|part| part.name)
            .collect()
    }
}

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(crate) enum Operator {
    /// One event. The brackets of a pattern are numbered from left to right.
    Bracket(usize),
    Any,
    Next,
    All,
    Repeat {
        min: u32,
        max: Option<u32>,
    },
    Not,
    Sequence,
    Both,
    Either,
    Within(u32),
    /// In microseconds.
    WithinTime(i64),
}

const CALLS: [(&str, Operator); 3] = [
    ("any", Operator::Any),
    ("next", Operator::Next),
    ("all", Operator::All),
];

pub(crate) fn parse(whole: Excerpt<'_>) -> Result<Pattern<'_>, Problem> {
    let mut cursor = Cursor::new(whole)?;
    let pattern = pattern(&mut cursor)?;
    match cursor.peek().kind {
        Kind::End => Ok(pattern),
        _ => Err(expected_operator(&cursor, "the end")),
    }
}

fn pattern<'a>(cursor: &mut Cursor<'a>) -> Parsed<Pattern<'a>> {
    cursor.with_suffixes(either, within, wrap)
}

fn wrap<'a>(part: Pattern<'a>, operator: Operator, excerpt: Excerpt<'a>) -> Pattern<'a> {
    Pattern::new(operator, vec![part], excerpt)
}

fn within(cursor: &mut Cursor) -> Parsed<Option<Operator>> {
    if !cursor.eat("within") {
        return Ok(None);
    }
    let help = "write `within 5 events` or `within 10min`";
    let (digits, before) = (cursor.peek(), cursor.mark());
    let length = match digits.kind {
        Kind::Number => expression::quantity(cursor).map(|tree| tree.form).ok(),
        _ => None,
    };
    let operator = if let Some(Form::Duration(length)) = length {
        Operator::WithinTime(length)
    } else {
        cursor.go_back(before);
        let events = count(cursor, help)?;
        if !cursor.eat("events") && !cursor.eat("event") {
            return Err(cursor.expected("`events` or a unit of time", Some(help.to_owned())));
        }
        Operator::Within(events)
    };
    if [";", "&", "|"].iter().any(|sign| cursor.sees(sign)) {
        let help = "`within` binds loosest, so put it in parentheses: `(P within 5 events) ; Q`";
        return Err(cursor.expected("the pattern to end after `within`", Some(help.to_owned())));
    }
    Ok(Some(operator))
}

fn either<'a>(cursor: &mut Cursor<'a>) -> Parsed<Pattern<'a>> {
    chain(cursor, "|", Operator::Either, both)
}

fn both<'a>(cursor: &mut Cursor<'a>) -> Parsed<Pattern<'a>> {
    chain(cursor, "&", Operator::Both, sequence)
}

fn sequence<'a>(cursor: &mut Cursor<'a>) -> Parsed<Pattern<'a>> {
    chain(cursor, ";", Operator::Sequence, complement)
}

fn chain<'a>(
    cursor: &mut Cursor<'a>,
    sign: &str,
    operator: Operator,
    part: fn(&mut Cursor<'a>) -> Parsed<Pattern<'a>>,
) -> Parsed<Pattern<'a>> {
    let start = cursor.peek().excerpt;
    let parts = <[Pattern; 1]>::try_from(cursor.separated(sign, part)?);
    Ok(match parts {
        Ok([only]) => only,
        Err(parts) => Pattern::new(operator, parts, cursor.since(start)),
    })
}

fn complement<'a>(cursor: &mut Cursor<'a>) -> Parsed<Pattern<'a>> {
    let start = cursor.peek().excerpt;
    if !cursor.eat("!") {
        return cursor.with_suffixes(primary, repetition, wrap);
    }
    let part = cursor.after_prefix("!", complement)?;
    Ok(wrap(part, Operator::Not, cursor.since(start)))
}

fn repetition(cursor: &mut Cursor) -> Parsed<Option<Operator>> {
    let (min, max) = if cursor.eat("*") {
        (0, None)
    } else if cursor.eat("+") {
        (1, None)
    } else if cursor.eat("?") {
        (0, Some(1))
    } else if cursor.sees("{") {
        counts(cursor)?
    } else {
        return Ok(None);
    };
    Ok(Some(Operator::Repeat { min, max }))
}

fn counts(cursor: &mut Cursor) -> Parsed<(u32, Option<u32>)> {
    let help = "a repeat is written {3}, {3,} or {3,5}";
    let start = cursor.advance().excerpt;
    let min = count(cursor, help)?;
    let max = if !cursor.eat(",") {
        Some(min)
    } else if cursor.sees("}") {
        None
    } else {
        Some(count(cursor, help)?)
    };
    if !cursor.eat("}") {
        return Err(cursor.expected("`}`", Some(help.to_owned())));
    }
    match max {
        Some(max) if max < min => Err(cursor
            .since(start)
            .problem("expected the smaller count first")
            .help(format!("did you mean `{{{max},{min}}}`?"))),
        _ => Ok((min, max)),
    }
}

fn count(cursor: &mut Cursor, help: &str) -> Parsed<u32> {
    let token = cursor.peek();
    let digits = token.excerpt.text();
    if token.kind != Kind::Number || !digits.bytes().all(|byte| byte.is_ascii_digit()) {
        return Err(cursor.expected("a whole number", Some(help.to_owned())));
    }
    cursor.advance();
    let count = digits.parse().ok().filter(|&count| count <= limits::COUNT);
    count.ok_or_else(|| {
        let message = "this count is far too large: an automaton has a limit of 100,000 states";
        token
            .excerpt
            .problem(message)
            .help("lower the count, or use `*` or `+` for any number")
    })
}

fn primary<'a>(cursor: &mut Cursor<'a>) -> Parsed<Pattern<'a>> {
    let start = cursor.peek().excerpt;
    if cursor.eat("[") {
        let condition = cursor.apart(expression::expression)?;
        expression::close(cursor, "]", "an operator or `]`")?;
        let operator = Operator::Bracket(cursor.brackets);
        cursor.brackets += 1;
        return Ok(Pattern {
            name: name(cursor)?,
            condition: Some(condition),
            ..Pattern::new(operator, Vec::new(), cursor.since(start))
        });
    }
    if cursor.eat("(") {
        let inner = cursor.nested(pattern)?;
        return if cursor.eat(")") {
            Ok(inner)
        } else {
            Err(expected_operator(cursor, "`)`"))
        };
    }
    match CALLS.iter().find(|(name, _)| cursor.eat(name)) {
        Some(&(_, operator)) => call(cursor, operator, start),
        None => Err(expected_pattern(cursor)),
    }
}

fn name<'a>(cursor: &mut Cursor<'a>) -> Parsed<Option<Excerpt<'a>>> {
    if !cursor.eat("as") {
        return Ok(None);
    }
    let token = cursor.peek();
    if token.kind != Kind::Word || token.excerpt.text().contains('.') {
        let help = "a name is one word, as in `[amount > 500] as big`";
        return Err(cursor.expected("a name", Some(help.to_owned())));
    }
    Ok(Some(cursor.advance().excerpt))
}

fn call<'a>(cursor: &mut Cursor<'a>, operator: Operator, name: Excerpt<'a>) -> Parsed<Pattern<'a>> {
    if !cursor.eat("(") {
        let help = format!("it is written `{}([a], [b])`", name.text());
        return Err(cursor.expected("`(`", Some(help)));
    }
    let parts = cursor.nested(|cursor| cursor.separated(",", pattern))?;
    if !cursor.eat(")") {
        return Err(expected_operator(cursor, "`,` or `)`"));
    }
    let excerpt = cursor.since(name);
    if operator == Operator::All && parts.len() > limits::PARTS_OF_ALL {
        let (found, limit) = (parts.len(), limits::PARTS_OF_ALL);
        return Err(excerpt
            .problem(format!("`all` has {found} parts, and the limit is {limit}"))
            .help("where the order of some parts is known, join them with `any`"));
    }
    Ok(Pattern::new(operator, parts, excerpt))
}

fn expected_pattern(cursor: &Cursor) -> Problem {
    let token = cursor.peek();
    let help = match (token.kind, token.excerpt.text()) {
        (_, "not") => Some("write `[not x]` for one event, or `!P` for a whole stretch".to_owned()),
        (_, "." | "_") => Some("`[true]` is any one event, and `[true]*` any stretch".to_owned()),
        (_, "seq" | "SEQ") => Some(
            "write `[a] ; [b]` for neighbours, or `any([a], [b])` to allow events between"
                .to_owned(),
        ),
        (Kind::Sign | Kind::End, _) => None,
        (_, word) => Some(match nearest(word, CALLS.map(|(name, _)| name)) {
            Some(name) => format!("did you mean `{name}`?"),
            None => "a condition goes in square brackets, as in `[speed > 5]`".to_owned(),
        }),
    };
    cursor.expected("`[`, `(`, `!`, `any`, `next` or `all`", help)
}

fn expected_operator(cursor: &Cursor, closing: &str) -> Problem {
    let instead = |right: &str| format!("did you mean `{right}`?");
    let help = match cursor.peek().excerpt.text() {
        "and" | "&&" => Some(instead("&")),
        "or" | "||" => Some(instead("|")),
        "[" | "(" | "!" | "," | "-" | "→" | "then" | "any" | "next" | "all" => {
            Some("put `;` between parts that follow each other".to_owned())
        }
        "as" => Some("a name goes right after its bracket, as in `[a] as first+`".to_owned()),
        other => nearest(other, ["within"]).map(instead),
    };
    cursor.expected(
        &format!("`;`, `&`, `|`, `within`, a repeat or {closing}"),
        help,
    )
}

/// Whether a pattern names an event or limits time. One that cannot be read does neither.
pub fn has_names_or_times(text: &str) -> bool {
    let is_such =
        |part: &&Pattern| part.name.is_some() || matches!(part.operator, Operator::WithinTime(_));
    parse(Excerpt::whole(super::Setting::Match, text))
        .is_ok_and(|it| it.all_parts().iter().any(is_such))
}
