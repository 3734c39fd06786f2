//! Masks the secrets in commands and variables. docs/inputs.md states the rule.

use crate::schema::{RunFacts, sets};
use regex::{Captures, Regex};
use std::borrow::Cow;
use std::sync::LazyLock;

const MASK: &str = "***";
const ENDINGS: [&str; 9] = [
    "token",
    "secret",
    "password",
    "passwd",
    "credentials",
    "apikey",
    "accesskey",
    "secretkey",
    "privatekey",
];

/// The password in `scheme://user:password@host`.
static URL: LazyLock<Option<Regex>> = LazyLock::new(|| Regex::new(r"(://[^/\s:]*:)[^\s/]+@").ok());

/// A name and what parts it from its value: `NAME=`, `"name": `, `--name ` and Hydra's `-genv NAME `.
static NAMED: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"([\w.-]+)(?:=|["']\s*:\s*|:\s+)|\B-g?env\s+(\w+)\s+|\B-([\w.-]+)\s+"#).ok()
});

/// A value that is quoted, or that ends at a space or before the next `,NAME=` of a list.
static VALUE: LazyLock<Option<Regex>> = LazyLock::new(|| {
    Regex::new(r#"^(?:("[^"]*"|'[^']*')|(\S+?)(?:["',}]*(?:\s|$)|[,;&][\w.-]+=))"#).ok()
});

fn is_secret(name: &str, value: &str) -> bool {
    let mut letters = name.to_ascii_lowercase();
    letters.retain(|letter| letter.is_ascii_alphanumeric());
    let is_number = || value.trim_matches(['"', '\'']).parse::<i64>().is_ok();
    let is_named =
        |ending: &&str| letters.ends_with(ending) && (*ending != "token" || !is_number());
    !value.is_empty() && ENDINGS.iter().any(is_named)
}

/// Nearly no text passes this, which spares the expressions.
fn may_have_secret(text: &str) -> bool {
    let text = text.to_ascii_lowercase();
    ["://", "token", "secret", "passw", "credentials", "key"]
        .iter()
        .any(|mark| text.contains(mark))
}

/// The place of the secret that follows the name that was `found` in `text`.
fn secret_after(found: &Captures<'_>, text: &str) -> Option<std::ops::Range<usize>> {
    let (name, start) = (
        found.iter().skip(1).flatten().next()?.as_str(),
        found.get(0)?.end(),
    );
    let value = VALUE
        .as_ref()?
        .captures(&text[start..])?
        .iter()
        .skip(1)
        .flatten()
        .next()?
        .as_str();
    let is_switch = found.get(3).is_some() && (value.starts_with('-') || name.starts_with("-no-"));
    (!is_switch && is_secret(name, value)).then_some(start..start + value.len())
}

fn in_command(text: &str) -> Cow<'_, str> {
    if !may_have_secret(text) {
        return text.into();
    }
    let (mut masked, mut done) = (String::new(), 0);
    for found in NAMED.iter().flat_map(|named| named.captures_iter(text)) {
        if let Some(secret) = secret_after(&found, text).filter(|secret| secret.start >= done) {
            masked.extend([&text[done..secret.start], MASK]);
            done = secret.end;
        }
    }
    masked.push_str(&text[done..]);
    URL.iter()
        .fold(masked, |text, url| {
            url.replace_all(&text, format!("${{1}}{MASK}@"))
                .into_owned()
        })
        .into()
}

/// The value of the variable `name`, as it may be stored.
pub(crate) fn in_variable<'a>(name: &str, value: &'a str) -> Cow<'a, str> {
    if is_secret(name, value) {
        MASK.into()
    } else {
        in_command(value)
    }
}

pub(crate) fn mask(facts: &mut RunFacts) {
    let RunFacts {
        run_command,
        mpi_command,
        dataset,
        run_directory,
        params,
        ..
    } = facts;
    for text in [run_command, mpi_command, dataset, run_directory]
        .into_iter()
        .flatten()
    {
        if let Cow::Owned(masked) = in_command(text) {
            *text = masked;
        }
    }
    if let Some(object) = params.as_deref().filter(|object| may_have_secret(object)) {
        let mut members = sets::parse(object);
        for (name, value) in &mut members {
            *value = in_variable(name, value).into_owned();
        }
        *params = sets::to_cell(&members);
    }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn secrets_are_masked_however_they_are_given() {
        for command in [
            "./a --token=X -n 4",
            "./a --api-key X --apiKey=X --APIKEY X",
            "mpirun -x HF_TOKEN=X -genv AWS_SECRET_ACCESS_KEY X ./a",
            "srun --export=ALL,PGPASSWORD=X,N=4 ./a",
            "./a postgres://bob:X@db/x https://h/get?access_token=X&n=4",
            "./a --db.passwd X in.dat",
        ] {
            for secret in ["s3cr3t", "p@ss,w0rd", "a=b"] {
                let masked = in_command(
                    &command
                        .replace(" X", &format!(" {secret}"))
                        .replace("=X", &format!("={secret}"))
                        .replace(":X", &format!(":{secret}")),
                )
                .into_owned();
                assert_eq!(
                    masked,
                    command
                        .replace(" X", " ***")
                        .replace("=X", "=***")
                        .replace(":X", ":***")
                );
                assert_eq!(in_command(&masked), masked);
            }
        }
        assert_eq!(
            in_command(r#"./a --password "two words" -v"#),
            "./a --password *** -v"
        );
        assert_eq!(
            in_command(r#"./a '{"api_key": "k", "n": 4}'"#),
            r#"./a '{"api_key": ***, "n": 4}'"#
        );
    }

    #[test]
    fn sizes_and_switches_stay() {
        for command in [
            "./a --max-tokens=512 --eos-token=2 --key=name --tokenizer bpe",
            "./a --use-token --no-password in.dat https://host:8080/a@b",
        ] {
            assert_eq!(in_command(command), command);
        }
        assert_eq!(in_variable("DB_PASSWORD", "1234"), MASK);
    }
}
