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

/// A narrower screen is treated as this wide, since nothing useful fits it.
const NARROWEST_SCREEN: usize = 20;

/// A table is never cut to fewer rows, since a screen can scroll back.
const FEWEST_ROWS: usize = 60;

/// A list is wrapped at the first width without a screen, and at the second on a wider one.
const USUAL_LIST_WIDTH: usize = 100;
const WIDEST_LIST: usize = 120;

/// So many names of columns that are not shown are listed.
const MOST_HIDDEN_NAMES: usize = 8;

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
            width: Some(columns.max(NARROWEST_SCREEN)),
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
        for line in wrapped(&printable(text), self.width.unwrap_or(usize::MAX)) {
            writeln!(out, "{}", self.paint(style.clone(), &line))?;
        }
        Ok(())
    }
}

/// The colour for a cell with this tone.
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
    let presentation = &table.presentation;
    if let Some(list) = &presentation.list {
        return write_list(list, &presentation.footnotes, screen, out);
    }
    // A table of prose is a reference, and is never cut.
    let shown_rows = match screen.height {
        Some(lines) if !presentation.fitting.prose => table.len().min(lines.max(FEWEST_ROWS)),
        _ => table.len(),
    };
    let layout = Layout::new(table, shown_rows, screen);
    layout.write_rows(shown_rows, out)?;

    let dim = Style::new().dim();
    if shown_rows > 0
        && let Some(remark) = layout.remark_on_hidden_columns()
    {
        screen.paragraph(&dim, &remark, out)?;
    }
    if shown_rows < table.len() {
        let rows = table.len();
        let remark = format!("{shown_rows} of {rows} rows shown; a pipe or -o FILE gets them all.");
        screen.paragraph(&dim, &remark, out)?;
    }
    for footnote in &presentation.footnotes {
        screen.paragraph(&Style::new(), footnote, out)?;
    }
    Ok(())
}

fn write_list(
    list: &List,
    footnotes: &[String],
    screen: &Screen,
    out: &mut dyn Write,
) -> io::Result<()> {
    for line in list_lines(&list.items, screen) {
        writeln!(out, "{line}")?;
    }
    if !list.items.is_empty() {
        writeln!(out)?;
    }
    for remark in list.remark.iter().chain(footnotes) {
        screen.paragraph(&Style::new().dim(), remark, out)?;
    }
    Ok(())
}

/// The lines of a numbered list. The first text of each item is bold.
pub(super) fn list_lines(items: &[Vec<String>], screen: &Screen) -> Vec<String> {
    let indent = format!("{}. ", items.len()).len();
    let text_width = screen.width.unwrap_or(USUAL_LIST_WIDTH).min(WIDEST_LIST) - indent;
    let mut lines = Vec::new();
    for (item, number) in items.iter().zip(1..) {
        let mut margin = format!("{number}. ");
        let mut style = Style::new().bold();
        for text in item {
            for line in wrapped(&printable(text), text_width) {
                let line = screen.paint(style.clone(), &line);
                lines.push(format!("{margin:>indent$}{line}"));
                margin.clear();
            }
            style = Style::new();
        }
    }
    lines
}

/// The columns of a table, fitted to a screen.
struct Layout<'a> {
    table: &'a Table,
    screen: &'a Screen,
    columns: Vec<Rounded<'a>>,
    shown: Vec<Slot>,
    /// The spare columns that are left out for being empty.
    empty: Vec<Slot>,
    /// The columns that are left out for lack of room.
    crowded_out: Vec<Slot>,
}

/// The room that the first `rows` of the column at `index` need.
fn slot(table: &Table, column: &Rounded<'_>, index: usize, rows: usize) -> Slot {
    let fitting = &table.presentation.fitting;
    let title_width = measure_text_width(&printable(column.title));
    let cell_widths = (0..rows).map(|row| measure_text_width(&column.text(row)));
    let must_stay_whole = fitting.whole.iter().any(|name| name == column.name);
    Slot {
        column: index,
        width: cell_widths.fold(title_width, usize::max),
        shrinks_to: (column.ty == Type::Text && !must_stay_whole).then_some(title_width),
        spare: fitting.spare.iter().position(|name| name == column.name),
    }
}

