//! Wayeb's operators and predicates, in our language.

use std::collections::{HashMap, HashSet};

use portent_failure::Failure;
use portent_pattern::{quote_name, quote_text};

use super::file::{File, MOST_BYTES, Piece};
use super::syntax::{Operator, Tree};

/// Each predicate's name and parameters.
const PREDICATES: [(&str, &[&str]); 16] = [
    ("TruePredicate", &[]),
    ("IsEventTypePredicate", &["type"]),
    ("GT", &["attribute", "value"]),
    ("GTE", &["attribute", "value"]),
    ("LT", &["attribute", "value"]),
    ("LTE", &["attribute", "value"]),
    ("EQ", &["attribute", "value"]),
    ("EQStr", &["attribute", "value"]),
    ("GTAttr", &["attribute", "register"]),
    ("LTAttr", &["attribute", "register"]),
    ("EQAttr", &["attribute", "register"]),
    ("EQAttrStr", &["attribute", "register"]),
    ("BT", &["attribute", "low", "high"]),
    ("WithinCirclePredicate", &["lon", "lat", "km"]),
    ("OutsideCirclePredicate", &["lon", "lat", "km"]),
    ("DistanceBetweenPredicate", &["lon", "lat", "km", "km"]),
];

/// How tightly a pattern or a condition holds together.
#[derive(Clone, Copy, PartialEq, PartialOrd)]
enum Binding {
    /// `|` and `or`
    Choice,
    /// `;` and `and`
    Sequence,
    /// `!` and `not`
    Prefix,
    Whole,
}

struct Written(String, Binding);

impl Written {
    /// In parentheses, if it would otherwise come apart.
    fn inside(self, context: Binding) -> String {
        if self.1 < context {
            format!("({})", self.0)
        } else {
            self.0
        }
    }

    fn joined(parts: Vec<Written>, separator: &str, binding: Binding) -> Written {
        let parts: Vec<String> = parts.into_iter().map(|part| part.inside(binding)).collect();
        Written(parts.join(separator), binding)
    }
}

pub(super) struct Translator<'a> {
    /// Whatever in the files may be an attribute, which a definition of that name would hide.
    taken: HashSet<&'a str>,
    /// The name of the distance from each circle's centre, by its expression.
    distances: HashMap<String, String>,
    /// Whether the test in hand is under a `-`, where a missing value would not count as false.
    is_negated: bool,
}

impl<'a> Translator<'a> {
    pub(super) fn new(files: impl Iterator<Item = &'a File>) -> Self {
        let taken = files
            .flat_map(|file| file.text.split(['(', ',']).map(str::trim))
            .collect();
        Translator {
            taken,
            distances: HashMap::new(),
            is_negated: false,
        }
    }

    /// The names and expressions that the translations so far rely on.
    pub(super) fn definitions(self) -> Vec<(String, String)> {
        let mut definitions: Vec<_> = self
            .distances
            .into_iter()
            .map(|(text, name)| (name, text))
            .collect();
        definitions.sort();
        definitions
    }

    pub(super) fn pattern(&mut self, tree: &Tree) -> Result<String, Failure> {
        Ok(self.stretch(tree)?.0)
    }

    pub(super) fn condition(&mut self, tree: &Tree) -> Result<String, Failure> {
        Ok(self.test(tree)?.0)
    }

    fn stretch(&mut self, tree: &Tree) -> Result<Written, Failure> {
        let (operator, parts) = match tree {
            Tree::Stored { test, register } => {
                let (test, name) = (self.condition(test)?, Self::register_name(*register)?);
                return Ok(Written(format!("([{test}] as {name})"), Binding::Whole));
            }
            Tree::Predicate { .. }
            | Tree::Operation {
                operator: Operator::And | Operator::Or | Operator::Not,
                ..
            } => {
                return Ok(Written(
                    format!("[{}]", self.condition(tree)?),
                    Binding::Whole,
                ));
            }
            Tree::Operation {
                operator: strategy @ (Operator::SkipTillAny | Operator::SkipTillNext),
                sign,
                parts,
            } => return self.selection(*strategy, *sign, parts),
            Tree::Operation {
                operator, parts, ..
            } => (operator, parts),
        };
        let mut parts = self.stretches(parts)?;
        Ok(match operator {
            Operator::Sequence => Written::joined(parts, " ; ", Binding::Sequence),
            Operator::Choice => Written::joined(parts, " | ", Binding::Choice),
            Operator::Repetition => {
                Written(parts.remove(0).inside(Binding::Whole) + "*", Binding::Whole)
            }
            _ => Written(
                format!("!{}", parts.remove(0).inside(Binding::Prefix)),
                Binding::Prefix,
            ),
        })
    }

