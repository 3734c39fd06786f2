//! A store under `s3://bucket/prefix`. An upload is atomic, so there is no staging, and no lock.

use super::{MAP_FROM_BYTES, Publish, Store, map};
use crate::base::error::{Doing, Error, ErrorKind, Result};
use bytes::Bytes;
use futures::TryStreamExt;
use object_store::aws::{AmazonS3, AmazonS3Builder, AmazonS3ConfigKey as Key};
use object_store::path::Path as ObjectPath;
use object_store::{ClientConfigKey, ObjectStore, ObjectStoreExt, RetryConfig, WriteMultipart};
use std::fs::File;
use std::io::Write;
use std::path::Path;
use std::time::Duration;
use tokio::runtime::Runtime;

/// Larger outputs are uploaded in pieces.
const PIECE_BYTES: usize = 32 << 20;

const CHECK_SETTINGS: &str = "check AWS_ACCESS_KEY_ID, AWS_SECRET_ACCESS_KEY, AWS_REGION and \
    AWS_ENDPOINT_URL, and that the bucket exists";

pub(super) struct S3 {
    client: AmazonS3,
    runtime: Runtime,
    bucket: String,
    prefix: ObjectPath,
    /// Servers echo parts of a request in their errors.
    secrets: Vec<String>,
}

