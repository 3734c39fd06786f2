//! Chooses the columns that a terminal has room for, and their widths.

pub(super) const GAP: usize = 2;

/// A column, as far as fitting goes.
#[derive(Clone, Copy)]
pub(super) struct Slot {
    pub column: usize,
    pub width: usize,
    /// The width of its title, if its cells may be cut down to that.
    pub shrinks_to: Option<usize>,
    /// If the table can do without it: its turn to go.
    pub spare: Option<usize>,
}

impl Slot {
    fn capped(&self, cap: usize) -> usize {
        self.shrinks_to
            .map_or(self.width, |title| self.width.min(cap.max(title)))
    }
}

/// Long text gives way first, then spare columns, then more text, then the columns on the right.
/// No spare column is added to `most_columns`.
pub(super) fn fit(mut slots: Vec<Slot>, room: usize, most_columns: usize) -> Vec<Slot> {
    const NARROWEST: usize = 12;
    let fits = |slots: &[Slot], cap| {
        slots
            .iter()
            .map(|slot| slot.capped(cap) + GAP)
            .sum::<usize>()
            <= room + GAP
    };
    let mut spare: Vec<_> = slots.extract_if(.., |slot| slot.spare.is_some()).collect();
    spare.sort_by_key(|slot| slot.spare);
    while let Some(slot) = spare.pop() {
        slots.push(slot);
        if slots.len() > most_columns || !fits(&slots, (room / 3).max(2 * NARROWEST)) {
            slots.pop();
        }
    }
    slots.sort_by_key(|slot| slot.column);
    while !fits(&slots, NARROWEST) && slots.len() > 1 {
        slots.pop();
    }
    let cap = (NARROWEST..=room)
        .rev()
        .find(|&cap| fits(&slots, cap))
        .unwrap_or(NARROWEST);
    slots
        .iter()
        .map(|slot| Slot {
            width: slot.capped(cap).min(room),
            ..*slot
        })
        .collect()
}
