//! The table of strings to which a report's events refer by number.

use std::{borrow::Cow, ops::Range};

use super::{
    frames::{Frames, TOO_LARGE},
    problem::Problem,
};
use crate::importers::protobuf::entries;

const STRING_FIELD: usize = 1;
/// Judged: a browser's tab can spare this beside the events. The table also holds all that the program printed.
const LARGEST_TABLE_BYTES: usize = 64 << 20;

#[derive(Default)]
pub struct Strings {
    bytes: Vec<u8>,
    ranges: Vec<Range<u32>>,
}

impl Strings {
    pub fn read(frames: &mut Frames, stated_count: u64) -> Result<Self, Problem> {
        let mut strings = Self::default();
        while (strings.ranges.len() as u64) < stated_count {
            strings.append(&frames.next_packed()?)?;
        }
        if strings.ranges.len() as u64 != stated_count {
            return Err(Problem::Unexpected("it does not contain as many names as it says"));
        }
        Ok(strings)
    }

    fn append(&mut self, frame: &[u8]) -> Result<(), Problem> {
        for string in entries(frame, STRING_FIELD) {
            let string = string?;
            let start = self.bytes.len();
            if start + string.len() + size_of_val(&self.ranges[..]) > LARGEST_TABLE_BYTES {
                return Err(TOO_LARGE);
            }
            self.bytes.extend_from_slice(string);
            self.ranges.push(start as u32..self.bytes.len() as u32);
        }
        Ok(())
    }

    pub fn get(&self, id: u64) -> Result<Cow<'_, str>, Problem> {
        let range = usize::try_from(id).ok().and_then(|index| self.ranges.get(index));
        let range = range.ok_or(Problem::Unexpected("an event refers to a name that is not there"))?;
        Ok(String::from_utf8_lossy(&self.bytes[range.start as usize..range.end as usize]))
    }

    pub fn get_optional(&self, id: Option<u32>) -> Result<Option<Cow<'_, str>>, Problem> {
        id.map(|id| self.get(id.into())).transpose()
    }
}
