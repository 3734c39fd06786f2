//! Finds the program of a run in which MAQAO profiled the launcher, such as `mpirun`.

use crate::schema::RunFacts;

/// The options of `mpirun` and `srun` that take no value.
const SWITCHES: [&str; 12] = [
    "oversubscribe",
    "nooversubscribe",
    "allow-run-as-root",
    "use-hwthread-cpus",
    "report-bindings",
    "display-map",
    "tag-output",
    "exclusive",
    "overcommit",
    "unbuffered",
    "l",
    "v",
];

pub(crate) fn file_name(path: &str) -> &str {
    path.rsplit('/').next().unwrap_or(path)
}

pub(crate) fn is_launcher(name: &str) -> bool {
    matches!(
        name.split('.').next(),
        Some("mpirun" | "mpiexec" | "srun" | "orterun" | "prterun")
    )
}

/// Whether the launcher was profiled, so that the program's ranks appear as its threads.
pub(crate) fn is_of_launcher(facts: &RunFacts) -> bool {
    is_launcher(facts.executable.as_deref().map_or(&facts.app, file_name))
        || facts.executable.is_none() && facts.experiment_name.as_deref().is_some_and(is_launcher)
}

/// The first word of a launcher's command that is neither an option nor an option's value.
fn launched(command: &str) -> Option<&str> {
    let mut words = command.split_whitespace().skip(1);
    loop {
        let word = words.next()?;
        let values = match word.trim_start_matches('-') {
            _ if !word.starts_with('-') => return Some(file_name(word)),
            "mca" | "gmca" | "genv" | "env" => 2,
            name if SWITCHES.contains(&name) || name.contains('=') => 0,
            name if name.ends_with(|last: char| last.is_ascii_digit()) => 0,
            _ => 1,
        };
        for _ in 0..values {
            words.next();
        }
    }
}

/// Names the app after the program, unless the user has named it.
pub(super) fn see_past_launcher(facts: &mut RunFacts) {
    if is_launcher(&facts.app)
        && facts.app_source != super::labels::BY_OPTION
        && let Some(program) = facts.run_command.as_deref().and_then(launched)
        && program.contains(char::is_alphabetic)
    {
        facts.app = program.to_lowercase();
        facts.app_source = "executable".to_owned();
    }
}

#[cfg(test)]
mod tests {
    #[test]
    fn the_program_comes_after_the_options_and_their_values() {
        for options in [
            "-np 8",
            "-n8 --oversubscribe",
            "--mca btl self --map-by core --ntasks=4 -x A=b",
        ] {
            assert_eq!(
                super::launched(&format!("<executable> {options} ./bin/mg -n 4")),
                Some("mg")
            );
        }
    }
}
