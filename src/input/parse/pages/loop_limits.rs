//! A loop's own page under `loops/`: whether its divisions or its atomic updates limit it.
//!
//! The page has hundreds of kB, of which only a few small tables are looked at. Its table `Metric`
//! is not among them, because some versions put another unit's cycles in its row for the divider.

use crate::base::ratio;
use crate::input::parse::neighbours::{Unusable, seconds};
use crate::input::parse::number;
use crate::input::parse::tables::{self, Table};

const CYCLES_HEADING: &str = "Cycles summary";
const ASSEMBLY_ID: &str = "table_asm";

#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub(crate) struct LoopLimits {
    pub divider_speedup: Option<f64>,
    pub is_atomic: Option<bool>,
}

pub(crate) fn read(page: &str) -> Result<LoopLimits, Unusable> {
    tables::check_whole(page)?;
    let summaries = Table::under_headings(page, CYCLES_HEADING)?;
    let speedups: Option<Vec<f64>> = summaries
        .into_iter()
        .map(divider_speedup)
        .collect::<Result<_, _>>()?;
    Ok(LoopLimits {
        // There is a summary for each path through the loop, and nobody knows which path ran.
        divider_speedup: speedups.and_then(|speedups| speedups.into_iter().reduce(f64::min)),
        is_atomic: Table::with_id(page, ASSEMBLY_ID)?.map(has_atomic_instruction),
    })
}

/// A page with only the tables that [`read`] looks at. `None` if this is no whole page of a loop.
pub(crate) fn essentials(page: &str) -> Option<String> {
    tables::check_whole(page).ok()?;
    let assembly = Table::with_id(page, ASSEMBLY_ID).ok()??;
    let mut kept = format!("<html>{}</table>", assembly.markup());
    for summary in Table::under_headings(page, CYCLES_HEADING).ok()? {
        kept += &format!("<h3>{CYCLES_HEADING}</h3>{}</table>", summary.markup());
    }
    Some(kept + "</html>")
}

/// The divider's cycles over those of the next limit. `None` without `Dispatch`, as on Arm.
fn divider_speedup(summary: Table<'_>) -> Result<Option<f64>, Unusable> {
    let mut divider = 0.0;
    let mut next_limit = 0.0_f64;
    let mut has_dispatch = false;
    for row in summary.rows() {
        let mut texts = row.cells().map(|cell| cell.text());
        let (Some(unit), Some(value)) = (texts.next(), texts.next()) else {
            continue;
        };
        if !["DIV/SQRT", "Front-end", "Dispatch", "Data deps."].contains(&&*unit) {
            continue;
        }
        let Some(cycles) = least_cycles(&value)? else {
            return Ok(None);
        };
        if unit == "DIV/SQRT" {
            divider = cycles;
        } else {
            next_limit = next_limit.max(cycles);
        }
        has_dispatch |= unit == "Dispatch";
    }
    let speedup = ratio(divider, next_limit).filter(|_| has_dispatch);
    Ok(speedup.map(|speedup| speedup.max(1.0)))
}

/// The first number of a range such as `18.00-24.00`. `None` for `NA`.
fn least_cycles(text: &str) -> Result<Option<f64>, Unusable> {
    if number::is_missing(text) {
        return Ok(None);
    }
    let least = text.split('-').next().and_then(seconds);
    Ok(Some(
        least.ok_or("a count of cycles is not a valid number")?,
    ))
}

/// A row reads `0x17e0 LOCK CMPXCHG %RDX,(%RCX)`. Operands can hold names such as `BLOCK_SIZE`.
fn has_atomic_instruction(assembly: Table<'_>) -> bool {
    tables::rows_with(assembly.markup(), "LOCK").any(|row| {
        let instruction = row.label();
        let mut words = instruction.split_whitespace();
        words.find(|word| !word.starts_with("0x")) == Some("LOCK")
    })
}

#[cfg(test)]
mod tests {
    use super::*;

    fn page(instruction: &str, paths: &[&[(&str, &str)]]) -> String {
        let mut page = format!(
            "<html><p>LOCK ADD</p><table id=\"table_asm\"><tr><td><pre>{instruction}</pre></td></tr></table>"
        );
        for rows in paths {
            page += "<h3>Cycles summary</h3><table>";
            for (unit, cycles) in *rows {
                page += &format!("<tr><td>{unit}</td><td>{cycles}</td></tr>");
            }
            page += "</table>";
        }
        page + "</html>"
    }

    fn speedup(paths: &[&[(&str, &str)]]) -> Option<f64> {
        read(&page("0x10 NOP", paths)).unwrap().divider_speedup
    }

    #[test]
    fn the_path_that_gains_least_decides() {
        let dividing = [
            ("Front-end", "2.00"),
            ("Dispatch", "3.00"),
            ("DIV/SQRT", "12.00-20.00"),
        ];
        let waiting = [
            ("Dispatch", "3.00"),
            ("DIV/SQRT", "12.00"),
            ("Data deps.", "8.00"),
        ];
        assert_eq!(speedup(&[&dividing]), Some(4.0));
        assert_eq!(speedup(&[&dividing, &waiting]), Some(1.5));
        assert_eq!(speedup(&[&dividing, &[("Dispatch", "3.00")]]), Some(1.0));
    }

    #[test]
    fn without_dispatch_there_is_no_estimate() {
        assert_eq!(
            speedup(&[&[("Front-end", "2.00"), ("DIV/SQRT", "12.00")]]),
            None
        );
        assert_eq!(speedup(&[]), None);
    }

    #[test]
    fn only_an_instructions_prefix_makes_a_loop_atomic() {
        let is_atomic = |instruction| read(&page(instruction, &[])).unwrap().is_atomic;
        assert_eq!(is_atomic("0x17e0 LOCK CMPXCHG\t%RDX,(%RCX)"), Some(true));
        assert_eq!(
            is_atomic("0x17e0 CALL\t40 &lt;BLOCK LOCK x&gt;"),
            Some(false)
        );
    }

    #[test]
    #[ignore = "needs the corpus"]
    fn real_pages_give_the_expected_limits() {
        let shared = std::path::PathBuf::from(std::env::var("OVQ_SHARED").unwrap());
        let expected = std::fs::read_to_string(shared.join("expected/loop_limits.csv")).unwrap();
        for line in expected.lines().skip(1) {
            let cells: Vec<_> = line.split(',').collect();
            let pages = tables::tests::pages_below(&shared.join("corpus/reports").join(cells[0]));
            let name = format!("loops/{}_{}.html", cells[1], cells[2]);
            let path = pages.iter().find(|path| path.ends_with(&name)).unwrap();
            let limits = read(&std::fs::read_to_string(path).unwrap()).unwrap();
            let speedup: f64 = cells[4].parse().unwrap();
            assert!(
                (limits.divider_speedup.unwrap() - speedup).abs() < 0.005,
                "{line}"
            );
            assert_eq!(limits.is_atomic, cells[6].parse().ok(), "{line}");
        }
    }

    #[test]
    fn the_essentials_read_as_the_whole_page() {
        let page = page(
            "0x1 LOCK ADD",
            &[&[("Dispatch", "1.00"), ("DIV/SQRT", "2.00")]],
        );
        assert_eq!(read(&essentials(&page).unwrap()), read(&page));
    }
}
