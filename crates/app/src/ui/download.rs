//! Saves a file on the user's machine.

use gloo::{
    file::{Blob, BlobContents, ObjectUrl},
    timers::callback::Timeout,
    utils::document,
};
use wasm_bindgen::JsCast;
use web_sys::HtmlAnchorElement;

/// Judged: no event says when the browser has read the file, and a minute is ample.
const KEEP_URL_MS: u32 = 60_000;

pub fn download(name: &str, mime: &str, content: impl BlobContents) {
    let url = ObjectUrl::from(Blob::new_with_options(content, Some(mime)));
    let link: HtmlAnchorElement = document().create_element("a").expect("`a` is a valid tag").unchecked_into();
    link.set_href(&url);
    link.set_download(name);
    link.click();
    Timeout::new(KEEP_URL_MS, move || drop(url)).forget();
}
