//! The same trace gives the same profile, however it is written or delivered.

use offlens_model::Direction::ToDevice;

use super::*;

#[test]
fn chunks_may_be_cut_anywhere() {
    let text = unpacked(PAGEABLE).replace("aten::", "ätén\\u00e9\\\"::");
    let whole = read(&text);
    assert_eq!(host_totals(&whole.sections[0], "äténé\"::square").unwrap().0, 8);
    for chunk_bytes in [1, 2, 7, 4096, 65_537] {
        assert_eq!(read_in_chunks(text.as_bytes(), chunk_bytes).unwrap(), whole, "{chunk_bytes}");
    }
}

fn with_points(value: Value) -> Value {
    match value {
        Value::Number(number) => number.as_f64().into(),
        Value::Array(items) => items.into_iter().map(with_points).collect(),
        Value::Object(members) => members.into_iter().map(|(key, member)| (key, with_points(member))).collect(),
        other => other,
    }
}

#[test]
fn the_layout_does_not_matter() {
    let text = unpacked(PAGEABLE);
    let trace: Value = serde_json::from_str(&text).unwrap();
    let long_header = format!(r#"{{"notes": {}, "#, json!(vec!["padding"; 30_000]));
    let expected = only_section(&text);
    for (form, file) in [
        ("byte order mark", format!("\u{feff}{text}")),
        ("CRLF", text.replace('\n', "\r\n")),
        ("minified", trace.to_string()),
        ("pretty", format!("{trace:#}")),
        ("whole numbers with a point", with_points(trace.clone()).to_string()),
        ("long header", text.replacen('{', &long_header, 1)),
        ("last comma", text.replace("}\n  ],\n  \"traceName\"", "},\n  ],\n  \"traceName\"")),
        ("cut after the events", text[..text.find("\"traceName\"").unwrap() + 4].into()),
    ] {
        assert_ne!(file, text, "{form}");
        assert_eq!(only_section(file), expected, "{form}");
    }
}

#[test]
fn an_array_needs_no_object_and_no_closing_bracket() {
    let events = serde_json::from_str::<Value>(&unpacked(PAGEABLE)).unwrap()["traceEvents"].to_string();
    let unclosed = events.strip_suffix(']').unwrap();
    for file in [&events, unclosed, &format!("{unclosed},\n")] {
        let section = only_section(file);
        assert_eq!((kernel_totals(&section), copy_totals(&section, ToDevice).0), ((24, 606_125), 8));
        assert!(!section.scope.incomplete);
    }
}

#[test]
fn the_order_of_events_does_not_matter() {
    let mut trace: Value = serde_json::from_str(&unpacked(PAGEABLE)).unwrap();
    trace["traceEvents"].as_array_mut().unwrap().reverse();
    let (reversed, expected) = (only_section(trace.to_string()), only_section(PAGEABLE));
    assert_eq!(reversed.order.timeline, expected.order.timeline);
}

#[test]
fn a_second_trace_in_the_file_is_not_read_silently() {
    let profile = read(unpacked(PAGEABLE).repeat(2));
    assert_eq!(kernel_totals(&profile.sections[0]).0, 24);
    assert!(notes(&profile).contains("More text follows"));
}
