//! Standard output, which may be a terminal, or a pipe whose reader has gone.

use crate::base::text::printable;
use crate::{Error, ErrorKind, Result};
use std::io::{self, BufWriter, IsTerminal, Write};

const BUFFER_BYTES: usize = 1 << 16;

pub(super) fn cannot_write(cause: io::Error) -> Error {
    Error::new(ErrorKind::Io, format!("cannot write the result: {cause}"))
}

/// Lets `write` fill standard output. It is no failure if the reader goes away, as `head` does.
///
/// `may_have_controls` is for formats such as CSV, which keep the control characters of a report.
/// Those are escaped on a terminal, so that they cannot steer it.
pub(super) fn write(
    may_have_controls: bool,
    write: impl FnOnce(&mut (dyn Write + Send)) -> Result<()>,
) -> Result<()> {
    let stdout = Stdout {
        is_closed: false,
        must_escape: may_have_controls && io::stdout().is_terminal(),
    };
    let mut out = BufWriter::with_capacity(BUFFER_BYTES, stdout);
    let outcome = write(&mut out).and_then(|()| out.flush().map_err(cannot_write));
    if out.get_ref().is_closed {
        return Ok(());
    }
    outcome
}

struct Stdout {
    is_closed: bool,
    must_escape: bool,
}

impl Stdout {
    /// Passes `outcome` on, and remembers if it shows that the reader has gone.
    fn note_closing(&mut self, outcome: io::Result<()>) -> io::Result<()> {
        if let Err(error) = &outcome
            && error.kind() == io::ErrorKind::BrokenPipe
        {
            self.is_closed = true;
        }
        outcome
    }
}

impl Write for Stdout {
    fn write(&mut self, bytes: &[u8]) -> io::Result<usize> {
        let outcome = if self.must_escape {
            let text = String::from_utf8_lossy(bytes);
            let escaped = itertools::join(text.split('\n').map(printable), "\n");
            io::stdout().write_all(escaped.as_bytes())
        } else {
            io::stdout().write_all(bytes)
        };
        self.note_closing(outcome)?;
        Ok(bytes.len())
    }

    fn flush(&mut self) -> io::Result<()> {
        self.note_closing(io::stdout().flush())
    }
}
