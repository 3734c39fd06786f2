//! Holds the scanner equal to the full parser.

use super::{dom, scanner};
use std::fs;
use std::path::{Path, PathBuf};

fn pages_below(folder: &Path) -> Vec<PathBuf> {
    let paths = fs::read_dir(folder).into_iter().flatten().map(|entry| entry.unwrap().path());
    paths
        .flat_map(
            |path| if path.ends_with("topology.html") { vec![path] } else { pages_below(&path) },
        )
        .collect()
}

/// Whether the scanner took the page.
fn agree(text: &str) -> bool {
    let Some(scanned) = scanner::scan(text) else { return false };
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
        assert!(agree(&fs::read_to_string(&page).unwrap()), "{page:?} went to the slow parser");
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
        whole.split_inclusive("</table>").take(2).collect::<String>()
    );
    let pieces = [
        "", "<", ">", "\"", "7", " ", "\r", "&amp;", "&#0;", "<b>", "<span>", "</span>", "<td>",
        "</td>", "</tr>", "<table>", "<!--", "<h3>",
    ];
    let mut rng = fastrand::Rng::with_seed(1);
    let mut mutated = || {
        let (mut text, at) = (page.clone(), rng.usize(..page.len() - 8));
        text.replace_range(at..at + rng.usize(..8), rng.choice(pieces).unwrap());
        text
    };
    assert!((0..1500).filter(|_| agree(&mutated())).count() > 200);
}
