//! What users say of a run, as against what its report says: its app and its tags.

use super::secrets;
use crate::base::error::{Error, Result};
use crate::schema::RunFacts;
use crate::schema::sets::{self, Members};
use regex::Regex;
use serde::{Deserialize, Serialize};

/// The `app_source` of an app that the user has named.
pub(super) const BY_OPTION: &str = "option";

/// Changes to the labels of runs. What is not named stays.
#[derive(Clone, Debug, Default)]
pub struct Labels {
    app: Option<String>,
    tags: Members,
    untags: Vec<String>,
    pattern: Option<Regex>,
}

impl Labels {
    /// Sets `app`.
    #[must_use]
    pub fn app(mut self, name: &str) -> Self {
        self.app = Some(name.to_owned());
        self
    }

    /// Adds a tag, or changes its value.
    #[must_use]
    pub fn tag(mut self, key: &str, value: &str) -> Self {
        self.tags.insert(key.to_owned(), value.to_owned());
        self
    }

    /// Takes a tag away.
    #[must_use]
    pub fn untag(mut self, key: &str) -> Self {
        self.untags.push(key.to_owned());
        self
    }

    /// Takes tags from the named groups of a regular expression on `source`. A group called `app`
    /// sets the app. [`Labels::app`] and [`Labels::tag`] take precedence.
    pub fn path_pattern(mut self, pattern: &str) -> Result<Self> {
        let example = "name the parts to keep, as in '(?<app>[^/]+)/(?<branch>[^/]+)/RESULTS'";
        let regex = Regex::new(pattern).map_err(|cause| {
            let cause = cause.to_string();
            let reason = cause.rsplit("error: ").next().unwrap_or("");
            Error::usage(format!("the path pattern is not valid: {reason}")).with_hint(example)
        })?;
        if regex.capture_names().flatten().next().is_none() {
            return Err(Error::usage("the path pattern has no named group").with_hint(example));
        }
        self.pattern = Some(regex);
        Ok(self)
    }

    pub(crate) fn is_empty(&self) -> bool {
        self.app.is_none()
            && self.tags.is_empty()
            && self.untags.is_empty()
            && self.pattern.is_none()
    }

    pub(crate) fn pattern(&self) -> Option<&str> {
        self.pattern.as_ref().map(Regex::as_str)
    }

    /// Whether there is a pattern, and `source` does not match it.
    pub(crate) fn misses(&self, source: &str) -> bool {
        self.pattern
            .as_ref()
            .is_some_and(|pattern| !pattern.is_match(source))
    }

    pub(crate) fn apply(&self, facts: &mut RunFacts) {
        if self.is_empty() {
            return;
        }
        let mut given = self.groups_in(&facts.source);
        let from_path = given.remove("app");
        given.extend(self.tags.clone());

        let mut tags = tags_of(facts);
        tags.retain(|key, _| !self.untags.contains(key));
        for (key, value) in given {
            let masked = secrets::in_tag(&key, &value).into_owned();
            tags.insert(key, masked);
        }
        facts.tags = sets::to_cell(&tags);

        if let Some(app) = self.app.as_ref().or(from_path.as_ref())
            && !app.trim().is_empty()
        {
            facts.app = app.trim().to_lowercase();
            facts.app_source = BY_OPTION.to_owned();
        }
    }

    fn groups_in(&self, source: &str) -> Members {
        let mut found = Members::new();
        if let Some(pattern) = &self.pattern
            && let Some(groups) = pattern.captures(source)
        {
            for name in pattern.capture_names().flatten() {
                if let Some(group) = groups.name(name) {
                    found.insert(name.to_owned(), group.as_str().to_owned());
                }
            }
        }
        found
    }
}

/// The labels that a run has.
#[derive(Clone, Debug, Default, PartialEq, Serialize, Deserialize)]
pub(crate) struct Given {
    app: Option<String>,
    tags: Members,
}

impl Given {
    pub fn from_facts(facts: &RunFacts) -> Self {
        Self {
            app: given_app(facts).map(str::to_owned),
            tags: tags_of(facts),
        }
    }

