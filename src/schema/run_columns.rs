//! The columns that describe a run. Every table starts with them.

use super::{Date, Timestamp, record};

record! {
    struct RunFacts {
        /// The run's identity: a hash of its threads and their times, so every copy has the same. A
        /// second run with the same ones hashes its timestamp and index into the first 16 digits.
        run_id: String as RUN_ID = "first 32 hex digits of the SHA-256 of the bytewise sorted lines \
            node<TAB>pid<TAB>tid<TAB>hundredths<LF>",
        /// The position of the run's table on its page, from 0.
        run_index: i32,
        /// The name in the table's heading, on a page with several runs.
        run_name: Option<String>,
        /// The application, in lower case: a guess that --app corrects.
        app: String as LOWER_CASE,
        /// Where app came from: option, qaas, executable, title, directory or unknown.
        app_source: String,
        /// The experiment's name in index.html, else the name in the page's title.
        experiment_name: Option<String>,
        /// The profiled program, as index.html writes it.
        executable: Option<String>,
        /// The build of a QaaS run, such as compilers/icx_13, or icx_13 in a delivered campaign.
        variant: Option<String>,
        /// The compiler's family: aocc, arm, clang, cray, fujitsu, gcc, ibm, icc, icx, nvhpc or rocm.
        compiler: Option<String>,
        /// The compiler's producer string: its version and flags.
        compiler_flags: Option<String>,
        /// When the experiment began, in UTC; only ever from an epoch.
        started_at: Option<Timestamp>,
        /// The report's local date, else the date of started_at.
        run_date: Option<Date>,
        /// Wall-clock time: application_time, else Total Time in index.html, else the longest
        /// elapsed_s.
        wall_time_s: Option<f64> as SECONDS,
        /// Nodes observed.
        nodes: i32,
        /// Processes observed.
        processes: i32,
        /// Threads observed.
        threads: i32,
        /// Threads that are no helpers.
        workers: i32,
        /// The most workers in one process.
        threads_per_process: i32,
        /// Distinct logical CPUs on which a thread was sampled, over all nodes.
        cpus_used: Option<i32>,
        /// The sorted node names, joined by commas.
        hosts: String,
        /// The declared command, in which MAQAO may leave placeholders.
        run_command: Option<String>,
        /// The declared MPI launcher and its options.
        mpi_command: Option<String>,
        /// The declared working directory.
        run_directory: Option<String>,
        /// The declared dataset.
        dataset: Option<String>,
        /// Nodes in the configuration, which can differ from those observed.
        declared_nodes: Option<i32>,
        /// Processes in the configuration.
        declared_processes: Option<i32>,
        /// Processes per node in the configuration.
        declared_processes_per_node: Option<i32>,
        /// OMP_NUM_THREADS or the declared threads per process; of a list, its product.
        omp_num_threads: Option<i32>,
        /// The value of OMP_PLACES, from the topology page or env.html.
        omp_places: Option<String>,
        /// The value of OMP_PROC_BIND, from the topology page or env.html.
        omp_proc_bind: Option<String>,
        /// OMP_WAIT_POLICY.
        omp_wait_policy: Option<String>,
        /// The processor's model name.
        cpu_model: Option<String>,
        /// The instruction set, such as x86_64.
        architecture: Option<String>,
        /// MAQAO's name for the core, such as ZEN_V4.
        microarchitecture: Option<String>,
        /// The page's whole parameter block as a JSON object; param.NAME reads it.
        params: Option<String>,
        /// Labels from --tag, --env and --path-pattern as a JSON object; tag.NAME reads it.
        tags: Option<String>,
        /// The report's path as given; archive!member inside an archive.
        source: String,
        /// The form of the report: html, tabs, markdown, glued, aligned or csv; lprof for a run without a page.
        dialect: String,
        /// The version of MAQAO that wrote the report.
        maqao_version: Option<String>,
        /// Threads that MAQAO says it discarded for running under 1% of the time.
        hidden_threads: Option<i32> => 2,
        /// Further facts from index.html as a JSON object; summary.NAME reads it.
        summary: Option<String> => 2,
        /// cpu_model; without it, the host names with their digits left out.
        machine_kind: Option<String> => 3,
        /// The last -O flag of compiler_flags, such as O2 or Ofast.
        opt_level: Option<String> => 3,
        /// The compiler's version; for AOCC and icx their own, and not clang's.
        compiler_version: Option<String> => 3,
        /// MAQAO's checks that the run failed, sorted and joined by commas; empty if it passed all.
        failed_checks: Option<String> => 3,
        /// The time between two samples of a thread, from lprof_categorization.csv.
        sample_period_s: Option<f64> => 4,
        /// The physical cores that the workers ran on. Cores that together held less than a tenth
        /// of one worker do not count.
        cores_used: Option<i32> => 5,
        /// The physical cores that the job was given, over all nodes.
        cores_available: Option<i32> => 5,
        /// The share of the workers' time that must have run beside another worker on the same
        /// physical core. W is the larger of wall_time_s and max_time_s.
        doubled_pct: Option<f64> as PERCENT => 5 = "sum over cores of max(0, the workers' time on the core - W) / sum(time_s) * 100",
        /// The value of GOMP_CPU_AFFINITY, from the topology page or env.html.
        gomp_cpu_affinity: Option<String> => 5,
        /// The value of KMP_AFFINITY, from the topology page or env.html.
        kmp_affinity: Option<String> => 5,
    }
}
