//! Takes the entries of a protobuf message one at a time. Decoding a list whole would take memory for every entry, many
//! times more than it has in the file.

use std::ops::Range;

// The wire types.
const VARINT: usize = 0;
const EIGHT_BYTES: usize = 1;
const DELIMITED: usize = 2;
const FOUR_BYTES: usize = 5;

#[derive(Debug)]
pub struct Malformed;

/// The strings or messages in the repeated field with this number. An error is the last item.
pub fn entries(message: &[u8], field: usize) -> impl Iterator<Item = Result<&[u8], Malformed>> {
    let mut rest = message;
    std::iter::from_fn(move || {
        while !rest.is_empty() {
            let Some((key, value)) = first_field(rest) else {
                rest = &[];
                return Some(Err(Malformed));
            };
            let entry = &rest[value.clone()];
            rest = &rest[value.end..];
            if key == (field << 3 | DELIMITED) {
                return Some(Ok(entry));
            }
        }
        None
    })
}

/// Its key, which is its number and its wire type, and the place of its value.
fn first_field(message: &[u8]) -> Option<(usize, Range<usize>)> {
    let mut rest = message;
    let key = prost::decode_length_delimiter(&mut rest).ok()?;
    let length = match key & 7 {
        VARINT => rest.iter().position(|&byte| byte < 0x80)? + 1,
        EIGHT_BYTES => 8,
        DELIMITED => prost::decode_length_delimiter(&mut rest).ok()?,
        FOUR_BYTES => 4,
        _ => return None,
    };
    let start = message.len() - rest.len();
    (length <= rest.len()).then(|| (key, start..start + length))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn other_fields_are_passed_over_and_a_cut_entry_is_an_error() {
        let message = b"\x0a\x02ab\x10\x96\x01\x1d1234\x12\x01x\x0a\x00\x0a\x05cut";
        let found: Vec<_> = entries(message, 1).map(Result::ok).collect();
        assert_eq!(found, [Some(&b"ab"[..]), Some(b""), None]);
    }
}
