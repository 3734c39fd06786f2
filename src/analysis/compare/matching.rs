//! Which runs of A go with which of B.

use crate::analysis::groups;
use crate::analysis::machines::{self, SEVERAL};
use crate::table::{Row, Table};

/// The runs of each side that agree in the keys, and the groups that have no partner.
#[derive(Default)]
pub(super) struct Matching<'a> {
    pub pairs: Vec<[Vec<Row<'a>>; 2]>,
    pub lone: [Vec<Vec<Row<'a>>>; 2],
}

impl<'a> Matching<'a> {
    pub fn of([a, b]: [Vec<Row<'a>>; 2], keys: &[String]) -> Self {
        let (mut matching, mut of_b) = (Self::default(), groups::group(b, keys));
        for (key, runs) in groups::group(a, keys) {
            matching.add_by_app(runs, of_b.remove(&key).unwrap_or_default());
        }
        matching.lone[1].extend(of_b.into_values());
        matching
    }

    /// Pairs the apps that both sides have. What remains pairs only if it is one app on each
    /// side, as with two builds that are named apart.
    fn add_by_app(&mut self, a: Vec<Row<'a>>, b: Vec<Row<'a>>) {
        let (mut of_b, mut rest) = (groups::group(b, &["app"]), Vec::new());
        for (app, runs) in groups::group(a, &["app"]) {
            match of_b.remove(&app) {
                Some(partners) => self.pairs.push([runs, partners]),
                None => rest.push(runs),
            }
        }
        if rest.len() == 1 && of_b.len() == 1 {
            self.pairs.extend(rest.into_iter().zip(of_b.into_values()).map(<[_; 2]>::from));
        } else {
            self.lone[0].extend(rest);
            self.lone[1].extend(of_b.into_values());
        }
    }
}

/// Both sides, in which the runs that find a partner only on a like machine are pooled.
pub(super) fn on_like_machines([a, b]: &[Table; 2], keys: &[String], metric: &str) -> [Table; 2] {
    let with_kinds = |own: &Table, other| {
        let mut in_order: Vec<_> = own.rows().collect();
        in_order.sort_by_key(|&run| groups::moment(run));
        machines::with_kinds(own, &in_order, Some(other))
    };
    let matched = |sides| Matching::of(measured(sides, metric), keys);
    let sides = [with_kinds(a, b), with_kinds(b, a)];
    let by_hosts = matched(&sides);
    let pooled = [0, 1].map(|side| machines::pooling(&sides[side], &by_hosts.lone[side].concat()));
    let by_kinds = matched(&pooled);
    [0, 1].map(|side| {
        let paired = by_kinds.pairs.iter().flat_map(|pair| &pair[side]).copied();
        let of_several: Vec<_> = paired.filter(|run| run.text("hosts") == SEVERAL).collect();
        machines::pooling(&sides[side], &of_several)
    })
}

fn measured<'a>(sides: &'a [Table; 2], metric: &str) -> [Vec<Row<'a>>; 2] {
    sides.each_ref().map(|runs| groups::measured(runs.rows(), metric, "", &mut Vec::new()))
}
