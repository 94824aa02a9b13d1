//! A script may match the name of a kind of time, so the JSON keeps the names that it was released with.

/// The value of an `of` key, for the name that a report or a comparison shows.
pub(super) fn kind_of_time(shown_name: &str) -> &str {
    match shown_name {
        "time that the log explains" | "time of the profiled launches" | "sum of the GPU's work" => {
            "GPU time with the host's overhead"
        }
        "estimated time that the log explains" => "modelled offload time",
        "Time that the log explains" => "Offload time",
        unchanged => unchanged,
    }
}
