//! Long C++ names, made to fit by leaving out what says least.

use console::measure_text_width;

/// Folds the arguments, then the template arguments, and only then cuts.
pub(super) fn shortened(name: &str, width: usize) -> String {
    let mut name = name.to_owned();
    for (open, close) in [('(', ')'), ('<', '>')] {
        if measure_text_width(&name) > width {
            name = folded(&name, open, close);
        }
    }
    crate::base::text::shortened(&name, width).into_owned()
}

/// `…` for what is between the outermost brackets. A name in which they do not pair, as with
/// `operator<`, stays as it is.
fn folded(name: &str, open: char, close: char) -> String {
    let (mut short, mut depth) = (String::new(), 0);
    for character in name.chars() {
        if character == close && depth > 0 {
            depth -= 1;
        }
        if depth == 0 {
            short.push(character);
        } else if short.ends_with(open) {
            short.push('…');
        }
        if character == open {
            depth += 1;
        }
    }
    if depth == 0 { short } else { name.to_owned() }
}
