//! Holds the table reader equal to the full parser.

use super::*;
use fastrand::Rng;
use scraper::{ElementRef, Html, Node};
use std::path::{Path, PathBuf};

type Texts = Vec<Vec<String>>;

fn is_named(element: &ElementRef<'_>, name: &str) -> bool {
    element.value().name() == name
}

fn append_text(element: ElementRef<'_>, text: &mut String) {
    let inner: String = element.text().collect();
    if is_named(&element, "span") && ["►", "▼", "○", "+", "–"].contains(&inner.as_str()) {
        return;
    }
    if is_named(&element, "br") || is_named(&element, "hr") {
        text.push('\n');
    }
    for child in element.children() {
        match child.value() {
            Node::Text(piece) => text.push_str(piece),
            Node::Element(_) => append_text(ElementRef::wrap(child).unwrap(), text),
            _ => {}
        }
    }
}

fn by_scraper(table: Table<'_>) -> Texts {
    let html = Html::parse_document(table.markup);
    let rows = html.root_element().descendent_elements();
    rows.filter(|element| is_named(element, "tr"))
        .map(|row| {
            row.child_elements()
                .map(|cell| {
                    let mut text = String::new();
                    append_text(cell, &mut text);
                    text.trim().to_owned()
                })
                .collect()
        })
        .collect()
}

fn by_reader(table: Table<'_>) -> Texts {
    table
        .rows()
        .map(|row| row.cells().map(|cell| cell.lines().into()).collect())
        .collect()
}

fn random_attributes(rng: &mut Rng) -> String {
    let attributes = [
        " class=\" _left\" ",
        " title=\"a > b<br>/home/it's\"",
        " title='say \"x>y\"'",
        " title=\"\"",
        " colspan=2",
        "\n ondblclick=\"_action(this,1, 'a>b.html');\"",
    ];
    (0..rng.usize(..3))
        .map(|_| rng.choice(attributes).unwrap())
        .collect()
}

fn random_content(rng: &mut Rng, depth: u32) -> String {
    let texts = [
        "main",
        " 12.50 ",
        "a &lt; b",
        "x&amp;y",
        "&nbsp;",
        "1 < 2 > 0",
        "é",
        "R & D",
        "<br>",
        "<br />",
        "<hr>",
        "<img style=\"\" src=\"a>b\">",
        "<span>&#x25BA;</span>",
        "<span id=\"a\">+</span>",
    ];
    let mut content = String::new();
    for _ in 0..rng.usize(..4) {
        if depth > 0 && rng.bool() {
            let name = rng.choice(["span", "b", "i", "strong", "pre"]).unwrap();
            let attributes = random_attributes(rng);
            let inner = random_content(rng, depth - 1);
            content += &format!("<{name}{attributes}>x{inner}</{name}>");
        } else {
            content += rng.choice(texts).unwrap();
        }
    }
    content
}

fn random_table(rng: &mut Rng) -> String {
    let mut table = format!("<table{}>", random_attributes(rng));
    for _ in 0..rng.usize(1..5) {
        table += rng.choice(["", "\n", "<tbody>", "<thead>"]).unwrap();
        table += &format!("<tr{}>", random_attributes(rng));
        for _ in 0..rng.usize(1..5) {
            let name = rng.choice(["td", "th"]).unwrap();
            let attributes = random_attributes(rng);
            let content = random_content(rng, 2);
            table += &format!("<{name}{attributes}>{content}</{name}>");
        }
        table += "</tr>";
    }
    table + "</table>"
}

#[test]
fn random_tables_read_as_the_full_parser_reads_them() {
    let mut rng = Rng::with_seed(40);
    for _ in 0..2000 {
        let markup = random_table(&mut rng);
        let table = Table::at_start_of(&markup).unwrap();
        assert_eq!(by_reader(table), by_scraper(table), "{markup}");
    }
}

pub(in crate::input::parse) fn pages_below(path: &Path) -> Vec<PathBuf> {
    if path
        .extension()
        .is_some_and(|extension| extension == "html")
    {
        return vec![path.to_owned()];
    }
    let entries = std::fs::read_dir(path).into_iter().flatten();
    entries
        .flat_map(|entry| pages_below(&entry.unwrap().path()))
        .collect()
}

/// Compares every table that ovq may read in the pages below `folder`, and counts them.
fn compare_pages(folder: &Path) -> usize {
    let mut compared = 0;
    for path in pages_below(folder) {
        let page = String::from_utf8_lossy(&std::fs::read(&path).unwrap()).into_owned();
        let ids = [
            "_OV_exp_summary",
            "_tab_global_metrics",
            "envvars_table",
            "table_asm",
        ];
        let mut tables = Table::under_headings(&page, "Cycles summary").unwrap();
        tables.extend(
            ids.iter()
                .filter_map(|id| Table::with_id(&page, id).unwrap()),
        );
        for (offset, _) in page.match_indices("class=\"_tree") {
            tables.push(Table::opened_at(&page, offset).unwrap());
        }
        for table in tables {
            let (mut ours, mut theirs) = (by_reader(table), by_scraper(table));
            assert_eq!(ours.len(), theirs.len(), "{path:?}");
            // A full parser takes the arguments of a template for tags, where they are not escaped.
            if path.parent().unwrap().ends_with("topo") {
                for (ours, theirs) in ours.iter_mut().zip(&mut theirs) {
                    if ours[0].contains('<') {
                        ours.remove(0);
                        theirs.remove(0);
                    }
                }
            }
            for (ours, theirs) in ours.iter().zip(&theirs) {
                assert_eq!(ours, theirs, "{path:?}");
            }
            compared += 1;
        }
    }
    compared
}

#[test]
fn the_examples_read_as_the_full_parser_reads_them() {
    assert!(compare_pages(Path::new("examples")) >= 10);
}

#[test]
#[ignore = "needs the corpus"]
fn real_pages_read_as_the_full_parser_reads_them() {
    let shared = std::env::var("OVQ_SHARED").unwrap();
    assert!(compare_pages(&Path::new(&shared).join("corpus/reports")) >= 300);
}

#[test]
fn names_that_are_not_escaped_stay_whole() {
    for name in [
        "Vector<b>::size",
        "std::span<int>& operator+",
        "f<unsigned long>",
        "operator<",
    ] {
        let markup = format!("<td><span>&#x25CB;</span>{name}<span>&#43;</span>");
        assert_eq!(Cell::new(&markup).text(), name);
    }
}

#[test]
fn a_table_is_found_by_its_first_titles_and_must_be_whole() {
    let page = "<table><tr><th>A</th></tr></table><table><tr><th t=\"a>b\">ID</th><th>T</th></tr>\
        <tr id=\"_tr_1_2_3\"><td>x</td><td>1.66 E3</td></tr></table></html>";
    let table = TitledTable::find(page, &["ID", "T"]).unwrap();
    let row = table.rows().next().unwrap();
    assert_eq!(row.depth(), 2);
    assert_eq!(row.cells().last().unwrap().figure(), Ok(Some(1660.0)));
    assert!(TitledTable::find(&page.replace("</html>", ""), &["ID"]).is_err());
}
