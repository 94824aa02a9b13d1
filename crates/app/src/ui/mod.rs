//! Small pieces that the shell, the views, the charts and the table all use. They use nothing else in this crate.

mod download;
mod evidence;
mod highlight;
mod hooks;
mod input;
mod layout;
mod prose;
mod request;
mod terms;

pub use download::download;
pub use evidence::EvidenceLink;
pub use highlight::{Highlight, contains_ignoring_case};
pub use hooks::{use_on_change, use_width_observer};
pub use input::{input_value, navigation_key, typed_number};
pub use layout::{ScrollRequest, bring_into_view, pixels};
pub use offlens_drawing::activity_class;
pub use prose::{inline_prose, prose};
pub use request::{LineRequest, ViewRequest};
pub use terms::{TermMarker, with_terms};
