//! The table of importers. A new kind of file is one module and one row here.

pub mod refused_binary;
pub mod source_file;
pub mod text_log;

use super::importer::Importer;

/// The first row that recognises a file reads it. So a new importer stands above these three.
pub static IMPORTERS: &[Importer] = &[refused_binary::IMPORTER, source_file::IMPORTER, text_log::IMPORTER];
