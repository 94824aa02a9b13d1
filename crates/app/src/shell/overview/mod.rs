//! The Findings tab: the findings and the forecast, and what the answer is based on.

mod about;
mod evidence;
mod finding_card;
mod finding_list;
mod hardware;
mod what_if;

pub use about::AboutTheAnswer;
pub use finding_list::FindingList;
pub use what_if::WhatIfPanel;
