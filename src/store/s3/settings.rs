//! The S3 client's settings from the standard variables, and its failures in users' terms.

use crate::base::error::{Error, ErrorKind, Result};
use crate::base::text::printable;
use object_store::aws::{AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::{BackoffConfig, ClientConfigKey, RetryConfig};
use std::io;
use std::time::Duration;

const CHECK_SETTINGS: &str = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and \
    AWS_ENDPOINT_URL, and that the bucket exists";
const TRY_LATER: &str = "the server is busy or slow. Run the command again later, or give each \
    request more time with AWS_TIMEOUT=300s";
const NO_KEYS: &str =
    "this machine has no role to take keys from: set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY";
/// What S3 says in the body of a reply, whatever its status, when a request should be sent again.
/// An upload that is answered without an ETag has not been stored either.
const TEMPORARY_FAULTS: [&str; 4] = [
    "<Code>RequestTimeout<",
    "InternalError",
    "<Code>SlowDown<",
    "ETag Header missing",
];
/// The codes with which S3 refuses a request whatever object it is about.
const WHOLE_STORE: [&str; 14] = [
    "AccountProblem",
    "AllAccessDisabled",
    "AuthorizationHeaderMalformed",
    "ExpiredToken",
    "InvalidAccessKeyId",
    "InvalidBucketName",
    "InvalidClientTokenId",
    "InvalidSecurity",
    "InvalidToken",
    "InvalidTokenId",
    "NoSuchBucket",
    "RequestTimeTooSkewed",
    "SignatureDoesNotMatch",
    "TokenRefreshRequired",
];
/// A shorter key is a dummy, and hiding it would garble the words of a message.
const SHORTEST_SECRET: usize = 4;
const ARCHIVED: &str = "the object is in an archive class such as Glacier: restore it first";
const NO_RIGHTS: &str = "check that the policies of your keys and of the bucket allow this";
const NO_PROFILES: &str = "AWS_PROFILE is not read: `aws configure export-credentials --format env` \
    gives a profile's keys as variables";

/// The client's settings from the standard variables, and the secrets among them.
pub(super) fn from_environment() -> Result<(AmazonS3Builder, Vec<String>)> {
    // An error means that another client has chosen already.
    #[allow(
        deprecated,
        reason = "ring lacks post-quantum key exchange, but builds for old systems"
    )]
    let _ = rustls::crypto::ring::default_provider().install_default();
    // The client does not retry every request that timed out, so `Connection::send` retries them all.
    let retry = RetryConfig {
        max_retries: 0,
        backoff: BackoffConfig::default(),
        retry_timeout: Duration::ZERO,
    };
    // Some servers lack `POST ?delete`.
    let mut builder = AmazonS3Builder::from_env()
        .with_retry(retry)
        .with_disable_bulk_delete(true);
    let keys = [Key::AccessKeyId, Key::SecretAccessKey, Key::Token];
    let secrets: Vec<_> = keys
        .iter()
        .filter_map(|key| builder.get_config_value(key))
        .collect();
    let endpoint = variable("AWS_ENDPOINT_URL_S3").or(builder.get_config_value(&Key::Endpoint));

    // The client panics on what cannot go into a header or a URL.
    let region = builder.get_config_value(&Key::Region);
    let mut values = secrets
        .iter()
        .cloned()
        .chain(endpoint.clone())
        .chain(region);
    if values.any(|value| !value.chars().all(|c| c.is_ascii_graphic())) {
        let message = "an AWS variable holds a space, a line break or a non-ASCII character";
        return Err(Error::usage(message).with_hint(CHECK_SETTINGS));
    }
    if let Some(endpoint) = &endpoint {
        if !is_plain_url(endpoint) {
            return Err(
                Error::usage("AWS_ENDPOINT_URL is not of the form https://host:port").with_hint(
                    "set it to an address such as http://127.0.0.1:9000, or unset it to use AWS",
                ),
            );
        }
        builder = builder
            .with_endpoint(endpoint)
            .with_allow_http(endpoint.starts_with("http://"));
    }
    let no_metadata = variable("AWS_EC2_METADATA_DISABLED")
        .is_some_and(|value| value.eq_ignore_ascii_case("true"));
    if no_metadata && asks_metadata_service(variable) {
        let mut hint = "set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY".to_owned();
        if variable("AWS_PROFILE").is_some() {
            hint = format!("{hint}. {NO_PROFILES}");
        }
        return Err(Error::new(ErrorKind::Io, "there are no S3 credentials").with_hint(hint));
    }
    if variable("AWS_TIMEOUT").is_none() {
        builder = builder.with_config(Key::Client(ClientConfigKey::Timeout), "120s");
    }
    Ok((builder, secrets))
}

/// An empty variable counts as unset.
fn variable(name: &str) -> Option<String> {
    std::env::var(name).ok().filter(|value| !value.is_empty())
}

fn is_plain_url(url: &str) -> bool {
    let is_allowed = |c: char| c.is_ascii_alphanumeric() || "-._:/[]".contains(c);
    let host = url.strip_prefix("https://").or(url.strip_prefix("http://"));
    host.is_some_and(|host| !host.is_empty() && host.chars().all(is_allowed))
}

