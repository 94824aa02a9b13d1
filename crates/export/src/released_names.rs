//! A script may match a name in the JSON or the CSV. So those keep the released names, where the page shows other words.

/// The value of an `of` key, for the name that a report or a comparison shows.
pub fn kind_of_time(shown_name: &str) -> &str {
    match shown_name {
        "time that the log explains" | "time of the profiled launches" | "sum of the GPU's work" => {
            "GPU time with the host's overhead"
        }
        "estimated time that the log explains" => "modelled offload time",
        "Time that the log explains" => "Offload time",
        unchanged => unchanged,
    }
}

/// The name of a part of a run's time in a study, for the label that the bar shows.
pub fn part_of_time(label: &str) -> &str {
    match label {
        "Uploads without overlap" => "Exposed uploads",
        "Downloads without overlap" => "Exposed downloads",
        "Launches and synchronisation" => "Launching and synchronising",
        unchanged => unchanged,
    }
}
