//! One input as the user gave it.

use std::{ops::Deref, rc::Rc};

use wasm_bindgen::JsValue;

/// A file or a paste. Its bytes stay with the script, and never enter the page's wasm memory.
#[derive(Clone, Debug)]
pub struct InputSource(Rc<SourceDetails>);

#[derive(Debug)]
pub struct SourceDetails {
    pub id: String,
    pub name: String,
    /// Whether it is the text that the paste box shows.
    pub is_in_box: bool,
    /// Whether it is pasted or typed text, and not a file.
    pub is_paste: bool,
    /// The URL fragment that opens it. Only an example, a share link and a fetched log have one.
    pub address: Option<String>,
    /// The script's own object, which holds the bytes.
    pub handle: JsValue,
}

impl SourceDetails {
    pub fn is_example(&self) -> bool {
        self.address.as_ref().is_some_and(|address| address.starts_with("example="))
    }
}

impl From<SourceDetails> for InputSource {
    fn from(details: SourceDetails) -> Self {
        Self(Rc::new(details))
    }
}

impl Deref for InputSource {
    type Target = SourceDetails;

    fn deref(&self) -> &SourceDetails {
        &self.0
    }
}

impl PartialEq for InputSource {
    fn eq(&self, other: &Self) -> bool {
        self.id == other.id
    }
}