/// The client asks the EC2 metadata service unless one of its other sources of keys is whole.
fn asks_metadata_service(variable: impl Fn(&str) -> Option<String>) -> bool {
    let sources: [&[&str]; 5] = [
        &["AWS_ACCESS_KEY_ID"],
        &["AWS_SECRET_ACCESS_KEY"],
        &["AWS_WEB_IDENTITY_TOKEN_FILE", "AWS_ROLE_ARN"],
        &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI"],
        &[
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        ],
    ];
    let is_true =
        |value: String| ["1", "true", "on", "yes", "y"].contains(&value.to_lowercase().as_str());
    !variable("AWS_SKIP_SIGNATURE").is_some_and(is_true)
        && !sources
            .iter()
            .any(|names| names.iter().all(|name| variable(name).is_some()))
}

/// The error's [`Error::io_kind`] is `PermissionDenied` if the server refused only this object or
/// prefix, and `ResourceBusy` if it stayed busy.
pub(super) fn failure(action: &str, cause: &object_store::Error, secrets: &[String]) -> Error {
    let text = cause.to_string();
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let root = std::iter::successors(Some(cause as &dyn std::error::Error), |error| {
        error.source()
    })
    .last();
    let reason = match (element("Code"), element("Message")) {
        (Some(code), Some(message)) => format!("{code}: {message}"),
        _ => root.map_or(text.clone(), ToString::to_string),
    };
    let mut hidden = reason;
    for secret in secrets
        .iter()
        .filter(|secret| secret.len() >= SHORTEST_SECRET)
    {
        hidden = hidden.replace(secret, "[hidden]");
    }
    let code = element("Code").unwrap_or_default();
    let is_about_object = matches!(status(cause), Some(400 | 403));
    let (kind, hint) = match Fault::classify(cause) {
        _ if secrets.is_empty() && text.contains("/latest/") => (io::ErrorKind::Other, NO_KEYS),
        Fault::Busy | Fault::TimedOut => (io::ErrorKind::ResourceBusy, TRY_LATER),
        Fault::Unreachable => (
            io::ErrorKind::Other,
            "check AWS_ENDPOINT_URL and the network",
        ),
        Fault::Final if code == "InvalidObjectState" => (io::ErrorKind::PermissionDenied, ARCHIVED),
        Fault::Final if is_about_object && !WHOLE_STORE.contains(&code) => {
            (io::ErrorKind::PermissionDenied, NO_RIGHTS)
        }
        Fault::Final => (io::ErrorKind::Other, CHECK_SETTINGS),
    };
    Error::io(format!("cannot {action}"), io::Error::new(kind, hidden)).with_hint(hint)
}

/// The error for a key that the client refuses. `url` is the key with its bucket.
pub(crate) fn bad_key(url: &str) -> Error {
    Error::input(
        "ovq cannot read a key that holds `//`, a control character, or `.` or `..` as a name",
    )
    .in_file(printable(url))
    .with_hint("rename or delete that object")
}

/// Why a request failed, as far as trying again goes.
#[derive(Clone, Copy, PartialEq)]
pub(super) enum Fault {
    Busy,
    TimedOut,
    Unreachable,
    Final,
}

impl Fault {
    pub fn classify(error: &object_store::Error) -> Self {
        use object_store::client::{HttpError, HttpErrorKind};
        let mut causes = std::iter::successors(Some(error as &dyn std::error::Error), |error| {
            error.source()
        });
        match causes
            .find_map(|cause| cause.downcast_ref::<HttpError>())
            .map(HttpError::kind)
        {
            Some(HttpErrorKind::Timeout) => Self::TimedOut,
            Some(HttpErrorKind::Connect) => Self::Unreachable,
            Some(_) => Self::Busy,
            None if matches!(status(error), Some(408 | 409 | 429 | 500 | 502..=504)) => Self::Busy,
            None if TEMPORARY_FAULTS
                .iter()
                .any(|words| error.to_string().contains(words)) =>
            {
                Self::Busy
            }
            None => Self::Final,
        }
    }

    /// How often to try in all. With the pauses, a busy server gets about a minute.
    pub fn attempts(self) -> u32 {
        match self {
            Self::Busy => 14,
            Self::TimedOut | Self::Unreachable => 4,
            Self::Final => 1,
        }
    }
}

/// The HTTP status, which the client gives only in its message.
pub(super) fn status(error: &object_store::Error) -> Option<u16> {
    error
        .to_string()
        .split_once("status code: ")?
        .1
        .get(..3)?
        .parse()
        .ok()
}

#[cfg(test)]
mod tests {
    #[test]
    fn half_a_pair_of_settings_gives_no_keys() {
        let asks = |set: &[&str]| {
            super::asks_metadata_service(|name| set.contains(&name).then(|| "false".to_owned()))
        };
        let container = [
            "AWS_CONTAINER_CREDENTIALS_FULL_URI",
            "AWS_CONTAINER_AUTHORIZATION_TOKEN_FILE",
        ];
        for half in [
            container[0],
            container[1],
            "AWS_WEB_IDENTITY_TOKEN_FILE",
            "AWS_SESSION_TOKEN",
            "AWS_SKIP_SIGNATURE",
        ] {
            assert!(asks(&[half]), "{half}");
        }
        assert!(!asks(&container) && !asks(&["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]));
    }
}