impl S3 {
    /// `None` if `location` is a plain path.
    pub fn at(location: &Path) -> Result<Option<Self>> {
        let url = location.to_str().and_then(|text| text.split_once("://"));
        let Some((scheme, rest)) = url.filter(|(scheme, _)| !scheme.contains('/')) else {
            return Ok(None);
        };
        if !matches!(scheme, "s3" | "s3a") {
            return Err(Error::usage(format!("{scheme}:// is not supported"))
                .with_hint("give a folder or s3://bucket/prefix"));
        }
        let (bucket, prefix) = rest.split_once('/').unwrap_or((rest, ""));
        if bucket.is_empty()
            || !bucket.chars().all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        {
            return Err(Error::usage("the S3 location has no valid bucket name").with_hint(
                "write s3://bucket/prefix; keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        }
        let prefix = ObjectPath::parse(prefix)
            .map_err(|cause| Error::usage("the S3 prefix is not valid").because(cause))?;
        let (builder, secrets) = settings()?;
        let runtime =
            tokio::runtime::Builder::new_multi_thread().worker_threads(2).enable_all().build();
        let client = builder
            .with_bucket_name(bucket)
            .build()
            .map_err(|cause| failure("set up S3", &cause, &secrets))?;
        Ok(Some(Self {
            client,
            runtime: runtime.doing("set up S3")?,
            bucket: bucket.to_owned(),
            prefix,
            secrets,
        }))
    }

    fn object(&self, path: &str) -> ObjectPath {
        path.split('/')
            .filter(|name| !name.is_empty())
            .fold(self.prefix.clone(), |all, name| all.join(name))
    }

    fn request<T>(
        &self,
        action: &str,
        path: &str,
        request: impl Future<Output = object_store::Result<T>>,
    ) -> Result<T> {
        self.runtime
            .block_on(request)
            .map_err(|cause| failure(action, &cause, &self.secrets).in_file(self.describe(path)))
    }

    /// Uploads a file of any size to the prefix itself.
    pub fn upload(&self, file: &File) -> Result<()> {
        let bytes = map(file).doing("read a temporary file")?;
        if bytes.len() <= PIECE_BYTES {
            return self.put("", bytes);
        }
        self.request("upload", "", async {
            let mut upload = WriteMultipart::new_with_chunk_size(
                self.client.put_multipart(&self.prefix).await?,
                PIECE_BYTES,
            );
            for piece in bytes.chunks(PIECE_BYTES) {
                upload.wait_for_capacity(4).await?;
                upload.put(bytes.slice_ref(piece));
            }
            upload.finish().await.map(drop)
        })
    }
}

/// The client's settings from the standard variables, and the secrets among them.
fn settings() -> Result<(AmazonS3Builder, Vec<String>)> {
    let retry = RetryConfig {
        max_retries: 3,
        retry_timeout: Duration::from_secs(20),
        ..Default::default()
    };
    let mut builder = AmazonS3Builder::from_env().with_retry(retry);
    let variable = |name: &str| std::env::var(name).ok().filter(|value| !value.is_empty());
    let secrets: Vec<_> = [Key::AccessKeyId, Key::SecretAccessKey, Key::Token]
        .iter()
        .filter_map(|key| builder.get_config_value(key))
        .collect();
    let endpoint = variable("AWS_ENDPOINT_URL_S3").or(builder.get_config_value(&Key::Endpoint));

    // The client panics on what cannot go into a header or a URL.
    let mut values = secrets
        .iter()
        .cloned()
        .chain(endpoint.clone())
        .chain(builder.get_config_value(&Key::Region));
    if values.any(|value| !value.chars().all(|c| c.is_ascii_graphic())) {
        return Err(Error::usage(
            "an AWS variable holds a space, a line break or a non-ASCII character",
        )
        .with_hint(CHECK_SETTINGS));
    }
    if let Some(endpoint) = &endpoint {
        let host = endpoint.strip_prefix("https://").or(endpoint.strip_prefix("http://"));
        if host.is_none_or(|host| {
            host.is_empty()
                || !host.chars().all(|c| c.is_ascii_alphanumeric() || "-._:/[]".contains(c))
        }) {
            return Err(Error::usage("AWS_ENDPOINT_URL is not of the form https://host:port"));
        }
        builder = builder.with_endpoint(endpoint).with_allow_http(endpoint.starts_with("http://"));
    }
    // With no keys the client asks the EC2 metadata service, which has none for another server.
    let roles = [
        "AWS_WEB_IDENTITY_TOKEN_FILE",
        "AWS_CONTAINER_CREDENTIALS_RELATIVE_URI",
        "AWS_CONTAINER_CREDENTIALS_FULL_URI",
        "AWS_SKIP_SIGNATURE",
    ];
    let no_metadata = endpoint.is_some()
        || variable("AWS_EC2_METADATA_DISABLED")
            .is_some_and(|value| value.eq_ignore_ascii_case("true"));
    if secrets.is_empty() && no_metadata && roles.into_iter().all(|name| variable(name).is_none()) {
        return Err(Error::new(ErrorKind::Io, "there are no S3 credentials")
            .with_hint("set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY"));
    }
    if variable("AWS_TIMEOUT").is_none() {
        builder = builder.with_config(Key::Client(ClientConfigKey::Timeout), "120s");
    }
    Ok((builder, secrets))
}

fn failure(action: &str, cause: &object_store::Error, secrets: &[String]) -> Error {
    let text = cause.to_string();
    let element = |name: &str| Some(text.split_once(&format!("<{name}>"))?.1.split_once('<')?.0);
    let root =
        std::iter::successors(Some(cause as &dyn std::error::Error), |error| error.source()).last();
    let reason = match (element("Code"), element("Message")) {
        (Some(code), Some(message)) => format!("{code}: {message}"),
        _ => root.map_or(text.clone(), ToString::to_string),
    };
    let hidden = secrets
        .iter()
        .filter(|secret| secret.len() > 3)
        .fold(reason, |text, secret| text.replace(secret, "[hidden]"));
    Error::io(format!("cannot {action}"), hidden).with_hint(CHECK_SETTINGS)
}

impl Store for S3 {
    fn describe(&self, path: &str) -> String {
        format!("s3://{}/{}", self.bucket, self.object(path))
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        let listing = self.request(
            "list",
            folder,
            self.client.list_with_delimiter(Some(&self.object(folder))),
        )?;
        // Consoles make an empty object to stand for a folder.
        let objects = listing
            .objects
            .into_iter()
            .map(|object| object.location)
            .filter(|path| *path != self.object(folder));
        let paths = objects.chain(listing.common_prefixes);
        let mut names: Vec<_> =
            paths.filter_map(|path| path.filename().map(str::to_owned)).collect();
        names.sort_unstable();
        Ok(names)
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        let spool_failure = |cause| object_store::Error::Generic {
            store: "temporary file",
            source: Box::new(cause),
        };
        self.request("download", path, async {
            let object = match self.client.get(&self.object(path)).await {
                Err(object_store::Error::NotFound { .. }) => return Ok(None),
                object => object?,
            };
            if object.meta.size < MAP_FROM_BYTES {
                return object.bytes().await.map(Some);
            }
            let (mut file, mut pieces) =
                (tempfile::tempfile().map_err(spool_failure)?, object.into_stream());
            while let Some(piece) = pieces.try_next().await? {
                file.write_all(&piece).map_err(spool_failure)?;
            }
            map(&file).map(Some).map_err(spool_failure)
        })
    }

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        let path = path.to_owned();
        Ok(Box::new(move || {
            self.request("upload", &path, self.client.put(&self.object(&path), bytes.into()))
                .map(drop)
        }))
    }

    fn discard(&self, path: &str) -> Result<()> {
        self.request("delete", path, self.client.delete(&self.object(path)))
    }
}
