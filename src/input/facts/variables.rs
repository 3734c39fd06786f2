//! Gives a run the variables of its env.html: those that bind threads, and those of `--env`.

use super::reader::{LazyPage, Reader};
use crate::input::ReadOptions;
use crate::input::files::Neighbour;
use crate::input::parse::pages::environment;
use crate::schema::RunFacts;
use crate::schema::sets::{self, Members};

type Field = fn(&mut RunFacts) -> &mut Option<String>;

/// The topology page lists only the variables that were given to MAQAO, and these are often
/// inherited.
const BINDING_VARIABLES: [(&str, Field); 4] = [
    ("OMP_PLACES", |facts| &mut facts.omp_places),
    ("OMP_PROC_BIND", |facts| &mut facts.omp_proc_bind),
    ("GOMP_CPU_AFFINITY", |facts| &mut facts.gomp_cpu_affinity),
    ("KMP_AFFINITY", |facts| &mut facts.kmp_affinity),
];

/// The only variables that are ever taken from the page.
pub(super) fn wanted_names(options: &ReadOptions) -> Vec<&str> {
    let binding = BINDING_VARIABLES.iter().map(|(name, _)| *name);
    binding
        .chain(options.variables.iter().map(String::as_str))
        .collect()
}

pub(super) struct VariableSources<'a> {
    reader: &'a Reader<'a>,
    options: &'a ReadOptions,
    page: LazyPage<Vec<Members>>,
}

impl<'a> VariableSources<'a> {
    pub fn new(reader: &'a Reader<'a>, options: &'a ReadOptions) -> Self {
        Self {
            reader,
            options,
            page: LazyPage::new(Neighbour::VARIABLES_PAGE),
        }
    }

    pub fn read(&self, facts: &mut RunFacts) {
        let variables = self.page.take(
            self.reader,
            |page| environment::read(page, &wanted_names(self.options)),
            |runs| Ok(runs.get(facts.run_index as usize)),
        );
        let Some(variables) = variables.flatten() else {
            return;
        };
        for (name, field) in BINDING_VARIABLES {
            let column = field(facts);
            if column.is_none() {
                *column = variables.get(name).cloned();
            }
        }
        let mut tags = variables.clone();
        tags.retain(|name, _| self.options.variables.contains(name));
        facts.tags = sets::to_cell(&tags);
    }
}