    fn stretches(&mut self, trees: &[Tree]) -> Result<Vec<Written>, Failure> {
        trees.iter().map(|tree| self.stretch(tree)).collect()
    }

    /// A selection strategy skips events between the parts of the sequence that it wraps, or between
    /// the repeats of a repetition.
    fn selection(
        &mut self,
        strategy: Operator,
        sign: Piece,
        wrapped: &[Tree],
    ) -> Result<Written, Failure> {
        let skips_any = strategy == Operator::SkipTillAny;
        let parts = match wrapped {
            [
                Tree::Operation {
                    operator: Operator::Sequence,
                    parts,
                    ..
                },
            ] => parts,
            [
                Tree::Operation {
                    operator: Operator::Repetition,
                    parts,
                    ..
                },
            ] => {
                let once = self.stretch(&parts[0])?.inside(Binding::Sequence);
                let skipped = match skips_any {
                    true => "[true]*".to_owned(),
                    false => format!("!([true]* ; {once} ; [true]*)"),
                };
                let repeats = format!("({once} ; ({skipped} ; {once})*)?");
                // Each such repetition inside another multiplies the text.
                if repeats.len() > MOST_BYTES {
                    let help = "nest fewer repetitions under `#` and `@`";
                    return Err(sign
                        .fault("its translation is over the limit of 1 MB")
                        .help(help));
                }
                return Ok(Written(repeats, Binding::Whole));
            }
            [_] => {
                let text = sign.text;
                let message = format!("expected a sequence or a repetition inside `{text}`");
                let help =
                    format!("write `{text}(;(A,B))` or `{text}(*(A))`, or remove the `{text}`");
                return Err(sign.fault(message).help(help));
            }
            // Wayeb rejects this form, but it can only mean the sequence of its parts.
            parts => parts,
        };
        let name = if skips_any { "any" } else { "next" };
        let parts = Written::joined(self.stretches(parts)?, ", ", Binding::Choice).0;
        Ok(Written(format!("{name}({parts})"), Binding::Whole))
    }

    fn test(&mut self, tree: &Tree) -> Result<Written, Failure> {
        let (operator, sign, parts) = match tree {
            _ if tree.is_reset() => return Ok(Written("false".into(), Binding::Whole)),
            Tree::Predicate { name, arguments } => return self.predicate(*name, arguments),
            Tree::Stored { register, .. } => {
                return Err(register
                    .fault("a register cannot be filled from inside a condition")
                    .help("put it after the whole combination, as in `^(A,B)[\"x\"]`"));
            }
            Tree::Operation {
                operator,
                sign,
                parts,
            } => (operator, sign, parts),
        };
        let was_negated = self.is_negated;
        let mut tests = || {
            self.is_negated |= *operator == Operator::Not;
            let tests = parts.iter().map(|part| self.test(part));
            let tests = tests.collect::<Result<Vec<_>, _>>();
            self.is_negated = was_negated;
            tests
        };
        Ok(match operator {
            Operator::And => Written::joined(tests()?, " and ", Binding::Sequence),
            Operator::Or => Written::joined(tests()?, " or ", Binding::Choice),
            Operator::Not => Written(
                format!("not {}", tests()?.remove(0).inside(Binding::Prefix)),
                Binding::Prefix,
            ),
            _ => {
                let help =
                    "only `^`, `|` and `-` join predicates; the other operators join patterns";
                return Err(sign.expected("a predicate").help(help));
            }
        })
    }

