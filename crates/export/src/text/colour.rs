//! The colours of terminal output, and text in one of them.

use offlens_model::{Activity, Severity};

/// The parameter of an ANSI "select graphic rendition" sequence.
#[derive(Clone, Copy, PartialEq)]
pub struct TerminalColour(&'static str);

impl TerminalColour {
    pub const PLAIN: Self = Self("");
    pub const BOLD: Self = Self("1");
    pub const DIM: Self = Self("2");
    pub const HEADING: Self = Self("1;4");
    pub const FACTS: Self = Self("32");
    pub const CODE: Self = Self("36");

    pub fn of_severity(severity: Severity) -> Self {
        Self(match severity {
            Severity::Error => "1;31",
            Severity::Warning => "1;33",
            Severity::Note => "1;34",
        })
    }

    pub fn of_diff_line(line: &str) -> Self {
        match line.as_bytes() {
            [b'+', b'+', b'+', b' ', ..] | [b'-', b'-', b'-', b' ', ..] | [b'@' | b'\\', ..] => Self::DIM,
            [b'+', ..] => Self("32"),
            [b'-', ..] => Self("31"),
            _ => Self::PLAIN,
        }
    }

    pub fn of_activity(activity: Activity) -> Self {
        Self(match activity {
            Activity::Upload => "38;5;214",
            Activity::Download => "38;5;166",
            Activity::Kernel => "38;5;32",
            Activity::DeviceMemory => "38;5;74",
            Activity::Allocation => "38;5;175",
            Activity::Wait => "38;5;184",
            Activity::Host => "38;5;36",
            Activity::Unknown => "38;5;245",
        })
    }

    /// Encloses `text` in the sequences that turn this colour on and off.
    pub fn paint(self, text: &str) -> String {
        if self == Self::PLAIN {
            return text.into();
        }
        format!("\x1b[{}m{text}\x1b[0m", self.0)
    }
}

pub struct ColouredText {
    pub text: String,
    pub colour: TerminalColour,
}

impl ColouredText {
    pub fn new(text: impl Into<String>, colour: TerminalColour) -> Self {
        Self { text: text.into(), colour }
    }
}
