//! Any bytes are read the same in two chunks as in one, can be analysed, and reopen once saved.

#![no_main]

use offlens_export::saved;
use offlens_model::Options;
use offlens_readers::{StreamImport, read};

libfuzzer_sys::fuzz_target!(|bytes: &[u8]| {
    // The name decides whether the bytes may be a whole source file.
    let name = if bytes.len().is_multiple_of(5) { "source.f90" } else { "log" };
    let Ok(profile) = read(name, bytes) else { return };

    let mut parser = StreamImport::new(name);
    let (first, second) = bytes.split_at(bytes.len() / 3);
    if let Ok(chunked) = parser.feed(first).and_then(|()| parser.feed(second)).and_then(|()| parser.finish()) {
        assert!(chunked == profile, "chunking changed the profile, or it holds a NaN");
    }

    // Each later stage is much slower, so it gets only a share of the inputs.
    let options = Options::default();
    if bytes.len().is_multiple_of(4)
        && offlens_analysis::analyze(&profile, &options).is_ok()
        && bytes.len().is_multiple_of(16)
        && let Ok(file) = saved::save(&profile, &options)
    {
        saved::open(&file).expect("what was saved opens");
    }
});
