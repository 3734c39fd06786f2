//! The columns that describe a run. Every table starts with them.

use super::{Date, Timestamp, record};

record! {
    struct RunFacts {
        /// The run's identity. It is a hash of the run's threads and their times, so every copy of
        /// a run has the same id. If two runs have the same threads and times, the second also
        /// hashes its timestamp and index into the first 16 digits.
        run_id: String as RUN_ID = "first 32 hex digits of the SHA-256 of the bytewise sorted lines \
            node<TAB>pid<TAB>tid<TAB>hundredths<LF>",
        /// The position of the run among the runs of its experiment, counted from 0.
        run_index: i32,
        /// The run's name, on a page that has several runs.
        run_name: Option<String>,
        /// The name of the application, in lower case. It is a guess, which --app corrects.
        app: String as LOWER_CASE,
        /// Where app came from: option, qaas, executable, title, directory or unknown.
        app_source: String,
        /// The experiment's name in index.html, or else the name in the page's title.
        experiment_name: Option<String>,
        /// The profiled program, as index.html writes it.
        executable: Option<String>,
        /// The build of a QaaS run, such as compilers/icx_13, or icx_13 in a delivered campaign.
        variant: Option<String>,
        /// The compiler's family: aocc, arm, clang, cray, fujitsu, gcc, ibm, icc, icx, nvhpc or rocm.
        compiler: Option<String>,
        /// The compiler's name, version and flags, as the compiler recorded them in the executable.
        compiler_flags: Option<String>,
        /// When the experiment began, in UTC. It is null if the report has only a local time.
        started_at: Option<Timestamp>,
        /// The report's local date, or else the date of started_at.
        run_date: Option<Date>,
        /// The time from the run's start to its end. It comes from global_metrics.csv, or else from
        /// index.html, or else it is the longest elapsed_s.
        wall_time_s: Option<f64> as SECONDS,
        /// The number of nodes that MAQAO observed.
        nodes: i32,
        /// The number of processes that MAQAO observed.
        processes: i32,
        /// The number of threads that MAQAO observed.
        threads: i32,
        /// The number of threads that do the program's work, which is all threads but the helpers.
        workers: i32,
        /// The largest number of workers in one process.
        threads_per_process: i32,
        /// The number of logical CPUs on which any thread was seen, over all nodes.
        cpus_used: Option<i32>,
        /// The names of the nodes, sorted and joined by commas.
        hosts: String,
        /// The command in MAQAO's configuration. It can hold MAQAO's placeholders.
        run_command: Option<String>,
        /// The MPI launcher and its options, from MAQAO's configuration.
        mpi_command: Option<String>,
        /// The working directory, from MAQAO's configuration.
        run_directory: Option<String>,
        /// The dataset, from MAQAO's configuration or from a QaaS campaign.
        dataset: Option<String>,
        /// The number of nodes in MAQAO's configuration. It can differ from the number observed.
        declared_nodes: Option<i32>,
        /// The number of processes in MAQAO's configuration.
        declared_processes: Option<i32>,
        /// The number of processes per node in MAQAO's configuration.
        declared_processes_per_node: Option<i32>,
        /// The value of OMP_NUM_THREADS, or else the configured threads per process. A list such as
        /// 4,2 gives its product.
        omp_num_threads: Option<i32>,
        /// The value of OMP_PLACES, from the topology page or env.html.
        omp_places: Option<String>,
        /// The value of OMP_PROC_BIND, from the topology page or env.html.
        omp_proc_bind: Option<String>,
        /// The value of OMP_WAIT_POLICY, from the topology page.
        omp_wait_policy: Option<String>,
        /// The processor's model name.
        cpu_model: Option<String>,
        /// The instruction set, such as x86_64.
        architecture: Option<String>,
        /// MAQAO's name for the kind of core, such as ZEN_V4.
        microarchitecture: Option<String>,
        /// All parameters on the topology page, as a JSON object. A query reads one as param.NAME.
        params: Option<String>,
        /// The tags from --tag, --env, --figure and --path-pattern, as a JSON object. A query reads
        /// one as tag.NAME.
        tags: Option<String>,
        /// The report's path, as it was given. Inside an archive it reads archive!member.
        source: String,
        /// The form of the report: html, tabs, markdown, glued, aligned or csv. It is lprof for a
        /// run without a topology page.
        dialect: String,
        /// The version of MAQAO that wrote the report.
        maqao_version: Option<String>,
        /// The number of threads that MAQAO left out, because they ran for under 1% of the time.
        hidden_threads: Option<i32> => 2,
        /// More facts from index.html, as a JSON object. A query reads one as summary.NAME.
        summary: Option<String> => 2,
        /// The kind of machine. It is cpu_model, or else the host names without their digits.
        machine_kind: Option<String> => 3,
        /// The last -O flag of compiler_flags, such as O2 or Ofast.
        opt_level: Option<String> => 3,
        /// The compiler's version. For AOCC and icx it is their own version, and not that of clang.
        compiler_version: Option<String> => 3,
        /// The names of MAQAO's checks that the run failed, sorted and joined by commas. It is
        /// empty if the run passed them all.
        failed_checks: Option<String> => 3,
        /// The time between two samples of a thread, from lprof_categorization.csv.
        sample_period_s: Option<f64> => 4,
        /// The number of physical cores that the workers ran on. The least used cores do not count,
        /// as long as together they held less than a tenth of one worker.
        cores_used: Option<i32> => 5,
        /// The number of physical cores that the job was given, over all nodes.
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
