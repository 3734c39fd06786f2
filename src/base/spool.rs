//! Holds data until it is needed: in memory at first, then in unnamed temporary files. Which copy
//! of a run is best is known only after the last report, and memory must not grow with the input.

use crate::base::error::{Doing, Result};

use std::fs::File;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, PoisonError, RwLock};

const MEMORY_BYTES: usize = 32 << 20;
const WRITE: &str = "write a temporary file (TMPDIR says where)";

/// One shard for each worker thread, so that they never wait for each other.
pub(crate) struct Spool {
    shards: Vec<Arc<RwLock<Shard>>>,
}

#[derive(Default)]
struct Shard {
    file: Option<File>,
    flushed: u64,
    tail: Vec<u8>,
}

/// Bytes in a spool.
#[derive(Clone)]
pub(crate) struct Blob {
    shard: Arc<RwLock<Shard>>,
    offset: u64,
    len: usize,
}

impl Spool {
    pub fn new() -> Self {
        Self { shards: (0..rayon::current_num_threads()).map(|_| Arc::default()).collect() }
    }

    pub fn put(&self, bytes: &[u8]) -> Result<Blob> {
        let handle = &self.shards[rayon::current_thread_index().unwrap_or(0) % self.shards.len()];
        let shard = &mut *handle.write().unwrap_or_else(PoisonError::into_inner);
        let offset = shard.flushed + shard.tail.len() as u64;
        let room = MEMORY_BYTES / self.shards.len();
        if shard.tail.len() + bytes.len() <= room {
            shard.tail.reserve_exact(room - shard.tail.len());
            shard.tail.extend(bytes);
        } else {
            let file = match &mut shard.file {
                Some(file) => file,
                none => none.insert(tempfile::tempfile().doing(WRITE)?),
            };
            file.write_all_at(&shard.tail, shard.flushed).doing(WRITE)?;
            file.write_all_at(bytes, offset).doing(WRITE)?;
            shard.flushed = offset + bytes.len() as u64;
            shard.tail.clear();
        }
        Ok(Blob { shard: handle.clone(), offset, len: bytes.len() })
    }
}

impl Blob {
    pub fn read(&self) -> Result<Vec<u8>> {
        let shard = self.shard.read().unwrap_or_else(PoisonError::into_inner);
        match (&shard.file, self.offset.checked_sub(shard.flushed)) {
            (Some(file), None) => {
                let mut bytes = vec![0; self.len];
                file.read_exact_at(&mut bytes, self.offset).doing("read a temporary file")?;
                Ok(bytes)
            }
            (_, start) => Ok(shard.tail[start.unwrap_or(0) as usize..][..self.len].to_vec()),
        }
    }
}
