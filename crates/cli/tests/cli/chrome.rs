//! `analyze --format chrome`: a trace that a viewer can draw, that adds up to the report, and that says what it lacks.

use std::{collections::BTreeMap, fs};

use serde_json::Value;

use crate::support::{ARRAY_BYTES, Shell, fixture_path, fixtures, summary, trace, wasteful};

struct Timeline {
    events: Vec<Value>,
    notes: String,
}

impl Timeline {
    /// Also checks what must hold of every trace.
    #[track_caller]
    fn of(shell: &Shell, arguments: &str) -> Self {
        let ran = shell.run(&format!("analyze {arguments} --format chrome"));
        assert_eq!(ran.status, 0, "{arguments}: {}", ran.err);
        let json: Value = serde_json::from_str(&ran.out).unwrap();
        let notes: Vec<&str> =
            json["otherData"]["notes"].as_array().unwrap().iter().map(|note| note.as_str().unwrap()).collect();
        let timeline = Self { events: json["traceEvents"].as_array().unwrap().clone(), notes: notes.join("\n") };
        let words = |text: &str| text.replace(['`', ' ', '\n'], "");
        for note in notes {
            assert!(words(&ran.err).contains(&words(note)), "{arguments}: {note}");
            assert!(timeline.slices("note").any(|slice| slice["name"] == note), "{arguments}: {note}");
        }
        timeline.assert_slices_nest(arguments);
        timeline
    }

    fn of_log(log: &str) -> Self {
        Self::of(&Shell::with(&[("job.out", log)]), "job.out")
    }

    fn slices(&self, category: &str) -> impl Iterator<Item = &Value> {
        self.events.iter().filter(move |event| event["cat"] == category)
    }

    fn seconds(&self, category: &str) -> f64 {
        self.slices(category).map(|slice| slice["dur"].as_f64().unwrap() / 1e6).sum()
    }

    fn sum(&self, category: &str, argument: &str) -> u64 {
        self.slices(category).filter_map(|slice| slice["args"][argument].as_u64()).sum()
    }

    /// `kind` is `process_name` or `thread_name`. The first of each belongs to the notes, and is left out.
    fn titles(&self, kind: &str) -> Vec<&str> {
        let named = self.events.iter().filter(|event| event["ph"] == "M" && event["name"] == kind);
        named.skip(1).map(|event| event["args"]["name"].as_str().unwrap()).collect()
    }

    /// Perfetto rounds to nanoseconds, and cannot draw a slice that lies only partly inside another one.
    fn assert_slices_nest(&self, name: &str) {
        let nanoseconds = |microseconds: &Value| (microseconds.as_f64().unwrap() * 1e3).round() as u64;
        let mut open_slices_of_threads: BTreeMap<u64, Vec<([u64; 2], &Value)>> = BTreeMap::new();
        for slice in self.events.iter().filter(|event| event["ph"] == "X") {
            let start = nanoseconds(&slice["ts"]);
            let end = start + nanoseconds(&slice["dur"]);
            let open = open_slices_of_threads.entry(slice["tid"].as_u64().unwrap()).or_default();
            assert!(open.last().is_none_or(|([earlier_start, _], _)| *earlier_start <= start), "{name}: {slice}");
            open.retain(|([_, open_end], _)| *open_end > start);
            if let Some(([_, outer_end], outer)) = open.last() {
                assert!(end <= *outer_end, "{name}: {slice} sticks out of {outer}");
                assert!(["loop", "timer", "note"].contains(&outer["cat"].as_str().unwrap()), "{name}: in {outer}");
            }
            open.push(([start, end], slice));
        }
    }
}

/// An nvprof trace. Each row has a start and a length in microseconds, a stream, and the bytes of an upload or else 0.
fn timed_trace(rows: impl IntoIterator<Item = (u64, u64, u32, u64)>) -> String {
    let row = |(start, length, stream, bytes)| match bytes {
        0 => format!("{start},{length},1,,,V100,1,{stream},solve(double*)\n"),
        _ => format!("{start},{length},,{bytes},,V100,1,{stream},[CUDA memcpy HtoD]\n"),
    };
    let header = r#""Start","Duration","Grid X","Size","Throughput","Device","Context","Stream","Name""#;
    format!("==7== Profiling result:\n{header}\nus,us,,B,GB/s,,,,\n") + &rows.into_iter().map(row).collect::<String>()
}

#[test]
fn measured_events_lie_on_their_streams_with_their_own_sizes() {
    let timeline = Timeline::of_log(&timed_trace([(1001, 7, 3, 8), (1013, 101, 3, 1 << 20), (1023, 503, 9, 0)]));
    assert_eq!(timeline.titles("thread_name"), ["Stream 3", "Stream 9"]);
    let figures = |slice: &Value| (slice["ts"].as_f64(), slice["dur"].as_f64(), slice["args"]["bytes"].as_u64());
    let copies: Vec<_> = timeline.slices("to_device").map(figures).collect();
    assert_eq!(copies, [(Some(0.0), Some(7.0), Some(8)), (Some(12.0), Some(101.0), Some(1 << 20))]);
    let kernel = timeline.slices("kernel").next().unwrap();
    assert_eq!(figures(kernel), (Some(22.0), Some(503.0), None));
    assert_eq!((&kernel["name"], &kernel["args"]["time"]), (&"solve".into(), &"measured".into()));
    assert_eq!(timeline.notes, "");
}

