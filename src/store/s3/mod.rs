//! A store under `s3://bucket/prefix`. An upload is atomic, so there is no staging, and no trash.

mod settings;

use super::{Creation, PRIVATE, Publish, Store, Turn};
use crate::base::error::{Doing, Error, Result};
use bytes::Bytes;
use object_store::aws::AmazonS3;
use object_store::multipart::MultipartStore;
use object_store::path::Path as ObjectPath;
use object_store::{
    Error as S3Error, GetOptions, GetRange, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion,
};
use settings::Fault;
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::OnceLock;
use std::time::Duration;
use tokio::runtime::{Handle, Runtime};

/// Larger outputs are uploaded in pieces.
const PIECE_BYTES: u64 = 32 << 20;
const FIRST_PAUSE: Duration = Duration::from_millis(100);
const LONGEST_PAUSE: Duration = Duration::from_secs(8);

/// A name in a listing.
#[derive(Hash, PartialEq, Eq, PartialOrd, Ord)]
pub(crate) struct Object {
    pub name: String,
    /// `None` for a prefix that stands for a folder.
    pub size: Option<u64>,
    e_tag: Option<String>,
}

pub(crate) struct S3 {
    client: AmazonS3,
    /// Only to be shut down: dropping it would panic inside another runtime.
    runtime: Option<Runtime>,
    handle: Handle,
    bucket: String,
    prefix: ObjectPath,
    /// Servers echo parts of a request in their errors.
    secrets: Vec<String>,
    /// The process that has the runtime's threads.
    owner: u32,
    heeds_conditions: OnceLock<bool>,
}

impl Drop for S3 {
    fn drop(&mut self) {
        if let Some(runtime) = self.runtime.take() {
            if self.owner == std::process::id() {
                runtime.shutdown_background()
            } else {
                std::mem::forget(runtime)
            }
        }
    }
}

impl S3 {
    /// `address` is what follows `s3://`.
    pub fn at(address: &str) -> Result<Self> {
        let (bucket, prefix) = address.split_once('/').unwrap_or((address, ""));
        if bucket.is_empty()
            || !bucket
                .chars()
                .all(|c| c.is_ascii_alphanumeric() || "-._".contains(c))
        {
            return Err(Error::usage("the S3 location has no valid bucket name").with_hint(
                "write s3://bucket/prefix; keys go in AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY",
            ));
        }
        let prefix = ObjectPath::parse(prefix)
            .map_err(|cause| Error::usage("the S3 prefix is not valid").because(cause))?;
        let (builder, secrets) = settings::from_environment()?;
        let client = builder.with_bucket_name(bucket).build();
        let client = client.map_err(|cause| settings::failure("set up S3", &cause, &secrets))?;
        let mut builder = tokio::runtime::Builder::new_multi_thread();
        let runtime = builder
            .worker_threads(2)
            .enable_all()
            .build()
            .doing("set up S3")?;
        Ok(Self {
            client,
            handle: runtime.handle().clone(),
            runtime: Some(runtime),
            bucket: bucket.to_owned(),
            prefix,
            secrets,
            owner: std::process::id(),
            heeds_conditions: OnceLock::new(),
        })
    }

    fn object(&self, path: &str) -> ObjectPath {
        // `join` would escape what a listing gives as it is.
        ObjectPath::parse(format!("{}/{path}", self.prefix).trim_end_matches('/'))
            .unwrap_or_else(|_| self.prefix.clone().join(path))
    }

    /// What is in a folder, sorted.
    pub fn objects(&self, folder: &str) -> Result<Vec<Object>> {
        let listing = self.request("list", folder, |client, object| async move {
            client.list_with_delimiter(Some(&object)).await
        })?;
        let files = listing
            .objects
            .into_iter()
            .map(|file| (file.location, Some(file.size), file.e_tag));
        let folders = listing
            .common_prefixes
            .into_iter()
            .map(|path| (path, None, None));
        // Consoles make an empty object to stand for a folder.
        let own = self.object(folder);
        let object = |(path, size, e_tag): (ObjectPath, _, _)| {
            Some(Object {
                name: path.filename().filter(|_| path != own)?.to_owned(),
                size,
                e_tag,
            })
        };
        let mut objects: Vec<_> = files.chain(folders).filter_map(object).collect();
        objects.sort_unstable();
        Ok(objects)
    }

