//! Recognises archives and compressed streams by their first bytes, and decompresses them.

use crate::base::limits::MIB;
use liblzma::stream::{CONCATENATED, Stream};
use std::io::{self, BufRead, BufReader, Read};

/// `zstd --long=31`, the longest there is.
const ZSTD_WINDOW_LOG: u32 = 31;

pub(super) enum Packing {
    Tar,
    Zip,
    Stream(Codec),
}

#[derive(Clone, Copy)]
pub(super) enum Codec {
    Gzip,
    Bzip2,
    Xz,
    Zstd,
}

impl Packing {
    /// `start` must hold the first 512 bytes of a file. `None` if the file is not packed.
    pub fn detect(start: &[u8]) -> Option<Self> {
        match start {
            [b'P', b'K', 3, 4, ..] | [b'P', b'K', 5, 6, ..] => Some(Self::Zip),
            [0x1f, 0x8b, ..] => Some(Self::Stream(Codec::Gzip)),
            [b'B', b'Z', b'h', b'1'..=b'9', 0x31 | 0x17, ..] => Some(Self::Stream(Codec::Bzip2)),
            [0xfd, b'7', b'z', b'X', b'Z', 0, ..] => Some(Self::Stream(Codec::Xz)),
            [0x28, 0xb5, 0x2f, 0xfd, ..] | [0x50..=0x5f, 0x2a, 0x4d, 0x18, ..] => {
                Some(Self::Stream(Codec::Zstd))
            }
            _ => is_tar_header(start).then_some(Self::Tar),
        }
    }
}

/// A header is known by its checksum, since the oldest form of tar has no magic word.
fn is_tar_header(start: &[u8]) -> bool {
    let Some(block) = start.get(..512) else {
        return false;
    };
    if block[257..].starts_with(b"ustar\0") || block[257..].starts_with(b"ustar ") {
        return true;
    }
    let mut header = tar::Header::from_byte_slice(block).clone();
    let Ok(stated) = header.cksum() else {
        return false;
    };
    header.set_cksum();
    header.cksum().is_ok_and(|sum| sum == stated)
}

impl Codec {
    pub fn decoder<'a>(self, packed: impl Read + 'a) -> io::Result<Box<dyn Read + 'a>> {
        let packed = BufReader::with_capacity(1 << 16, packed);
        Ok(Box::new(Frames {
            codec: self,
            open: Some(Frame::new(self, packed)?),
        }))
    }
}

/// One compressed stream of several that may follow each other.
enum Frame<R: BufRead> {
    Gzip(flate2::bufread::GzDecoder<R>),
    Bzip2(bzip2::bufread::BzDecoder<R>),
    Xz(liblzma::bufread::XzDecoder<R>),
    Zstd(zstd::Decoder<'static, R>),
}

impl<R: BufRead> Frame<R> {
    fn new(codec: Codec, packed: R) -> io::Result<Self> {
        Ok(match codec {
            Codec::Gzip => Self::Gzip(flate2::bufread::GzDecoder::new(packed)),
            Codec::Bzip2 => Self::Bzip2(bzip2::bufread::BzDecoder::new(packed)),
            Codec::Xz => {
                // `xz -9` needs 65 MiB.
                let stream = Stream::new_stream_decoder(512 * MIB, CONCATENATED)?;
                Self::Xz(liblzma::bufread::XzDecoder::new_stream(packed, stream))
            }
            Codec::Zstd => {
                let mut decoder = zstd::Decoder::with_buffer(packed)?.single_frame();
                decoder.window_log_max(ZSTD_WINDOW_LOG)?;
                Self::Zstd(decoder)
            }
        })
    }

    fn reader(&mut self) -> &mut dyn Read {
        match self {
            Self::Gzip(decoder) => decoder,
            Self::Bzip2(decoder) => decoder,
            Self::Xz(decoder) => decoder,
            Self::Zstd(decoder) => decoder,
        }
    }

    fn into_rest(self) -> R {
        match self {
            Self::Gzip(decoder) => decoder.into_inner(),
            Self::Bzip2(decoder) => decoder.into_inner(),
            Self::Xz(decoder) => decoder.into_inner(),
            Self::Zstd(decoder) => decoder.finish(),
        }
    }
}

/// Reads frame after frame, past the zeros with which BSD's tar pads its output.
struct Frames<R: BufRead> {
    codec: Codec,
    open: Option<Frame<R>>,
}

impl<R: BufRead> Read for Frames<R> {
    fn read(&mut self, buffer: &mut [u8]) -> io::Result<usize> {
        while let Some(frame) = &mut self.open {
            let len = frame.reader().read(buffer)?;
            if len > 0 || buffer.is_empty() {
                return Ok(len);
            }
            if let Some(mut rest) = self.open.take().map(Frame::into_rest)
                && skip_zeros(&mut rest)?
            {
                self.open = Some(Frame::new(self.codec, rest)?);
            }
        }
        Ok(0)
    }
}

/// Returns whether anything else follows.
fn skip_zeros(reader: &mut impl BufRead) -> io::Result<bool> {
    loop {
        let buffer = reader.fill_buf()?;
        let zeros = buffer.iter().take_while(|&&byte| byte == 0).count();
        if zeros == 0 {
            return Ok(!buffer.is_empty());
        }
        reader.consume(zeros);
    }
}
