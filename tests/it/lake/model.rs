//! A random sequence of writes, held against a map of runs.

use crate::support::synthetic::Run;
use crate::support::*;
use fastrand::Rng;
use ovq::{IngestOptions, Labels, Lake, Query, ReadOptions, Reports};
use std::collections::BTreeMap;

const RUNS: u32 = 12;

/// By the run's number: its tag, and whether it has a wall time.
type Model = BTreeMap<u32, (String, bool)>;

fn run(number: u32, is_rich: bool) -> Run {
    Run {
        wall: is_rich.then_some(900),
        ..Run::of(&format!("r{number}"), 100 + number, &[&[500, 400]])
    }
}

fn stored(lake: &Lake) -> Model {
    let query = Query::parse("from threads where is_main show app, tag.t, elapsed_s").unwrap();
    let entry = |row: ovq::Row<'_>| {
        let [app, tag, wall] =
            ["app", "tag.t", "elapsed_s"].map(|name| row.get(name).unwrap().to_string());
        (app[1..].parse().unwrap(), (tag, !wall.is_empty()))
    };
    lake.query(&query).unwrap().rows().map(entry).collect()
}

fn arrive(model: &mut Model, number: u32, copy: (String, bool), replaces: bool) {
    let known = model.entry(number).or_insert(copy.clone());
    known.1 |= copy.1;
    if replaces {
        *known = copy;
    }
}

#[test]
fn any_sequence_of_writes_leaves_what_a_map_would() {
    for seed in 0..6 {
        let (sandbox, mut rng) = (Sandbox::new(), Rng::with_seed(seed));
        let lakes = ["a", "b"].map(|name| Lake::open_or_new(sandbox.path(name)).unwrap());
        let mut models = [Model::new(), Model::new()];
        for step in 0..50 {
            let (own, action) = if step < 2 {
                (step, 0)
            } else {
                (rng.usize(..2), rng.u8(..8))
            };
            let (lake, other) = (&lakes[own], models[1 - own].clone());
            let (model, tag) = (&mut models[own], step.to_string());
            let chosen: Vec<_> = (0..3).map(|_| rng.u32(..RUNS)).collect();
            let selection = lake.select(&format!(
                "app in (r{}, r{}, r{})",
                chosen[0], chosen[1], chosen[2]
            ));
            match action {
                0..=3 => {
                    let (is_rich, replaces) = (rng.bool(), action == 3);
                    sandbox.write(
                        "in",
                        chosen
                            .iter()
                            .map(|&number| run(number, is_rich).text())
                            .collect::<String>(),
                    );
                    let reports =
                        Reports::read([sandbox.path("in")], &ReadOptions::default().tag("t", &tag))
                            .unwrap();
                    lake.ingest(
                        &reports,
                        &IngestOptions::default()
                            .replace(replaces)
                            .force(true)
                            .compact(rng.bool()),
                    )
                    .unwrap();
                    for &number in &chosen {
                        arrive(model, number, (tag.clone(), is_rich), replaces);
                    }
                }
                4 => {
                    selection
                        .unwrap()
                        .label(&Labels::default().tag("t", &tag), false)
                        .unwrap();
                    for (_, known) in model
                        .iter_mut()
                        .filter(|(number, _)| chosen.contains(number))
                    {
                        known.0.clone_from(&tag);
                    }
                }
                5 => {
                    let ids: Vec<_> = chosen
                        .iter()
                        .map(|&number| run(number, false).id())
                        .collect();
                    lake.remove(ids.iter().map(String::as_str)).unwrap();
                    model.retain(|number, _| !chosen.contains(number));
                }
                6 => drop(lake.compact().unwrap()),
                _ => {
                    let reports =
                        Reports::read([sandbox.path(["b", "a"][own])], &Default::default())
                            .unwrap();
                    lake.ingest(&reports, &Default::default()).unwrap();
                    for (number, copy) in other {
                        arrive(model, number, copy, false);
                    }
                }
            }
            assert_eq!(
                stored(lake),
                *model,
                "seed {seed}, step {step}, action {action}"
            );
            let verified = lake.verify().unwrap();
            assert!(
                verified.problems.is_empty() && verified.runs == model.len(),
                "{verified:?}"
            );
        }
    }
}
