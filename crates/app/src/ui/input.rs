//! Reads what the user typed or chose.

use web_sys::{Element, Event, HtmlInputElement, HtmlSelectElement, HtmlTextAreaElement, KeyboardEvent};
use yew::TargetCast;

/// The value of the `input`, `select` or `textarea` that an event comes from.
pub fn input_value(event: &Event) -> String {
    if let Some(input) = event.target_dyn_into::<HtmlInputElement>() {
        return input.value();
    }
    if let Some(select) = event.target_dyn_into::<HtmlSelectElement>() {
        return select.value();
    }
    event.target_dyn_into::<HtmlTextAreaElement>().map(|area| area.value()).unwrap_or_default()
}

/// A finite number with a point for decimals and perhaps an exponent. Spaces may stand around it.
pub fn typed_number(text: &str) -> Option<f64> {
    text.trim().parse().ok().filter(|number: &f64| number.is_finite())
}

/// The key, if a widget may take it for itself. It may not take the browser's shortcuts, nor a key that was pressed on
/// one of its buttons.
pub fn navigation_key(event: &KeyboardEvent) -> Option<String> {
    let is_shortcut = event.ctrl_key() || event.meta_key() || event.alt_key();
    let is_on_button = event.target_dyn_into::<Element>().is_some_and(|target| target.tag_name() == "BUTTON");
    if is_shortcut || is_on_button {
        return None;
    }
    Some(event.key())
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn numbers_are_read_in_their_usual_spellings() {
        for (text, number) in [(" 25 ", 25.0), (".5", 0.5), ("5.", 5.0), ("+3", 3.0), ("-2", -2.0), ("1.5E9", 1.5e9)] {
            assert_eq!(typed_number(text), Some(number), "{text}");
        }
    }

    #[test]
    fn words_units_and_decimal_commas_are_refused() {
        for text in ["", " ", "nan", "inf", "1e999", "2,5", "4 GB"] {
            assert_eq!(typed_number(text), None, "{text}");
        }
    }
}
