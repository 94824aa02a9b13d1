//! Where the app is mounted, which decides what it may touch.

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Mode {
    /// The site, or the single file.
    Page,
    /// `embed.html` in an iframe, with a fixed log.
    Iframe,
    /// `<offlens-report>`, with a fixed log.
    Element,
    /// `<offlens-report editable>`, with a paste box.
    EditableElement,
}

impl Mode {
    /// Whether the user can give it logs.
    pub fn takes_input(self) -> bool {
        matches!(self, Self::Page | Self::EditableElement)
    }

    /// Whether it may listen to the whole window. An element is a guest in somebody else's page.
    pub fn owns_window(self) -> bool {
        matches!(self, Self::Page | Self::Iframe)
    }
}
