//! Reads what the user typed or chose.

use web_sys::{Event, HtmlInputElement, HtmlSelectElement, HtmlTextAreaElement};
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
