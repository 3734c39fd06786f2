//! What the profiled program printed, and the figures in it. The text holds private paths, so only
//! a captured number ever leaves this file.

use super::neighbours::Unusable;
use super::tables::CUT_SHORT;
use super::uncoloured;
use crate::base::error::{Error, Result, quoted};
use regex::{Regex, RegexBuilder};

/// From here on, a log has only MAQAO's hints.
const END_OF_OUTPUT: &str = "Your experiment path is";

/// The output of one run, without colour codes.
pub(crate) struct Output(String);

impl Output {
    /// From lprof.log, in which MAQAO's messages are mixed with the program's.
    pub fn of_log(log: &str) -> Self {
        let (output, _) = log.split_once(END_OF_OUTPUT).unwrap_or((log, ""));
        Self(uncoloured(output).into_owned())
    }

    /// From outputs.html, which holds each run's log unescaped. `None` if it lacks this run.
    pub fn of_page(page: &str, run_index: i32) -> Result<Option<Self>, Unusable> {
        let opening = format!("<pre id=\"output_run_{}\">", run_index + 1);
        let Some((_, rest)) = page.split_once(&opening) else {
            return super::tables::check_whole(page).map(|()| None);
        };
        let (log, _) = rest.split_once("</pre>").ok_or(CUT_SHORT)?;
        Ok(Some(Self::of_log(log)))
    }
}

/// A number that the program prints, and the name of the tag that keeps it.
#[derive(Clone, Debug)]
pub(crate) struct Figure {
    pub name: String,
    pattern: Regex,
}

impl Figure {
    pub fn new(name: &str, pattern: &str) -> Result<Self> {
        let hint =
            r"put the number in brackets, as in --figure 'time=Time in seconds =\s*([\d.]+)'";
        let name = name.trim();
        if name.is_empty() {
            return Err(Error::usage("the name of a figure is empty").with_hint(hint));
        }
        let refusal = |reason: &str| {
            let message = format!("the pattern of the figure {} {reason}", quoted(name));
            Error::usage(message).with_hint(hint)
        };
        let built = RegexBuilder::new(pattern)
            .multi_line(true)
            .crlf(true)
            .build();
        let pattern = built.map_err(|cause| {
            let cause = cause.to_string();
            let reason = cause.rsplit("error: ").next().unwrap_or("");
            refusal(&format!("is not valid: {reason}"))
        })?;
        if pattern.captures_len() < 2 {
            return Err(refusal("has no group"));
        }
        Ok(Self {
            name: name.to_owned(),
            pattern,
        })
    }

    pub fn pattern(&self) -> &str {
        self.pattern.as_str()
    }

    /// The number in the first group of the last match, or the reason why there is none.
    pub fn find_in(&self, output: &Output) -> Result<String, &'static str> {
        let last_match = self.pattern.captures_iter(&output.0).last();
        let groups = last_match.ok_or("its pattern does not match the program's output")?;
        let captured = groups.iter().skip(1).flatten().next();
        captured
            .and_then(|group| as_number(group.as_str()))
            .ok_or("its pattern's group did not capture a number")
    }
}

/// The digits as the program printed them, if they are a number.
fn as_number(text: &str) -> Option<String> {
    // `[\d.]+` also takes the full stop of a sentence, and Fortran writes `1.5D+02`.
    let number = text.trim().trim_end_matches('.').replace(['D', 'd'], "e");
    number.parse().is_ok_and(f64::is_finite).then_some(number)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn find(pattern: &str, log: &str) -> Option<String> {
        let figure = Figure::new("x", pattern).unwrap();
        figure.find_in(&Output::of_log(log)).ok()
    }

    #[test]
    fn the_last_match_before_maqaos_hints_counts() {
        let log = "t = 1\r\nt = \x1b[42m2.50\x1b[0m\r\nYour experiment path is /t = 3";
        assert_eq!(find(r"t = (\S+)", log).as_deref(), Some("2.50"));
        assert_eq!(find(r"^t = (\d)$", log).as_deref(), Some("1"));
    }

    #[test]
    fn only_a_number_is_kept() {
        assert_eq!(find(r"t=(\S+)", "t=1.5D+02").as_deref(), Some("1.5e+02"));
        assert_eq!(find(r"t=([\d.]+)", "t=8.5.").as_deref(), Some("8.5"));
        for log in ["t=1 t=/home/me", "t=nan", "t=1,234", "t=1e999"] {
            assert_eq!(find(r"t=(\S+)", log), None, "{log}");
        }
    }

    #[test]
    fn the_page_numbers_its_runs_from_one() {
        let page =
            "<html><pre id=\"output_run_1\">a<b</pre><pre id=\"output_run_2\">c</pre></html>";
        let text = |run| Output::of_page(page, run).unwrap().map(|output| output.0);
        assert_eq!(
            [0, 1, 2].map(text),
            [Some("a<b".into()), Some("c".into()), None]
        );
    }
}
