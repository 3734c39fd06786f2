//! Which names of options, variables and headers stand before a secret.

use super::forms::TOKEN_PREFIXES;
use std::sync::LazyLock;

/// A word that ends in one of these always names a secret, as in `PGPASSWORD`.
const SECRET_ENDINGS: [&str; 13] = [
    "password",
    "passwords",
    "passwd",
    "passphrase",
    "passcode",
    "secret",
    "secrets",
    "credential",
    "credentials",
    "authorization",
    "bearer",
    "cookie",
    "jwt",
];

/// After one of these, `key` always names a secret.
const SECRET_KEYS: [&str; 7] = [
    "api", "ssh", "access", "secret", "private", "account", "license",
];

/// These name a secret, but programs also use them for harmless things.
const ORDINARY_WORDS: [&str; 10] = [
    "token",
    "key",
    "pass",
    "auth",
    "oauth",
    "signature",
    "sig",
    "creds",
    "psk",
    "sas",
];

/// What stands before `pass` in a name without separators, such as `DBPASS`. Most other words that
/// end so are like `bypass`, or clang's `-Rpass`.
const PASS_OWNERS: [&str; 12] = [
    "db", "pg", "sql", "mysql", "ssh", "ftp", "smtp", "proxy", "user", "admin", "store", "key",
];

/// These words only happen to end in `key`. InfiniBand's `pkey` is a partition's number.
const NO_KEYS: [&str; 7] = [
    "monkey", "donkey", "turkey", "hockey", "hotkey", "tukey", "pkey",
];

/// Before an ordinary word, these show that it is harmless, as in `--sort-key`.
const QUALIFIERS: &str = "per by sort sorting order group join partition foreign index cache lookup \
    search merge split shuffle filter row column metric public pub max min num n top first last \
    next start stop end cls sep eos bos eot pad unk mask special blank single multi one two low \
    high band forward backward render";

/// After any word, these show that the value only describes the secret, as in `--password-file`.
const DESCRIPTIONS: &str = "file files path dir url sock stdin name type kind mode method format \
    size len length bits bytes count limit budget range dim width per max min column field order \
    distribution exit remarks plugin manager";

const UNITS: &str = "k m g t b kb mb gb tb ki mi gi ti kib mib gib tib bit bits % x ns us ms s \
    sec min h d hz khz mhz ghz bytes tok tokens pct st nd rd th";

const SWITCH_VALUES: &str = "true false yes no on off none";

fn is_among(list: &str, word: &str) -> bool {
    list.split(' ').any(|item| item.eq_ignore_ascii_case(word))
}

/// What a name says of its value. The later cases hide more.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub(super) enum Secrecy {
    None,
    UnlessNumber,
    UnlessPath,
    Always,
}

impl Secrecy {
    pub fn of_name(name: &str) -> Self {
        if !may_name_secret(name) {
            return Self::None;
        }
        // A compiler's `-DNAME` defines NAME.
        let words = words(name.strip_prefix("-D").unwrap_or(name));
        if words == ["pwd"] {
            return Self::UnlessPath;
        }
        let mut secrecy = Self::None;
        for (index, word) in words.iter().enumerate() {
            let before = words[..index].last().map_or("", String::as_str);
            let after = words.get(index + 1).map_or("", String::as_str);
            if !is_among(DESCRIPTIONS, after) {
                secrecy = secrecy.max(Self::of_word(before, word, after));
            }
        }
        secrecy
    }

