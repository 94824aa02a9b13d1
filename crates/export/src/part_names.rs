//! The names of the parts of a run's time in a study's JSON and CSV.

/// Programs select a part by its name, so that name stays as it was released where the label for readers differs.
pub fn released_name(label: &str) -> &str {
    match label {
        "Uploads without overlap" => "Exposed uploads",
        "Downloads without overlap" => "Exposed downloads",
        "Launches and synchronisation" => "Launching and synchronising",
        _ => label,
    }
}
