//! The name that a mistyped one was meant to be.

/// The candidate nearest to `word`, if one is near enough to be worth suggesting.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let word: String = word.chars().take(64).flat_map(char::to_lowercase).collect();
    let distance = |candidate: &str| {
        let candidate = candidate.to_lowercase();
        let edits = strsim::osa_distance(&word, &candidate);
        // `imbalance` is `imbalance_pct` without its unit, and no slip for `balance`.
        let suffix = candidate.strip_prefix(&word);
        if suffix.is_some_and(|suffix| matches!(suffix, "_pct" | "_s" | "_h" | "_core_h")) {
            return Some(0);
        }
        if edits <= (word.len() / 3).max(1) && edits < word.len() {
            return Some(edits);
        }
        // `wall` for `wall_time_s`, after any real typing slip.
        let at = candidate.find(&word).filter(|_| word.len() >= 3)?;
        Some(100 + 100 * at.min(1) + edits)
    };
    let near = candidates
        .into_iter()
        .filter_map(|candidate| Some((distance(candidate)?, candidate)));
    near.min_by_key(|(distance, _)| *distance)
        .map(|(_, candidate)| candidate)
}

pub(crate) fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(word, candidates).map(|name| format!("did you mean `{name}`?"))
}
