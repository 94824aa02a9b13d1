//! What `offlens compare` prints and how its gates end, where the runs cannot be compared.

use std::fs;

use offlens_export::saved;
use offlens_model::Options;
use serde_json::json;

use crate::support::{Shell, fixture_path, gunzip, healthy, read, summary, wasteful};

const GATES: [&str; 2] = ["--fail-over 5", "--fail-on error"];

/// Each folder is a run whose trace and output went to two files.
fn shell() -> Shell {
    let shell = Shell::with(&[
        ("before/trace.txt", &wasteful()),
        ("before/out.txt", "time 9.1 s\nchecksum 1.2345678e+07\n"),
        ("right/trace.txt", &healthy()),
        ("right/out.txt", "time 0.4 s\nchecksum 1.2345678e+07\n"),
        ("wrong/trace.txt", &healthy()),
        ("wrong/out.txt", "time 0.4 s\nchecksum 7.0000000e+00\n"),
        ("profile.txt", &summary(&[("flux_10_gpu", 100.0, 50), ("[CUDA memcpy HtoD]", 20.0, 10)])),
        ("cut.log", &wasteful()[..wasteful().rfind("ACC: End").unwrap()]),
    ]);
    for name in ["both-arrays.log", "crashed.log", "fewer-steps.log"] {
        shell.write(name, &fs::read(fixture_path(&format!("compare/{name}"))).unwrap());
    }
    shell
}

#[test]
fn a_run_that_proves_nothing_trips_every_gate_and_leads_every_format() {
    let shell = shell();
    for (pair, cause) in [
        ("both-arrays.log crashed.log", "The second run failed."),
        ("crashed.log crashed.log", "The second run failed."),
        ("both-arrays.log fewer-steps.log", "The runs did different work."),
        ("before wrong", "The printed results do not agree."),
        ("before cut.log", "A log shows only a part of its run."),
    ] {
        for gate in GATES {
            let ran = shell.run(&format!("compare {pair} {gate}"));
            assert!(ran.status == 1 && ran.err.contains(cause) && ran.out.starts_with(cause), "{pair} {gate}: {ran:?}");
        }
        for format in ["text", "markdown"] {
            let text = shell.out(&format!("compare {pair} --format {format}"));
            assert!(
                text.starts_with(cause)
                    && text.contains("Why the runs are not comparable")
                    && !text.contains("x faster"),
                "{text}"
            );
        }
        let comparison = shell.json(&format!("compare {pair}"));
        assert_eq!((&comparison["comparable"], &comparison["fixed"]), (&json!(false), &json!([])), "{pair}");
    }
}

#[test]
fn results_in_a_file_of_their_own_are_compared_unless_ignored() {
    let shell = shell();
    let right = shell.json("compare before right --fail-over 0 --fail-on warning");
    assert_eq!((&right["comparable"], &right["results"]), (&json!(true), &json!("same")));
    let wrong = shell.json("compare before wrong");
    assert!(wrong["results"] == "different" && wrong["caveats"][1].as_str().unwrap().contains("7.0000000e+00"));
    assert_eq!(shell.json("compare before wrong --ignore-output --fail-over 0")["results"], "unchecked");
}

#[test]
fn without_a_time_that_holds_only_the_gate_on_findings_is_judged() {
    let shell = shell();
    for (pair, cause) in [("crashed.log both-arrays.log", "first run failed"), ("before profile.txt", "none in common")]
    {
        shell.refuses(&format!("compare {pair} --fail-over 5"), cause);
        assert_eq!(shell.json(&format!("compare {pair} --fail-on error"))["comparable"], false);
    }
}

#[test]
fn an_anonymised_analysis_is_warned_of_and_has_the_findings_of_its_log() {
    let shell = shell();
    shell.out("analyze before --anonymize --save hidden.offlens");
    for pair in ["hidden.offlens before", "before hidden.offlens"] {
        let comparison = shell.json(&format!("compare {pair} --fail-over 0 --fail-on warning"));
        assert!(
            comparison["comparable"] == false && comparison["verdict"].as_str().unwrap().contains("cannot be matched")
        );
        assert_eq!([&comparison["fixed"], &comparison["new"], &comparison["changes"]], [&json!([]); 3]);
        assert_ne!(comparison["remaining"], json!([]));
    }
    assert_eq!(shell.run("compare hidden.offlens right --fail-over 0").status, 0);
    assert_eq!(shell.run("compare right hidden.offlens --fail-on warning").status, 1);
}

#[test]
fn the_output_is_in_a_saved_analysis_but_in_no_link_and_no_anonymised_file() {
    let shell = shell();
    shell.out("analyze before --save whole.offlens");
    assert_eq!(shell.json("compare whole.offlens wrong")["results"], "different");
    shell.out("analyze before --anonymize --save hidden.offlens");
    assert!(!gunzip(&fs::read(shell.path("hidden.offlens")).unwrap()).contains("checksum"));
    // The second line is also the name of an array, which a link keeps.
    let profile = read("job.out", &(wasteful() + "checksum 1.2345678e+07\nfield\n"));
    let (linked, _) = saved::from_link(&saved::to_link(&profile, &Options::default()).unwrap()).unwrap();
    assert!(profile.inputs[0].printed.is_some() && linked.inputs[0].printed.is_none());
    assert!(!format!("{linked:?}").contains("checksum 1.2"));
}

#[test]
fn a_quoted_line_stays_text() {
    let output = |value: u32| format!("{}<b>*sum*</b> `\u{7}` {value}\n", healthy());
    let shell = Shell::with(&[("a", &output(1)), ("b", &output(2))]);
    assert!(shell.out("compare a b --format markdown").contains("`<b>*sum*</b> ' ' 2`"));
    assert!(!shell.out("compare a b").contains('\u{7}'));
}
