//! The grammar of expressions, from the loosest binding to the tightest.

use super::Excerpt;
use super::cursor::{Cursor, Parsed};
use super::duration;
use super::tokens::{KEYWORDS, Kind};
use super::tree::{Form, Tree};
use crate::{Arithmetic, Comparison, Problem, nearest};

const COMPARISONS: [(&str, Comparison); 6] = [
    ("==", Comparison::Equal),
    ("!=", Comparison::NotEqual),
    ("<", Comparison::Less),
    ("<=", Comparison::LessOrEqual),
    (">", Comparison::Greater),
    (">=", Comparison::GreaterOrEqual),
];
const SUMS: [(&str, Arithmetic); 2] = [("+", Arithmetic::Add), ("-", Arithmetic::Subtract)];
const PRODUCTS: [(&str, Arithmetic); 2] = [("*", Arithmetic::Multiply), ("/", Arithmetic::Divide)];

pub(crate) fn parse(whole: Excerpt<'_>) -> Result<Tree<'_>, Problem> {
    let mut cursor = Cursor::new(whole)?;
    let tree = expression(&mut cursor)?;
    match cursor.peek().kind {
        Kind::End => Ok(tree),
        _ => Err(expected(&cursor, "an operator or the end")),
    }
}

pub(super) fn expression<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    junction(cursor, "or", Form::Or, |cursor| {
        junction(cursor, "and", Form::And, negation)
    })
}

fn junction<'a>(
    cursor: &mut Cursor<'a>,
    word: &str,
    form: fn(Vec<Tree<'a>>) -> Form<'a>,
    operand: fn(&mut Cursor<'a>) -> Parsed<Tree<'a>>,
) -> Parsed<Tree<'a>> {
    let start = cursor.peek().excerpt;
    Ok(
        match <[Tree; 1]>::try_from(cursor.separated(word, operand)?) {
            Ok([only]) => only,
            Err(operands) => Tree {
                form: form(operands),
                excerpt: cursor.since(start),
            },
        },
    )
}

fn negation<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    let start = cursor.peek().excerpt;
    if !cursor.eat("not") {
        return comparison(cursor);
    }
    let operand = cursor.after_prefix("not", negation)?;
    Ok(Tree {
        form: Form::Not(Box::new(operand)),
        excerpt: cursor.since(start),
    })
}

fn comparison<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    let start = cursor.peek().excerpt;
    let left = sum(cursor)?;
    let form = if let Some(comparison) = operator(cursor, &COMPARISONS) {
        Form::Compare(comparison, Box::new(left), Box::new(sum(cursor)?))
    } else if cursor.sees("in") {
        membership(cursor, left)?
    } else if cursor.eat("not") {
        let form = membership(cursor, left)?;
        Form::Not(Box::new(Tree {
            form,
            excerpt: cursor.since(start),
        }))
    } else {
        return Ok(left);
    };
    if COMPARISONS.iter().any(|(sign, _)| cursor.sees(sign)) {
        let help = "comparisons do not chain: write `1 < x and x < 5`";
        return Err(cursor.expected("`and` or `or`", Some(help.to_owned())));
    }
    Ok(Tree {
        form,
        excerpt: cursor.since(start),
    })
}

fn membership<'a>(cursor: &mut Cursor<'a>, value: Tree<'a>) -> Parsed<Form<'a>> {
    for wanted in ["in", "("] {
        if !cursor.eat(wanted) {
            let help = "a list is written `x in ('a', 'b')`";
            return Err(cursor.expected(&format!("`{wanted}`"), Some(help.to_owned())));
        }
    }
    Ok(Form::In(Box::new(value), rest_of_list(cursor, expression)?))
}

fn sum<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    arithmetic(cursor, &SUMS, |cursor| {
        arithmetic(cursor, &PRODUCTS, signed)
    })
}

fn arithmetic<'a>(
    cursor: &mut Cursor<'a>,
    operators: &[(&str, Arithmetic)],
    operand: fn(&mut Cursor<'a>) -> Parsed<Tree<'a>>,
) -> Parsed<Tree<'a>> {
    let start = cursor.peek().excerpt;
    let first = operand(cursor)?;
    let mut rest = Vec::new();
    while let Some(operator) = operator(cursor, operators) {
        rest.push((operator, operand(cursor)?));
    }
    if rest.is_empty() {
        return Ok(first);
    }
    Ok(Tree {
        form: Form::Arithmetic(Box::new(first), rest),
        excerpt: cursor.since(start),
    })
}

fn operator<T: Copy>(cursor: &mut Cursor, operators: &[(&str, T)]) -> Option<T> {
    let found = operators.iter().find(|(sign, _)| cursor.eat(sign));
    found.map(|&(_, operator)| operator)
}

fn signed<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    let start = cursor.peek().excerpt;
    if !cursor.eat("-") {
        return value(cursor);
    }
    let operand = cursor.after_prefix("-", signed)?;
    Ok(Tree {
        form: Form::Negate(Box::new(operand)),
        excerpt: cursor.since(start),
    })
}