#[test]
fn events_that_overlap_on_one_stream_get_a_further_track() {
    let timeline = Timeline::of_log(&timed_trace([(1, 1000, 0, 0), (503, 1000, 0, 0), (1207, 100, 0, 0)]));
    assert_eq!(timeline.titles("thread_name"), ["Stream 0", "Stream 0 (overlap 1)"]);
    assert_eq!(timeline.slices("kernel").count(), 3);
}

#[test]
fn past_the_kept_events_the_cut_is_marked_and_counters_hold_all_the_time() {
    let timeline = Timeline::of_log(&timed_trace((0..30_000).map(|launch| (launch * 17, 11, 1, 0))));
    assert!(timeline.notes.contains("show 20,000 of the 30,000 kernels and copies"), "{}", timeline.notes);
    let gap = timeline.slices("note").last().unwrap();
    assert_eq!((gap["ts"].as_f64(), gap["dur"].as_f64()), (Some(19_999.0 * 17.0 + 11.0), Some(170_000.0)));
    let samples: Vec<&Value> = timeline.events.iter().filter(|event| event["ph"] == "C").collect();
    let width = |pair: &[&Value]| pair[1]["ts"].as_f64().unwrap() - pair[0]["ts"].as_f64().unwrap();
    let busy: f64 = samples.windows(2).map(|pair| width(pair) * pair[0]["args"]["busy share"].as_f64().unwrap()).sum();
    assert!((busy / 330_000.0 - 1.0).abs() < 1e-5, "{busy}");
}

#[test]
fn a_trace_without_times_is_laid_out_in_order_and_says_that_it_is_modelled() {
    let timeline = Timeline::of_log(&wasteful());
    assert!(timeline.notes.contains("no usable start times") && timeline.notes.contains("estimates, not measurements"));
    assert_eq!((timeline.slices("to_device").count(), timeline.slices("kernel").count()), (20, 20));
    let copy = timeline.slices("to_device").next().unwrap();
    assert_eq!(copy["name"], "copy field to device");
    assert_eq!(
        copy["args"],
        serde_json::json!({"time": "modelled", "count": 1, "bytes": ARRAY_BYTES, "file": "heat.f90", "line": 40})
    );
    assert_eq!(timeline.slices("kernel").next().unwrap()["args"]["time"], "lower bound");
}

#[test]
fn the_late_rounds_of_a_long_loop_are_drawn_once_and_still_add_up() {
    let [short, long] = [20, 8000].map(|steps| Timeline::of_log(&trace("field", 40, steps, false)));
    assert!(long.notes.contains("After 20,000 events") && !short.notes.contains("After"));
    assert!(long.slices("kernel").count() < 8000);
    assert_eq!((long.sum("kernel", "count"), long.sum("to_device", "bytes")), (8000, 8000 * ARRAY_BYTES));
    assert!((long.seconds("kernel") / short.seconds("kernel") - 400.0).abs() < 0.1);
}

#[test]
fn each_rank_is_a_process() {
    let labelled = |rank: u32, steps| {
        trace("field", 40, steps, false).lines().map(|line| format!("{rank}: {line}\n")).collect::<String>()
    };
    let timeline = Timeline::of_log(&(labelled(0, 3) + &labelled(7, 30)));
    assert_eq!(timeline.titles("process_name"), ["rank 0, job.out", "rank 7, job.out"]);
    let kernels_of = |pid: u64| timeline.slices("kernel").filter(|slice| slice["pid"] == pid).count();
    assert_eq!([kernels_of(2), kernels_of(3)], [3, 30]);
    assert!(timeline.notes.contains("do not compare moments"));
}

#[test]
fn a_large_job_shows_an_outlier_and_no_rank_with_the_events_of_another() {
    let shell = Shell::with(&[]);
    for rank in 0..300 {
        let steps = if rank == 77 { 60 } else { 20 };
        shell.write(&format!("job/rank{rank}.log"), trace("field", 40, steps, false).as_bytes());
    }
    let timeline = Timeline::of(&shell, "job");
    let titles = timeline.titles("process_name");
    assert!(titles.contains(&"rank 77, job/rank77.log"), "{titles:?}");
    assert_eq!(timeline.slices("kernel").count(), 60 + 20 * (titles.len() - 1));
    assert!(timeline.notes.contains(&format!("only sums for {} processes", 300 - titles.len())), "{}", timeline.notes);
}

