//! summary.html: what MAQAO's Optimizer finds in the way of the hottest loops.

use crate::input::parse::neighbours::{Unusable, quality};
use crate::input::parse::tables::TitledTable;
use std::collections::BTreeSet;

/// Each cause, and words of the issues that give it. The page has no codes.
const CAUSES: [(&str, &[&str]); 9] = [
    ("branches", &["Several paths", "Too many paths"]),
    ("call", &["of calls"]),
    ("division", &["expensive FP"]),
    ("indirect", &["indirect accesses", "GATHER/SCATTER"]),
    ("outer", &["Non innermost"]),
    ("scalar_integer", &["scalar integer"]),
    ("spill", &["the stack"]),
    (STRIDE, &["non unit stride"]),
    ("tail", &["Peel/tail"]),
];
const STRIDE: &str = "stride";

pub(crate) struct Explained {
    pub module: String,
    pub loop_id: i32,
    causes: BTreeSet<&'static str>,
}

impl Explained {
    pub fn blames_stride(&self) -> bool {
        self.causes.contains(STRIDE)
    }

    /// The column `causes`. MAQAO also blames strides that it merely does not know, so that cause
    /// is left out where it counts no `strided` access.
    pub fn causes(&self, strided: Option<f64>) -> String {
        let holds = |cause: &&str| *cause != STRIDE || strided != Some(0.0);
        Vec::from_iter(self.causes.iter().copied().filter(holds)).join(",")
    }
}

/// The loops of each run that has a table: none before 2.18, and until 2026 only the first.
pub(crate) fn read(page: &str) -> Result<Vec<Vec<Explained>>, Unusable> {
    let tables = TitledTable::find_all(page, &["Loop ID"])?;
    tables.iter().map(loops_in).collect()
}

fn loops_in(table: &TitledTable<'_>) -> Result<Vec<Explained>, Unusable> {
    let analysis = table
        .column(&["Analysis"])
        .ok_or("it has no column `Analysis`")?;
    let mut loops: Vec<Explained> = Vec::new();
    let mut cells = Vec::new();
    for row in table.rows() {
        table.read(row, &mut cells)?;
        if row.depth() == 1 {
            let name = cells[0].text();
            let (id, module) = name.split_once(" - ").unwrap_or((&name, ""));
            let module = table
                .column(&["Module"])
                .map_or(module.to_owned(), |column| cells[column].text().into());
            let loop_id = quality::loop_id(id)?;
            loops.push(Explained {
                module,
                loop_id,
                causes: BTreeSet::new(),
            });
        } else if let Some(explained) = loops.last_mut() {
            explained.causes.extend(causes_in(&cells[analysis].text()));
        }
    }
    Ok(loops)
}

/// What follows an issue's first ` - ` is advice, which names other issues too.
fn causes_in(row: &str) -> impl Iterator<Item = &'static str> {
    let issue = row
        .strip_prefix("[SA]")
        .and_then(|rest| rest.split(" - ").next())
        .unwrap_or("");
    let found = CAUSES
        .into_iter()
        .filter(move |(_, words)| words.iter().any(|phrase| issue.contains(phrase)));
    found.map(|(cause, _)| cause)
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_issue_itself_gives_a_cause() {
        let rows = [
            "[SA] Presence of calls - Avoid the stack",
            "[DA] Several paths",
            "Several paths",
        ];
        assert_eq!(
            Vec::from_iter(rows.into_iter().flat_map(causes_in)),
            ["call"]
        );
    }

    #[test]
    fn a_stride_stands_unless_none_is_counted() {
        let explained = Explained {
            module: String::new(),
            loop_id: 1,
            causes: ["stride", "call"].into(),
        };
        let causes = [None, Some(0.5), Some(0.0)].map(|strided| explained.causes(strided));
        assert_eq!(causes, ["call,stride", "call,stride", "call"]);
    }
}
