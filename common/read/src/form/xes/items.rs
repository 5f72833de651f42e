//! The elements of a XES log, by what they mean for its rows.

use std::borrow::Cow;
use std::io::{self, BufReader, ErrorKind, Read, Take};

use quick_xml::XmlVersion;
use quick_xml::errors::SyntaxError;
use quick_xml::events::Event;
use quick_xml::events::attributes::{Attribute, Attributes};

use crate::form::{Fault, Severity, Span};
use crate::input::{LONGEST_LINE, Stream};

pub(super) enum Item<'a> {
    OfTrace(Field<'a>),
    OfEvent(Field<'a>),
    /// The line is that of the event's start.
    EventEnd {
        line: u64,
        is_in_trace: bool,
    },
    TraceEnd,
    End,
    Other,
}

pub(super) struct Items {
    xml: quick_xml::Reader<BufReader<Take<Stream>>>,
    buffer: Vec<u8>,
    /// The latest element's attributes, from which its field borrows.
    attributes: String,
    /// The line on which the latest item starts, from 0.
    pub line: u64,
    /// How many elements are open.
    depth: usize,
    is_in_trace: bool,
    /// The depth and the line of the event that is open.
    event: Option<(usize, u64)>,
}

impl Items {
    pub fn new(text: Stream) -> Items {
        Items {
            xml: quick_xml::Reader::from_reader(BufReader::with_capacity(1 << 16, text.take(0))),
            buffer: Vec::new(),
            attributes: String::new(),
            line: 0,
            depth: 0,
            is_in_trace: false,
            event: None,
        }
    }

    pub fn next(&mut self) -> Result<Item<'_>, Fault> {
        self.line += self.buffer.iter().filter(|&&byte| byte == b'\n').count() as u64;
        self.buffer.clear();
        // An element is held whole, so each gets the allowance of a line.
        self.xml.get_mut().get_mut().set_limit(LONGEST_LINE as u64);
        let event = self.xml.read_event_into(&mut self.buffer);
        if self.xml.get_ref().get_ref().limit() == 0 {
            return Err(Fault::new(
                Severity::Fatal,
                "this element is longer than the limit of 16 MB",
            ));
        }
        let (depth, is_in_trace) = (self.depth, self.is_in_trace);
        let (element, is_empty) = match event.map_err(fault)? {
            Event::Start(element) => (element, false),
            Event::Empty(element) => (element, true),
            Event::End(_) => {
                self.depth = depth.saturating_sub(1);
                self.is_in_trace &= depth > 2;
                return Ok(match self.event.take_if(|(start, _)| *start + 1 == depth) {
                    Some((_, line)) => Item::EventEnd { line, is_in_trace },
                    None if is_in_trace && depth == 2 => Item::TraceEnd,
                    None => Item::Other,
                });
            }
            Event::Eof if depth > 0 => return Err(io::Error::from(ErrorKind::UnexpectedEof).into()),
            Event::Eof => return Ok(Item::End),
            _ => return Ok(Item::Other),
        };
        self.depth += usize::from(!is_empty);
        // Events stand in a trace, or directly in the log.
        let is_among_events = self.event.is_none() && depth == 1 + usize::from(is_in_trace);
        let item = match element.local_name().into_inner() {
            "event" if is_among_events && is_empty => {
                return Ok(Item::EventEnd {
                    line: self.line,
                    is_in_trace,
                });
            }
            "event" if is_among_events => {
                self.event = Some((depth, self.line));
                return Ok(Item::Other);
            }
            "trace" if depth == 1 => {
                self.is_in_trace = !is_empty;
                return Ok(Item::Other);
            }
            _ if self.event.is_some_and(|(start, _)| start + 1 == depth) => Item::OfEvent,
            _ if is_among_events && is_in_trace => Item::OfTrace,
            _ => return Ok(Item::Other),
        };
        let is_text = matches!(element.local_name().into_inner(), "string" | "id");
        self.attributes.clear();
        self.attributes.push_str(element.attributes_raw());
        let field = Field::of(&self.attributes, is_text).map_err(fault)?;
        Ok(field.map_or(Item::Other, item))
    }
}

fn fault(error: quick_xml::Error) -> Fault {
    match error {
        quick_xml::Error::Io(error) => io::Error::new(error.kind(), error.to_string()).into(),
        // Nearly every error of syntax is a text that ends inside a tag.
        quick_xml::Error::Syntax(error) if error != SyntaxError::InvalidBangMarkup => {
            io::Error::from(ErrorKind::UnexpectedEof).into()
        }
        quick_xml::Error::Encoding(_) => Fault::new(Severity::Fatal, "this is not valid UTF-8")
            .help("if the file has another encoding, add it, such as encoding = \"cp1252\""),
        error => Fault::new(
            Severity::Fatal,
            format!("this is not well-formed XML: {error}"),
        ),
    }
}

/// An attribute in the sense of XES: an element with a key and a value.
pub(super) struct Field<'a> {
    pub name: Cow<'a, str>,
    /// It is unescaped only if it is in use.
    value: Cow<'a, str>,
    is_text: bool,
}

impl<'a> Field<'a> {
    /// Lists and containers have no value, and give no field.
    fn of(attributes: &'a str, is_text: bool) -> quick_xml::Result<Option<Field<'a>>> {
        let (mut name, mut value) = (None, None);
        for attribute in Attributes::new(attributes, 0).with_checks(false) {
            let attribute = attribute?;
            match attribute.key.0 {
                "key" => name = Some(attribute.normalized_value(XmlVersion::Implicit1_0)?),
                "value" => value = Some(attribute.value),
                _ => {}
            }
        }
        let field = |(name, value)| Field {
            name,
            value,
            is_text,
        };
        Ok(name.zip(value).map(field))
    }

    pub fn of_case(self) -> Field<'static> {
        Field {
            name: format!("case:{}", self.name).into(),
            value: self.value.into_owned().into(),
            is_text: self.is_text,
        }
    }

    /// Only XML's own entities are expanded, so a log can neither read a file nor blow up.
    pub fn span(&self, text: &mut Vec<u8>) -> Result<Span, Fault> {
        let attribute = Attribute {
            key: quick_xml::name::QName("value"),
            value: Cow::Borrowed(&self.value),
        };
        let value = attribute.normalized_value(XmlVersion::Implicit1_0);
        let value = value.map_err(|error| {
            let cause = format!("cannot read the value of {:?}: {error}", self.name);
            Fault::new(Severity::Fatal, cause)
                .help("no entity but XML's own is expanded, and & is written &amp;")
        })?;
        Ok(Span::appended(&[], text, value.as_bytes()).canonical(!self.is_text))
    }
}
