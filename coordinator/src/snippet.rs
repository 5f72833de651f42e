//! The piece of an experiment file, or of an argument, that a message points at.

use std::ops::Range;

use annotate_snippets::{Annotation, AnnotationKind};

#[derive(Debug, Clone)]
pub struct Snippet {
    /// The file's name, or the flag that gave the text.
    pub origin: String,
    pub text: String,
    pub span: Range<usize>,
}

impl Snippet {
    pub fn annotated(&self) -> annotate_snippets::Snippet<'_, Annotation<'_>> {
        let start = self.text.floor_char_boundary(self.span.start);
        let end = self.text.ceil_char_boundary(self.span.end.max(start));
        annotate_snippets::Snippet::source(&self.text)
            .path(&self.origin)
            .annotation(AnnotationKind::Primary.span(start..end))
    }
}
