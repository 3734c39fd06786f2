//! Secrets that show by their form, whatever they are called.

use super::named::is_name_character;
use std::ops::Range;

/// How the tokens of GitHub, GitLab, Hugging Face, OpenAI, Slack, AWS and Google begin, and a JWT.
pub(super) const TOKEN_PREFIXES: [&str; 15] = [
    "ghp_",
    "gho_",
    "ghs_",
    "ghu_",
    "ghr_",
    "github_pat_",
    "glpat-",
    "hf_",
    "sk-",
    "xoxb-",
    "xoxp-",
    "AKIA",
    "ASIA",
    "AIza",
    "eyJ",
];

/// So many letters and digits in a row are no word. `hf_water_dimer` is only a file's name.
const RANDOM_LENGTH: usize = 16;
const PORT_DIGITS: usize = 5;

/// The places of such secrets in `text`, in any order.
pub(super) fn find(text: &str) -> Vec<Range<usize>> {
    let mut secrets = Vec::new();
    for word in text.split_whitespace().filter(|word| word.contains('@')) {
        let mut pieces = word.split("://");
        let mut scheme = pieces.next().unwrap_or("");
        secrets.extend(password_without_scheme(scheme));
        for address in pieces {
            secrets.extend(credentials_of_url(scheme, address));
            scheme = address;
        }
    }
    let names = text.split(|character| !is_name_character(character));
    secrets.extend(names.filter(|name| is_known_token(name)));
    secrets.extend(private_key(text));
    secrets.retain(|secret| !secret.is_empty());
    secrets.iter().map(|part| place_in(text, part)).collect()
}

/// Where `part`, which is a slice of `text`, lies in it.
fn place_in(text: &str, part: &str) -> Range<usize> {
    let start = part.as_ptr().addr() - text.as_ptr().addr();
    start..start + part.len()
}

/// The secret in the `address` that follows `scheme://`. A password may hold `/` and `@`.
fn credentials_of_url<'a>(scheme: &str, address: &'a str) -> Option<&'a str> {
    let (credentials, _) = address.rsplit_once('@')?;
    let is_web = scheme.ends_with("http") || scheme.ends_with("https");
    let user_end = credentials.find([':', '/', '?', '[']);
    let Some(user_end) = user_end.filter(|&end| credentials[end..].starts_with(':')) else {
        // Without a password, a web server takes a token in the user's place.
        let (user, _) = address.split(['/', '?']).next()?.rsplit_once('@')?;
        let is_no_name = user.contains(char::is_uppercase) && user.contains(char::is_numeric);
        return (is_web || is_no_name || looks_random(user)).then_some(user);
    };
    let user = &credentials[..user_end];
    let password = &credentials[user_end + 1..];
    // In `host:8443/in@2.h5` the `@` belongs to the path.
    let may_be_host = is_web || user.contains('.') || user == "localhost";
    if may_be_host
        && password
            .split_once('/')
            .is_some_and(|(port, _)| is_port(port))
    {
        return None;
    }
    if password.is_empty() || password == "x-oauth-basic" || looks_random(user) {
        return Some(credentials);
    }
    Some(password)
}

fn is_port(text: &str) -> bool {
    (1..=PORT_DIGITS).contains(&text.len()) && text.bytes().all(|byte| byte.is_ascii_digit())
}

/// The password in `user:password@host`, as proxies are written.
fn password_without_scheme(word: &str) -> Option<&str> {
    let (credentials, host) = word.rsplit_once('@')?;
    let (before, password) = credentials.split_once(':')?;
    let is_user = before.ends_with(is_name_character) && !before.contains('@');
    // These are `host:/path/a@b`, and a container's `image:tag@sha256:...`.
    let is_other = password.starts_with(['/', ':']) || host.starts_with("sha256:");
    let is_host = host.starts_with(|first: char| first.is_ascii_alphanumeric());
    let is_in_path = before.rsplit('=').next()?.contains('/');
    (is_user && is_host && !is_other && !is_in_path).then_some(password)
}

fn looks_random(text: &str) -> bool {
    let mut stretches = text.split(|character: char| !character.is_ascii_alphanumeric());
    stretches.any(|stretch| {
        stretch.len() >= RANDOM_LENGTH && !stretch.bytes().all(|byte| byte.is_ascii_lowercase())
    })
}

fn is_known_token(word: &str) -> bool {
    let is_jwt = word.starts_with("eyJ") && word.matches('.').count() >= 2;
    is_jwt || TOKEN_PREFIXES.iter().any(|prefix| word.starts_with(prefix)) && looks_random(word)
}

/// The body of a key in PEM form.
fn private_key(text: &str) -> Option<&str> {
    let (_, rest) = text.split_once("PRIVATE KEY-----")?;
    Some(rest.rsplit_once("-----END").map_or(rest, |(body, _)| body))
}