    pub fn is_empty(&self) -> bool {
        self.app.is_none() && self.tags.is_empty()
    }

    /// Whether it has a label that `other` lacks.
    pub fn adds_to(&self, other: &Self) -> bool {
        self.app.is_some() && other.app.is_none()
            || self.tags.keys().any(|key| !other.tags.contains_key(key))
    }

    /// The names of the labels that `other` has with another value.
    pub fn conflicts(&self, other: &Self) -> Vec<String> {
        let mut names = Vec::new();
        if self.app.is_some() && other.app.is_some() && self.app != other.app {
            names.push("app".to_owned());
        }
        for (key, value) in &self.tags {
            if other
                .tags
                .get(key)
                .is_some_and(|other_value| other_value != value)
            {
                names.push(format!("tag.{key}"));
            }
        }
        names
    }

    /// Takes from `other` the labels that it lacks.
    pub fn unite(&mut self, other: &Self) {
        if self.app.is_none() {
            self.app.clone_from(&other.app);
        }
        for (key, value) in &other.tags {
            self.tags
                .entry(key.clone())
                .or_insert_with(|| value.clone());
        }
    }

    /// Gives a run those of these labels that it lacks.
    pub fn add_to(&self, facts: &mut RunFacts) {
        let mut united = Self::from_facts(facts);
        united.unite(self);
        let labels = Labels {
            app: united.app,
            tags: united.tags,
            ..Labels::default()
        };
        labels.apply(facts);
    }
}

pub(crate) fn tags_of(facts: &RunFacts) -> Members {
    facts.tags.as_deref().map(sets::parse).unwrap_or_default()
}

/// Drops the tags in which releases before 0.5 stored env.html's `same as r0` in place of a value.
/// The next ingest with `--env` then adds the right ones.
pub(super) fn drop_references(facts: &mut RunFacts) {
    if facts
        .tags
        .as_ref()
        .is_some_and(|tags| tags.contains("same as "))
    {
        let mut tags = tags_of(facts);
        tags.retain(|key, value| !is_reference(key, value));
        facts.tags = sets::to_cell(&tags);
    }
}

/// Without its markup the text could be a user's own, unless the tag is named like a variable.
fn is_reference(key: &str, value: &str) -> bool {
    let plain = ["<i>", "</i>", "<b>", "</b>"]
        .iter()
        .fold(value.to_owned(), |text, markup| text.replace(markup, ""));
    let names_run = plain
        .strip_prefix("same as r")
        .is_some_and(|number| number.parse::<u32>().is_ok());
    names_run && (plain != value || !key.contains(char::is_lowercase))
}

/// The app, if the user has named it; a guess is no label.
fn given_app(facts: &RunFacts) -> Option<&str> {
    (facts.app_source == BY_OPTION).then_some(&facts.app)
}

/// Carries the labels of `from` over to `to`.
pub(crate) fn keep(from: &RunFacts, to: &mut RunFacts) {
    to.tags.clone_from(&from.tags);
    if given_app(from).is_some() || given_app(to).is_some() {
        to.app.clone_from(&from.app);
        to.app_source.clone_from(&from.app_source);
    }
}

/// How a run's labels have changed, such as `app: a → b` and `tag.x: none → 1`.
pub(crate) fn changes(before: &RunFacts, after: &RunFacts) -> Vec<String> {
    let mut changes = Vec::new();
    if before.app != after.app || before.app_source != after.app_source {
        changes.push(format!("app: {} → {}", before.app, after.app));
    }
    let old = tags_of(before);
    let new = tags_of(after);
    let gone = old.keys().filter(|key| !new.contains_key(*key));
    for key in new.keys().chain(gone) {
        let [was, is] = [&old, &new].map(|tags| tags.get(key));
        if was != is {
            let [was, is] = [was, is].map(|value| value.map_or("none", String::as_str));
            changes.push(format!("tag.{key}: {was} → {is}"));
        }
    }
    changes
}
