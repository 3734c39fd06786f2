//! Holds the scanner equal to the full parser.

use super::{dom, scanner};
use std::fs;
use std::path::{Path, PathBuf};

fn pages_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder)
        .into_iter()
        .flatten()
        .map(|entry| entry.unwrap().path());
    paths
        .flat_map(|path| {
            if path.ends_with("topology.html") {
                vec![path]
            } else {
                pages_below(&path)
            }
        })
        .collect()
}

/// Whether the scanner took the page.
fn agree(text: &str) -> bool {
    let Some(scanned) = scanner::scan(text) else {
        return false;
    };
    assert_eq!(
        scanned.map_err(|error| error.message()),
        dom::parse(text).map_err(|error| error.message()),
        "{text}"
    );
    true
}

#[test]
#[ignore = "needs the corpus in OVQ_SHARED"]
fn the_scanner_takes_every_real_page_and_agrees() {
    let shared = std::env::var_os("OVQ_SHARED").unwrap();
    let pages = pages_below(&Path::new(&shared).join("corpus/reports"));
    assert!(pages.len() >= 50);
    for page in pages {
        assert!(
            agree(&fs::read_to_string(&page).unwrap()),
            "{page:?} went to the slow parser"
        );
    }
}

#[test]
fn the_scanner_agrees_or_hands_over_on_generated_and_mutated_pages() {
    let whole = fs::read_to_string(
        &pages_below(&Path::new(env!("CARGO_MANIFEST_DIR")).join("examples"))[0],
    )
    .unwrap();
    assert!(agree(&whole));
    let page = format!(
        "{}</div></body></html>",
        whole
            .split_inclusive("</table>")
            .take(2)
            .collect::<String>()
    );
    let pieces = [
        "",
        "<",
        ">",
        "\"",
        "7",
        " ",
        "\r",
        "&amp;",
        "&#0;",
        "<b>",
        "<span>",
        "</span>",
        "<td>",
        "</td>",
        "</tr>",
        "<table>",
        "<!--",
        "<h3>",
        "'",
        "=",
        "=\"",
        "= '>",
        " a=\">\" ",
        "/",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut mutated = || {
        let mut text = page.clone();
        let offset = rng.usize(..page.len() - 8);
        text.replace_range(offset..offset + rng.usize(..8), rng.choice(pieces).unwrap());
        text
    };
    assert!((0..1500).filter(|_| agree(&mutated())).count() > 200);
}

#[test]
fn a_row_that_differs_in_one_byte_is_not_taken_for_the_one_above() {
    let row = |tid: u32| {
        format!(
            "<tr id=\"_tr_{tid}\" onclick=\"open('1')\"><td class=\"a\" ><span id='2'>&#x25CB;</span>\
             Thread {tid}&#32;</td><td></td><td></td><td >&#49;.50</td></tr>"
        )
    };
    let page = |last_row: &str| {
        format!(
            "<table class=\"_tree_table\"><tr><th>ID</th><th>Processes</th><th>Threads</th>\
             <th>Time(s)</th></tr><tr><td>Node n</td><td>1</td><td>3</td><td>9</td></tr>\
             <tr><td>Process 1</td><td></td><td>3</td><td>9</td></tr>\
             <tr><td>Thread 1</td><td></td><td></td><td>9</td></tr>{}{last_row}</table>",
            row(2)
        )
    };
    assert!(scanner::scan(&page(&row(3))).unwrap().is_ok());
    let mut taken = 0;
    for offset in 0..row(3).len() {
        for byte in [
            "0", "5", "9", ":", "/", "<", ">", "\"", "'", "=", "&", " ", "x",
        ] {
            let mut changed = row(3);
            changed.replace_range(offset..=offset, byte);
            taken += usize::from(agree(&page(&changed)));
        }
    }
    assert!(taken > 500);
}
