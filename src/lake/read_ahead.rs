//! Fetches the next row groups of a scan from a slow store together, so that the number of requests
//! under way does not depend on the number of cores.

use super::part::{FetchedColumns, FileReader};
use crate::base::error::Result;
use crate::base::limits::MIB;
use crate::base::locked;
use crate::base::waiting::{at_once, most_requests};
use arrow_array::RecordBatch;
use std::sync::{Arc, Mutex};

/// About so many bytes wait to be decoded, over all working threads.
const MOST_BYTES: u64 = 64 * MIB;

/// The row groups of one scan, in its order.
#[derive(Default)]
pub(super) struct ReadAhead {
    slots: Vec<Slot>,
}

struct Slot {
    file: Arc<FileReader>,
    group: usize,
    /// A thread that fetches the group holds this lock, and waits for nothing else meanwhile.
    state: Mutex<State>,
}

enum State {
    Untouched,
    /// A thread is about to fetch it.
    Claimed,
    Fetched(FetchedColumns),
    Read,
}

impl ReadAhead {
    /// Adds a row group to the end of the scan.
    pub fn push(&mut self, file: Arc<FileReader>, group: usize) {
        let state = Mutex::new(State::Untouched);
        self.slots.push(Slot { file, group, state });
    }

    pub fn file(&self, place: usize) -> &FileReader {
        &self.slots[place].file
    }

    /// These `columns` of the row group at `place`, as one batch.
    pub fn read(&self, place: usize, columns: &[&str]) -> Result<RecordBatch> {
        self.file(place).decode_whole(self.fetch(place, columns)?)
    }

    /// The bytes of these `columns` of the row group at `place`.
    pub fn fetch(&self, place: usize, columns: &[&str]) -> Result<FetchedColumns> {
        let slot = &self.slots[place];
        if slot.file.is_slow() {
            at_once(&self.claim_from(place, columns), |slot| slot.fetch(columns));
        }
        let state = std::mem::replace(&mut *locked(&slot.state), State::Read);
        match state {
            State::Fetched(fetched) if slot.file.has_just(&fetched, columns) => Ok(fetched),
            _ => slot.file.fetch_columns(slot.group, Some(columns)),
        }
    }

    /// Claims the untouched groups from `place` on, up to this thread's share of the bytes.
    fn claim_from(&self, place: usize, columns: &[&str]) -> Vec<&Slot> {
        let share = MOST_BYTES / rayon::current_num_threads() as u64;
        let mut claimed = Vec::new();
        let mut bytes = 0;
        let slow = self.slots[place..]
            .iter()
            .filter(|slot| slot.file.is_slow());
        for slot in slow.take(most_requests()) {
            bytes += slot.file.column_bytes(slot.group, columns);
            if bytes > share || !slot.claim() {
                break;
            }
            claimed.push(slot);
        }
        claimed
    }
}

impl Slot {
    fn claim(&self) -> bool {
        let Ok(mut state) = self.state.try_lock() else {
            return false;
        };
        let is_untouched = matches!(*state, State::Untouched);
        if is_untouched {
            *state = State::Claimed;
        }
        is_untouched
    }

    /// A failure is left for the group's own reader to meet and report.
    fn fetch(&self, columns: &[&str]) {
        let mut state = locked(&self.state);
        if matches!(*state, State::Claimed)
            && let Ok(fetched) = self.file.fetch_columns(self.group, Some(columns))
        {
            *state = State::Fetched(fetched);
        }
    }
}
