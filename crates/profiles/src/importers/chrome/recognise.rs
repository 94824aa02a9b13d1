//! Tells a trace from other JSON by its start.

use offlens_readers::ReadError;

use super::{
    metadata::KINETO_KEYS,
    scanner::{EVENTS_KEY, Item, Scanner},
};

/// Kineto's own keys count too, because its header can be longer than `head`.
pub fn is_trace(head: &[u8]) -> bool {
    let mut is_trace = false;
    let mut listener = |item: Item| -> Result<(), ReadError> {
        is_trace |= match item {
            Item::Key(key) => key == EVENTS_KEY || KINETO_KEYS.contains(&key),
            Item::Member(..) => false,
            Item::Event(event, _) => {
                event.phase.text().len() == 1 && (event.pid.is_present() || event.start.is_present())
            }
        };
        Ok(())
    };
    // Damage is for the import to report, if what comes before it is a trace.
    let mut scanner = Scanner::default();
    let _ = scanner.feed(head, &mut listener).and_then(|()| scanner.finish(&mut listener));
    is_trace
}
