//! What `rank` and `trend` tell a user who has too few runs, or has mistyped a name.

use crate::support::nights::*;

#[test]
fn rank_says_how_it_judges_single_runs() {
    lake_of(&history(&[(100.0, 1), (130.0, 1)]))
        .shell("ovq rank tag.night")
        .succeeds()
        .says("counts as behind if it is 3% worse or more");
}
