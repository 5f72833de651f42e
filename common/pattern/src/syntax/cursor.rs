//! A position among tokens, for both parsers. It also keeps them within the limit on nesting,
//! which is what lets every later stage recurse over a tree.

use super::Excerpt;
use super::tokens::{Kind, Token, tokens};
use crate::{Problem, limits};

pub(super) type Parsed<T> = Result<T, Problem>;

pub(super) struct Cursor<'a> {
    tokens: Vec<Token<'a>>,
    position: usize,
    /// The levels open around the position.
    depth: usize,
    /// The deepest level inside the operand being read.
    deepest: usize,
    /// How many brackets of the pattern have been read.
    pub(super) brackets: usize,
}

impl<'a> Cursor<'a> {
    pub(super) fn new(whole: Excerpt<'a>) -> Parsed<Cursor<'a>> {
        Ok(Cursor {
            tokens: tokens(whole)?,
            position: 0,
            depth: 0,
            deepest: 0,
            brackets: 0,
        })
    }

    pub(super) fn peek(&self) -> Token<'a> {
        self.tokens[self.position]
    }

    pub(super) fn advance(&mut self) -> Token<'a> {
        let token = self.peek();
        if token.kind != Kind::End {
            self.position += 1;
        }
        token
    }

    /// The position, for [`Self::go_back`].
    pub(super) fn mark(&self) -> usize {
        self.position
    }

    pub(super) fn go_back(&mut self, mark: usize) {
        self.position = mark;
    }

    /// Whether the next token is this word or sign.
    pub(super) fn sees(&self, text: &str) -> bool {
        self.peek().excerpt.text() == text
    }

    pub(super) fn eat(&mut self, text: &str) -> bool {
        let seen = self.sees(text);
        if seen {
            self.advance();
        }
        seen
    }

    /// The text from `start` to the last token read.
    pub(super) fn since(&self, start: Excerpt<'a>) -> Excerpt<'a> {
        start.through(self.tokens[self.position - 1].excerpt)
    }

    /// Blames the next token for not being what was wanted.
    pub(super) fn expected(&self, wanted: &str, help: Option<String>) -> Problem {
        let token = self.peek();
        let found = match token.kind {
            Kind::End => "nothing more".to_owned(),
            _ => token.excerpt.quoted(),
        };
        let problem = token
            .excerpt
            .problem(format!("expected {wanted}, found {found}"));
        Problem { help, ..problem }
    }

    /// One `item` or more, with `separator` between them.
    pub(super) fn separated<T>(
        &mut self,
        separator: &str,
        item: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<Vec<T>> {
        let mut items = vec![item(self)?];
        while self.eat(separator) {
            items.push(item(self)?);
        }
        Ok(items)
    }

    /// Reads one level further in.
    pub(super) fn nested<T>(&mut self, read: impl FnOnce(&mut Self) -> Parsed<T>) -> Parsed<T> {
        self.depth += 1;
        self.reach(self.depth)?;
        let result = read(self);
        self.depth -= 1;
        result
    }

    /// Reads what follows a prefix operator. Only a repeated prefix is a level, so that `!(…)`
    /// counts once.
    pub(super) fn after_prefix<T>(
        &mut self,
        prefix: &str,
        read: fn(&mut Self) -> Parsed<T>,
    ) -> Parsed<T> {
        if self.sees(prefix) {
            self.nested(read)
        } else {
            read(self)
        }
    }

    /// Reads an operand, and wraps it in each suffix that follows. Only a repeated suffix is a
    /// level, which lies on top of all the levels inside the operand.
    pub(super) fn with_suffixes<T, S>(
        &mut self,
        operand: fn(&mut Self) -> Parsed<T>,
        suffix: fn(&mut Self) -> Parsed<Option<S>>,
        wrap: fn(T, S, Excerpt<'a>) -> T,
    ) -> Parsed<T> {
        let start = self.peek().excerpt;
        let before = std::mem::replace(&mut self.deepest, self.depth);
        let mut result = operand(self)?;
        let mut levels = 0;
        while let Some(suffix) = suffix(self)? {
            self.reach(self.deepest + levels)?;
            levels = 1;
            result = wrap(result, suffix, self.since(start));
        }
        self.deepest = self.deepest.max(before);
        Ok(result)
    }

    /// Reads something whose nesting is counted by itself: a condition inside a pattern.
    pub(super) fn apart<T>(&mut self, read: fn(&mut Self) -> Parsed<T>) -> Parsed<T> {
        let outer = (std::mem::take(&mut self.depth), self.deepest);
        let result = read(self);
        (self.depth, self.deepest) = outer;
        result
    }

    fn reach(&mut self, level: usize) -> Parsed<()> {
        self.deepest = self.deepest.max(level);
        if level <= limits::NESTING {
            return Ok(());
        }
        Err(self.tokens[self.position - 1].excerpt
            .problem(format!("the nesting is deeper than the limit of {}", limits::NESTING))
            .help("remove parentheses that are not needed, or name parts of an expression in [define]"))
    }
}
