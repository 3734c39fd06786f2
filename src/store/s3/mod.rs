//! A store under `s3://bucket/prefix`. An upload is atomic, so there is no staging, and no trash.

mod connection;
mod listing;
mod settings;

pub(crate) use listing::{Object, Position};
pub(crate) use settings::bad_key;

use super::{Creation, PRIVATE, Publish, Store, Turn};
use crate::base::error::{Doing, Error, Result};
use bytes::Bytes;
use connection::Connection;
use futures::{FutureExt, StreamExt, TryStreamExt};
use object_store::aws::AmazonS3;
use object_store::multipart::MultipartStore;
use object_store::path::Path as ObjectPath;
use object_store::{
    Error as S3Error, GetOptions, GetRange, ObjectStore, ObjectStoreExt, PutMode, UpdateVersion,
};
use std::fs::File;
use std::ops::Range;
use std::os::unix::fs::FileExt;
use std::sync::{Arc, OnceLock};

/// Larger outputs are uploaded in pieces.
const PIECE_BYTES: u64 = 32 << 20;
/// The checksum of a footer lies within this many bytes of the end of its file.
const CHECKSUM_BYTES: u64 = 4096;

/// Some bytes of an object, and what tells this version of it from others.
#[derive(Default)]
pub(crate) struct Piece {
    pub bytes: Bytes,
    /// The size of the whole object.
    pub size: u64,
    pub e_tag: Option<String>,
}

pub(crate) struct S3 {
    connection: Arc<Connection>,
    bucket: String,
    prefix: ObjectPath,
    heeds_conditions: OnceLock<bool>,
}

impl S3 {
    /// `address` is what follows `s3://`.
    pub fn from_address(address: &str) -> Result<Self> {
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
        Ok(Self {
            connection: Connection::to_bucket(bucket)?,
            bucket: bucket.to_owned(),
            prefix,
            heeds_conditions: OnceLock::new(),
        })
    }