impl<'a> Layout<'a> {
    fn new(table: &'a Table, rows: usize, screen: &'a Screen) -> Self {
        let columns = Rounded::useful_columns(table);
        let slots = columns.iter().enumerate();
        let slots = slots.map(|(index, column)| slot(table, column, index, rows));
        let mut layout = Self {
            table,
            screen,
            shown: slots.collect(),
            columns,
            empty: Vec::new(),
            crowded_out: Vec::new(),
        };
        if let Some(room) = screen.width {
            layout.fit_into(room);
        }
        layout
    }

    fn fit_into(&mut self, room: usize) {
        let are_spares_unasked = self.table.presentation.fitting.are_spares_unasked;
        let (empty, filled): (Vec<Slot>, Vec<Slot>) = self
            .shown
            .iter()
            .partition(|slot| slot.spare.is_some() && self.columns[slot.column].is_empty());
        let most_columns = if are_spares_unasked {
            FEW_COLUMNS
        } else {
            usize::MAX
        };
        self.empty = empty;
        self.shown = fit(filled.clone(), room, most_columns);
        for slot in filled {
            let is_shown = self.shown.iter().any(|shown| shown.column == slot.column);
            let is_unasked = are_spares_unasked && slot.spare.is_some();
            if !is_shown && !is_unasked {
                self.crowded_out.push(slot);
            }
        }
    }

    fn remark_on_hidden_columns(&self) -> Option<String> {
        let mut lists = Vec::new();
        for (slots, reason) in [(&self.empty, "empty"), (&self.crowded_out, "no room")] {
            if !slots.is_empty() {
                let titles = slots.iter().map(|slot| self.columns[slot.column].title);
                lists.push(format!("{} ({reason})", listed(titles, MOST_HIDDEN_NAMES)));
            }
        }
        if lists.is_empty() {
            return None;
        }
        let lists = lists.join("; ");
        Some(format!(
            "Not shown: {lists}. --format csv has every column."
        ))
    }

    /// Writes the first `rows`, with the titles and with the captions and conclusions of their sections.
    fn write_rows(&self, rows: usize, out: &mut dyn Write) -> io::Result<()> {
        let mut captions = self.table.presentation.captions.iter().peekable();
        let mut conclusions = self.table.presentation.conclusions.iter().peekable();
        // A table without rows still has its titles.
        for row in 0..rows.max(1) {
            let caption = captions.next_if(|caption| caption.first_row == row);
            if let Some(caption) = caption {
                if row > 0 {
                    writeln!(out)?;
                }
                self.screen
                    .paragraph(&Style::new().cyan(), &caption.text, out)?;
            }
            if row == 0 || caption.is_some() {
                self.write_line(out, |column| {
                    (printable(column.title).into_owned(), Style::new().bold())
                })?;
            }
            if row < rows {
                self.write_line(out, |column| (column.text(row), style_of(column.tone(row))))?;
            }
            while let Some(conclusion) =
                conclusions.next_if(|conclusion| conclusion.last_row == row)
            {
                self.screen
                    .paragraph(&Style::new(), &conclusion.text, out)?;
            }
        }
        Ok(())
    }

    /// `cell` gives the text and the style for each column.
    fn write_line(
        &self,
        out: &mut dyn Write,
        cell: impl Fn(&Rounded<'_>) -> (String, Style),
    ) -> io::Result<()> {
        let ends_in_prose = self.table.presentation.fitting.prose;
        let mut line = String::new();
        let mut indent = 0;
        for slot in &self.shown {
            let column = &self.columns[slot.column];
            let (text, style) = cell(column);
            if ends_in_prose && slot.column + 1 == self.columns.len() {
                let lines = wrapped(&text, slot.width).join(&format!("\n{:indent$}", ""));
                line.push_str(&self.screen.paint(style, &lines));
                break;
            }
            let alignment = if column.ty.is_number() {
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
            line.push_str(&pad_str(&text, slot.width, alignment, None));
            line.push_str(&" ".repeat(GAP));
            indent += slot.width + GAP;
        }
        writeln!(out, "{}", line.trim_end())
    }
}
