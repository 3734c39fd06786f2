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
    let (above, _) = directory.split_once(ANCHOR)?;
    above.strip_suffix("/run")?.rsplit('/').next()
}

/// `phase/build`, or the build alone in a delivered campaign.
fn variant_in(directory: &str) -> Option<String> {
    let (_, below) = directory.split_once(ANCHOR)?;
    let mut names = below
        .split('/')
        .take_while(|folder| !folder.is_empty() && !folder.starts_with("oneview_run_"));
    let first = names.next()?;
    let second = names.next()?;
    if second.starts_with("oneview_results_") {
        return Some(first.to_owned());
    }
    Some(format!("{first}/{second}"))
}

/// The variant that the report's own path shows.
fn variant_in_source(source: &str) -> Option<String> {
    let (folder, _) = source.rsplit_once('/')?;
    // A relative path, or a member's path after the `!`, can begin with the anchor's name.
    variant_in(&format!("/{}", folder.replace('!', "/")))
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
        reader.read_or_warn(&"../".repeat(depth), Neighbour::CAMPAIGN, |text| {
            Ok(Self {
                app: campaign::value(text, "app_name"),
                dataset: campaign::value(text, "dataset_name"),
            })
        })
    }
}

/// Fills what the neighbours have left open.
pub(super) fn fill(facts: &mut RunFacts, campaign: Option<&Campaign>) {
    let as_run = facts.run_directory.as_deref().and_then(variant_in);
    let as_filed = variant_in_source(&facts.source);
    facts.variant = match campaign {
        Some(_) => as_filed.or(as_run),
        None => as_run.or(as_filed),
    };
    let build = facts
        .variant
        .as_deref()
        .and_then(|variant| variant.rsplit('/').next());
    facts.compiler = build.and_then(compiler::of_build).map(str::to_owned);
    if let Some(dataset) = campaign.and_then(|campaign| campaign.dataset.as_ref()) {
        facts.dataset = Some(dataset.clone());
    }
    facts.started_at = facts.started_at.or_else(|| directory_epoch(facts));
    let start_date = facts
        .started_at
        .map(|start| Date(start.0.div_euclid(MICROS_A_DAY) as i32));
    facts.run_date = facts.run_date.or(start_date);
}
