//! Chooses the columns that a terminal has room for, and their widths.

/// The spaces between two columns.
pub(super) const GAP: usize = 2;

/// Text that is cut shorter than this says too little.
const NARROWEST_TEXT: usize = 12;

/// A column's claim to room.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    /// The column's index in its table.
    pub column: usize,
    pub width: usize,
    /// The width of its title, if its cells may be cut down to that.
    pub shrinks_to: Option<usize>,
    /// Its place among the columns that may be left out, if it is one. The first is left out first.
    pub spare: Option<usize>,
}

impl Slot {
    /// Its width if texts are cut to `text_width`.
    fn width_with(&self, text_width: usize) -> usize {
        match self.shrinks_to {
            Some(title_width) => self.width.min(text_width.max(title_width)),
            None => self.width,
        }
    }
}

fn fit_into(room: usize, slots: &[Slot], text_width: usize) -> bool {
    let widths = slots.iter().map(|slot| slot.width_with(text_width) + GAP);
    widths.sum::<usize>() <= room + GAP
}

/// Fits the `slots` into `room`. First long texts are cut, then spare columns are left out, then
/// texts are cut further, and last the columns on the right are left out. Spare columns are shown
/// only up to a total of `most_columns`.
pub(super) fn fit(mut slots: Vec<Slot>, room: usize, most_columns: usize) -> Vec<Slot> {
    let comfortable_text = (room / 3).max(2 * NARROWEST_TEXT);
    let mut spare: Vec<_> = slots.extract_if(.., |slot| slot.spare.is_some()).collect();
    spare.sort_by_key(|slot| slot.spare);
    for slot in spare.into_iter().rev() {
        slots.push(slot);
        if slots.len() > most_columns || !fit_into(room, &slots, comfortable_text) {
            slots.pop();
        }
    }
    slots.sort_by_key(|slot| slot.column);
    while !fit_into(room, &slots, NARROWEST_TEXT) && slots.len() > 1 {
        slots.pop();
    }
    let text_width = (NARROWEST_TEXT..=room)
        .rfind(|&text_width| fit_into(room, &slots, text_width))
        .unwrap_or(NARROWEST_TEXT);
    for slot in &mut slots {
        slot.width = slot.width_with(text_width).min(room);
    }
    slots
}
