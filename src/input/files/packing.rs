//! Archives and compressed streams, by their first bytes.

use crate::base::limits::MIB;
use liblzma::stream::{CONCATENATED, Stream};
use std::io::{self, Read};

pub(super) enum Packing {
    Tar,
    Zip,
    Stream(Codec),
}

pub(super) enum Codec {
    Gzip,
    Xz,
    Zstd,
}

impl Packing {
    /// Needs the first 512 bytes.
    pub fn of(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::Stream(Codec::Gzip)),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Stream(Codec::Xz)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Some(Self::Stream(Codec::Zstd))
            }
            _ => matches!(start.get(257..263), Some(b"ustar\0" | b"ustar ")).then_some(Self::Tar),
        }
    }
}

impl Codec {
    pub fn decoder<'a>(self, packed: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        Ok(match self {
            Self::Gzip => Box::new(flate2::read::MultiGzDecoder::new(packed)),
            Self::Xz => {
                // `xz -9` needs 65 MiB.
                let stream = Stream::new_stream_decoder(512 * MIB, CONCATENATED)?;
                Box::new(liblzma::read::XzDecoder::new_stream(packed, stream))
            }
            Self::Zstd => Box::new(zstd::Decoder::new(packed)?),
        })
    }
}
