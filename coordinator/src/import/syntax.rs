//! The grammar of Wayeb's files, in which every operator stands before its arguments.

use portent_failure::Failure;

use super::file::{File, Piece};

const MOST_NESTING: usize = 100;

/// Operators that take a list in parentheses.
const LISTS: [(char, Operator); 7] = [
    (';', Operator::Sequence),
    ('+', Operator::Choice),
    ('*', Operator::Repetition),
    ('#', Operator::SkipTillAny),
    ('@', Operator::SkipTillNext),
    ('^', Operator::And),
    ('|', Operator::Or),
];
/// Operators that take one argument, with or without parentheses.
const PREFIXES: [(char, Operator); 2] = [('!', Operator::Complement), ('-', Operator::Not)];

#[derive(Debug, Clone, Copy, PartialEq, Eq)]
pub(super) enum Operator {
    Sequence,
    Choice,
    Repetition,
    Complement,
    SkipTillAny,
    SkipTillNext,
    And,
    Or,
    Not,
}

pub(super) enum Tree<'a> {
    Predicate {
        name: Piece<'a>,
        arguments: Vec<Piece<'a>>,
    },
    Operation {
        operator: Operator,
        sign: Piece<'a>,
        parts: Vec<Tree<'a>>,
    },
    /// A test whose event is stored in a register.
    Stored {
        test: Box<Tree<'a>>,
        register: Piece<'a>,
    },
}

impl Tree<'_> {
    /// Whether this tests for the event with which Wayeb itself restarts a stream.
    pub(super) fn is_reset(&self) -> bool {
        let Tree::Predicate { name, arguments } = self else {
            return false;
        };
        match arguments[..] {
            [] => name.text == "RESET",
            [kind] => name.text == "IsEventTypePredicate" && kind.text.trim_matches('"') == "RESET",
            _ => false,
        }
    }
}

#[derive(Default)]
pub(super) struct Options<'a> {
    pub(super) order: Option<u64>,
    pub(super) partition_by: Option<&'a str>,
    pub(super) window: Option<Window>,
}

#[derive(Clone, Copy)]
pub(super) enum Window {
    Events(u64),
    Seconds(u64),
}

pub(super) fn pattern(file: &File) -> Result<(Tree<'_>, Options<'_>), Failure> {
    let mut parser = Parser { file, position: 0 };
    let (tree, options) = (parser.tree(0)?, parser.options()?);
    let next = parser.peek();
    match next.text {
        "" => Ok((tree, options)),
        "&" => Err(next
            .fault("several patterns joined by `&` cannot be imported together")
            .help("an experiment has one pattern: put each in a file of its own")),
        _ => Err(next.expected("an option such as `{order:2}`, or the end of the file")),
    }
}

/// The predicates of each `+(…)` in a declarations file. Each `~(…)` says that its predicates
/// exclude each other, which the compiler works out by itself.
pub(super) fn extras(file: &File) -> Result<Vec<Tree<'_>>, Failure> {
    let mut parser = Parser { file, position: 0 };
    let mut extras = Vec::new();
    while !parser.peek().text.is_empty() {
        if parser.eat('+') {
            extras.extend(parser.list(|parser| parser.tree(1))?);
        } else if parser.eat('~') {
            parser.list(|parser| parser.tree(1))?;
        } else {
            return Err(parser.peek().expected("a declaration, `+(…)` or `~(…)`"));
        }
        if !parser.peek().text.is_empty() {
            parser.expect(',')?;
        }
    }
    extras.retain(|extra| !extra.is_reset());
    Ok(extras)
}

struct Parser<'a> {
    file: &'a File,
    position: usize,
}

