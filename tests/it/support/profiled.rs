//! A made-up experiment without a page, with every file that MAQAO's profiler and analyser write.

use crate::support::Sandbox;

const CATEGORIES: [&str; 7] = ["Exe", "MPI", "OMP", "IO", "Memory", "Math", "System"];

/// A function's name, its category, and a thread's seconds in it.
pub type Call = (&'static str, &'static str, f64);

#[derive(Clone)]
pub struct Loop {
    pub function: &'static str,
    pub lines: &'static str,
    /// Of its function's time.
    pub share: f64,
    pub vector_speedup: f64,
}

#[derive(Clone)]
pub struct Experiment {
    pub app: &'static str,
    /// The first is also the process's id, and tells runs apart.
    pub first_tid: u32,
    pub threads: Vec<Vec<Call>>,
    /// Whether each thread is a process of its own.
    pub has_ranks: bool,
    pub loops: Vec<Loop>,
    /// The longest thread's time, if `None`.
    pub wall_s: Option<f64>,
    /// How many CPUs its threads take turns on, of the machine's 64.
    pub cpus: usize,
    /// Counted from 2026-01-05.
    pub day: u32,
    pub flags: String,
    pub failed_check: Option<&'static str>,
}

fn total(calls: &[Call]) -> f64 {
    calls.iter().map(|call| call.2).sum()
}

impl Experiment {
    /// Each of `workers` makes these calls.
    pub fn even(app: &'static str, workers: usize, calls: &[Call]) -> Self {
        let flags = "GNU C17 13.2.0 -O3 -march=native -g".into();
        let threads = vec![calls.to_vec(); workers];
        Self {
            app,
            first_tid: 100,
            threads,
            loops: Vec::new(),
            wall_s: None,
            cpus: 64,
            day: 0,
            has_ranks: false,
            flags,
            failed_check: None,
        }
    }

    fn pid(&self, tid: u32) -> u32 {
        if self.has_ranks { tid } else { self.first_tid }
    }

    fn longest_s(&self) -> f64 {
        self.threads
            .iter()
            .map(|calls| total(calls))
            .fold(0.0, f64::max)
    }

    fn wall_s(&self) -> f64 {
        self.wall_s.unwrap_or(self.longest_s())
    }

    pub fn categorization(&self) -> String {
        let (pid, wall_s) = (self.first_tid, self.wall_s());
        let row = |key: String, time_s: f64, calls: &[Call]| {
            let cycles = |category: &str| {
                1e9 * calls
                    .iter()
                    .filter(|call| call.1 == category)
                    .map(|call| call.2)
                    .sum::<f64>()
            };
            let amounts = CATEGORIES
                .map(|category| format!("{:.0}", cycles(category).abs()))
                .join(";");
            let (all, samples) = (1e9 * total(calls), 200.0 * total(calls));
            format!("cycles;{key};{time_s};{amounts};0;0;{all:.0};{samples};{wall_s};\n")
        };
        let mut csv = format!(
            "Metric;Node;Process;Thread;Time (s);{};Pthread;TBB;#total;#event_count;#elapsed_time;\n",
            CATEGORIES.join(";")
        );
        for key in ["_ALL;_ALL;_ALL".into(), "cn1;_ALL;_ALL".into()] {
            csv += &row(key, self.longest_s(), &self.threads.concat());
        }
        for (tid, calls) in (pid..).zip(&self.threads) {
            let pid = self.pid(tid);
            if self.has_ranks {
                csv += &row(format!("cn1;{pid};_ALL"), total(calls), calls);
            } else if tid == pid {
                csv += &row(
                    format!("cn1;{pid};_ALL"),
                    self.longest_s(),
                    &self.threads.concat(),
                );
            }
            csv += &row(format!("cn1;{pid};{tid}"), total(calls), calls);
        }
        csv
    }

    fn functions(&self, calls: &[Call]) -> String {
        let mut csv =
            "function_id;module;function_name;source_info;inc_time_s;exc_time_s;cats;\n".to_owned();
        for (id, &(name, category, seconds)) in calls.iter().enumerate() {
            let (module, source) = if category == "Exe" {
                (self.app, "a.c:1-99")
            } else {
                ("libother.so", "")
            };
            let cats = CATEGORIES
                .map(|own| if own == category { "100" } else { "0" })
                .join(",");
            csv += &format!("{id};{module};{name};{source};{seconds};{seconds};\"{cats}\";\n");
        }
        csv
    }

