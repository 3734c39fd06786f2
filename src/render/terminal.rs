//! A table as aligned text.

use super::fit::{GAP, Slot, fit};
use super::rounding::{Rounded, is_balance};
use super::text::{printable, shortened, wrapped};
use crate::schema::{Type, Value};
use crate::table::Table;
use console::{Alignment, Style, measure_text_width, pad_str};
use std::io::{self, Write};

/// What text is fitted to. The default has no edges and no colour.
#[derive(Clone, Copy, Debug, Default)]
pub struct Screen {
    pub(crate) width: Option<usize>,
    pub(crate) height: Option<usize>,
    color: bool,
}

impl Screen {
    /// Keeps lines within `columns`, by cutting text and leaving columns out.
    #[must_use]
    pub fn width(self, columns: usize) -> Self {
        Self { width: Some(columns.max(20)), ..self }
    }

    /// Cuts results that are much longer than `lines`.
    #[must_use]
    pub fn height(self, lines: usize) -> Self {
        Self { height: Some(lines), ..self }
    }

    /// Whether to use colour.
    #[must_use]
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    pub(crate) fn paint(&self, style: Style, text: &str) -> String {
        style.force_styling(self.color).apply_to(text).to_string()
    }

    pub(crate) fn paragraph(
        &self,
        style: &Style,
        text: &str,
        out: &mut dyn Write,
    ) -> io::Result<()> {
        let lines = wrapped(&printable(text), self.width.unwrap_or(usize::MAX));
        lines.iter().try_for_each(|line| writeln!(out, "{}", self.paint(style.clone(), line)))
    }
}

/// The colour that a cell has earned.
pub(crate) fn style_of(name: &str, value: Value<'_>) -> Style {
    let plain = Style::new();
    match value {
        Value::Null => plain.dim(),
        Value::Float(..0.8) if is_balance(name) => plain.red(),
        Value::Float(..0.9) if is_balance(name) => plain.yellow(),
        Value::Text(verdict) if name == "verdict" && verdict.starts_with("worse") => plain.red(),
        Value::Text(verdict) if name == "verdict" && verdict.starts_with("better") => plain.green(),
        _ => plain,
    }
}

pub(super) fn write(table: &Table, screen: &Screen, out: &mut dyn Write) -> io::Result<()> {
    // A screen and its scrollback can take more than it shows at once; references are never cut.
    let most_rows =
        screen.height.filter(|_| !table.look.prose).map_or(usize::MAX, |lines| lines.max(60));
    let rows = table.len().min(most_rows);
    let columns = Rounded::columns(table);
    let (slots, mut remarks) = choose(table, &columns, rows, screen);
    let layout = Layout { columns: &columns, slots, screen, prose: table.look.prose };

    let mut captions = table.look.captions.iter().peekable();
    for row in 0..rows.max(1) {
        let caption = captions.next_if(|(first, _)| *first == row);
        if let Some((_, caption)) = caption {
            write!(out, "{}", if row > 0 { "\n" } else { "" })?;
            screen.paragraph(&Style::new().cyan(), caption, out)?;
        }
        if row == 0 || caption.is_some() {
            layout
                .line(out, |column| (printable(column.name).into_owned(), Style::new().bold()))?;
        }
        if row < rows {
            layout
                .line(out, |column| (column.text(row), style_of(column.name, column.value(row))))?;
        }
    }
    table
        .look
        .footnotes
        .iter()
        .try_for_each(|footnote| screen.paragraph(&Style::new(), footnote, out))?;
    if rows < table.len() {
        remarks.push(format!(
            "{rows} of {} rows shown; a pipe or -o FILE gets them all.",
            table.len()
        ));
    }
    remarks.iter().try_for_each(|remark| screen.paragraph(&Style::new().dim(), remark, out))
}

/// The columns to show, and a remark on those left out.
fn choose(
    table: &Table,
    columns: &[Rounded<'_>],
    rows: usize,
    screen: &Screen,
) -> (Vec<Slot>, Vec<String>) {
    let slot = |(at, column): (usize, &Rounded<'_>)| {
        let title = measure_text_width(&printable(column.name));
        let width =
            (0..rows).map(|row| measure_text_width(&column.text(row))).fold(title, usize::max);
        let is_whole = table.look.whole.iter().any(|name| name == column.name);
        let shrinks_to = (column.ty == Type::Text && !is_whole).then_some(title);
        Slot {
            column: at,
            width,
            shrinks_to,
            spare: table.look.spare.iter().position(|name| name == column.name),
        }
    };
    let slots = columns.iter().enumerate().map(slot);
    let Some(room) = screen.width else { return (slots.collect(), Vec::new()) };

    let is_empty = |slot: &Slot| {
        rows > 0 && (0..table.len()).all(|row| columns[slot.column].value(row).is_null())
    };
    let (empty, filled): (Vec<_>, Vec<_>) =
        slots.partition(|slot| slot.spare.is_some() && is_empty(slot));
    let shown = fit(filled.clone(), room);
    let wide: Vec<_> = filled
        .into_iter()
        .filter(|slot| shown.iter().all(|kept| kept.column != slot.column))
        .collect();
    let list = |slots: Vec<Slot>, reason: &str| {
        let mut names: Vec<_> =
            slots.iter().take(8).map(|slot| columns[slot.column].name.to_owned()).collect();
        names.extend((slots.len() > 8).then(|| format!("{} more", slots.len() - 8)));
        (!slots.is_empty()).then(|| format!("{} ({reason})", names.join(", ")))
    };
    let lists: Vec<_> =
        [list(empty, "empty"), list(wide, "no room")].into_iter().flatten().collect();
    let remark = (!lists.is_empty() && rows > 0)
        .then(|| format!("Not shown: {}. --format csv has every column.", lists.join("; ")));
    (shown, remark.into_iter().collect())
}

struct Layout<'a> {
    columns: &'a [Rounded<'a>],
    slots: Vec<Slot>,
    screen: &'a Screen,
    prose: bool,
}

impl Layout<'_> {
    fn line(
        &self,
        out: &mut dyn Write,
        cell: impl Fn(&Rounded<'_>) -> (String, Style),
    ) -> io::Result<()> {
        let mut line = String::new();
        let mut indent = 0;
        for slot in &self.slots {
            let column = &self.columns[slot.column];
            let (text, style) = cell(column);
            if self.prose && slot.column + 1 == self.columns.len() {
                let lines = wrapped(&text, slot.width).join(&format!("\n{:indent$}", ""));
                line.push_str(&self.screen.paint(style, &lines));
                break;
            }
            let side = if column.ty.is_number() { Alignment::Right } else { Alignment::Left };
            let text = self.screen.paint(style, &shortened(&text, slot.width));
            line.push_str(&pad_str(&text, slot.width, side, None));
            line.push_str(&" ".repeat(GAP));
            indent += slot.width + GAP;
        }
        writeln!(out, "{}", line.trim_end())
    }
}