impl<'a> Parser<'a> {
    fn tree(&mut self, depth: usize) -> Result<Tree<'a>, Failure> {
        let test = self.bare(depth)?;
        if !self.eat('[') {
            return Ok(test);
        }
        let register = self.take_while(|c| !",(){}]".contains(c) && !c.is_control());
        self.expect(']')?;
        let test = Box::new(test);
        Ok(Tree::Stored { test, register })
    }

    /// A tree without the register that may follow it.
    fn bare(&mut self, depth: usize) -> Result<Tree<'a>, Failure> {
        let sign = self.peek();
        if depth > MOST_NESTING {
            return Err(sign
                .fault(format_args!(
                    "the nesting is deeper than the limit of {MOST_NESTING}"
                ))
                .help("give one operator many arguments: `;(A,B,C)` in place of `;(A,;(B,C))`"));
        }
        let inner = |parser: &mut Self| parser.tree(depth + 1);
        let (operator, parts) = if let Some(operator) = self.operator(&LISTS) {
            (operator, self.list(inner)?)
        } else if let Some(operator) = self.operator(&PREFIXES) {
            let is_listed = self.peek().text == "(";
            (
                operator,
                if is_listed {
                    self.list(inner)?
                } else if operator == Operator::Not {
                    // A register after `-A` stores the event that passes the whole test.
                    vec![self.bare(depth + 1)?]
                } else {
                    vec![inner(self)?]
                },
            )
        } else {
            return self.predicate();
        };
        let takes_one = matches!(
            operator,
            Operator::Repetition | Operator::Complement | Operator::Not
        );
        if takes_one && parts.len() > 1 {
            let (text, found) = (sign.text, parts.len());
            return Err(sign.fault(format_args!(
                "expected one argument for `{text}`, found {found}"
            )));
        }
        Ok(Tree::Operation {
            operator,
            sign,
            parts,
        })
    }

    fn predicate(&mut self) -> Result<Tree<'a>, Failure> {
        let name = self.take_while(|c| c.is_alphanumeric() || c == '_');
        if name.text.is_empty() {
            return Err(self
                .peek()
                .expected("a predicate, or one of `; + * ! # @ ^ | -`"));
        }
        let has_arguments = self.peek().text == "(";
        let mut arguments = if has_arguments {
            self.list(|parser| Ok(parser.value()))?
        } else {
            Vec::new()
        };
        if matches!(arguments[..], [Piece { text: "", .. }]) {
            arguments.clear();
        }
        Ok(Tree::Predicate { name, arguments })
    }

    fn options(&mut self) -> Result<Options<'a>, Failure> {
        let mut options = Options::default();
        let (mut size, mut window): (u64, fn(u64) -> Window) = (0, Window::Events);
        let mut seen = Vec::new();
        while self.eat('{') {
            let name = self.take_while(char::is_alphanumeric);
            self.expect(':')?;
            let value = self.value();
            let number = || {
                value
                    .text
                    .parse()
                    .map_err(|_| value.expected("a whole number"))
            };
            match (name.text, value.text) {
                _ if seen.contains(&name.text) => {
                    return Err(name.fault(format_args!("`{}` is given twice", name.text)));
                }
                ("order", _) => options.order = Some(number()?),
                ("partitionBy", "") => return Err(value.expected("an attribute")),
                ("partitionBy", attribute) => options.partition_by = Some(attribute),
                ("window", _) => size = number()?,
                ("windowType", "count") => window = Window::Events,
                ("windowType", "time") => window = Window::Seconds,
                ("windowType", _) => return Err(value.expected("`count` or `time`")),
                _ => {
                    return Err(
                        name.unknown("option", &["order", "partitionBy", "window", "windowType"])
                    );
                }
            }
            self.expect('}')?;
            seen.push(name.text);
        }
        options.window = (size > 0).then(|| window(size));
        Ok(options)
    }

    /// An attribute, a number or a constant.
    fn value(&mut self) -> Piece<'a> {
        self.take_while(|c| !",(){}".contains(c) && !c.is_control())
    }

    fn list<T>(
        &mut self,
        item: impl Fn(&mut Self) -> Result<T, Failure>,
    ) -> Result<Vec<T>, Failure> {
        self.expect('(')?;
        let mut items = vec![item(self)?];
        while !self.eat(')') {
            if !self.eat(',') {
                return Err(self.peek().expected("`,` or `)`"));
            }
            items.push(item(self)?);
        }
        Ok(items)
    }

    fn operator(&mut self, operators: &[(char, Operator)]) -> Option<Operator> {
        operators
            .iter()
            .find(|(sign, _)| self.eat(*sign))
            .map(|&(_, operator)| operator)
    }

    fn expect(&mut self, sign: char) -> Result<(), Failure> {
        if self.eat(sign) {
            Ok(())
        } else {
            Err(self.peek().expected(&format!("`{sign}`")))
        }
    }

    fn eat(&mut self, sign: char) -> bool {
        let is_next = self.peek().text.starts_with(sign);
        if is_next {
            self.position += sign.len_utf8();
        }
        is_next
    }

    /// The next character that is not a space, or nothing at the end.
    fn peek(&mut self) -> Piece<'a> {
        let rest = self.file.text[self.position..].trim_start();
        if !rest.is_empty() {
            self.position = self.file.text.len() - rest.len();
        }
        Piece {
            file: self.file,
            start: self.position,
            text: &rest[..rest.ceil_char_boundary(1)],
        }
    }

    fn take_while(&mut self, belongs: impl Fn(char) -> bool) -> Piece<'a> {
        let first = self.peek();
        let rest = &self.file.text[first.start..];
        let text = rest[..rest.find(|c| !belongs(c)).unwrap_or(rest.len())].trim_end();
        self.position += text.len();
        Piece { text, ..first }
    }
}
