//! No form of a secret is stored, wherever a report has it, and harmless values stay.

use crate::support::profiled::Experiment;
use crate::support::synthetic::{Form, Run};
use crate::support::*;
use serde_json::{Value, json};

/// Each has `Wv52` and `9Tx13` in its secret, and `kept` outside it.
const MASKED: &str = r#"
kept mysql://ann:Wv52/x@9Tx13@db/kept
kept redis://:Wv529Tx13@cache:6379
kept https://Wv529Tx13@git.example.org/kept.git
kept https://Wv529Tx13:x-oauth-basic@git.example.org/a.git
https://x-access-token:Wv529Tx13@git.example.org/kept.git
nats://Wv52abcdefghij9Tx13@queue/kept
jdbc:postgresql://db/x?user=ann&password=Wv529Tx13&ssl=kept
https://a.example.org/x?sv=1&sig=Wv52%2F9Tx13&sp=kept
https://a.example.org/x?X-Goog-Signature=Wv529Tx13&n=kept
https://a.example.org/x#access_token=Wv529Tx13&n=kept
HTTPS_PROXY=ann:Wv52/9Tx13@kept:8080
--proxy ann:Wv529Tx13@kept
-H 'Authorization: Basic Wv529Tx13==' kept
-H "Proxy-Authorization: Negotiate Wv529Tx13" kept
--header=Authorization:Bearer\ Wv529Tx13 kept
-H Authorization: token Wv529Tx13 kept
-H 'Cookie: a=Wv52; b=9Tx13' kept
-H "PRIVATE-TOKEN: Wv529Tx13" kept
--extra "bearer Wv529Tx13" kept
-u ann:Wv529Tx13 kept
--user=ann:Wv529Tx13 kept
--user 'ann:Wv52 9Tx13' kept
--auth ann:Wv529Tx13 kept
sshpass -p Wv529Tx13 kept
--secret -Wv529Tx13 kept
--token --Wv529Tx13 kept
--password 'Wv52 9Tx13' kept
--password "Wv52 \" 9Tx13" kept
--password=Wv52"a b"9Tx13 kept
--password=Wv52;c=9Tx13 kept
--password=Wv52&c=9Tx13 kept
--pass Wv529Tx13 kept
--key Wv529Tx13 kept
--pwd Wv529Tx13 kept
--opt "user=kept password=Wv52 9Tx13 host=kept"
sh -c 'a --token Wv529Tx13 kept'
sh -c "a --password \"Wv52 9Tx13\" kept"
--cfg '{"n": "kept", "clientSecret": "Wv52 9Tx13"}'
--cfg "{'password': 'Wv529Tx13', 'n': 'kept'}"
--cfg '{"auth": {"value": "Wv529Tx13"}, "n": "kept"}'
--cfg "{\"n\":\"kept\",\"token\":\"Wv52,9Tx13\"}"
--args '["--token", "Wv529Tx13", "kept"]'
--set db.password = Wv529Tx13 kept
--dsn "Driver=x;PWD={Wv52;a=9Tx13};UID=kept"
Endpoint=sb://kept/;SharedAccessKey=Wv52+9Tx13=
--export=ALL,PGPASSWORD=Wv52,9Tx13,N=kept
-genv AWS_SECRET_ACCESS_KEY Wv52/9Tx13 kept
--mca cloud_token Wv529Tx13 kept
-x MYSQL_PWD=/Wv529Tx13 kept
-x DBPASS=Wv529Tx13 -x DB_PW=Wv529Tx13 kept
-x GITHUB_PAT=Wv529Tx13 -x API_KEY2=Wv529Tx13 kept
-x SORT_SERVICE_TOKEN=Wv529Tx13 kept
--apiKey=Wv529Tx13 --APIKEY Wv529Tx13 --hftoken Wv529Tx13 kept
-DTOKEN=\"Wv529Tx13\" -DPASS=Wv529Tx13 kept
-Dhttp.proxyPassword=Wv529Tx13 kept
ghp_Wv52abcdefghijklmnop9Tx13 kept
--id eyJhbGci.Wv52.9Tx13 kept
Authorization: ApiKey Wv529Tx13 kept
--login ann:Wv529Tx13 --pw Wv529Tx13 kept
postgres://ann:1234/Wv529Tx13@db/kept ftp://Wv529Tx13@kept
--cfg "{\"password\": \"Wv52 \\\" 9Tx13\"}" kept
--cfg '<a><password>Wv52 9Tx13</password>kept</a>'
--password -Wv52 -x API_TOKENS=Wv52,9Tx13 kept
"#;