    fn loop_s(own: &Loop, calls: &[Call]) -> f64 {
        own.share
            * calls
                .iter()
                .filter(|call| call.0 == own.function)
                .map(|call| call.2)
                .sum::<f64>()
    }

    fn loop_times(&self, calls: &[Call]) -> String {
        let mut csv =
            "loop_id;module;function_name;function_id;source_info;level;inc_time_s;exc_time_s;\n"
                .to_owned();
        for (id, own) in self.loops.iter().enumerate() {
            if let Some(function_id) = calls.iter().position(|call| call.0 == own.function) {
                let seconds = Self::loop_s(own, calls);
                csv += &format!(
                    "{id};{};{};{function_id};{};Innermost;{seconds};{seconds};\n",
                    self.app, own.function, own.lines
                );
            }
        }
        csv
    }

    pub fn loop_quality(&self) -> String {
        let mut csv = "ID;Module;Source Location;Source Function;Level;Coverage (% app. time);Speedup if no scalar integer;Speedup if FP arith vectorized;Speedup if fully vectorized;Vectorization Ratio (%);Vector Length Use (%)\n".to_owned();
        let all = self.threads.concat();
        for (id, own) in self.loops.iter().enumerate() {
            let (coverage, speedup) = (
                100.0 * Self::loop_s(own, &all) / total(&all),
                own.vector_speedup,
            );
            let vectorised = if speedup > 1.0 { 0 } else { 100 };
            csv += &format!(
                "Loop {id};{};{};{};Innermost;{coverage};1.00;{speedup};{speedup};{vectorised};{}\n",
                self.app,
                own.lines,
                own.function,
                100.0 / speedup
            );
        }
        csv
    }

    /// Writes it as the run of this `index` in `folder`.
    pub fn write(&self, sandbox: &Sandbox, folder: &str, index: usize) {
        let own = |name: &str, content: String| {
            sandbox.write(format!("{folder}/shared/run_{index}/{name}"), content)
        };
        let lprof = |name: &str, content: String| {
            sandbox.write(
                format!("{folder}/shared/lprof_run_{index}/lprof_{name}.csv"),
                content,
            )
        };
        let (app, pid) = (self.app, self.first_tid);
        own(
            "config.json",
            format!(
                r#"{{"config": {{"executable": "./{app}", "run_command": "<executable>", "_dataset": "unused"}}}}"#
            ),
        );
        let (day, epoch) = (5 + self.day, 1_767_614_400 + 86_400 * self.day);
        own(
            "local_vars.csv",
            format!(
                "metric;value;\ntimestamp;2026-01-{day:02} 12:00:00;\nuniversal_timestamp;{epoch};\ncpui_model_name;Made-up;\nhostname;cn1;\nsockets;1;\ncores_per_socket;64;\nthreads_per_core;1;\n"
            ),
        );
        own(
            "global_metrics.csv",
            format!(
                "metric;help;value;\napplication_time;;{};\ncompilation_flags;;\"+ {app}: {}\";\n",
                self.wall_s(),
                self.flags
            ),
        );
        own("expert_loops.csv", self.loop_quality());
        let check = self
            .failed_check
            .map_or(("profiled_time", "good"), |name| (name, "bad"));
        own(
            "summary_0.json",
            format!(
                r#"{{"report": [{{"name": "lvl0_{}", "status": "{}"}}]}}"#,
                check.0, check.1
            ),
        );

        lprof("categorization", self.categorization());
        lprof(
            "functions_cats_headers",
            CATEGORIES.map(|name| format!("{name} (%);")).concat(),
        );
        let mut cpus = "node;pid;tid;core_id;sample_count;\n".to_owned();
        for (tid, calls) in (pid..).zip(&self.threads) {
            let pid = self.pid(tid);
            cpus += &format!(
                "cn1;{pid};{tid};{};{:.0};\n",
                (tid - self.first_tid) as usize % self.cpus,
                200.0 * total(calls)
            );
            lprof(&format!("functions_cn1_{pid}_{tid}"), self.functions(calls));
            lprof(&format!("loops_cn1_{pid}_{tid}"), self.loop_times(calls));
        }
        lprof("CPUs", cpus);
    }
}
