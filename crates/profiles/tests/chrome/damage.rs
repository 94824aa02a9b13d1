//! Cut and damaged traces.

use proptest::prelude::*;

use super::*;

fn error_of(file: &str) -> String {
    offlens_profiles::read("trace.json", file.as_bytes()).unwrap_err().0
}

#[test]
fn a_cut_trace_gives_its_whole_events_and_says_so() {
    let text = unpacked(PAGEABLE);
    let (third_kernel, _) = text.match_indices(r#""cat": "kernel""#).nth(2).unwrap();
    let profile = read(&text[..third_kernel + 40]);
    let section = &profile.sections[0];
    assert_eq!((kernel_totals(section).0, section.wall_seconds), (2, None));
    assert!(section.scope.incomplete && !section.scope.copies && notes(&profile).contains("cut short"));

    // Before the first event of the GPU, it is unknown whether there are any.
    for length in [100, 5000] {
        let notes = notes(&read(&text[..length]));
        assert!(notes.contains("cut short") && !notes.contains("no kernel"), "{notes}");
    }
}

#[test]
fn damage_is_placed_and_not_quoted() {
    let message = error_of("{\"traceEvents\": [\n{\"ph\": \"X\", \"pid\": 1},\n{\"ph\": \"X\",\n \"ts\": secret}]}");
    assert!(message.contains("line 4 (byte 61)") && !message.contains("secret"), "{message}");

    let text = unpacked(ITEM);
    let place = text.rfind(r#""cat": "kernel""#).unwrap();
    let line = text[..place].lines().count() as u64;
    let message = error_of(&format!("{}\0\0\0{}", &text[..place], &text[place..]));
    assert!(message.contains(&format!("line {} ", offlens_model::units::count(line))), "{message}");
}

#[test]
fn a_kernel_without_a_time_makes_the_trace_incomplete() {
    for length in [json!(null), json!(-5), json!("N/A")] {
        let kernel = |length| json!({"ph": "X", "cat": "kernel", "ts": 9, "dur": length, "args": {"correlation": 1}});
        let section = only_section(trace_of(&[kernel(json!(4)), kernel(length)]));
        assert_eq!((kernel_totals(&section), section.scope.incomplete), ((1, 4000), true));
    }
}

#[test]
fn the_invalid_names_that_pytorch_writes_lose_no_work() {
    let text = unpacked(PAGEABLE);
    let (before, after) = text.split_at(text.rfind("  {\n    \"ph\": \"X\", \"cat\": \"kernel\"").unwrap());
    for name in [&b"torch\\cuda\\__init__.py(2)"[..], b"f({\"a\": 1})\n(1): <module>", b"config.py(0): \xc0\x01\xff"] {
        let start = br#"{"ph": "X", "cat": "python_function", "name": ""#;
        let end = br#"", "pid": 1, "tid": 1, "ts": 1, "dur": 0, "args": {"Python id": 2, "Python parent id": 1}},"#;
        let file = [before.as_bytes(), start, name, end, after.as_bytes()].concat();
        for chunk_bytes in [1, file.len()] {
            let section = &read_in_chunks(&file, chunk_bytes).unwrap().sections[0];
            assert_eq!((kernel_totals(section), section.scope.incomplete), ((24, 606_125), false));
        }
    }
}

#[test]
fn endless_values_and_endless_beginnings_are_refused() {
    let message = error_of(&format!(r#"{{"traceEvents": [{{"name": "{}"#, "a".repeat(17 << 20)));
    assert!(message.contains("limit of 16 MiB"), "{message}");
    let beginning = json!({"ph": "B", "cat": "cpu_op", "name": "a".repeat(1000), "args": {"External id": 1}});
    let message = error_of(&trace_of(&vec![beginning; 5000]));
    assert!(message.contains("begun and not ended"), "{message}");
}

/// Short traces of both writers. White space puts them past the head, which is always read in one piece.
fn seeds() -> &'static [String; 2] {
    static SEEDS: std::sync::OnceLock<[String; 2]> = std::sync::OnceLock::new();
    SEEDS.get_or_init(|| {
        let mut trace: Value = serde_json::from_str(&unpacked(PAGEABLE)).unwrap();
        let mut count = 0;
        trace["traceEvents"].as_array_mut().unwrap().retain(|event| {
            count += 1;
            event["ph"] == "X" && (count < 8 || (114..160).contains(&count) || event["cat"] == "Trace")
        });
        [trace.to_string(), rocprof::hip_trace()]
    })
}

fn past_the_head(file: &[u8]) -> Vec<u8> {
    let key = b"\"traceEvents\"";
    let Some(start) = memchr::memmem::find(file, key) else { return file.into() };
    let (before, after) = file.split_at(start + key.len() + 1.min(file.len() - start - key.len()));
    [before, &vec![b' '; offlens_readers::importing::HEAD_BYTES], after].concat()
}

fn odd_values() -> impl Strategy<Value = &'static str> {
    let values = &[
        "0",
        "-1",
        "4294967296",
        "4611686018427387",
        "-4611686018427387",
        "4611686018427387000",
        "9223372036854775807",
        "-9223372036854775808",
        "18446744073709551615",
        "1e308",
        "null",
    ];
    prop::sample::select(&values[..])
}

proptest! {
    #![proptest_config(ProptestConfig::with_cases(64))]

    #[test]
    fn a_trace_cut_among_its_events_is_never_complete(seed in 0..2_usize, cut in any::<prop::sample::Index>()) {
        let text = &seeds()[seed];
        let first = text.find("\"traceEvents\":").unwrap() + 14;
        let last = text.rfind("\"ph\":\"X\"").unwrap();
        let profile = read(&text.as_bytes()[..first + cut.index(last - first)]);
        prop_assert!(profile.sections.iter().all(|section| section.scope.incomplete));
        prop_assert!(notes(&profile).contains("cut short"), "{}", notes(&profile));
    }

    #[test]
    fn damaged_bytes_give_one_result_in_any_chunks(
        seed in 0..2_usize,
        changes in prop::collection::vec((any::<prop::sample::Index>(), prop::sample::select(&b"\"\\{}[],:-.e09 \n\0\xc3\xff"[..])), 1..4),
        chunk_bytes in 1..600_usize,
    ) {
        let mut file = seeds()[seed].clone().into_bytes();
        for (place, byte) in changes {
            *place.get_mut(&mut file) = byte;
        }
        let file = past_the_head(&file);
        prop_assert_eq!(read_in_chunks(&file, chunk_bytes), read_in_chunks(&file, file.len()));
    }

    #[test]
    fn odd_numbers_give_a_profile(
        seed in 0..2_usize,
        changes in prop::collection::vec((any::<prop::sample::Index>(), odd_values()), 1..30),
    ) {
        let mut text = seeds()[seed].clone();
        for (place, value) in changes {
            // The number of a value, with or without quotes, or of a call's argument.
            let is_start = |&index: &usize| {
                text.as_bytes()[index].is_ascii_digit() && [":", ":\"", "(", "["].iter().any(|mark| text[..index].ends_with(mark))
            };
            let Some(start) = (place.index(text.len())..text.len()).find(is_start) else { continue };
            let length = text[start..].find([',', '"', ')', '}', ']']).unwrap();
            text.replace_range(start..start + length, value);
        }
        let profile = read(&text);
        prop_assert!(!profile.sections.is_empty() || !notes(&profile).is_empty());
    }
}
