//! What the user knows of the program and its source does not say: the values of its sizes, and its macros.

use std::rc::Rc;

use offlens_model::{MacroDefinition, Options, Prose, SizeSymbol, code};
use yew::{Callback, Html, Properties, component, html};

use super::typed_input::TypedInput;
use crate::{
    state::{AppAction, OpenAnalysis, OptionsEdit},
    ui::typed_number,
};

/// Up to here, a typed number is read exactly.
const LARGEST_SIZE: f64 = (1_u64 << f64::MANTISSA_DIGITS) as f64;

#[derive(Properties, PartialEq)]
pub struct ProgramFieldsProps {
    pub analysis: OpenAnalysis,
    /// Those of the report on the screen.
    pub options: Rc<Options>,
}

#[component]
pub fn ProgramFields(ProgramFieldsProps { analysis, options }: &ProgramFieldsProps) -> Html {
    if !analysis.has_program {
        return Html::default();
    }
    let symbols = &analysis.report.size_symbols;
    html! {
        <section class="program-fields">
            <h2>{"The program"}</h2>
            if symbols.iter().any(|symbol| symbol.value.is_none()) {
                <p class="muted">{"Type the values that these variables have in your run. offlens then estimates bytes and seconds."}</p>
            }
            if !symbols.is_empty() {
                <div class="sizes">
                    for symbol in symbols {
                        {size_field(symbol)}
                    }
                </div>
            }
            {macro_field(&options.defines)}
        </section>
    }
}

fn size_field(symbol: &SizeSymbol) -> Html {
    let name = symbol.name.clone();
    let read = Callback::from(move |typed: String| {
        Ok(AppAction::EditOptions(OptionsEdit::SetSize(name.clone(), read_size(&name, &typed)?)))
    });
    let text = symbol.value.map(|value| value.to_string()).unwrap_or_default();
    html! {
        <label key={&*symbol.name} class="field size">
            <code>{&*symbol.name}</code>
            <TypedInput {text} {read} inputmode="numeric" />
        </label>
    }
}

/// An empty field takes the size back.
fn read_size(name: &str, text: &str) -> Result<Option<u64>, Prose> {
    if text.trim().is_empty() {
        return Ok(None);
    }
    match typed_number(text) {
        Some(size) if size.fract() == 0.0 && (0.0..=LARGEST_SIZE).contains(&size) => Ok(Some(size as u64)),
        _ => Err(format!("{} needs a whole number, such as `4096` or `1e6`. You typed {}.", code(name), code(text))),
    }
}

fn macro_field(defines: &[MacroDefinition]) -> Html {
    let read = Callback::from(|typed: String| Ok(AppAction::EditOptions(OptionsEdit::SetMacros(read_macros(&typed)?))));
    html! {
        <label class="field macros">
            <span>{"Macros"}</span>
            <TypedInput text={write_macros(defines)} {read} placeholder="such as -DUSE_GPU -DN=512" />
        </label>
    }
}

/// Reads words as a shell does. The `-D` before each may be left out.
fn read_macros(text: &str) -> Result<Vec<MacroDefinition>, Prose> {
    let words = shlex::split(text).ok_or_else(|| format!("A closing quotation mark is missing in {}.", code(text)))?;
    let mut defines = Vec::new();
    for word in words.iter().filter(|word| *word != "-D") {
        let Some(define) = MacroDefinition::parse(word.strip_prefix("-D").unwrap_or(word)) else {
            return Err(format!("{} is not a macro. Write each one as `-DNAME` or `-DNAME=VALUE`.", code(word)));
        };
        defines.push(define);
    }
    Ok(defines)
}

fn write_macros(defines: &[MacroDefinition]) -> String {
    let write = |MacroDefinition { name, value }: &MacroDefinition| {
        format!("-D{name}={}", shlex::try_quote(value).unwrap_or_default())
    };
    defines.iter().map(write).collect::<Vec<_>>().join(" ")
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_size_is_a_whole_number() {
        assert_eq!(read_size("n", " 1e6 "), Ok(Some(1_000_000)));
        assert_eq!(read_size("n", "0"), Ok(Some(0)));
        assert_eq!(read_size("n", ""), Ok(None));
        for text in ["2.5", "-1", "1e30", "4,096", "n"] {
            assert!(read_size("n", text).is_err(), "{text}");
        }
    }

    #[test]
    fn macros_are_read_as_a_compiler_takes_them_and_written_back() {
        let defines = read_macros(r#"-DGPU -D N=512 EMPTY= -DREAL="long double""#).unwrap();
        let written = write_macros(&defines);
        assert_eq!(written, "-DGPU=1 -DN=512 -DEMPTY='' -DREAL='long double'");
        assert_eq!(read_macros(&written), Ok(defines));
    }

    #[test]
    fn other_flags_and_open_quotations_are_refused() {
        for text in ["-O2", "-DN=3 main.c", "-DA='b", "-D3D"] {
            assert!(read_macros(text).is_err(), "{text}");
        }
    }
}
