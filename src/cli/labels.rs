//! The options that label runs as they are read, or divide them among processes.

use crate::{Error, ReadOptions, Result};

#[derive(clap::Args)]
#[command(next_help_heading = "Labels and shards")]
pub(super) struct Labels {
    /// Tag every run, so that queries can use tag.KEY; can be repeated
    #[arg(long, value_name = "KEY=VALUE", value_parser = parse_tag)]
    tag: Vec<(String, String)>,
    /// Tag each run with these environment variables of its job, such as SLURM_JOB_ACCOUNT
    #[arg(long, value_name = "NAME,...", value_delimiter = ',', value_parser = parse_name)]
    env: Vec<String>,
    /// Tag each run with a number that its program printed: the group in the last match of REGEX; can be repeated
    #[arg(long, value_name = "NAME=REGEX", value_parser = parse_figure)]
    figure: Vec<(String, String)>,
    /// Name the application instead of guessing it
    #[arg(long, value_name = "NAME", value_parser = parse_name)]
    app: Option<String>,
    /// Match REGEX on each report's path, and make a tag of each named group; the group `app` sets the app
    #[arg(long, value_name = "REGEX", allow_hyphen_values = true)]
    path_pattern: Option<String>,
    /// Divide the files among N tasks, and read only those of task I, counted from 0
    #[arg(long, value_name = "I/N", value_parser = parse_shard)]
    shard: Option<(u64, u64)>,
}

impl Labels {
    pub fn options(&self) -> Result<ReadOptions> {
        let mut options = ReadOptions::default();
        for name in &self.env {
            options = options.env(name);
        }
        for (name, pattern) in &self.figure {
            options = options.figure(name, pattern)?;
        }
        options.labels = labels(self.app.as_deref(), &self.tag, self.path_pattern.as_deref())?;
        match self.shard {
            Some((index, count)) => options.shard(index, count),
            None => Ok(options),
        }
    }
}

/// The labels that `--app`, `--tag` and `--path-pattern` give, or Python's keywords for them.
pub(crate) fn labels(
    app: Option<&str>,
    tags: &[(String, String)],
    pattern: Option<&str>,
) -> Result<crate::Labels> {
    let mut labels = crate::Labels::default();
    for (key, value) in tags {
        let key = parse_name(key).map_err(|_| Error::usage("the name of a tag is empty"))?;
        labels = labels.tag(&key, value);
    }
    if let Some(app) = app {
        let app = parse_name(app).map_err(|_| Error::usage("the name of the app is empty"))?;
        labels = labels.app(&app);
    }
    match pattern {
        Some(pattern) => labels.path_pattern(pattern),
        None => Ok(labels),
    }
}

pub(super) fn parse_name(text: &str) -> Result<String, &'static str> {
    match text.trim() {
        "" => Err("the name is empty"),
        name => Ok(name.to_owned()),
    }
}

pub(super) fn parse_tag(text: &str) -> Result<(String, String), &'static str> {
    let (key, value) = text.split_once('=').ok_or("write it as KEY=VALUE")?;
    Ok((parse_name(key)?, value.to_owned()))
}

fn parse_figure(text: &str) -> Result<(String, String), &'static str> {
    parse_tag(text)
        .map_err(|_| r"write it as NAME=REGEX, such as 'time=Time in seconds =\s*([\d.]+)'")
}

fn parse_shard(text: &str) -> Result<(u64, u64), &'static str> {
    text.split_once('/')
        .and_then(|(index, count)| index.parse().ok().zip(count.parse().ok()))
        .ok_or("write it as I/N, such as 0/4")
}
