//! Reads a huge page without the attributes of its rows and cells, which are nine tenths of it
//! and mean nothing to ovq. Every text and line break stays.

use super::markup;
use memchr::{memchr, memchr_iter, memrchr};
use std::io::{self, Read};

const PIECE_BYTES: u64 = 1 << 20;

/// With `keeps_links`, rows keep theirs: they lead to the threads' pages.
pub(crate) fn read(reader: &mut dyn Read, keeps_links: bool) -> io::Result<Vec<u8>> {
    let mut slim = Vec::new();
    let mut piece = Vec::new();
    while reader.take(PIECE_BYTES).read_to_end(&mut piece)? > 0 {
        // The last tag may be incomplete.
        let end = memrchr(b'<', &piece)
            .filter(|&offset| offset > 0)
            .unwrap_or(piece.len());
        slim.try_reserve(end)?;
        match str::from_utf8(&piece[..end]) {
            Ok(text) => append(text, keeps_links, &mut slim),
            Err(_) => slim.extend(&piece[..end]),
        }
        piece.drain(..end);
    }
    slim.extend(piece);
    Ok(slim)
}

fn append(mut text: &str, keeps_links: bool, slim: &mut Vec<u8>) {
    while let Some(offset) = memchr(b'<', text.as_bytes()) {
        slim.extend(&text.as_bytes()[..=offset]);
        let mut len = 1;
        if let Some(tag) = markup::tag(&text[offset..])
            && !tag.closing
            && (matches!(tag.name, "td" | "span") || tag.name == "tr" && !keeps_links)
        {
            len = tag.len;
            slim.extend(tag.name.as_bytes());
            slim.extend(memchr_iter(b'\n', &text.as_bytes()[offset..offset + len]).map(|_| b'\n'));
            slim.push(b'>');
        }
        text = &text[offset + len..];
    }
    slim.extend(text.as_bytes());
}

#[cfg(test)]
mod tests {
    #[test]
    fn a_slim_page_gives_the_same_runs() {
        let page = std::fs::read_to_string("examples/heat3d/RESULTS/heat3d_one_html/topology.html")
            .unwrap();
        let slim = String::from_utf8(super::read(&mut page.as_bytes(), false).unwrap()).unwrap();
        assert!(slim.len() < page.len() / 2);
        assert_eq!(
            super::super::read(&slim).unwrap(),
            super::super::read(&page).unwrap()
        );
    }
}