    fn of_word(before: &str, word: &str, after: &str) -> Self {
        if SECRET_ENDINGS.iter().any(|ending| word.ends_with(ending)) || word == "pwd" {
            return Self::Always;
        }
        // These two are too short to mean a secret anywhere but at the end, as in `GITHUB_PAT`.
        if after.is_empty() && (word == "pw" || word == "pat" && !before.is_empty()) {
            return Self::UnlessNumber;
        }
        if matches!(word, "keys" | "tokens") && SECRET_KEYS.contains(&before) {
            return Self::Always;
        }
        let Some((joined, noun)) = split_ordinary(word) else {
            return Self::None;
        };
        let before = if joined.is_empty() { before } else { joined };
        if noun == "key" && SECRET_KEYS.iter().any(|kind| before.ends_with(kind)) {
            Self::Always
        } else if is_among(QUALIFIERS, before) {
            Self::None
        } else {
            Self::UnlessNumber
        }
    }

    pub fn hides(self, value: &str) -> bool {
        let value = value.trim_matches(['"', '\'']);
        match self {
            _ if value.is_empty() => false,
            Self::None => false,
            Self::UnlessNumber => {
                !value.split(',').all(is_quantity) && !is_among(SWITCH_VALUES, value)
            }
            Self::UnlessPath => !value.starts_with(['/', '~', '.']),
            Self::Always => true,
        }
    }
}

/// The ordinary word that `word` ends in, after what is joined to it: `hf` and `token` for `hftoken`.
fn split_ordinary(word: &str) -> Option<(&str, &'static str)> {
    ORDINARY_WORDS.into_iter().find_map(|noun| {
        let joined = word.strip_suffix(noun)?;
        let counts = match noun {
            _ if joined.is_empty() => true,
            "token" | "signature" => true,
            "key" => !NO_KEYS.contains(&word),
            "pass" => PASS_OWNERS.contains(&joined),
            _ => false,
        };
        counts.then_some((joined, noun))
    })
}

/// Whether `text` is a number with an optional unit, such as `0.5` or `4k`.
fn is_quantity(text: &str) -> bool {
    let number = text.trim_end_matches(|c: char| c.is_ascii_alphabetic() || c == '%');
    let unit = &text[number.len()..];
    number.parse::<f64>().is_ok_and(f64::is_finite) && (unit.is_empty() || is_among(UNITS, unit))
}

/// The words of a name in lower case: `api` and `key` for `--api-key`, `API_KEY2` and `apiKey`.
fn words(name: &str) -> Vec<String> {
    let mut words: Vec<String> = Vec::new();
    let mut previous = ' ';
    for character in name.chars() {
        if character.is_ascii_alphabetic() {
            let starts_word = !previous.is_ascii_alphabetic()
                || previous.is_ascii_lowercase() && character.is_ascii_uppercase();
            match words.last_mut() {
                Some(word) if !starts_word => word.push(character.to_ascii_lowercase()),
                _ => words.push(character.to_ascii_lowercase().into()),
            }
        }
        previous = character;
    }
    words
}

/// The number of values that [`trigrams`] can give.
const TRIGRAMS: usize = 1 << 15;

/// A number for each three bytes in a row. It ignores case, and takes all but letters for one.
fn trigrams(text: &str) -> impl Iterator<Item = usize> {
    text.bytes().scan(0, |trigram, byte| {
        let letter = if byte.is_ascii_alphabetic() {
            byte % 32
        } else {
            0
        };
        *trigram = (*trigram * 32 + usize::from(letter)) % TRIGRAMS;
        Some(*trigram)
    })
}

/// Whether `text` has the first three letters of any word that can mark a secret.
pub(super) fn may_name_secret(text: &str) -> bool {
    static IS_MARK: LazyLock<Vec<bool>> = LazyLock::new(|| {
        let others = ["pwd", "_pw", "pat"];
        let marks = [
            &SECRET_ENDINGS[..],
            &ORDINARY_WORDS,
            &TOKEN_PREFIXES,
            &others,
        ];
        let mut is_mark = vec![false; TRIGRAMS];
        for mark in marks.concat() {
            if let Some(trigram) = trigrams(mark).nth(2) {
                is_mark[trigram] = true;
            }
        }
        is_mark
    });
    let is_mark = &*IS_MARK;
    trigrams(text).any(|trigram| is_mark[trigram])
}