#[test]
fn a_tree_of_timers_becomes_nested_sums() {
    let shell = Shell::with(&[("tree.txt", &fs::read_to_string(fixture_path("examples/plasma-apex.txt")).unwrap())]);
    let timeline = Timeline::of(&shell, "tree.txt");
    let kernel_seconds = shell.json("analyze tree.txt")["totals"]["kernel_seconds"].as_f64().unwrap();
    assert!((timeline.seconds("kernel") - kernel_seconds).abs() < 1e-6);
    assert_eq!(timeline.titles("thread_name"), ["Host time (sums, in no order)", "Device time (sums, in no order)"]);
    assert!(timeline.notes.contains("its position means nothing"));
    assert!(timeline.slices("timer").all(|slice| slice["args"]["time"] == "sum"));
}

#[test]
fn a_saved_analysis_gives_the_same_trace_and_an_anonymised_one_has_no_names() {
    let timed = timed_trace([(1001, 7, 3, 8), (1013, 101, 3, 1 << 20), (1023, 503, 9, 0)]);
    for log in [wasteful(), timed] {
        let shell = Shell::with(&[("secret.out", &log)]);
        let direct = Timeline::of(&shell, "secret.out --save run.offlens");
        assert_eq!(Timeline::of(&shell, "run.offlens").events, direct.events);
        let anonymous = Timeline::of(&shell, "run.offlens --anonymize");
        assert_eq!(anonymous.sum("to_device", "bytes"), direct.sum("to_device", "bytes"));
        let text = serde_json::to_string(&anonymous.events).unwrap();
        assert!(["secret", "field", "heat", "solve", "step_"].iter().all(|name| !text.contains(name)), "{text}");
    }
}

#[test]
fn a_log_without_an_order_is_refused() {
    let shell = Shell::with(&[("sums.txt", &summary(&[("solve", 5.0, 10)])), ("job.out", &wasteful())]);
    shell.refuses("analyze sums.txt --format chrome", "does not list kernels or copies in their order");
    shell.refuses("analyze job.out --format chrome --table kernels", "--table works only with");
}

#[test]
fn a_timeline_beside_its_log_is_recognised_and_counts_nothing_twice() {
    let shell = Shell::with(&[("run/job.out", &wasteful())]);
    let totals = shell.json("analyze run")["totals"].clone();
    shell.write("run/timeline.json", shell.run("analyze run --format chrome").out.as_bytes());
    assert_eq!(shell.json("analyze run")["totals"], totals);
    shell.refuses("analyze run/timeline.json", "a trace of offlens itself");
}

#[test]
fn the_slices_of_every_fixture_add_up_to_its_totals() {
    let profiles = ["nsys/planted.nsys-rep", "nsys/managed.nsys-rep", "databases/overlap-after.sqlite.gz"];
    let profiles = profiles.into_iter().chain(["chrome/pageable.json.gz"]).map(|name| format!("profiles/{name}"));
    let shell = Shell::with(&[]);
    let mut compared_figures = 0;
    let mut short_of_totals = Vec::new();
    for name in fixtures().into_iter().map(|(name, _)| name).chain(profiles) {
        shell.write("log", &fs::read(fixture_path(&name)).unwrap());
        let refusal = shell.run("analyze log --format chrome");
        if refusal.status != 0 {
            assert!(refusal.err.contains("There is no timeline"), "{name}: {}", refusal.err);
            continue;
        }
        let timeline = Timeline::of(&shell, "log");
        if timeline.notes.contains("tree of timers") {
            continue;
        }
        if timeline.notes.contains("The slices show") {
            short_of_totals.push(name);
            continue;
        }
        let totals = &shell.json("analyze log")["totals"];
        for (key, sum) in sums_by_key_of_totals(&timeline) {
            let Some(total) = totals[&key].as_f64() else { continue };
            // Each slice is rounded to a nanosecond.
            let tolerance = if key.contains("seconds") { 1e-9 * timeline.events.len() as f64 } else { 0.0 };
            assert!((sum - total).abs() <= tolerance, "{name}: {key} is {total}, and the slices give {sum}");
            compared_figures += 1;
        }
    }
    assert_eq!(short_of_totals, ["logs/cray/level2-filtered.txt"]);
    assert!(compared_figures > 100, "{compared_figures}");
}

fn sums_by_key_of_totals(timeline: &Timeline) -> Vec<(String, f64)> {
    let mut sums = vec![
        ("kernel_launches".to_owned(), timeline.sum("kernel", "count") as f64),
        ("kernel_seconds".to_owned(), timeline.seconds("kernel")),
    ];
    for direction in ["to_device", "to_host"] {
        sums.push((format!("copies_{direction}"), timeline.sum(direction, "count") as f64));
        sums.push((format!("seconds_{direction}"), timeline.seconds(direction)));
        // An estimate is rounded, so only exact sizes are compared.
        if timeline.slices(direction).all(|slice| slice["args"]["bytes"].is_u64()) {
            sums.push((format!("bytes_{direction}"), timeline.sum(direction, "bytes") as f64));
        }
    }
    sums
}
