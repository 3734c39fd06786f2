//! The header row: which cell holds what.

use super::cells::RowCells;
use crate::base::error::{Error, Result, quoted};
use crate::schema::ThreadFacts;

/// What a column of the page means.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Role {
    Label,
    Processes,
    Threads,
    Time,
    /// An index into [`OPTIONAL`].
    Optional(usize),
}

/// Gives the field of a thread that an optional column fills.
pub(super) type Slot = fn(&mut ThreadFacts) -> &mut Option<f64>;

/// The thread figures of MAQAO 2.20.13 and later, by their squeezed titles.
const OPTIONAL: [(&str, Slot); 5] = [
    ("elapsedtimes", |thread| &mut thread.elapsed_s),
    ("activetime", |thread| &mut thread.active_pct),
    ("startafterprocesss", |thread| &mut thread.start_delay_s),
    ("endbeforeprocesss", |thread| &mut thread.end_gap_s),
    ("maximumtimeonthesamecpus", |thread| &mut thread.same_cpu_s),
];

/// A title's letters and digits in lower case, so that spacing and punctuation do not matter.
pub(super) fn squeeze(title: &str) -> String {
    let mut letters = title.to_ascii_lowercase().into_bytes();
    letters.retain(u8::is_ascii_alphanumeric);
    String::from_utf8(letters).unwrap_or_default()
}

pub(super) fn role(title: &str) -> Option<Role> {
    match squeeze(title).as_str() {
        "id" => Some(Role::Label),
        "processes" | "observedprocesses" => Some(Role::Processes),
        "threads" | "observedthreads" => Some(Role::Threads),
        "times" => Some(Role::Time),
        title => OPTIONAL
            .iter()
            .position(|(name, _)| *name == title)
            .map(Role::Optional),
    }
}

pub(super) struct Header {
    pub label: usize,
    pub processes: usize,
    pub threads: usize,
    pub time: usize,
    pub optional: Vec<(usize, Slot)>,
    pub unknown: Vec<usize>,
    pub titles: Vec<String>,
}

impl Header {
    /// Returns `None` if these are not the titles of a thread table.
    pub fn parse(cells: &RowCells) -> Result<Option<Self>> {
        let roles: Vec<_> = cells.iter().map(role).collect();
        let find = |wanted| roles.iter().position(|role| *role == Some(wanted));
        let required = [Role::Label, Role::Processes, Role::Threads, Role::Time].map(find);
        let [Some(label), Some(processes), Some(threads), Some(time)] = required else {
            return Ok(None);
        };
        let mut optional = Vec::new();
        let mut unknown = Vec::new();
        for (column, role) in roles.iter().enumerate() {
            match *role {
                Some(role) if find(role) != Some(column) => {
                    let title = quoted(cells.get(column));
                    return Err(Error::input(format!("the column {title} appears twice"))
                        .with_hint("keep one of them"));
                }
                Some(Role::Optional(index)) => optional.push((column, OPTIONAL[index].1)),
                None if !cells.get(column).is_empty() => unknown.push(column),
                _ => {}
            }
        }
        let mut titles: Vec<_> = cells.iter().map(str::to_owned).collect();
        while titles.pop_if(|title| title.is_empty()).is_some() {}
        Ok(Some(Self {
            label,
            processes,
            threads,
            time,
            optional,
            unknown,
            titles,
        }))
    }
}