    fn predicate(&mut self, name: Piece, arguments: &[Piece]) -> Result<Written, Failure> {
        let Some((_, parameters)) = PREDICATES.iter().find(|(known, _)| *known == name.text) else {
            return Err(name.unknown("predicate", &PREDICATES.map(|(known, _)| known)));
        };
        if arguments.len() != parameters.len() || arguments.iter().any(|a| a.text.is_empty()) {
            let usage = format!("{}({})", name.text, parameters.join(", "));
            return Err(name.fault(format_args!("expected the arguments `{usage}`")));
        }
        let equals = |subject: &str, value: Piece| {
            let unquoted = value
                .text
                .strip_prefix('"')
                .and_then(|text| text.strip_suffix('"'));
            Written(
                format!(
                    "{subject} == {}",
                    quote_text(unquoted.unwrap_or(value.text))
                ),
                Binding::Whole,
            )
        };
        let compare = |subject: &str, sign: &str, index: usize| {
            Ok(Written(
                format!("{subject} {sign} {}", number(arguments[index])?),
                Binding::Whole,
            ))
        };
        let between = |subject: &str, above: &str, low: usize| {
            let ends = vec![
                compare(subject, above, low)?,
                compare(subject, "<", low + 1)?,
            ];
            Ok(Written::joined(ends, " and ", Binding::Sequence))
        };
        let attribute = quote_name(arguments.first().map_or("", |first| first.text));
        match name.text {
            "TruePredicate" => Ok(Written("true".into(), Binding::Whole)),
            "IsEventTypePredicate" => Ok(equals("type", arguments[0])),
            "EQStr" => Ok(equals(&attribute, arguments[1])),
            "GT" => compare(&attribute, ">", 1),
            "GTE" => compare(&attribute, ">=", 1),
            "LT" => compare(&attribute, "<", 1),
            "LTE" => compare(&attribute, "<=", 1),
            "EQ" => compare(&attribute, "==", 1),
            "GTAttr" => self.against_register("", ">", arguments),
            "LTAttr" => self.against_register("", "<", arguments),
            // A sum makes the column a number, where `==` alone would compare its text.
            "EQAttr" => self.against_register(" + 0", "==", arguments),
            "EQAttrStr" => self.against_register("", "==", arguments),
            "BT" => between(&attribute, ">=", 1),
            "WithinCirclePredicate" => compare(&self.distance(arguments)?, "<", 2),
            "OutsideCirclePredicate" => compare(&self.distance(arguments)?, ">=", 2),
            _ => between(&self.distance(arguments)?, ">", 2),
        }
    }

    /// Compares an attribute with that of a register's event. It is false while that is empty.
    fn against_register(
        &self,
        sum: &str,
        sign: &str,
        arguments: &[Piece],
    ) -> Result<Written, Failure> {
        let (attribute, name) = (arguments[0].text, Self::register_name(arguments[1])?);
        let (present, mut stored) = (quote_name(attribute), format!("{name}.{attribute}"));
        if present != attribute {
            stored = quote_name(&stored);
        }
        let test = format!("{present}{sum} {sign} {stored}");
        let test = match self.is_negated {
            true => format!("coalesce({test}, false)"),
            false => test,
        };
        Ok(Written(test, Binding::Whole))
    }

    /// A register's name in our language, where it must be a word and no keyword.
    fn register_name(register: Piece) -> Result<String, Failure> {
        let name = register.text.trim_matches('"');
        if name.is_empty() || !name.chars().all(|c| c.is_ascii_alphanumeric() || c == '_') {
            return Err(register.expected("a register's name of letters and digits"));
        }
        Ok(match quote_name(name) == name {
            true => name.to_owned(),
            false => format!("r_{name}"),
        })
    }

    /// The name of the distance from the centre that the arguments begin with.
    fn distance(&mut self, arguments: &[Piece]) -> Result<String, Failure> {
        let (lon, lat) = (number(arguments[0])?, number(arguments[1])?);
        let mut name = match self.distances.len() {
            0 => "km".to_owned(),
            earlier => format!("km{}", earlier + 1),
        };
        while self.taken.contains(name.as_str()) {
            name.push('_');
        }
        let expression = format!("distance_km(lon, lat, {lon}, {lat})");
        Ok(self.distances.entry(expression).or_insert(name).clone())
    }
}

fn number(piece: Piece) -> Result<f64, Failure> {
    let number = piece
        .text
        .parse()
        .ok()
        .filter(|number: &f64| number.is_finite());
    number.ok_or_else(|| piece.expected("a number").help("`EQStr` compares text"))
}
