//! What a run lets ovq see. A run that lacks a finding proves nothing unless it could show it.

use super::case::Case;
use super::kinds::{binding, flags};
use super::{Finding, Kind, Scope};

#[derive(Clone, Copy)]
pub(crate) struct Sight {
    pub wall_time: bool,
    pub categories: bool,
    pub functions: bool,
    pub functions_by_thread: bool,
    /// Whether it lists any loop, even one that MAQAO could not analyse.
    pub loops: bool,
    pub analysed_loops: bool,
    /// Whether the pages of its hot loops were read, or it has no such loop.
    loop_pages: bool,
    /// Whether it has MAQAO's estimate for vectorising the whole run.
    run_speedup: bool,
    waiting: bool,
    cpus: bool,
    cores: bool,
    stays: bool,
    flags: bool,
    checks: bool,
    /// These two hide other findings.
    is_crowded: bool,
    is_unoptimised: bool,
}

impl Sight {
    pub(super) fn new(case: &Case<'_>) -> Self {
        let figures = case.figures;
        let loops = case.loops.as_deref();
        Self {
            wall_time: case.run.wall_time_s.is_some(),
            categories: figures.io_pct.is_some(),
            functions: case.functions.is_some(),
            functions_by_thread: case.has_functions_by_thread(),
            loops: loops.is_some(),
            analysed_loops: loops.is_some_and(|loops| loops.are_analysed),
            loop_pages: loops.is_some_and(|loops| loops.have_their_pages),
            run_speedup: figures.speedup_if_fully_vectorised.is_some(),
            waiting: case.breakdown.waiting_s.is_some(),
            cpus: case.run.cpus_used.is_some(),
            cores: figures.cores_used.is_some(),
            stays: case.team.knows_stays,
            flags: figures.has_recorded_flags(),
            checks: figures.failed_checks.is_some(),
            is_crowded: case.is_crowded(),
            is_unoptimised: flags::is_unoptimised(figures),
        }
    }

    /// Whether this run would have a `finding` that was made in a run with the `other` sight, if
    /// its cause were still there. With other files, ovq may give the same cause another name.
    pub fn could_show(self, finding: &Finding, other: Self) -> bool {
        let sees_waiting_alike = self.waiting == other.waiting;
        match (finding.kind, finding.scope) {
            (Kind::Serial | Kind::Imbalance, _) => {
                self.functions_by_thread == other.functions_by_thread
                    && sees_waiting_alike
                    && !self.is_crowded
            }
            (Kind::Runtime, _) => self.waiting && !self.is_crowded,
            (Kind::Binding, _) => match finding.subject.as_deref() {
                Some(binding::CORES) => self.cores,
                Some(binding::MIGRATION) => self.stays,
                _ => self.cpus && self.wall_time,
            },
            (Kind::Idle, _) => self.wall_time,
            (Kind::Unused, _) => true,
            (Kind::Contention, _) => self.functions == other.functions && sees_waiting_alike,
            (Kind::Library, _) => self.categories,
            (Kind::Atomics | Kind::Divide, Scope::Loop) => self.loop_pages,
            (Kind::Atomics | Kind::Divide, _) => self.functions,
            (Kind::Hotspot, _) => self.functions || self.loops && !other.functions,
            (Kind::Vectorise, _) if self.is_unoptimised => false,
            (Kind::Vectorise, Scope::Loop) => self.analysed_loops,
            (Kind::Vectorise, _) => self.run_speedup && !self.analysed_loops,
            // Only the findings that come from MAQAO's checks have no gain.
            (Kind::Flags, _) => self.flags && (self.checks || finding.gain_s.is_some()),
        }
    }
}
