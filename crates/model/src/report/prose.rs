//! Sentences that quote the log.

/// Plain sentences in which `backticks` enclose code. Text from a log enters only through [`code`].
pub type Prose = String;

/// Quotes log text for [`Prose`], so that it can neither end the quotation nor control a terminal.
pub fn code(text: &str) -> Prose {
    format!("`{}`", text.replace('`', "'").replace(char::is_control, " "))
}

/// The pieces of `prose`, each with whether it is code.
pub fn pieces(prose: &str) -> impl Iterator<Item = (&str, bool)> {
    prose.split('`').zip([false, true].into_iter().cycle()).filter(|(text, _)| !text.is_empty())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn log_text_stays_inside_its_quotation() {
        let prose = format!("Keep {} there.", code("a`b\x1b[2J"));
        assert_eq!(pieces(&prose).collect::<Vec<_>>(), [("Keep ", false), ("a'b [2J", true), (" there.", false)]);
    }
}
