//! A table as aligned text.

use super::cells::{Rounded, Tone};
use super::fit::{GAP, Slot, fit};
use super::symbols;
use crate::base::text::{listed, printable, shortened, wrapped};
use crate::schema::{Role, Type};
use crate::table::{List, Table};
use console::{Alignment, Style, measure_text_width, pad_str};
use std::io::{self, Write};

/// How many columns a terminal shows of a table whose columns nobody has chosen.
const FEW_COLUMNS: usize = 9;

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
        Self {
            width: Some(columns.max(20)),
            ..self
        }
    }

    /// Cuts results that are much longer than `lines`.
    #[must_use]
    pub fn height(self, lines: usize) -> Self {
        Self {
            height: Some(lines),
            ..self
        }
    }

    /// Whether to use colour.
    #[must_use]
    pub fn color(self, color: bool) -> Self {
        Self { color, ..self }
    }

    pub(crate) fn paint(&self, style: Style, text: &str) -> String {
        style.force_styling(self.color).apply_to(text).to_string()
    }

    fn paragraph(&self, style: &Style, text: &str, out: &mut dyn Write) -> io::Result<()> {
        let lines = wrapped(&printable(text), self.width.unwrap_or(usize::MAX));
        lines
            .iter()
            .try_for_each(|line| writeln!(out, "{}", self.paint(style.clone(), line)))
    }
}

/// The colour that a cell has earned.
pub(crate) fn style_of(tone: Tone) -> Style {
    let plain = Style::new();
    match tone {
        Tone::Plain => plain,
        Tone::Absent => plain.dim(),
        Tone::Good => plain.green(),
        Tone::Fair => plain.yellow(),
        Tone::Poor => plain.red(),
    }
}

pub(super) fn write(table: &Table, screen: &Screen, out: &mut dyn Write) -> io::Result<()> {
    if let Some(List { items, remark }) = &table.presentation.list {
        list_lines(items, screen)
            .iter()
            .try_for_each(|line| writeln!(out, "{line}"))?;
        write!(out, "{}", if items.is_empty() { "" } else { "\n" })?;
        let mut remarks = remark.iter().chain(&table.presentation.footnotes);
        return remarks.try_for_each(|remark| screen.paragraph(&Style::new().dim(), remark, out));
    }
    // A screen and its scrollback can take more than it shows at once; references are never cut.
    let prose = table.presentation.fitting.prose;
    let most_rows = screen
        .height
        .filter(|_| !prose)
        .map_or(usize::MAX, |lines| lines.max(60));
    let rows = table.len().min(most_rows);
    let columns = Rounded::useful_columns(table);
    let (slots, mut remarks) = choose(table, &columns, rows, screen);
    let layout = Layout {
        columns: &columns,
        slots,
        screen,
        prose,
    };

    let mut captions = table.presentation.captions.iter().peekable();
    let mut conclusions = table.presentation.conclusions.iter().peekable();
    for row in 0..rows.max(1) {
        let caption = captions.next_if(|(first, _)| *first == row);
        if let Some((_, caption)) = caption {
            write!(out, "{}", if row > 0 { "\n" } else { "" })?;
            screen.paragraph(&Style::new().cyan(), caption, out)?;
        }
        if row == 0 || caption.is_some() {
            layout.line(out, |column| {
                (printable(column.title).into_owned(), Style::new().bold())
            })?;
        }
        if row < rows {
            layout.line(out, |column| (column.text(row), style_of(column.tone(row))))?;
        }
        while let Some((_, conclusion)) = conclusions.next_if(|(last, _)| *last == row) {
            screen.paragraph(&Style::new(), conclusion, out)?;
        }
    }

    if rows < table.len() {
        let all = table.len();
        remarks.push(format!(
            "{rows} of {all} rows shown; a pipe or -o FILE gets them all."
        ));
    }
    for remark in &remarks {
        screen.paragraph(&Style::new().dim(), remark, out)?;
    }
    let mut footnotes = table.presentation.footnotes.iter();
    footnotes.try_for_each(|footnote| screen.paragraph(&Style::new(), footnote, out))
}

/// Numbered items, whose first lines are bold.
pub(super) fn list_lines(items: &[Vec<String>], screen: &Screen) -> Vec<String> {
    let indent = items.len().to_string().len() + 2;
    let mut lines = Vec::new();
    for (item, number) in items.iter().zip(1..) {
        let mut margin = format!("{:>indent$}", format!("{number}. "));
        for (at, text) in item.iter().enumerate() {
            let style = if at == 0 {
                Style::new().bold()
            } else {
                Style::new()
            };
            for line in wrapped(
                &printable(text),
                screen.width.unwrap_or(100).min(120) - indent,
            ) {
                let margin = std::mem::replace(&mut margin, " ".repeat(indent));
                lines.push(margin + &screen.paint(style.clone(), &line));
            }
        }
    }
    lines
}

/// The columns to show, and a remark on those left out.
fn choose(
    table: &Table,
    columns: &[Rounded<'_>],
    rows: usize,
    screen: &Screen,
) -> (Vec<Slot>, Vec<String>) {
    let fitting = &table.presentation.fitting;
    let slot = |(at, column): (usize, &Rounded<'_>)| {
        let title = measure_text_width(&printable(column.title));
        let width = (0..rows)
            .map(|row| measure_text_width(&column.text(row)))
            .fold(title, usize::max);
        let is_whole = fitting.whole.iter().any(|name| name == column.name);
        let shrinks_to = (column.ty == Type::Text && !is_whole).then_some(title);
        let spare = fitting.spare.iter().position(|name| name == column.name);
        Slot {
            column: at,
            width,
            shrinks_to,
            spare,
        }
    };
    let slots = columns.iter().enumerate().map(slot);
    let Some(room) = screen.width else {
        return (slots.collect(), Vec::new());
    };

    let (empty, filled): (Vec<_>, Vec<_>) =
        slots.partition(|slot| slot.spare.is_some() && columns[slot.column].is_empty());
    let most_columns = if fitting.are_spares_unasked {
        FEW_COLUMNS
    } else {
        usize::MAX
    };
    let (shown, mut wide) = (fit(filled.clone(), room, most_columns), filled);
    wide.retain(|slot| shown.iter().all(|kept| kept.column != slot.column));
    if fitting.are_spares_unasked {
        wide.retain(|slot| slot.spare.is_none());
    }
    let list = |slots: Vec<Slot>, reason: &str| {
        let names = listed(slots.iter().map(|slot| columns[slot.column].title), 8);
        (!slots.is_empty()).then(|| format!("{names} ({reason})"))
    };
    let lists: Vec<_> = [list(empty, "empty"), list(wide, "no room")]
        .into_iter()
        .flatten()
        .collect();
    let remark = (!lists.is_empty() && rows > 0).then(|| {
        format!(
            "Not shown: {}. --format csv has every column.",
            lists.join("; ")
        )
    });
    (shown, Vec::from_iter(remark))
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
            let side = if column.ty.is_number() {
                Alignment::Right
            } else {
                Alignment::Left
            };
            let text = if column.role == Role::Symbol {
                symbols::shortened(&text, slot.width)
            } else {
                shortened(&text, slot.width).into_owned()
            };
            let text = self.screen.paint(style, &text);
            line.push_str(&pad_str(&text, slot.width, side, None));
            line.push_str(&" ".repeat(GAP));
            indent += slot.width + GAP;
        }
        writeln!(out, "{}", line.trim_end())
    }
}
