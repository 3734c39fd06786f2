//! Reads any HTML through scraper's tree. This is the general path.

use super::bounds;
use super::{DIALECT, has_tree_class, locate, on_heading, on_parameter, on_title};
use crate::base::error::Result;
use crate::base::limits::{DOM_NODES, HTML_DEPTH};
use crate::input::parse::cells::RowCells;
use crate::input::parse::page::{Page, PageBuilder};
use html5ever::tendril::TendrilSink;
use scraper::{ElementRef, Html, HtmlTreeSink};

/// The limits on the tree are checked after each piece of this size.
const PIECE_BYTES: usize = 4096;

pub(crate) fn parse(text: &str) -> Result<Page> {
    let html = build_tree(text)?;
    let mut rows = Vec::new();
    let result = read(html.root_element(), &mut rows);
    // The tree keeps no positions, but a row can be found again by its id, or else by its label.
    locate(result, text, |position| {
        let row: ElementRef<'_> = rows[position];
        let by_id = row
            .attr("id")
            .and_then(|id| text.find(&format!("\"{id}\"")));
        let label = || row.text().find(|text| text.contains(char::is_alphabetic));
        by_id.or_else(|| text.find(label()?)).unwrap_or(0)
    })
}

/// Parses piece by piece, so as to stop as soon as the tree outgrows a limit.
fn build_tree(mut text: &str) -> Result<Html> {
    bounds::check(text)?;
    // No element takes under three bytes, unless the parser multiplies misnested ones.
    let most_nodes = text.len() + 100;
    let mut parser =
        html5ever::parse_document(HtmlTreeSink::new(Html::new_document()), Default::default());
    while !text.is_empty() {
        let (piece, rest) = text.split_at(text.ceil_char_boundary(PIECE_BYTES));
        parser.process(piece.into());
        text = rest;
        let html = parser.tokenizer.sink.sink.0.borrow();
        let mut nodes = html.tree.nodes();
        if nodes.len() > DOM_NODES {
            return Err(bounds::too_many_nodes());
        }
        if nodes.len() > most_nodes
            || nodes
                .next_back()
                .is_some_and(|node| node.ancestors().count() > HTML_DEPTH)
        {
            return Err(bounds::past_limit(format!(
                "the HTML is nested past the limit of {HTML_DEPTH} levels"
            )));
        }
    }
    Ok(parser.finish())
}

fn read<'a>(root: ElementRef<'a>, rows: &mut Vec<ElementRef<'a>>) -> Result<Page> {
    let mut page = PageBuilder::default();
    for element in root.descendent_elements() {
        let text = || element.text().collect::<String>();
        match element.value().name() {
            "title" => on_title(&mut page, &text()),
            "h3" => on_heading(&mut page, &text()),
            "span" => {
                let first = element.children().find(|node| {
                    node.value()
                        .as_text()
                        .is_none_or(|text| !text.trim().is_empty())
                });
                let bold = first.and_then(ElementRef::wrap);
                if let Some(bold) =
                    bold.filter(|bold| matches!(bold.value().name(), "b" | "strong"))
                {
                    let key: String = bold.text().collect();
                    let text = text();
                    let value = text.split_once(&key).map_or("", |(_, value)| value);
                    on_parameter(&mut page, &key, value);
                }
            }
            "table" => read_table(element, &mut page, rows)?,
            _ => {}
        }
    }
    page.finish()
}

fn read_table<'a>(
    table: ElementRef<'a>,
    page: &mut PageBuilder,
    rows: &mut Vec<ElementRef<'a>>,
) -> Result<()> {
    let has_name = |element: &ElementRef<'_>, name| element.value().name() == name;
    let direct_rows = table
        .child_elements()
        .flat_map(|section| section.child_elements());
    let mut cells = RowCells::default();
    for (index, row) in direct_rows.filter(|row| has_name(row, "tr")).enumerate() {
        cells.clear();
        for cell in row.child_elements() {
            cells.build(|text| text.extend(cell.text()));
        }
        rows.push(row);
        if index > 0 {
            page.row(&cells, rows.len() - 1)?;
            continue;
        }
        // Converters drop the class but keep the header cells.
        let has_titles = has_tree_class(table.attr("class").unwrap_or(""))
            || row.child_elements().any(|cell| has_name(&cell, "th"));
        if !has_titles || !page.open_table(&cells, rows.len() - 1)? {
            break;
        }
    }
    page.close_table(DIALECT)
}