const KEPT: &str = r#"
--time-per-token fast --tokens words.txt --tokenizer bpe --eos-token end
--token -100000 --key 2GHz --with-key -march=native --by-key name
--token 4 --key 1,2,3 --token-budget 2MiB --sig 0.25 --use-token true
--group-key app --sortkey name --key-type int --keyword x --keys a,b
--password-file /etc/a --token-path t.txt --password-stdin in.dat
--no-password in.dat --use-token --fp16 --with-key -O3 --token -n 4
--bypass cache --compass north --monkey banana --low-pass sharp --signal term
-Rpass-missed=inline -fpass-plugin=a.so -pass-exit-codes a.c -Dkey_mpp -Dkey_si3
-x OLDPWD=/home -x PAT_RT_MODE=full -x SSH_AUTH_SOCK=/tmp/a -x PATH=/opt/key:/bin
--secretion-rate high hf_water_dimer_benchmark_set.inp
ssh://git@git.example.org:22/a.git postgres://ann@db/x ann@host:/data/a@b
https://token.example.org:8443/a https://example.org/@ann http://[::1]:80/a@b
--user ann -u 1000:1000 -u host:8080 image:1.2@sha256:0123abcd
"#;

/// What is stored of each of these forms: in a command, in compiler flags and in a tag.
fn stored(forms: &[&str]) -> Vec<[String; 4]> {
    let sandbox = Sandbox::new();
    let text = |row: &Value, column: &str| row[column].as_str().unwrap().to_owned();
    for (pid, form) in (100..).zip(forms) {
        let run = Run {
            command: format!("a {form}"),
            ..Run::timed("h", pid, 1, 900)
        };
        sandbox.write(format!("pages/{pid}.html"), run.render(Form::Html));
        let mut built = Experiment::even("a", 1, &[("f", "Exe", 6.0)]);
        built.first_tid = pid;
        built.flags = format!("GNU C17 13.2.0 {}", form.replace('"', "\"\""));
        built.write(&sandbox, &format!("builds/{pid}"), 0);
    }
    let mut ingest = vec!["ingest".to_owned(), "pages".to_owned()];
    for (place, form) in forms.iter().enumerate() {
        ingest.push(format!("--tag=form{place}=a {form}"));
    }
    sandbox.ovq(ingest).succeeds();
    let pages = sandbox.rows(["show run_command, params, tags sort source"]);
    let builds = sandbox.rows(["show compiler_flags sort source", "builds"]);
    // A rewrite masks again, and must find nothing more.
    sandbox
        .ovq(["label", "workers = 1", "--app", "b"])
        .succeeds();
    assert_eq!(
        sandbox.rows(["show run_command, params, tags sort source"]),
        pages
    );

    let tags: Value = serde_json::from_str(&text(&pages[0], "tags")).unwrap();
    let of_form = |place: usize| {
        [
            text(&pages[place], "run_command"),
            text(&builds[place], "compiler_flags"),
            text(&tags, &format!("form{place}")),
            text(&pages[place], "params"),
        ]
    };
    (0..forms.len()).map(of_form).collect()
}

/// The texts that still have one of the `traces`, or lack what must be `kept`.
fn wrongly_masked(forms: &[&str], traces: [&str; 2], kept: &str) -> Vec<String> {
    let mut texts = stored(forms).concat();
    texts.retain(|text| traces.iter().any(|trace| text.contains(trace)) || !text.contains(kept));
    texts
}

fn changed(forms: &[&str]) -> Vec<String> {
    let mut changed = Vec::new();
    for (form, [command, flags, tag, _]) in forms.iter().zip(stored(forms)) {
        changed.extend(
            [command, flags, tag]
                .into_iter()
                .filter(|text| !text.ends_with(form)),
        );
    }
    changed
}

#[test]
fn every_form_of_a_secret_is_masked_and_what_is_around_it_stays() {
    let forms: Vec<_> = MASKED.trim().lines().collect();
    assert_eq!(wrongly_masked(&forms, ["Wv52", "9Tx13"], "kept"), [""; 0]);
}

#[test]
fn harmless_values_stay() {
    assert_eq!(changed(&Vec::from_iter(KEPT.trim().lines())), [""; 0]);
}

#[test]
#[ignore = "needs the corpus"]
fn the_listed_forms_are_masked_or_kept() {
    let list = std::fs::read_to_string(shared("faults/secrets.txt")).unwrap();
    let forms = |verb| Vec::from_iter(list.lines().filter_map(|line| line.strip_prefix(verb)));
    assert_eq!(
        wrongly_masked(&forms("mask "), ["Zq81", "7Kp04"], "***"),
        [""; 0]
    );
    assert_eq!(changed(&forms("keep ")), [""; 0]);
}

#[test]
fn a_tag_is_masked_by_its_name_unless_that_is_an_everyday_word() {
    let sandbox = Sandbox::with_samples();
    let label = [
        "label",
        "app = kripke",
        "--tag=DB_PASS=hunter",
        "--tag=key=base",
    ];
    assert!(!sandbox.ovq(label).succeeds().out.contains("hunter"));
    assert_eq!(
        sandbox.rows(["where app = kripke show tags"]),
        [json!({"tags": r#"{"DB_PASS":"***","key":"base"}"#})]
    );
    sandbox.ovq(label).succeeds().says("Relabelled 0 runs");
}
