//! Text, which the line engine reads. Any file that no other importer knows is taken for that.

use offlens_model::Profile;

use crate::{
    engine::LineEngine,
    error::ReadError,
    import::importer::{Access, ForwardImport, Importer},
};

pub const IMPORTER: Importer =
    Importer { recognises: |_| true, access: Access::Forward(|start| Box::new(LineEngine::new(start.name))) };

impl ForwardImport for LineEngine {
    fn feed(&mut self, chunk: &[u8]) -> Result<(), ReadError> {
        self.read_chunk(chunk)
    }

    fn finish(self: Box<Self>) -> Result<Profile, ReadError> {
        self.into_profile()
    }
}
