//! An object, read piece by piece.

use super::super::listing::About;
use super::{Address, Buckets, about_object, not_found};
use crate::base::limits::{MIB, SNIFF_BYTES};
use crate::store::Piece;
use bytes::{Buf, Bytes};
use std::io::{self, Read};
use std::sync::Arc;

/// The first piece is smaller, since it may show the rest to be useless.
const PIECE_BYTES: u64 = 8 * MIB;

pub(super) struct Download {
    buckets: Arc<Buckets>,
    address: Address,
    /// The object as it was when its first piece came.
    about: Option<About>,
    fetched_bytes: u64,
    unread: Bytes,
}

impl Download {
    /// `listed` is what a listing has said of the object.
    pub fn start(
        buckets: Arc<Buckets>,
        address: Address,
        listed: Option<About>,
    ) -> io::Result<(Self, About)> {
        let mut download = Self {
            buckets,
            address,
            about: None,
            fetched_bytes: 0,
            unread: Bytes::new(),
        };
        if download.address.key.is_empty() {
            return Err(not_found());
        }
        if let Some(empty) = listed.filter(|listed| listed.size == 0) {
            return Ok((download, empty));
        }
        let current = download.fetch(SNIFF_BYTES)?;
        download.about = Some(current);
        // The ledger compares the version with a later listing's.
        let about = About {
            size: current.size,
            ..listed.unwrap_or(current)
        };
        Ok((download, about))
    }

    fn fetch(&mut self, bytes: u64) -> io::Result<About> {
        let Address { bucket, key } = &self.address;
        let range = self.fetched_bytes..self.fetched_bytes + bytes;
        let piece = self
            .buckets
            .ask(bucket, |client| client.read_piece(key, range))?;
        let Piece { bytes, size, e_tag } = piece.ok_or_else(not_found)?;
        self.fetched_bytes += bytes.len() as u64;
        self.unread = bytes;
        Ok(about_object(size, e_tag.as_deref()))
    }
}

impl Read for Download {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        if self.unread.is_empty() {
            // An empty piece still holds its memory.
            self.unread = Bytes::new();
            if let Some(first) = self.about.filter(|about| self.fetched_bytes < about.size)
                && self.fetch(PIECE_BYTES)?.version != first.version
            {
                return Err(io::Error::other(
                    "the object was replaced while it was read",
                ));
            }
        }
        (&mut self.unread).reader().read(buffer)
    }
}