    /// Some servers ignore the condition of a put, which shows when it is sent twice. The key is
    /// this probe's own, since another writer could delete any other between the two.
    fn heeds_conditions(&self) -> Result<bool> {
        if let Some(&known) = self.heeds_conditions.get() {
            return Ok(known);
        }
        let probe = format!(
            "{PRIVATE}/probe-{:016x}",
            getrandom::u64().doing("lock the lake")?
        );
        let put = || self.put_if(&PutMode::Create, &probe, &Bytes::new());
        let heeds = put()? != Creation::Unsupported && put()? == Creation::Exists;
        self.delete(&probe, None)?;
        Ok(*self.heeds_conditions.get_or_init(|| heeds))
    }

    /// Sends a request until it succeeds or is hopeless. Every request of ovq's may be repeated.
    /// It runs on ovq's own runtime, so the caller may be inside another.
    fn request<T: Send + 'static, F: Future<Output = object_store::Result<T>> + Send + 'static>(
        &self,
        action: &str,
        path: &str,
        request: impl Fn(AmazonS3, ObjectPath) -> F,
    ) -> Result<T> {
        if self.owner != std::process::id() {
            return Err(
                Error::usage("this lake on S3 was opened before the process forked")
                    .with_hint("open it again, or start processes by `spawn`"),
            );
        }
        let mut attempts = 0;
        loop {
            let (sender, receiver) = std::sync::mpsc::channel();
            let sent = request(self.client.clone(), self.object(path));
            self.handle
                .spawn(async move { drop(sender.send(sent.await)) });
            let cause = match receiver.recv().doing(action)? {
                Ok(answer) => return Ok(answer),
                Err(cause) => cause,
            };
            attempts += 1;
            if attempts >= Fault::of(&cause).attempts() {
                return Err(
                    settings::failure(action, &cause, &self.secrets).in_file(self.describe(path))
                );
            }
            std::thread::sleep(LONGEST_PAUSE.min(FIRST_PAUSE * (1 << (attempts - 1))));
        }
    }

    /// The bytes in `range` or all, and the object's size.
    fn get(&self, path: &str, range: Option<GetRange>) -> Result<Option<(Bytes, u64)>> {
        self.request("download", path, |client, object| {
            let options = GetOptions::new().with_range(range.clone());
            async move {
                let found = match client.get_opts(&object, options).await {
                    Err(S3Error::NotFound { .. }) => return Ok(None),
                    // An empty object has no range.
                    Err(error) if settings::status(&error) == Some(416) => {
                        return Ok(Some((Bytes::new(), 0)));
                    }
                    found => found?,
                };
                let size = found.meta.size;
                Ok(Some((found.bytes().await?, size)))
            }
        })
    }

    /// Uploads a file of any size to the prefix itself.
    pub fn upload(&self, file: &File) -> Result<()> {
        let size = file.metadata().doing(READ_BACK)?.len();
        if size <= PIECE_BYTES {
            return self.put("", piece(file, 0..size)?);
        }
        let id = self.request("upload", "", |client, object| async move {
            client.create_multipart(&object).await
        })?;
        let outcome = self.upload_pieces(file, size, &id);
        if outcome.is_err() {
            // Pieces that are left behind cost money, unseen.
            let _ = self.request("abort the upload", "", |client, object| {
                let id = id.clone();
                async move { client.abort_multipart(&object, &id).await }
            });
        }
        outcome
    }

    fn upload_pieces(&self, file: &File, size: u64, id: &str) -> Result<()> {
        let mut pieces = Vec::new();
        for (number, start) in (0..size).step_by(PIECE_BYTES as usize).enumerate() {
            let bytes = piece(file, start..size.min(start + PIECE_BYTES))?;
            pieces.push(self.request("upload", "", |client, object| {
                let (id, bytes) = (id.to_owned(), bytes.clone());
                async move { client.put_part(&object, &id, number, bytes.into()).await }
            })?);
        }
        self.request("upload", "", |client, object| {
            let (id, pieces) = (id.to_owned(), pieces.clone());
            async move {
                client
                    .complete_multipart(&object, &id, pieces)
                    .await
                    .map(drop)
            }
        })
    }

