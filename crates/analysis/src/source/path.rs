//! Compares the path of a file in a log with the path of a source file, from their ends.
//!
//! The two seldom agree in full. A log may give a bare name, a path relative to the build folder, or an absolute path
//! on another machine.

/// Judged: no project needs more folders than this to tell two of its files apart, and the limit bounds the work.
const MAX_COMPARED_FOLDERS: usize = 16;

#[derive(Clone, Debug, PartialEq, Eq)]
pub struct SplitPath<'a> {
    pub file_name: &'a str,
    /// The innermost folder comes first. `.` and `..` are resolved, or dropped at the start of the path.
    pub folders: Vec<&'a str>,
}

/// How well two paths agree. A greater value is a better match, and the fields count in their order.
#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub struct PathLikeness {
    /// The number of innermost folders that both paths have.
    shared_folders: usize,
    /// One path is the end of the other, so no folder speaks against the match.
    has_no_differing_folder: bool,
    has_exact_file_name: bool,
}

impl<'a> SplitPath<'a> {
    pub fn new(path: &'a str) -> Self {
        let mut segments = path.split(['/', '\\']);
        let file_name = segments.next_back().unwrap_or_default();
        let mut folders = Vec::new();
        for segment in segments {
            match segment {
                "" | "." => {}
                ".." => {
                    folders.pop();
                }
                folder => folders.push(folder),
            }
        }
        folders.reverse();
        folders.truncate(MAX_COMPARED_FOLDERS);
        Self { file_name, folders }
    }

    /// How well this path from a log matches that of a source file. `None` if the file names differ.
    pub fn likeness_to_source(&self, source: &SplitPath) -> Option<PathLikeness> {
        if !is_same_file_name(self.file_name, source.file_name) {
            return None;
        }
        let shared_folders = self.folders.iter().zip(&source.folders).take_while(|(one, other)| one == other).count();
        Some(PathLikeness {
            shared_folders,
            has_no_differing_folder: shared_folders == self.folders.len().min(source.folders.len()),
            has_exact_file_name: self.file_name == source.file_name,
        })
    }

    /// At most `count` folders, the innermost first.
    pub fn innermost_folders(&self, count: usize) -> &[&'a str] {
        &self.folders[..count.min(self.folders.len())]
    }

    /// The file name after at most `count` folders, such as "ocean/util.f90".
    pub fn with_folders(&self, count: usize) -> String {
        let segments = self.innermost_folders(count).iter().rev().chain([&self.file_name]);
        segments.copied().collect::<Vec<_>>().join("/")
    }
}

/// Case is ignored, since a preprocessor turns `.F90` into `.f90`. A source's name may also start with a number that
/// orders the files of a paste, as in `01-heat.f90`.
fn is_same_file_name(logged: &str, source: &str) -> bool {
    let Some(prefix_length) = source.len().checked_sub(logged.len()) else { return false };
    let Some((prefix, rest)) = source.split_at_checked(prefix_length) else { return false };
    rest.eq_ignore_ascii_case(logged) && !prefix.contains(char::is_alphabetic)
}

#[cfg(test)]
mod tests {
    use super::*;

    fn likeness(logged: &str, source: &str) -> Option<PathLikeness> {
        SplitPath::new(logged).likeness_to_source(&SplitPath::new(source))
    }

    #[test]
    fn folders_and_ordinals_are_no_part_of_a_name() {
        assert!(["src/heat.F90", "01-heat.f90", "heat.F90"].iter().all(|name| likeness("heat.F90", name).is_some()));
        assert!(["preheat.F90", "old_heat.F90", "t.F90"].iter().all(|name| likeness("heat.F90", name).is_none()));
    }

    #[test]
    fn a_path_that_shares_more_of_its_end_matches_better() {
        let sources = ["other/x.c", "x.c", "air/src/x.c", "src/x.c", "sea/src/x.c"];
        let matches = sources.map(|source| likeness("/home/sea/build/../src/./x.c", source));
        assert!(matches.is_sorted_by(|worse, better| worse < better), "{matches:?}");
    }
}
