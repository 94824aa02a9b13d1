//! Spoils the programs of `fixtures/patches` in small ways. Seeded, so it repeats.
//!
//! `PROPTEST_CASES` and `PROPTEST_RNG_SEED` give a longer or another run.

use std::{env, fs, path::Path};

use proptest::{
    prelude::{Just, Strategy, any, prop, prop_oneof},
    sample::Index,
    test_runner::{Config, RngSeed, TestRunner},
};

use crate::{SourceFile, examine_soundly};

const CASES: u32 = 400;
/// Pieces that change how the rest is read, and numbers at the edges of their types.
const PIECES: &[&str] = &[
    "(",
    ")",
    "{",
    "}",
    "[",
    "]",
    "<",
    ">",
    ",",
    ";",
    ":",
    "::",
    "*",
    "&",
    "%",
    "=",
    "=>",
    "'",
    "\"",
    "/*",
    "\\\n",
    "&\n",
    "\r",
    "\t",
    "\0",
    "\u{feff}",
    "é",
    "0",
    "-1",
    "/0",
    "2147483648",
    "9223372036854775807",
    "99999999999999999999",
    "(-9223372036854775807-1)",
    "\n#if X\n",
    "\n#else\n",
    "\n#endif\n",
    "\n#define n n+1\n",
    "\n#define i(x) x##x\n",
    "\n#pragma omp target\n",
    "\n#pragma acc data copy(\n",
    "_Pragma(\"omp target\")",
    "\n!$acc kernels\n",
    "\n!$omp end target\n",
    "\ncontains\n",
    "\nend\n",
    "\ngoto 10\n",
    "\n10 continue\n",
    "\nreturn;\n",
    "\nbreak;\n",
    "\nexit\n",
];

#[derive(Clone, Copy, Debug)]
enum Grain {
    Word,
    Line,
}

#[derive(Clone, Debug)]
enum Mutation {
    Remove,
    /// Puts another word or line of the file before this one, or in its place.
    Copy {
        from: Index,
        replaces: bool,
    },
    /// Puts a line of any program before this one.
    Borrow {
        file: Index,
        from: Index,
    },
    Insert(&'static str),
    ReplaceWithByte(u8),
    CutOff,
}

fn mutation() -> impl Strategy<Value = (Index, Grain, Index, Mutation)> {
    let what = prop_oneof![
        4 => Just(Mutation::Remove),
        12 => any::<(Index, bool)>().prop_map(|(from, replaces)| Mutation::Copy { from, replaces }),
        4 => any::<(Index, Index)>().prop_map(|(file, from)| Mutation::Borrow { file, from }),
        6 => prop::sample::select(PIECES).prop_map(Mutation::Insert),
        1 => any::<u8>().prop_map(Mutation::ReplaceWithByte),
        1 => Just(Mutation::CutOff),
    ];
    (any::<Index>(), prop_oneof![Just(Grain::Word), Just(Grain::Line)], any::<Index>(), what)
}

fn split(bytes: &[u8], grain: Grain) -> Vec<&[u8]> {
    let is_in_word = |byte: &u8| byte.is_ascii_alphanumeric() || *byte == b'_';
    match grain {
        Grain::Word => bytes.chunk_by(|a, b| (is_in_word(a) && is_in_word(b)) || *b == b' ').collect(),
        Grain::Line => bytes.split_inclusive(|byte| *byte == b'\n').collect(),
    }
}

fn mutated(bytes: &[u8], grain: Grain, at: Index, mutation: &Mutation, others: &[&SourceFile]) -> Vec<u8> {
    let mut parts = split(bytes, grain);
    if parts.is_empty() {
        return Vec::new();
    }
    let at = at.index(parts.len());
    match mutation {
        Mutation::Remove => drop(parts.remove(at)),
        Mutation::Copy { from, replaces: true } => parts[at] = *from.get(&parts),
        Mutation::Copy { from, replaces: false } => parts.insert(at, *from.get(&parts)),
        Mutation::Borrow { file, from } => parts.insert(at, *from.get(&split(&file.get(others).bytes, grain))),
        Mutation::Insert(piece) => parts.insert(at, piece.as_bytes()),
        Mutation::ReplaceWithByte(byte) => parts[at] = std::slice::from_ref(byte),
        Mutation::CutOff => parts.truncate(at),
    }
    parts.concat()
}

fn programs() -> Vec<(String, Vec<SourceFile>)> {
    let names = |folder: &Path| {
        let mut names: Vec<String> =
            fs::read_dir(folder).unwrap().map(|entry| entry.unwrap().file_name().into_string().unwrap()).collect();
        names.sort();
        names
    };
    let root = Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures/patches");
    let program = |name: String| {
        let folder = root.join(&name);
        let paths = names(&folder).into_iter().filter(|path| !path.ends_with(".json"));
        (name, paths.map(|path| SourceFile { bytes: fs::read(folder.join(&path)).unwrap(), path }).collect())
    };
    names(&root).into_iter().filter(|name| root.join(name).is_dir()).map(program).collect()
}

#[test]
fn spoilt_programs_are_examined() {
    let programs = programs();
    let all_files: Vec<&SourceFile> = programs.iter().flat_map(|program| &program.1).collect();
    let mut config = Config { failure_persistence: None, ..Config::default() };
    if env::var_os("PROPTEST_CASES").is_none() {
        config.cases = CASES;
    }
    if config.rng_seed == RngSeed::Random {
        config.rng_seed = RngSeed::Fixed(1);
    }
    let spoil = |(program, mutations): &(Index, Vec<(Index, Grain, Index, Mutation)>)| {
        let (name, mut files) = program.get(&programs).clone();
        for (file, grain, at, mutation) in mutations {
            let file = file.get_mut(&mut files);
            file.bytes = mutated(&file.bytes, *grain, *at, mutation, &all_files);
        }
        (name, files)
    };
    let outcome = TestRunner::new(config).run(&(any::<Index>(), prop::collection::vec(mutation(), 1..6)), |case| {
        let (name, files) = spoil(&case);
        examine_soundly(&name, &files);
        Ok(())
    });
    if let Err(proptest::test_runner::TestError::Fail(reason, case)) = &outcome {
        for file in spoil(case).1 {
            println!("==> {} <==\n{}", file.path, String::from_utf8_lossy(&file.bytes));
        }
        panic!("{reason}");
    }
    outcome.unwrap();
}
