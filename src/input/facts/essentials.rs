//! Cuts an archive's member down to what will be read of it, before it waits in a temporary file.
//! That keeps the user's environment off the disk, and the many large pages of loops small.

use super::variables;
use crate::input::ReadOptions;
use crate::input::files::Neighbour;
use crate::input::parse::decode_table;
use crate::input::parse::functions::page::drop_environment;
use crate::input::parse::pages::{environment, loop_limits};

pub(in crate::input) fn trim(neighbour: Neighbour, bytes: &mut Vec<u8>, options: &ReadOptions) {
    if neighbour == Neighbour::THREAD_PAGE {
        drop_environment(bytes);
    } else if neighbour == Neighbour::VARIABLES_PAGE {
        let names = variables::wanted_names(options);
        let kept = environment::essentials(&decode_table(bytes), &names);
        *bytes = kept.into_bytes();
    } else if neighbour == Neighbour::LOOP_PAGE {
        let kept = loop_limits::essentials(&decode_table(bytes));
        if let Some(kept) = kept {
            *bytes = kept.into_bytes();
        }
    }
}
