//! Rows that name their own fields, as JSON objects, XES events and Redis entries do. A field that a row lacks
//! is missing there.

use super::Layout;
use super::grid::{Fault, Grid, Span};
use crate::header::Header;
use crate::input::LineDecoder;
use crate::request::Request;
use crate::{Dictionary, Error};

/// Builds a grid, a field at a time.
pub(super) struct FieldGrid<'a> {
    request: &'a Request,
    /// The names of the first rows' fields.
    header: &'a Header,
    names: Dictionary,
    /// For each of `names`, the columns that it fills.
    columns_of_name: Vec<Vec<usize>>,
    row: Vec<Option<Span>>,
    /// What is wrong with the present row.
    pub fault: Option<Fault>,
    grid: Grid,
}

impl<'a> FieldGrid<'a> {
    pub fn new(request: &'a Request, header: &'a Header) -> FieldGrid<'a> {
        FieldGrid {
            request,
            header,
            names: Dictionary::default(),
            columns_of_name: Vec::new(),
            row: vec![None; request.width()],
            fault: None,
            grid: Grid::blank(0, request.width()),
        }
    }

    /// Adds a field to the present row. `span` is called only if the field is in use.
    #[inline]
    pub fn add(&mut self, name: &str, mut span: impl FnMut() -> Result<Span, Fault>) {
        let id = self.id(name);
        for &column in &self.columns_of_name[id] {
            match self.row.get_mut(column).map(|cell| (cell, span())) {
                Some((cell @ None, Ok(span))) => *cell = Some(span),
                Some((_, Ok(_))) => {
                    self.fault = Some(Fault::bad_row(format!("has {name:?} twice")))
                }
                Some((_, Err(fault))) => self.fault = Some(fault),
                None => {}
            }
        }
    }

    /// Adds a field to the rows from `first` on that do not have it themselves.
    pub fn add_to_rows(
        &mut self,
        first: usize,
        name: &str,
        mut span: impl FnMut() -> Result<Span, Fault>,
    ) -> Result<(), Fault> {
        let (id, width) = (self.id(name), self.grid.width);
        for &column in self.columns_of_name[id]
            .iter()
            .filter(|&&column| column < width)
        {
            // The rows cannot do without it, so skipping would not help.
            let span = span().map_err(|fault| Fault::fatal(fault.error))?;
            let cells = self
                .grid
                .cells
                .iter_mut()
                .skip(first * width + column)
                .step_by(width);
            cells
                .filter(|cell| cell.start == cell.end)
                .for_each(|cell| *cell = span);
        }
        Ok(())
    }

    pub fn rows(&self) -> usize {
        self.grid.rows()
    }

    #[inline]
    fn id(&mut self, name: &str) -> usize {
        let id = self.names.intern(name) as usize;
        if id == self.columns_of_name.len() {
            self.columns_of_name.push(self.columns_of(name));
        }
        id
    }

    /// A name that the first rows lack fills every column whose name is similar.
    fn columns_of(&self, name: &str) -> Vec<usize> {
        let (header, requested) = (self.header, &self.request.names);
        let is_it = |&position: &usize| header[position] == name;
        let is_known = header.similar(name).iter().any(is_it);
        let is_meant =
            |&column: &usize| !is_known || header.find(&requested[column]).iter().any(is_it);
        let similar = requested.similar(name).iter().copied();
        similar.filter(is_meant).collect()
    }

    /// `record` is shown if the row has a fault.
    pub fn end_row(&mut self, line: u32, record: &[u8]) {
        if let Some(fault) = self.fault.take() {
            self.grid.faults.push(fault.at(line, record));
        } else {
            self.grid.lines.push(line);
            (self.grid.cells).extend(self.row.iter().map(|span| span.unwrap_or_default()));
        }
        self.row.fill(None);
    }

    pub fn finish(mut self, text: Vec<u8>, line_count: u64) -> Grid {
        let mut is_absent = vec![true; self.request.names.len()];
        for &column in self.columns_of_name.iter().flatten() {
            is_absent[column] = false;
        }
        self.grid.absent = (0..is_absent.len()).filter(|&c| is_absent[c]).collect();
        (self.grid.text, self.grid.line_count) = (text, line_count);
        self.grid
    }
}

/// Each entry holds names and values in turn, and counts as one line.
pub(crate) fn grid_of_entries<'a>(
    request: &Request,
    header: &Header,
    entries: impl Iterator<Item = &'a [Vec<u8>]>,
    decoder: &mut LineDecoder,
) -> Grid {
    let (mut grid, mut text, mut line) = (FieldGrid::new(request, header), Vec::new(), 0);
    for entry in entries {
        for [name, value] in entry.as_chunks().0 {
            let name = decoder.decode(name);
            let span = || Ok(Span::appended(&[], &mut text, &decoder.decode(value)));
            grid.add(&String::from_utf8_lossy(&name), span);
        }
        grid.end_row(line, b"");
        line += 1;
    }
    grid.finish(text, line.into())
}

/// The key and the time must be among the first rows' fields. Other columns may come later.
pub(super) fn check_header(request: &Request, layout: &mut Layout) -> Result<(), Error> {
    let (file, header, names) = (&layout.file, &layout.header, &request.names);
    if let Some(column) = (0..request.wanted_columns().start).find(|&at| layout.lacks(request, at))
    {
        return Err(request.unknown(column, file, header));
    }
    let note_on_twin = |name: &String| {
        let own = *header.find(name).first()?;
        let twin = *header.similar(name).iter().find(|&&other| other != own)?;
        let (own, twin) = (&header[own], &header[twin]);
        Some(format!(
            "{file}: {own:?} is read, and {twin:?} is taken for another column"
        ))
    };
    layout.notes = names.iter().filter_map(note_on_twin).collect();
    Ok(())
}
