//! The one table of source files' extensions.

use crate::Language;

const FORTRAN_EXTENSIONS: &[&str] =
    &["f", "f77", "f90", "f95", "f03", "f08", "f18", "for", "ftn", "fpp", "fypp", "cuf"];
const C_EXTENSIONS: &[&str] = &["c", "cc", "cpp", "cxx", "c++", "h", "hh", "hpp", "hxx", "cu", "cuh", "hip"];
/// Files that others include. The extension does not say which language they are in.
const INCLUDED_EXTENSIONS: &[&str] =
    &["inc", "inl", "tpp", "ipp", "tcc", "txx", "icc", "def", "fi", "fh", "h90", "i90"];

impl Language {
    pub fn name(self) -> &'static str {
        match self {
            Self::Fortran => "Fortran",
            Self::C => "C",
        }
    }

    /// The language of a source file, by the extension of its path in any case. `None` for any other file.
    pub fn of_file(path: &str) -> Option<Self> {
        if has_extension_among(path, FORTRAN_EXTENSIONS) {
            Some(Self::Fortran)
        } else if has_extension_among(path, C_EXTENSIONS) {
            Some(Self::C)
        } else {
            None
        }
    }

    /// Whether the path is that of a source file, or of a piece that source files include.
    pub fn is_source_path(path: &str) -> bool {
        Self::of_file(path).is_some() || has_extension_among(path, INCLUDED_EXTENSIONS)
    }
}

fn has_extension_among(path: &str, extensions: &[&str]) -> bool {
    let Some((_, extension)) = path.rsplit_once('.') else { return false };
    extensions.iter().any(|known| known.eq_ignore_ascii_case(extension))
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn only_the_last_extension_counts_and_its_case_does_not() {
        assert_eq!(Language::of_file("src/heat.F90"), Some(Language::Fortran));
        assert_eq!(Language::of_file("v1.f/kernels.cuh"), Some(Language::C));
        assert_eq!(["heat.f90.log", "stats.csv", "c", "v1.c/Makefile"].map(Language::of_file), [None; 4]);
    }
}
