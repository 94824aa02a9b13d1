//! What the Export dialog says that each export contains.
//!
//! People decide by these sentences what they may share. `tests/browser/sharing.test.mjs` decodes each export, and checks
//! that it has exactly the kinds of text that they name.

pub struct ExportContents {
    pub link: &'static str,
    pub saved: &'static str,
    pub reports: &'static str,
}

pub fn for_setting(anonymise: bool) -> &'static ExportContents {
    if anonymise { &ANONYMISED } else { &WITH_REAL_NAMES }
}

const WITH_REAL_NAMES: ExportContents = ExportContents {
    link: "The link contains the figures, the compiler's remarks and the error messages. It contains the names of files, \
           nodes, commands, kernels, arrays and routines. It has no other log lines, no printed results and no source. \
           So it shows no finding or patch that needs the source.",
    saved: "These files contain the figures, all names, the compiler's remarks and the error messages. They also contain \
            some other log lines, the program's printed results, and all source that you gave.",
    reports: "These files contain figures and names. A finding can also quote lines of the log, lines of the source, and \
              its patch.",
};

const ANONYMISED_FILES: &str = "These files contain the figures and made-up names.";

const ANONYMISED: ExportContents = ExportContents {
    link: "The link contains the figures and made-up names.",
    saved: ANONYMISED_FILES,
    reports: ANONYMISED_FILES,
};

pub const ANONYMISE_EFFECT: &str = " Replaces the names of files, nodes, commands, kernels, arrays and routines with \
     made-up names. Keeps the log's figures, line numbers, and public names such as the GPU model. Removes all other text. \
     Removes the source too, with the findings and patches that need it.";

pub const NO_LINK: &str = "This page is a file on your disk or a saved analysis, so it cannot make a link. \
     Save a file below, and share that file.";

pub const COMPARISON: &str =
    "Only the next button exports the comparison. All other exports contain only the run before the change.";

pub const STUDY: &str =
    "The exports below contain only the open run. To export the study, use the buttons in the Study view.";
