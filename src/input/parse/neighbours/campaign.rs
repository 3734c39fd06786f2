//! input.txt, the INI file at the root of a delivered QaaS campaign.

pub(crate) const SECTION: &str = "[QAAS]";

/// A value in its section `[QAAS]`. Other sections hold what is not INI, such as a compiler's banner.
pub(crate) fn value(text: &str, key: &str) -> Option<String> {
    let lines = text
        .lines()
        .map(str::trim)
        .skip_while(|line| *line != SECTION)
        .skip(1);
    let mut pairs = lines
        .take_while(|line| !line.starts_with('['))
        .filter_map(|line| line.split_once(['=', ':']));
    let (_, value) = pairs.find(|(name, _)| name.trim().eq_ignore_ascii_case(key))?;
    super::text(value.trim().trim_matches('"'))
}

#[cfg(test)]
mod tests {
    #[test]
    fn only_its_own_section_counts() {
        let text =
            "[A]\napp_name = no\n[QAAS]\r\napp_name = AMG\r\ndataset_name =\n[B]\nrun_cmd = no\n";
        let values = ["app_name", "dataset_name", "run_cmd"].map(|key| super::value(text, key));
        assert_eq!(values, [Some("AMG".to_owned()), None, None]);
    }
}
