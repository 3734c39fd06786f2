//! Shortens long C++ names by leaving out the parts that say least.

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

/// Puts `…` in place of what is between the outermost brackets. A name whose brackets do not pair,
/// such as `operator<`, stays as it is.
fn folded(name: &str, open: char, close: char) -> String {
    let mut short = String::new();
    let mut depth = 0;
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

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn arguments_are_folded_before_template_arguments() {
        let name = "solve<Grid<3>>(Grid<3> const&, double)";
        assert_eq!(shortened(name, 40), name);
        assert_eq!(shortened(name, 20), "solve<Grid<3>>(…)");
        assert_eq!(shortened(name, 12), "solve<…>(…)");
    }
}
