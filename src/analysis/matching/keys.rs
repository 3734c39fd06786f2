//! The parts of a run's configuration: its problem, build, layout and machine.
//!
//! Each part borrows from the run, so a key costs no allocation.

use crate::analysis::run::RunRow;

/// What the program was asked to solve.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Problem<'a> {
    pub app: &'a str,
    /// The command without the name of its program.
    pub command: Option<&'a str>,
    pub dataset: Option<&'a str>,
    /// Set only where the run directory tells two problems apart.
    pub directory: Option<u32>,
}

/// Which program ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Build<'a> {
    pub executable: Option<&'a str>,
    pub compiler_flags: Option<&'a str>,
}

/// How many processes and workers ran.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Layout {
    pub processes: i32,
    pub workers: i32,
}

/// A number of nodes with one model of processor.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct MachineKind<'a> {
    pub name: Option<&'a str>,
    pub nodes: i32,
}

/// Where a run counts as having run. One host name with two processors is two machines.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Machine<'a> {
    pub kind: MachineKind<'a>,
    /// `None` if the run is pooled with those on other hosts of its kind.
    pub hosts: Option<&'a str>,
}

/// A number of processes or threads, from the job's configuration if that states one.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
enum Count {
    Declared(i32),
    Observed(i32),
}

impl Count {
    fn new(declared: Option<i32>, observed: i32) -> Self {
        match declared {
            // MAQAO declares 1 where its configuration says nothing.
            Some(count @ 2..) => Self::Declared(count),
            _ => Self::Observed(observed),
        }
    }
}

/// What a job asked for. It stays the same when the job moves to other hosts of the same kind, or
/// when the program loses its threads.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub(crate) struct Request<'a> {
    problem: Problem<'a>,
    machine_kind: MachineKind<'a>,
    mpi_command: Option<&'a str>,
    processes: Count,
    threads_per_process: Count,
}

impl Request<'_> {
    /// The same request with any MPI command, since that may name a new host file for each job.
    pub(super) fn with_any_launcher(self) -> Self {
        Self {
            mpi_command: None,
            ..self
        }
    }
}

impl RunRow<'_> {
    pub fn problem(&self) -> Problem<'_> {
        Problem {
            app: self.app,
            command: self.command.as_deref(),
            dataset: self.dataset,
            directory: self.problem_directory,
        }
    }

    /// The run's table must have the column `compiler_flags`. It is long, so it is not read for
    /// analyses that do not match on the build.
    pub fn build(&self) -> Build<'_> {
        Build {
            executable: self.executable,
            compiler_flags: self.value("compiler_flags").as_str(),
        }
    }

    pub fn layout(&self) -> Layout {
        Layout {
            processes: self.processes,
            workers: self.workers,
        }
    }

    pub fn machine_kind(&self) -> MachineKind<'_> {
        MachineKind {
            name: self.machine_kind,
            nodes: self.nodes,
        }
    }

    pub fn machine(&self) -> Machine<'_> {
        Machine {
            kind: self.machine_kind(),
            hosts: (!self.is_pooled).then_some(self.hosts),
        }
    }

    pub fn request(&self) -> Request<'_> {
        Request {
            problem: self.problem(),
            machine_kind: self.machine_kind(),
            mpi_command: self.mpi_command,
            processes: Count::new(self.declared_processes, self.processes),
            threads_per_process: Count::new(self.omp_num_threads, self.threads_per_process),
        }
    }
}