    /// `Exists` means that the condition of `mode` does not hold.
    fn put_if(&self, mode: &PutMode, path: &str, bytes: &Bytes) -> Result<Creation> {
        self.request("upload", path, |client, object| {
            let (bytes, mode) = (bytes.clone(), mode.clone());
            async move {
                match client.put_opts(&object, bytes.into(), mode.into()).await {
                    Ok(_) => Ok(Creation::Created),
                    // Two puts have met, and nothing says which has won.
                    Err(error) if settings::status(&error) == Some(409) => Err(error),
                    Err(S3Error::AlreadyExists { .. } | S3Error::Precondition { .. }) => {
                        Ok(Creation::Exists)
                    }
                    Err(S3Error::NotImplemented { .. }) => Ok(Creation::Unsupported),
                    Err(error) if settings::status(&error) == Some(501) => {
                        Ok(Creation::Unsupported)
                    }
                    Err(error) => Err(error),
                }
            }
        })
    }
}

const READ_BACK: &str = "read a temporary file";

fn piece(file: &File, range: Range<u64>) -> Result<Bytes> {
    let mut bytes = vec![0; (range.end - range.start) as usize];
    file.read_exact_at(&mut bytes, range.start)
        .doing(READ_BACK)?;
    Ok(bytes.into())
}

impl Store for S3 {
    fn describe(&self, path: &str) -> String {
        format!("s3://{}/{}", self.bucket, self.object(path))
    }

    fn identity(&self) -> String {
        self.describe("")
    }

    fn is_slow(&self) -> bool {
        true
    }

    fn list(&self, folder: &str) -> Result<Vec<String>> {
        Ok(self
            .objects(folder)?
            .into_iter()
            .map(|object| object.name)
            .collect())
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        Ok(self.get(path, None)?.map(|(bytes, _)| bytes))
    }

    fn read_end(&self, path: &str, len: u64) -> Result<Option<(Bytes, u64)>> {
        self.get(path, Some(GetRange::Suffix(len)))
    }

    fn read_ranges(&self, path: &str, ranges: &[Range<u64>]) -> Result<Option<Vec<Bytes>>> {
        self.request("download", path, |client, object| {
            let ranges = ranges.to_vec();
            async move {
                let pieces = ranges
                    .into_iter()
                    .map(|range| client.get_range(&object, range));
                match futures::future::try_join_all(pieces).await {
                    Err(S3Error::NotFound { .. }) => Ok(None),
                    pieces => pieces.map(Some),
                }
            }
        })
    }

    fn stage(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        let path = path.to_owned();
        Ok(Box::new(move |_| {
            self.request("upload", &path, |client, object| {
                let bytes = bytes.clone();
                async move { client.put(&object, bytes.into()).await.map(drop) }
            })
        }))
    }

    fn stage_new(&self, path: &str, bytes: Bytes) -> Result<Publish<'_>> {
        let path = path.to_owned();
        Ok(Box::new(move |turn| {
            // Without a lock, the server is known to have no conditional put.
            if turn.is_none() {
                return self.put(&path, bytes);
            }
            // A request that timed out may have been carried out. A file's end has its checksums.
            let is_own = || {
                Ok(self
                    .read_end(&path, 4096)?
                    .is_some_and(|(end, size)| size == bytes.len() as u64 && bytes.ends_with(&end)))
            };
            match self.put_if(&PutMode::Create, &path, &bytes)? == Creation::Created || is_own()? {
                true => Ok(()),
                false => {
                    Err(Error::lake("another writer has taken this name")
                        .in_file(self.describe(&path)))
                }
            }
        }))
    }

    fn swap(&self, path: &str, old: &[u8], new: Bytes) -> Result<bool> {
        let found = self.request("download", path, |client, object| async move {
            let found = match client.get(&object).await {
                Err(S3Error::NotFound { .. }) => return Ok(None),
                found => found?,
            };
            let version = UpdateVersion {
                e_tag: found.meta.e_tag.clone(),
                version: None,
            };
            Ok(Some((version, found.bytes().await?)))
        })?;
        let Some((version, _)) = found.filter(|(_, now)| now == old) else {
            return Ok(false);
        };
        match self.put_if(&PutMode::Update(version), path, &new)? {
            // The fence still keeps the lake whole if two writers get here at once.
            Creation::Unsupported => self.put(path, new).map(|()| true),
            outcome => Ok(outcome == Creation::Created),
        }
    }

    fn delete(&self, path: &str, _turn: Turn) -> Result<()> {
        self.request("delete", path, |client, object| async move {
            match client.delete(&object).await {
                Err(S3Error::NotFound { .. }) => Ok(()),
                outcome => outcome,
            }
        })
    }

    fn create(&self, path: &str, bytes: Bytes) -> Result<Creation> {
        match self.heeds_conditions()? {
            true => self.put_if(&PutMode::Create, path, &bytes),
            false => Ok(Creation::Unsupported),
        }
    }
}
