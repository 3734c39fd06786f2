//! Refuses, in one quick pass, HTML on which the full parser would take too long or too much.

use crate::base::error::{Error, Result};
use crate::base::limits::{DOM_BYTES, DOM_NODES, HTML_ATTRIBUTES, MIB};
use memchr::{memchr, memchr_iter, memmem};

pub(super) fn past_limit(message: String) -> Error {
    Error::input(message).with_hint("give ovq topology.html as MAQAO wrote it")
}

pub(super) fn too_many_nodes() -> Error {
    past_limit(format!(
        "the page is not in MAQAO's own markup, and such pages are limited to {DOM_NODES} tags and texts"
    ))
}

pub(super) fn check(text: &str) -> Result<()> {
    let mut rest = text.as_bytes();
    if rest.len() as u64 > DOM_BYTES {
        let limit = DOM_BYTES / MIB;
        return Err(past_limit(format!(
            "the page is not in MAQAO's own markup, and such pages are limited to {limit} MiB"
        )));
    }
    if memchr_iter(b'<', rest).count() > DOM_NODES {
        return Err(too_many_nodes());
    }
    while let Some(offset) = memchr(b'<', rest) {
        rest = &rest[offset + 1..];
        let skipped = if rest.starts_with(b"!--") {
            memmem::find(rest, b"-->")
        } else if rest.starts_with(b"script") {
            Some(tag_len(rest)?.max(memmem::find(rest, b"</script").unwrap_or(rest.len())))
        } else if rest
            .first()
            .is_some_and(|&byte| byte.is_ascii_alphabetic() || byte == b'/')
        {
            Some(tag_len(rest)?)
        } else {
            Some(0)
        };
        rest = &rest[skipped.unwrap_or(rest.len())..];
    }
    Ok(())
}

/// The length of the tag that has just opened. Fails if it has too many attributes.
fn tag_len(tag: &[u8]) -> Result<usize> {
    let mut offset = 0;
    let mut attributes = 0;
    let mut is_between = false;
    let mut expects_value = false;
    while let Some(&byte) = tag.get(offset)
        && byte != b'>'
    {
        offset += 1;
        if byte.is_ascii_whitespace() || byte == b'/' {
            is_between = true;
        } else if expects_value && matches!(byte, b'"' | b'\'') {
            offset = memchr(byte, &tag[offset..]).map_or(tag.len(), |end| offset + end + 1);
            is_between = true;
            expects_value = false;
        } else {
            attributes += usize::from(is_between);
            is_between = false;
            expects_value = byte == b'=';
        }
        if attributes > HTML_ATTRIBUTES {
            return Err(past_limit(format!(
                "a tag has more attributes than the limit of {HTML_ATTRIBUTES}"
            )));
        }
    }
    Ok(offset)
}
