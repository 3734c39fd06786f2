//! The name that a mistyped one was meant to be.

/// A longer word is no name, and comparing it would take long.
const MOST_CHARACTERS: usize = 64;
/// A shorter word is part of too many names.
const SHORTEST_PART: usize = 3;
const UNITS: [&str; 4] = ["_pct", "_s", "_h", "_core_h"];

/// How a word can be near a name, from the nearest way to the farthest. Each holds the number of
/// edits between the two.
#[derive(PartialEq, Eq, PartialOrd, Ord)]
enum Nearness {
    Typo(usize),
    /// The name begins with the word, as `wall_time_s` does with `wall`.
    Start(usize),
    Part(usize),
}

/// The candidate nearest to `word`, if one is near enough to be worth suggesting.
pub(crate) fn nearest<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<&'a str> {
    let characters = word.chars().take(MOST_CHARACTERS);
    let word: String = characters.flat_map(char::to_lowercase).collect();
    let near = candidates
        .into_iter()
        .filter_map(|name| Some((nearness(&word, &name.to_lowercase())?, name)));
    near.min_by(|(a, _), (b, _)| a.cmp(b)).map(|(_, name)| name)
}

fn nearness(word: &str, name: &str) -> Option<Nearness> {
    // `imbalance` is `imbalance_pct` without its unit, and not a typo for `balance`.
    if name
        .strip_prefix(word)
        .is_some_and(|rest| UNITS.contains(&rest))
    {
        return Some(Nearness::Typo(0));
    }
    let edits = strsim::osa_distance(word, name);
    if edits <= (word.len() / 3).max(1) && edits < word.len() {
        return Some(Nearness::Typo(edits));
    }
    match name.find(word).filter(|_| word.len() >= SHORTEST_PART)? {
        0 => Some(Nearness::Start(edits)),
        _ => Some(Nearness::Part(edits)),
    }
}

pub(crate) fn did_you_mean<'a>(
    word: &str,
    candidates: impl IntoIterator<Item = &'a str>,
) -> Option<String> {
    nearest(word, candidates).map(|name| format!("did you mean `{name}`?"))
}
