//! Gives a run's hot loops what their own pages say of the divider and of atomic updates.

use super::reader::Reader;
use crate::input::files::Neighbour;
use crate::input::parse::pages::loop_limits::{self, LoopLimits};
use crate::model::{Run, modules};
use crate::schema::LoopRow;
use foldhash::HashMap;

const LOOPS: &str = "loops/";

/// The page of a loop is large, and there can be thousands. A loop with a smaller percentage of its
/// run would give no advice worth the reading.
const HOT_PCT: f64 = 5.0;

/// The pages of one report's loops, which all its runs share.
pub(super) struct LimitSources<'a> {
    reader: &'a Reader<'a>,
    /// By the name of the page. `None` if there is no such page.
    tried: HashMap<String, Option<LoopLimits>>,
}

impl<'a> LimitSources<'a> {
    pub fn new(reader: &'a Reader<'a>) -> Self {
        Self {
            reader,
            tried: HashMap::default(),
        }
    }

    pub fn read(&mut self, run: &mut Run) {
        if run.profile.loops.is_empty() {
            return;
        }
        // The margin keeps a loop with exactly that share, however the sums were rounded.
        let hot_s = (HOT_PCT / 100.0 - 1e-9) * run.summed_time_s();
        for row in &mut run.profile.loops {
            if row.sum_s > hot_s
                && let Some(limits) = self.find(row)
            {
                row.divider_speedup = limits.divider_speedup;
                row.is_atomic = limits.is_atomic;
            }
        }
    }

    fn find(&mut self, row: &LoopRow) -> Option<LoopLimits> {
        let limits = self.read_page(&row.module, row.loop_id);
        // Up to 2.12, the pages of the executable's loops are named after `binary`.
        if limits.is_none() && modules::is_program(&row.module) {
            return self.read_page("binary", row.loop_id);
        }
        limits
    }

    /// A page that cannot be used causes a warning, and has no limits.
    fn read_page(&mut self, module: &str, loop_id: i32) -> Option<LoopLimits> {
        let reader = self.reader;
        let page = self.tried.entry(format!("{module}_{loop_id}"));
        *page.or_insert_with_key(|name| {
            let outcome =
                reader.read_named(LOOPS, Neighbour::LOOP_PAGE, name, loop_limits::read)?;
            Some(outcome.unwrap_or_else(|reason| {
                let message = format!("{LOOPS}{name}.html was not used: {reason}");
                reader.warn("loop page", message);
                LoopLimits::default()
            }))
        })
    }
}
