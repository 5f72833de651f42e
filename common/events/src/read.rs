//! From users' files to typed batches of rows, as the `[data]` table describes them.

// Each item is named, since `portent-read` is internal and only these are promised.
pub use portent_read::{
    Batch, Column, DataError, DataTable, DecimalMark, Decoded, Decoder, Delimiter, Description,
    Dictionary, Duration, Encoding, Error, Form, Format, Moment, Names, OnBadRow, OnProgress,
    Placeholder, Profile, Reader, Reading, Texts, TimeFormat, Times, Wanted, Zone, describe,
    printable, write_cell,
};
