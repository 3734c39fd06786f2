//! What QaaS's folders say. A run's directory is
//! `<root>/<start>/<account>/<app>/run/oneview_runs/<phase>/<build>/oneview_run_<epoch>`.
//! In a container it begins `/app/oneview_runs`, and so names no app. A delivered campaign has
//! input.txt beside `oneview_runs/<build>/oneview_results_<epoch>` and `oneview_runs_html`.

use super::reader::Reader;
use crate::input::files::Neighbour;
use crate::input::parse::neighbours::campaign;
use crate::model::compiler;
use crate::model::identity::directory_epoch;
use crate::schema::{Date, MICROS_A_DAY, RunFacts};

const ANCHOR: &str = "/oneview_runs/";

pub(super) fn app(directory: &str) -> Option<&str> {
    directory
        .split_once(ANCHOR)?
        .0
        .strip_suffix("/run")?
        .rsplit('/')
        .next()
}

/// `phase/build`, or the build alone in a delivered campaign.
fn variant(directory: &str) -> Option<String> {
    let mut folders = directory.split_once(ANCHOR)?.1.split('/');
    let is_name = |folder: &&str| !folder.is_empty() && !folder.starts_with("oneview_run_");
    match (
        folders.next().filter(is_name)?,
        folders.next().filter(is_name)?,
    ) {
        (build, experiment) if experiment.starts_with("oneview_results_") => Some(build.to_owned()),
        (phase, build) => Some(format!("{phase}/{build}")),
    }
}

/// What a delivered campaign says of all its runs.
#[derive(Default)]
pub(super) struct Campaign {
    pub app: Option<String>,
    dataset: Option<String>,
}

impl Campaign {
    /// The campaign that the reader's page lies in.
    pub fn around(reader: &Reader<'_>) -> Option<Self> {
        let mut folders = reader.folder.page().iter().rev();
        let depth =
            folders.position(|name| name == "oneview_runs" || name == "oneview_runs_html")?;
        let read = |text: &str| {
            Ok(Self {
                app: campaign::value(text, "app_name"),
                dataset: campaign::value(text, "dataset_name"),
            })
        };
        reader.accepted(&"../".repeat(depth), Neighbour::CAMPAIGN, read)
    }
}

/// Fills what the neighbours have left open.
pub(super) fn fill(facts: &mut RunFacts, campaign: Option<&Campaign>) {
    // With a slash before it, since a relative path or a member's can begin with the anchor.
    let folder = format!(
        "/{}",
        facts
            .source
            .rsplit_once('/')
            .map_or("", |(folder, _)| folder)
    );
    let (as_run, as_filed) = (
        facts.run_directory.as_deref().and_then(variant),
        variant(&folder.replace('!', "/")),
    );
    facts.variant = if campaign.is_some() {
        as_filed.or(as_run)
    } else {
        as_run.or(as_filed)
    };
    let build = facts
        .variant
        .as_deref()
        .and_then(|variant| variant.rsplit('/').next());
    facts.compiler = build.and_then(compiler::of_build).map(str::to_owned);
    facts.dataset = campaign
        .and_then(|campaign| campaign.dataset.clone())
        .or(facts.dataset.take());
    facts.started_at = facts.started_at.or_else(|| directory_epoch(facts));
    let start_date = facts
        .started_at
        .map(|start| Date(start.0.div_euclid(MICROS_A_DAY) as i32));
    facts.run_date = facts.run_date.or(start_date);
}