fn value<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    if cursor.eat("(") {
        let inner = cursor.nested(expression)?;
        close(cursor, ")", "an operator or `)`")?;
        return Ok(inner);
    }
    let token = cursor.peek();
    let text = token.excerpt.text();
    let mut form = match token.kind {
        Kind::Number => return quantity(cursor),
        Kind::Text => Form::Text(token.unquoted()),
        Kind::QuotedName => Form::Name(token.unquoted()),
        Kind::Word if text == "true" || text == "false" => Form::Truth(text == "true"),
        Kind::Word if !KEYWORDS.contains(&text) => Form::Name(text.to_owned()),
        _ => return Err(expected(cursor, "a number, 'text', a name or `(`")),
    };
    cursor.advance();
    if token.kind == Kind::Word && cursor.eat("(") {
        let arguments = if cursor.eat(")") {
            Vec::new()
        } else {
            rest_of_list(cursor, argument)?
        };
        form = Form::Call(token.excerpt, arguments);
    }
    Ok(Tree {
        form,
        excerpt: cursor.since(token.excerpt),
    })
}

/// A number, with its unit if it has one.
pub(super) fn quantity<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    let mut excerpt = cursor.advance().excerpt;
    let number = excerpt.text().parse::<f64>().ok();
    let unit = cursor.peek().excerpt.text();
    let is_count = matches!(unit, "events" | "event");
    let has_unit = is_count
        || duration::UNITS
            .iter()
            .any(|(_, names)| names.contains(&unit));
    if number.is_some() && has_unit {
        excerpt = excerpt.through(cursor.advance().excerpt);
    }
    let too_large = |what| excerpt.problem(format!("{} is too large for {what}", excerpt.quoted()));
    let form = match (number, duration::microseconds(excerpt.text())) {
        (_, Some(length)) if length > duration::LONGEST => return Err(too_large("a duration")),
        (_, Some(length)) => Form::Duration(length),
        (Some(number), _) if !number.is_finite() => return Err(too_large("a number")),
        (Some(count), _) if is_count => Form::Events(count),
        (Some(number), _) if !has_unit => Form::Number(number),
        _ => {
            let message = format!(
                "expected a number or a duration, found {}",
                excerpt.quoted()
            );
            let help = "the units are us, ms, s, min, h, d and w; \
                        a name that starts with a digit goes in backticks";
            return Err(excerpt.problem(message).help(help));
        }
    };
    Ok(Tree { form, excerpt })
}

fn argument<'a>(cursor: &mut Cursor<'a>) -> Parsed<Tree<'a>> {
    let tree = expression(cursor)?;
    if tree.excerpt.text() != "by" || !cursor.eat("=") {
        return Ok(tree);
    }
    Ok(Tree {
        form: Form::By(Box::new(expression(cursor)?)),
        excerpt: cursor.since(tree.excerpt),
    })
}

/// What follows the opening parenthesis of a list.
fn rest_of_list<'a>(
    cursor: &mut Cursor<'a>,
    item: fn(&mut Cursor<'a>) -> Parsed<Tree<'a>>,
) -> Parsed<Vec<Tree<'a>>> {
    let items = cursor.nested(|cursor| cursor.separated(",", item))?;
    close(cursor, ")", "an operator, `,` or `)`")?;
    Ok(items)
}

pub(super) fn close(cursor: &mut Cursor, sign: &str, wanted: &str) -> Parsed<()> {
    if cursor.eat(sign) {
        Ok(())
    } else {
        Err(expected(cursor, wanted))
    }
}

/// Blames the next token, and translates it if it is a habit from another language.
fn expected(cursor: &Cursor, wanted: &str) -> Problem {
    let token = cursor.peek();
    let instead = |right: &str| format!("did you mean `{right}`?");
    let advice = |advice: &str| Some(advice.to_owned());
    let help = match token.excerpt.text() {
        "=" => Some(instead("==")),
        "<>" | "≠" => Some(instead("!=")),
        "≤" => Some(instead("<=")),
        "≥" => Some(instead(">=")),
        "is" | "IS" => advice("write `missing(x)` or `not missing(x)`, or compare with `==`"),
        "between" | "BETWEEN" => advice("a range is written `x >= 1 and x <= 5`"),
        "like" | "LIKE" | "contains" => {
            advice("write `contains(x, 'a')`, `starts_with(x, 'a')` or `matches(x, 'regex')`")
        }
        "%" | "^" => advice("the arithmetic operators are `+`, `-`, `*` and `/`"),
        "." => advice("such a name goes in backticks, as in `items.0`"),
        "&" | "&&" => Some(instead("and")),
        "|" | "||" => Some(instead("or")),
        "!" => Some(instead("not")),
        "\"" | "“" | "‘" => advice("text goes in single quotes, as in 'text'"),
        word if KEYWORDS.contains(&word) => None,
        word if token.kind == Kind::Word => Some(nearest(word, ["and", "or", "not", "in"]).map_or(
            "a name with spaces or signs goes in backticks, as in `odd name`".to_owned(),
            instead,
        )),
        _ => None,
    };
    cursor.expected(wanted, help)
}
