//! Builds many programs as one, because starting the compiler takes longer than compiling a small program.

use crate::{
    SourceFile,
    host_device::{Build, Language, bytes_moved},
};

/// The size, the number of steps and the mode. The first input has the most steps.
pub const INPUTS: [&str; 6] = ["200 13 1", "9 6 0", "11 5 2", "8 2 1", "7 1 0", "8 0 2"];

/// After one traced run, the driver runs each input with two kinds of garbage in fresh memory.
const RUNS_PER_INPUT: usize = 2;

pub struct Behaviour {
    /// For each input. `None` where the program fails, or its output depends on garbage.
    pub outputs: Vec<Option<String>>,
    /// With the first input, unless the traced run fails.
    pub bytes: Option<u64>,
}

/// Each text is a whole program. Apart from `main`, no two have a global name in common.
pub fn run_all(language: Language, texts: &[&str]) -> Vec<Result<Behaviour, String>> {
    if texts.is_empty() {
        return Vec::new();
    }
    match run_together(language, texts) {
        Ok(behaviours) => behaviours.into_iter().map(Ok).collect(),
        Err(message) if texts.len() == 1 => vec![Err(message)],
        Err(_) => texts.chunks(texts.len().div_ceil(2)).flat_map(|half| run_all(language, half)).collect(),
    }
}

pub fn file_name(language: Language) -> &'static str {
    match language {
        Language::C => "main.c",
        Language::Cpp => "main.cpp",
        Language::Fortran => "main.f90",
    }
}

fn run_together(language: Language, texts: &[&str]) -> Result<Vec<Behaviour>, String> {
    let names: Vec<_> = (0..texts.len()).map(|index| format!("program_{index}")).collect();
    let text = texts.iter().zip(&names).map(|(text, name)| rename_main(language, text, name)).collect();
    let file = SourceFile { path: file_name(language).into(), text };
    let support = format!(
        "void {}(void);\nvoid (*programs[])(void) = {{{}, 0}};\nconst char *inputs[] = {{\"{}\\n\", 0}};\n{}",
        names.join("(void), "),
        names.join(", "),
        INPUTS.join("\\n\", \""),
        include_str!("driver.c"),
    );
    let build = Build { language, arguments: &[file_name(language).into()], files: &[file], support: &support };
    let execution = build.compile()?.run(&[]);
    assert_eq!(execution.status, Some(0), "{}", execution.trace);

    let runs_per_program = 1 + INPUTS.len() * RUNS_PER_INPUT;
    let outputs: Vec<_> = execution.output.split_terminator("<end of run>").collect();
    let traces = execution.trace.split_terminator("<end of run>").step_by(runs_per_program);
    assert_eq!(outputs.len(), texts.len() * runs_per_program);
    let behaviour = |(outputs, trace): (&[&str], &str)| Behaviour {
        outputs: outputs[1..].chunks(RUNS_PER_INPUT).map(agreed_output).collect(),
        bytes: (!outputs[0].contains("<failed>")).then(|| bytes_moved(trace)),
    };
    Ok(outputs.chunks(runs_per_program).zip(traces).map(behaviour).collect())
}

fn agreed_output(runs: &[&str]) -> Option<String> {
    let is_sound = runs[0] == runs[1] && !runs[0].is_empty() && !runs[0].contains("<failed>");
    is_sound.then(|| runs[0].into())
}

fn rename_main(language: Language, text: &str, name: &str) -> String {
    match language {
        Language::C => text.replace("int main(", &format!("int {name}(")),
        Language::Cpp => text.replace("int main(", &format!("extern \"C\" int {name}(")),
        Language::Fortran => {
            text.replace("end program", "end").replace("program main", &format!("subroutine {name}() bind(c)"))
        }
    }
}
