//! Holds one input, with all that is packed in it, to the limits on size.

use crate::base::limits::{ARCHIVE_GROWTH, FILE_BYTES, Growth, MEMBER_GROWTH, MIB};
use std::io::{self, ErrorKind, Read};
use std::sync::atomic::{AtomicU64, Ordering::Relaxed};

#[derive(Default)]
pub(super) struct GrowthLimiter {
    packed: AtomicU64,
    unpacked: AtomicU64,
}

/// A reader whose every result passes through a check.
struct Watched<R, F> {
    reader: R,
    check: F,
}

impl<R: Read, F: FnMut(io::Result<usize>) -> io::Result<usize>> Read for Watched<R, F> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        (self.check)(self.reader.read(buffer))
    }
}

impl GrowthLimiter {
    pub fn count_packed(&self, bytes: u64) {
        self.packed.fetch_add(bytes, Relaxed);
    }

    /// Counts the input's own bytes.
    pub fn packed(&self, reader: impl Read) -> impl Read {
        Watched {
            reader,
            check: |read: io::Result<usize>| read.inspect(|&len| self.count_packed(len as u64)),
        }
    }

    /// Counts what a decoder yields.
    pub fn unpacked(&self, decoder: impl Read) -> impl Read {
        Watched {
            reader: decoder,
            check: |read: io::Result<usize>| self.count_unpacked(read.map_err(as_damage)?),
        }
    }

    fn count_unpacked(&self, len: usize) -> io::Result<usize> {
        let bytes_before = self.unpacked.fetch_add(len as u64, Relaxed);
        self.check(bytes_before, ARCHIVE_GROWTH)?;
        Ok(len)
    }

    fn check(&self, bytes: u64, Growth { free_bytes, ratio }: Growth) -> io::Result<()> {
        if bytes <= free_bytes.max(self.packed.load(Relaxed).saturating_mul(ratio)) {
            return Ok(());
        }
        let free = free_bytes / MIB;
        Err(too_large(format!(
            "it unpacks past the limit of {free} MiB or {ratio} times its size"
        )))
    }

    /// Appends the rest of one file to `bytes`. `size` is that of a plain file on a disk.
    pub fn read_rest(
        &self,
        reader: &mut dyn Read,
        bytes: &mut Vec<u8>,
        size: Option<u64>,
    ) -> io::Result<()> {
        const STEP: u64 = 16 * MIB;

        if let Some(size) = size {
            within_limit(size)?;
            let read = bytes.len();
            let size = (size as usize).max(read);
            bytes.try_reserve_exact(size - read)?;
            bytes.resize(size, 0);
            return reader.read_exact(&mut bytes[read..]);
        }
        while reader.take(STEP).read_to_end(bytes)? == STEP as usize {
            within_limit(bytes.len() as u64)?;
            self.check(bytes.len() as u64, MEMBER_GROWTH)?;
        }
        Ok(())
    }
}

/// Decoders report damaged data as errors of many kinds.
fn as_damage(error: io::Error) -> io::Error {
    match error.kind() {
        ErrorKind::UnexpectedEof | ErrorKind::Interrupted | ErrorKind::FileTooLarge => error,
        // The server has failed to give the data.
        ErrorKind::PermissionDenied | ErrorKind::ResourceBusy => error,
        _ => io::Error::new(ErrorKind::InvalidData, error),
    }
}

pub(super) fn within_limit(len: u64) -> io::Result<()> {
    if len > FILE_BYTES {
        return Err(too_large(format!(
            "it is larger than the limit of {} MiB",
            FILE_BYTES / MIB
        )));
    }
    Ok(())
}

fn too_large(message: String) -> io::Error {
    io::Error::new(ErrorKind::FileTooLarge, message)
}
