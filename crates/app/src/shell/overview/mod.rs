//! The Findings tab: the findings and the forecast, with a sidebar on what the answer rests on.

mod evidence;
mod finding_card;
mod finding_list;
mod hardware;
mod sidebar;
mod what_if;

pub use finding_list::FindingList;
pub use sidebar::Sidebar;
pub use what_if::WhatIfPanel;
