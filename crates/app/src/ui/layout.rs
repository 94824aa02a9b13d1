//! Lengths and scroll positions.

use web_sys::{Element, ScrollIntoViewOptions, ScrollLogicalPosition};

/// Scrolls the page, and each box around the element, no farther than is needed to show it.
pub fn bring_into_view(element: &Element) {
    let options = ScrollIntoViewOptions::new();
    options.set_block(ScrollLogicalPosition::Nearest);
    element.scroll_into_view_with_scroll_into_view_options(&options);
}

/// A length as the value of an attribute.
pub fn pixels(length: f64) -> String {
    format!("{length:.1}")
}

/// How a reducer asks for a list to be scrolled. An effect that depends on this value does the scrolling.
#[derive(Clone, Copy, Debug, Default, PartialEq)]
pub struct ScrollRequest {
    /// Tells two requests for one row apart, since the user may have scrolled away between them.
    serial: u32,
    /// The row to put at the top, counted from 0.
    pub row: usize,
}

impl ScrollRequest {
    pub fn ask_for(&mut self, row: usize) {
        *self = Self { serial: self.serial.wrapping_add(1), row };
    }
}
