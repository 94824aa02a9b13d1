//! Tells which language a file is written in.

use crate::{Input, program::Syntax};

/// By the extension, as compilers do. A header or a file without a known extension is told by its text.
pub fn of_input(input: &Input) -> Syntax {
    let name = input.path.rsplit(['/', '\\']).next().unwrap_or_default();
    let extension = name.rsplit_once('.').map_or("", |(_, extension)| extension);
    match extension.to_ascii_lowercase().as_str() {
        "c" if extension == "c" => Syntax::C,
        "c" | "cc" | "cpp" | "cxx" | "c++" | "cu" | "hip" | "hh" | "hpp" | "hxx" | "cuh" => Syntax::Cpp,
        "f" | "f77" | "for" | "ftn" | "fpp" if shows_free_form(input.bytes) => Syntax::FreeFortran,
        "f" | "f77" | "for" | "ftn" | "fpp" => Syntax::FixedFortran,
        "f90" | "f95" | "f03" | "f08" | "f18" | "fypp" | "cuf" => Syntax::FreeFortran,
        _ => of_text(&String::from_utf8_lossy(input.bytes)),
    }
}

/// Many projects keep free form in `.F` files, and tell the compiler with a flag.
fn shows_free_form(bytes: &[u8]) -> bool {
    let (mut is_continued, mut is_in_macro) = (false, false);
    for line in bytes.strip_prefix("\u{feff}".as_bytes()).unwrap_or(bytes).split(|&byte| byte == b'\n') {
        let is_for_preprocessor = is_in_macro || line.trim_ascii_start().starts_with(b"#");
        is_in_macro = is_for_preprocessor && line.trim_ascii_end().ends_with(b"\\");
        let code = line.split(|&byte| byte == b'!').next().unwrap_or_default().trim_ascii_end();
        if is_for_preprocessor || matches!(code, [] | [b'c' | b'C' | b'd' | b'D' | b'*', ..]) {
            continue;
        }
        let has_word_as_label = code.iter().take(5).take_while(|&&byte| byte != b'\t').any(u8::is_ascii_alphabetic);
        if has_word_as_label || (is_continued && code.get(5) == Some(&b' ')) {
            return true;
        }
        is_continued = code.ends_with(b"&") && code.len() > 6;
    }
    false
}

fn of_text(text: &str) -> Syntax {
    const FORTRAN_STARTS: [&str; 10] =
        ["!$", "end ", "enddo", "integer", "real(", "real*", "real ::", "common", "parameter", "implicit "];
    const CPP_STARTS: [&str; 6] = ["class ", "namespace ", "template", "using ", "public:", "private:"];
    let lines = || text.lines().map(str::trim);
    let starts_with_any = |line: &str, starts: &[&str]| {
        starts.iter().any(|start| line.get(..start.len()).is_some_and(|own| own.eq_ignore_ascii_case(start)))
    };
    let c_lines = lines().filter(|line| line.ends_with([';', '{', '}'])).count();
    if lines().filter(|line| starts_with_any(line, &FORTRAN_STARTS)).count() <= c_lines {
        let is_cpp = text.contains("::") || lines().any(|line| starts_with_any(line, &CPP_STARTS));
        return if is_cpp { Syntax::Cpp } else { Syntax::C };
    }
    // In fixed form only a label, a comment or a preprocessor line starts before the sixth column.
    let fits_fixed_form = |line: &str| {
        line.starts_with(['c', 'C', '*', '!', '#', '\t'])
            || line.bytes().take(5).all(|byte| b" 0123456789".contains(&byte))
    };
    let is_fixed = text.lines().all(fits_fixed_form) && !lines().any(|line| line.ends_with('&'));
    if is_fixed { Syntax::FixedFortran } else { Syntax::FreeFortran }
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn the_extension_decides_and_else_the_text() {
        let syntax = |path, text: &str| of_input(&Input { path, bytes: text.as_bytes() });
        assert_eq!(["a.c", "a.C", "v1.f/a.cc"].map(|path| syntax(path, "")), [Syntax::C, Syntax::Cpp, Syntax::Cpp]);
        assert_eq!(["a.F", "a.F90"].map(|path| syntax(path, "")), [Syntax::FixedFortran, Syntax::FreeFortran]);
        assert_eq!(syntax("a.F", "module grid\nend module\n"), Syntax::FreeFortran);
        assert_eq!(syntax("a.F", "      x = 1 + &\n        2\n"), Syntax::FreeFortran);
        assert_eq!(syntax("a.F", "Comment\n      x = 1 + &\n     &  2\n"), Syntax::FixedFortran);
        assert_eq!(syntax("grid.h", "struct Grid {\n  int n;\n};\n"), Syntax::C);
        assert_eq!(syntax("grid.h", "class Grid {\n  int n;\n};\n"), Syntax::Cpp);
        assert_eq!(syntax("sizes.h", "      integer n\n      common /sizes/ n\n"), Syntax::FixedFortran);
        assert_eq!(syntax("pasted", "program heat\n  integer :: n\nend program\n"), Syntax::FreeFortran);
    }
}
