//! A random sequence of writes, held against a map of runs.

use crate::support::synthetic::Run;
use crate::support::*;
use fastrand::Rng;
use ovq::{IngestOptions, Labels, Lake, Query, ReadOptions, Reports};
use std::collections::{BTreeMap, BTreeSet};

const RUNS: u32 = 12;

/// What is known of a run.
#[derive(Clone, Debug, PartialEq)]
struct Known {
    tag: String,
    has_wall_time: bool,
}

/// What a lake should hold, by the runs' numbers.
#[derive(Clone, Default)]
struct Model {
    runs: BTreeMap<u32, Known>,
    removed: BTreeSet<u32>,
}

impl Model {
    fn arrive(&mut self, number: u32, copy: Known, replaces: bool) {
        if self.removed.contains(&number) {
            return;
        }
        let known = self.runs.entry(number).or_insert(copy.clone());
        known.has_wall_time |= copy.has_wall_time;
        if replaces {
            *known = copy;
        }
    }
}

fn run(number: u32, has_wall_time: bool) -> Run {
    Run {
        wall: has_wall_time.then_some(900),
        ..Run::of(&format!("r{number}"), 100 + number, &[&[500, 400]])
    }
}

fn stored(lake: &Lake) -> BTreeMap<u32, Known> {
    let query = Query::parse("from threads where is_main show app, tag.t, elapsed_s").unwrap();
    let mut runs = BTreeMap::new();
    for row in lake.query(&query).unwrap().rows() {
        let [app, tag, wall] =
            ["app", "tag.t", "elapsed_s"].map(|name| row.get(name).unwrap().to_string());
        let has_wall_time = !wall.is_empty();
        runs.insert(app[1..].parse().unwrap(), Known { tag, has_wall_time });
    }
    runs
}

#[test]
fn any_sequence_of_writes_leaves_what_a_map_would() {
    for seed in 0..6 {
        let sandbox = Sandbox::new();
        let mut rng = Rng::with_seed(seed);
        let lakes = ["a", "b"].map(|name| Lake::open_or_new(sandbox.path(name)).unwrap());
        let mut models = [Model::default(), Model::default()];
        for step in 0..50 {
            // The first two steps create the lakes.
            let side = if step < 2 { step } else { rng.usize(..2) };
            let action = if step < 2 { 0 } else { rng.u8(..8) };
            let lake = &lakes[side];
            let other = models[1 - side].clone();
            let model = &mut models[side];
            let tag = step.to_string();
            let chosen = [(); 3].map(|()| rng.u32(..RUNS));
            match action {
                0..=3 => {
                    let has_wall_time = rng.bool();
                    let replaces = action == 3;
                    let restores = rng.bool();
                    let texts = chosen.map(|number| run(number, has_wall_time).text());
                    sandbox.write("in", texts.concat());
                    let tagged = ReadOptions::default().tag("t", &tag);
                    let reports = Reports::read([sandbox.path("in")], &tagged).unwrap();
                    let options = IngestOptions::default()
                        .replace(replaces)
                        .force(true)
                        .restore(restores)
                        .compact(rng.bool());
                    lake.ingest(&reports, &options).unwrap();
                    let copy = Known { tag, has_wall_time };
                    for number in chosen {
                        if restores {
                            model.removed.remove(&number);
                        }
                        model.arrive(number, copy.clone(), replaces);
                    }
                }
                4 => {
                    let [a, b, c] = chosen;
                    let selection = lake.select(&format!("app in (r{a}, r{b}, r{c})")).unwrap();
                    let labels = Labels::default().tag("t", &tag);
                    selection.label(&labels, false).unwrap();
                    for number in chosen {
                        if let Some(known) = model.runs.get_mut(&number) {
                            known.tag.clone_from(&tag);
                        }
                    }
                }
                5 => {
                    let ids = chosen.map(|number| run(number, false).id());
                    lake.remove(ids.iter().map(String::as_str)).unwrap();
                    for number in chosen {
                        if model.runs.remove(&number).is_some() {
                            model.removed.insert(number);
                        }
                    }
                }
                6 => drop(lake.compact().unwrap()),
                _ => {
                    let other_lake = sandbox.path(["b", "a"][side]);
                    let reports = Reports::read([other_lake], &Default::default()).unwrap();
                    lake.ingest(&reports, &Default::default()).unwrap();
                    for (number, copy) in other.runs {
                        model.arrive(number, copy, false);
                    }
                }
            }
            let place = format!("seed {seed}, step {step}, action {action}");
            assert_eq!(stored(lake), model.runs, "{place}");
            let verified = lake.verify().unwrap();
            assert!(
                verified.problems.is_empty() && verified.runs == model.runs.len(),
                "{place}: {verified:?}"
            );
        }
    }
}
