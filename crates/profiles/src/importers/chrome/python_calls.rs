//! Finds the end of a call of Python that Kineto has written as invalid JSON.
//!
//! With `with_stack=True`, many versions copy quotes, backslashes and line breaks into the event's name unescaped, as in
//! <https://github.com/pytorch/pytorch/issues/113001>. Such events are not needed, so the trace stays whole without them.

const CATEGORY: &str = r#""cat": "python_function""#;
const KEY_AFTER_NAME: &str = r#""Python id":"#;
const KEY_OF_NEXT_EVENT: &str = r#""ph":"#;

pub enum BrokenEvent {
    PythonCall {
        length: usize,
    },
    /// The text ends before the event does.
    UnfinishedPythonCall,
    Other,
}

/// `text` starts with an event that is valid for `valid_bytes`.
pub fn examine(text: &str, valid_bytes: usize) -> BrokenEvent {
    let boundary = (0..=valid_bytes).rfind(|&index| text.is_char_boundary(index)).unwrap_or(0);
    let (valid, rest) = text.split_at(boundary);
    if !valid.contains(CATEGORY) {
        return BrokenEvent::Other;
    }
    let next_event = rest.find(KEY_OF_NEXT_EVENT);
    let rest = &rest[..next_event.unwrap_or(rest.len())];
    // The arguments are numbers, so the next two braces close them and the event.
    let end = rest.find(KEY_AFTER_NAME).and_then(|key| Some(key + rest[key..].match_indices('}').nth(1)?.0));
    match (end, next_event) {
        (Some(end), _) => BrokenEvent::PythonCall { length: valid.len() + end + 1 },
        (None, None) => BrokenEvent::UnfinishedPythonCall,
        (None, Some(_)) => BrokenEvent::Other,
    }
}
