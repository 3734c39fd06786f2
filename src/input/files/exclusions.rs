//! The files and folders that the user does not want opened.

use crate::base::error::{Error, Result, quoted};
use globset::{GlobBuilder, GlobSet, GlobSetBuilder};
use std::path::{Component, Path, PathBuf};

#[derive(Clone, Default)]
pub(crate) struct Exclusions {
    patterns: Vec<String>,
    /// Each pattern, to match at any depth of an input.
    at_any_depth: GlobSet,
    /// The patterns that spell out a path, to match from its start.
    from_start: GlobSet,
    working_folder: PathBuf,
}

impl Exclusions {
    pub fn add(&mut self, pattern: &str) -> Result<()> {
        let invalid = |reason: String| {
            Error::usage(format!(
                "the pattern {} cannot be used: {reason}",
                quoted(pattern)
            ))
            .with_hint("give a name such as '*.bak', or a path such as '**/scratch/**'")
        };
        if pattern.trim_matches(['/', '.']).is_empty() {
            return Err(invalid("it names no file".to_owned()));
        }
        self.patterns.push(pattern.to_owned());
        self.working_folder = std::env::current_dir().unwrap_or_default();
        self.compile()
            .map_err(|cause| invalid(cause.kind().to_string()))
    }

    fn compile(&mut self) -> Result<(), globset::Error> {
        let mut at_any_depth = GlobSetBuilder::new();
        let mut from_start = GlobSetBuilder::new();
        for pattern in &self.patterns {
            let path = resolved(Path::new(pattern)).to_string_lossy().into_owned();
            let stem = path.strip_suffix("/**").unwrap_or(&path);
            let mut globs = vec![format!("{stem}/**")];
            if stem == path && !pattern.ends_with('/') {
                globs.push(path.clone());
            }
            let spells_path = stem.contains('/') && !stem.starts_with('*');
            for glob in globs {
                let relative = glob.strip_prefix("**/").unwrap_or(&glob);
                at_any_depth.add(parse(&format!("**/{relative}"))?);
                if spells_path {
                    from_start.add(parse(&glob)?);
                }
            }
        }
        self.at_any_depth = at_any_depth.build()?;
        self.from_start = from_start.build()?;
        Ok(())
    }

    pub fn patterns(&self) -> &[String] {
        &self.patterns
    }

    pub(super) fn is_empty(&self) -> bool {
        self.patterns.is_empty()
    }

    /// Whether the file at `path` is excluded. A folder's path must end in `/`.
    ///
    /// Its first `outer_folders` lie above its input. They count only for a pattern that spells
    /// them out, so that `scratch` does not exclude all of the input /scratch/me/reports.
    pub(super) fn matches(&self, path: &Path, outer_folders: usize) -> bool {
        if self.is_empty() {
            return false;
        }
        let is_folder = path.as_os_str().as_encoded_bytes().ends_with(b"/");
        let is_in = |globs: &GlobSet, path: PathBuf| match is_folder {
            true => globs.is_match(path.join("")),
            false => globs.is_match(path),
        };
        let inner = resolved(&path.components().skip(outer_folders).collect::<PathBuf>());
        let names = inner
            .components()
            .filter(|name| matches!(name, Component::Normal(_)));
        is_in(&self.at_any_depth, names.collect())
            || !self.from_start.is_empty()
                && (is_in(&self.from_start, resolved(path))
                    || is_in(&self.from_start, resolved(&self.working_folder.join(path))))
    }
}

fn parse(glob: &str) -> Result<globset::Glob, globset::Error> {
    GlobBuilder::new(glob).literal_separator(true).build()
}

/// `path` without `.`, and without each `..` that follows a name.
fn resolved(path: &Path) -> PathBuf {
    let mut resolved = PathBuf::new();
    for component in path.components() {
        match component {
            Component::CurDir => {}
            Component::ParentDir if resolved.file_name().is_some() => {
                resolved.pop();
            }
            _ => resolved.push(component),
        }
    }
    resolved
}

#[cfg(test)]
mod tests {
    use super::*;

    fn excludes(pattern: &str, path: &str, outer_folders: usize) -> bool {
        let mut exclusions = Exclusions::default();
        exclusions.add(pattern).unwrap();
        exclusions.matches(Path::new(path), outer_folders)
    }

    #[test]
    fn a_pattern_matches_at_any_depth_with_all_that_is_below() {
        for pattern in ["scratch", "scratch/", "**/scratch/**", "scr*", "a/scratch"] {
            assert!(excludes(pattern, "in/a/scratch/", 0), "{pattern}");
            assert!(excludes(pattern, "in/a/scratch/b/c.txt", 0), "{pattern}");
            assert!(!excludes(pattern, "in/a/", 0), "{pattern}");
        }
        assert!(!excludes("scratch/", "in/scratch", 0));
        assert!(!excludes("in/*.txt", "in/a/b.txt", 0));
        assert!(!excludes(".*", "../in/a.txt", 0));
    }

    #[test]
    fn the_folders_above_an_input_count_only_if_they_are_spelled_out() {
        for pattern in ["scratch", "**/scratch/**", "scratch/**"] {
            assert!(!excludes(pattern, "/scratch/me/in/a.txt", 3), "{pattern}");
        }
        assert!(excludes("/scratch/me/in/*.txt", "/scratch/me/in/a.txt", 3));
        assert!(excludes("./x/in/old", "x/in/old/a.txt", 1));
        assert!(excludes("s3://b/in/old", "s3://b/in/old/", 2));
        assert!(excludes("xp/shared", "xp/RESULTS/a/../../shared/b.csv", 0));
    }
}