    fn object(&self, path: &str) -> ObjectPath {
        // `join` would escape what a listing gives as it is.
        ObjectPath::parse(format!("{}/{path}", self.prefix).trim_end_matches('/'))
            .unwrap_or_else(|_| self.prefix.clone().join(path))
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

    /// Sends a request about the object at `path`, until it succeeds or is hopeless.
    fn request<T: Send + 'static, F: Future<Output = object_store::Result<T>> + Send + 'static>(
        &self,
        action: &str,
        path: &str,
        request: impl Fn(AmazonS3, ObjectPath) -> F,
    ) -> Result<T> {
        self.connection
            .send(action, 1, |client| request(client, self.object(path)))
            .map_err(|error| error.in_file(self.describe(path)))
    }

    /// The bytes in `range`, or all. `None` if there is no such object.
    fn get(&self, path: &str, range: Option<GetRange>) -> Result<Option<Piece>> {
        self.request("download", path, |client, object| {
            let options = GetOptions::new().with_range(range.clone());
            async move {
                let found = match client.get_opts(&object, options).await {
                    Err(S3Error::NotFound { .. }) => return Ok(None),
                    // An empty object has no range.
                    Err(error) if settings::status(&error) == Some(416) => {
                        return Ok(Some(Piece::default()));
                    }
                    found => found?,
                };
                Ok(Some(Piece {
                    size: found.meta.size,
                    e_tag: found.meta.e_tag.clone(),
                    bytes: found.bytes().await?,
                }))
            }
        })
    }

    /// The bytes in `range`, which may reach past the end of the object.
    pub fn read_piece(&self, path: &str, range: Range<u64>) -> Result<Option<Piece>> {
        self.get(path, Some(range.into()))
    }

    /// An object without its bytes. `None` if there is none, or if the server does not say.
    pub fn head(&self, path: &str) -> Result<Option<Piece>> {
        self.request("look for", path, |client, object| async move {
            match client.head(&object).await {
                Ok(found) => Ok(Some(Piece {
                    bytes: Bytes::new(),
                    size: found.size,
                    e_tag: found.e_tag,
                })),
                // The answer has no body that could say why.
                Err(error) if matches!(settings::status(&error), Some(400..=404)) => Ok(None),
                Err(error) => Err(error),
            }
        })
    }

    /// Uploads a file of any size. An empty `path` stands for the prefix itself.
    pub fn upload(&self, path: &str, file: &File) -> Result<()> {
        let size = file.metadata().doing(READ_BACK)?.len();
        if size <= PIECE_BYTES {
            return self.put(path, read_back(file, 0..size)?);
        }
        let id = self.request("upload", path, |client, object| async move {
            client.create_multipart(&object).await
        })?;
        let outcome = self.upload_pieces(path, file, size, &id);
        if outcome.is_err() {
            // Pieces that are left behind cost money, unseen.
            let _ = self.request("abort the upload", path, |client, object| {
                let id = id.clone();
                async move { client.abort_multipart(&object, &id).await }
            });
        }
        outcome
    }

    fn upload_pieces(&self, path: &str, file: &File, size: u64, id: &str) -> Result<()> {
        let mut pieces = Vec::new();
        for (number, start) in (0..size).step_by(PIECE_BYTES as usize).enumerate() {
            let bytes = read_back(file, start..size.min(start + PIECE_BYTES))?;
            pieces.push(self.request("upload", path, |client, object| {
                let id = id.to_owned();
                let bytes = bytes.clone();
                async move { client.put_part(&object, &id, number, bytes.into()).await }
            })?);
        }
        self.request("upload", path, |client, object| {
            let id = id.to_owned();
            let pieces = pieces.clone();
            async move {
                client
                    .complete_multipart(&object, &id, pieces)
                    .await
                    .map(drop)
            }
        })
    }

    /// Whether the file of a part at `path` has these `bytes`. Its end has the checksums of all.
    fn holds(&self, path: &str, bytes: &Bytes) -> Result<bool> {
        let end = self.read_end(path, CHECKSUM_BYTES)?;
        Ok(end.is_some_and(|(end, size)| size == bytes.len() as u64 && bytes.ends_with(&end)))
    }

    /// `Exists` means that the condition of `mode` does not hold.
    fn put_if(&self, mode: &PutMode, path: &str, bytes: &Bytes) -> Result<Creation> {
        self.request("upload", path, |client, object| {
            let bytes = bytes.clone();
            let mode = mode.clone();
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

fn read_back(file: &File, range: Range<u64>) -> Result<Bytes> {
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
        self.names(folder)
    }

    fn folder_bytes(&self, folder: &str) -> Result<u64> {
        let objects = self.objects_below(folder)?;
        Ok(objects.iter().filter_map(|object| object.size).sum())
    }

    fn read(&self, path: &str) -> Result<Option<Bytes>> {
        Ok(self.get(path, None)?.map(|piece| piece.bytes))
    }

    fn read_end(&self, path: &str, len: u64) -> Result<Option<(Bytes, u64)>> {
        let end = self.get(path, Some(GetRange::Suffix(len)))?;
        Ok(end.map(|piece| (piece.bytes, piece.size)))
    }

    fn read_ranges(&self, path: &str, ranges: &[Range<u64>]) -> Result<Option<Vec<Bytes>>> {
        let sockets = ranges.len().clamp(1, self.connection.most_sockets());
        let outcome = self.connection.send("download", sockets, |client| {
            let mut requests = Vec::new();
            for range in ranges.iter().cloned() {
                let client = client.clone();
                let object = self.object(path);
                requests.push(async move { client.get_range(&object, range).await }.boxed());
            }
            let pieces = futures::stream::iter(requests).buffered(sockets);
            pieces.try_collect().map(|pieces| match pieces {
                Err(S3Error::NotFound { .. }) => Ok(None),
                pieces => pieces.map(Some),
            })
        });
        outcome.map_err(|error| error.in_file(self.describe(path)))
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
            // A request that timed out may have been carried out, and then its repeat is refused.
            let creation = self.put_if(&PutMode::Create, &path, &bytes)?;
            if creation == Creation::Created || self.holds(&path, &bytes)? {
                return Ok(());
            }
            Err(Error::lake("another writer has taken this name").in_file(self.describe(&path)))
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
        let Some((version, _)) = found.filter(|(_, current)| current == old) else {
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
