//! Holds data until it is needed: in memory at first, then in unnamed temporary files. Which copy
//! of a run is best is known only after the last report, and memory must not grow with the input.

use crate::base::error::{Doing, Result};
use crate::base::locked;
use arrow_buffer::{Buffer, MutableBuffer};
use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::atomic::{AtomicUsize, Ordering::Relaxed};
use std::sync::{Arc, Mutex};

const MEMORY_BYTES: usize = 32 << 20;
const WRITE: &str = "write a temporary file (TMPDIR says where)";

pub(crate) struct Spool {
    bytes_put: AtomicUsize,
    /// Each worker thread has a shard, so that threads never wait for each other.
    shards: Vec<Mutex<Shard>>,
}

#[derive(Default)]
struct Shard {
    file: Option<Arc<File>>,
    len: u64,
}

/// Bytes in a spool.
#[derive(Clone)]
pub(crate) enum Blob {
    InMemory(Buffer),
    InFile {
        file: Arc<File>,
        offset: u64,
        len: usize,
    },
}

impl Spool {
    pub fn new() -> Self {
        let shards = (0..rayon::current_num_threads())
            .map(|_| Mutex::default())
            .collect();
        Self {
            bytes_put: 0.into(),
            shards,
        }
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Blob> {
        let bytes_before = self.bytes_put.fetch_add(bytes.len(), Relaxed);
        if bytes_before + bytes.len() <= MEMORY_BYTES {
            return Ok(Blob::InMemory(Buffer::from(bytes)));
        }
        let worker = rayon::current_thread_index().unwrap_or(0);
        let shard = &mut *locked(&self.shards[worker % self.shards.len()]);
        let file = match &mut shard.file {
            Some(file) => file,
            none => none.insert(tempfile::tempfile().doing(WRITE)?.into()),
        };
        let offset = shard.len;
        file.write_all_at(bytes, offset).doing(WRITE)?;
        shard.len += bytes.len() as u64;
        Ok(Blob::InFile {
            file: file.clone(),
            offset,
            len: bytes.len(),
        })
    }
}

impl Blob {
    /// The bytes before `middle`, and the others.
    pub fn split_at(self, middle: usize) -> (Self, Self) {
        match self {
            Self::InMemory(bytes) => (
                Self::InMemory(bytes.slice_with_length(0, middle)),
                Self::InMemory(bytes.slice(middle)),
            ),
            Self::InFile { file, offset, len } => (
                Self::InFile {
                    file: file.clone(),
                    offset,
                    len: middle,
                },
                Self::InFile {
                    file,
                    offset: offset + middle as u64,
                    len: len - middle,
                },
            ),
        }
    }

    /// The bytes, aligned for any Arrow array.
    pub fn read(&self) -> Result<Buffer> {
        match self {
            Self::InMemory(bytes) => Ok(bytes.clone()),
            Self::InFile { file, offset, len } => {
                let mut bytes = MutableBuffer::from_len_zeroed(*len);
                file.read_exact_at(&mut bytes, *offset)
                    .doing("read a temporary file")?;
                Ok(bytes.into())
            }
        }
    }
}
