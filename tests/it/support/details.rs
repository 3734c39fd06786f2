//! The pages of a made-up report that tell its cores, its variables and what limits its loops.

use crate::support::Sandbox;
use crate::support::profiled::Experiment;
use crate::support::synthetic::{self, Run};

/// The HTML folder of a report with one run.
pub struct Pages<'a> {
    sandbox: &'a Sandbox,
    pub folder: String,
    run: Run,
}

/// A tree table. Each row has its depth, from 1, and its two cells.
fn tree_page(rows: &[(usize, String, String)]) -> String {
    let mut page = "<html><div class=\"run_row\" id=\"run_row_0\"><table class=\"_tree_table\">\
        <tr><th>ID</th><th>%(Time)</th></tr>\n"
        .to_owned();
    for (depth, label, percent) in rows {
        let id = "_1".repeat(*depth);
        page += &format!(
            "<tr id=\"_tr_7{id}\"><td><span>&#x25CB;</span>{label}</td><td>{percent}</td></tr>\n"
        );
    }
    page + "</table></div></html>\n"
}

impl<'a> Pages<'a> {
    /// Writes the topology page of `run` into `folder`.
    pub fn of_run(sandbox: &'a Sandbox, folder: &str, run: Run) -> Self {
        let pages = Self {
            sandbox,
            folder: folder.to_owned(),
            run,
        };
        pages.write(
            "topology.html",
            synthetic::page(std::slice::from_ref(&pages.run)),
        );
        pages
    }

    /// Gives a topology page to an `experiment` that was written as run 0 of `folder`.
    pub fn of_experiment(sandbox: &'a Sandbox, folder: &str, experiment: &Experiment) -> Self {
        let times = experiment.threads.iter().map(|calls| {
            let seconds: f64 = calls.iter().map(|call| call.2).sum();
            (100.0 * seconds).round() as u32
        });
        let threads: Vec<_> = (experiment.first_tid..).zip(times).collect();
        let processes = if experiment.has_ranks {
            threads.into_iter().map(|thread| vec![thread]).collect()
        } else {
            vec![threads]
        };
        let run = Run {
            nodes: vec![("cn1".to_owned(), processes)],
            ..Run::of(experiment.app, 0, &[])
        };
        let folder = format!("{folder}/RESULTS/{}_one_html", experiment.app);
        Self::of_run(sandbox, &folder, run)
    }

    fn write(&self, name: &str, content: String) {
        self.sandbox
            .write(format!("{}/{name}", self.folder), content);
    }

    /// Each node has `available` cores of two CPUs each. The run's thread number `n` stays on the
    /// core `core_of(n)`.
    pub fn cores(&self, available: usize, core_of: impl Fn(usize) -> usize) -> &Self {
        let (mut by_thread, mut by_core) = (Vec::new(), Vec::new());
        let mut numbers = 0..;
        for (host, processes) in &self.run.nodes {
            by_thread.push((1, host.clone(), String::new()));
            for process in processes {
                by_thread.push((2, format!("PID {}", process[0].0), String::new()));
                for ((tid, _), number) in process.iter().zip(&mut numbers) {
                    let core = core_of(number);
                    let label = format!("Core L#{core} - P#{}", 2 * core + number % 2);
                    by_thread.push((3, format!("TID {tid}"), String::new()));
                    by_thread.push((4, label, "100.00".to_owned()));
                }
            }
            by_core.push((1, host.clone(), String::new()));
            for core in 0..available {
                by_core.push((2, format!("core #{core}"), String::new()));
                by_core.push((3, format!("PU #{}", 2 * core), String::new()));
                by_core.push((3, format!("PU #{}", 2 * core + 1), String::new()));
            }
        }
        self.write("lstopo_threads.html", tree_page(&by_thread));
        self.write("lstopo_PU.html", tree_page(&by_core));
        self
    }

    /// Writes env.html. Each variable has the markup of a cell for each run.
    pub fn variables(&self, variables: &[(&str, &[&str])]) -> &Self {
        let titles = "<th>run</th>".repeat(variables[0].1.len());
        let mut page = format!("<html><table id=\"envvars_table\"><tr><th></th>{titles}</tr>\n");
        for (name, values) in variables {
            let cells = values.join("</td><td>");
            page += &format!("<tr><th>{name}</th><td>{cells}</td></tr>\n");
        }
        self.write("env.html", page + "</table></html>\n");
        self
    }

    /// Writes the page of the program's loop `id`, which is its place in `Experiment::loops`.
    pub fn loop_page(&self, id: usize, divider_speedup: f64, is_atomic: bool) -> &Self {
        let instruction = if is_atomic { "LOCK CMPXCHG" } else { "MOV" };
        let divider = 4.0 * divider_speedup;
        let page = format!(
            "<html><table id=\"table_asm\"><tr><td><pre>0x17e0 {instruction}\t%RDX,(%RCX)</pre></td></tr></table>\n\
            <h3>Cycles summary</h3><table><tr><td>Front-end</td><td>2.00</td></tr>\
            <tr><td>Dispatch</td><td>4.00</td></tr><tr><td>DIV/SQRT</td><td>{divider:.2}-99.00</td></tr>\
            <tr><td>Overall L1</td><td>99.00</td></tr></table></html>\n"
        );
        self.write(&format!("loops/{}_{id}.html", self.run.app), page);
        self
    }

    /// Writes outputs.html.
    pub fn output(&self, text: &str) -> &Self {
        let page = format!("<html><pre id=\"output_run_1\">{text}</pre></html>\n");
        self.write("outputs.html", page);
        self
    }
}
