//! A scratch folder to run `offlens` in, logs with known figures, and the project's fixtures.

use std::{
    fs,
    io::{Read, Write},
    path::{Path, PathBuf},
    process::{Command, Stdio},
};

use flate2::{Compression, read::MultiGzDecoder, write::GzEncoder};
use offlens_export::{csv, document, json, markdown, sarif, tables, text};
use offlens_model::{Options, Profile, Report};
use ruzstd::encoding::{CompressionLevel, compress_to_vec};
use serde_json::Value;

pub const ARRAY_BYTES: u64 = 64 << 20;

pub struct Shell(tempfile::TempDir);

#[derive(Debug, PartialEq)]
pub struct Ran {
    pub status: i32,
    pub out: String,
    pub err: String,
}

impl Shell {
    pub fn with(files: &[(&str, &str)]) -> Self {
        let shell = Self(tempfile::tempdir().unwrap());
        files.iter().for_each(|(name, text)| shell.write(name, text.as_bytes()));
        shell
    }

    pub fn path(&self, name: &str) -> PathBuf {
        self.0.path().join(name)
    }

    pub fn write(&self, name: &str, bytes: &[u8]) {
        fs::create_dir_all(self.path(name).parent().unwrap()).unwrap();
        fs::write(self.path(name), bytes).unwrap();
    }

    /// `line` is split at spaces.
    pub fn command(&self, line: &str) -> Command {
        let mut command = Command::new(env!("CARGO_BIN_EXE_offlens"));
        command.args(line.split(' ')).current_dir(self.0.path()).env_clear();
        command.stdin(Stdio::piped()).stdout(Stdio::piped()).stderr(Stdio::piped());
        command
    }

    pub fn pipe(&self, input: &[u8], line: &str) -> Ran {
        let mut child = self.command(line).spawn().unwrap();
        child.stdin.take().unwrap().write_all(input).unwrap();
        let output = child.wait_with_output().unwrap();
        let [out, err] = [output.stdout, output.stderr].map(|bytes| String::from_utf8(bytes).unwrap());
        Ran { status: output.status.code().unwrap(), out, err }
    }

    pub fn run(&self, line: &str) -> Ran {
        self.pipe(b"", line)
    }

    #[track_caller]
    pub fn out(&self, line: &str) -> String {
        let ran = self.run(line);
        assert_eq!((ran.status, &*ran.err), (0, ""), "{line}");
        ran.out
    }

    #[track_caller]
    pub fn json(&self, line: &str) -> Value {
        serde_json::from_str(&self.out(&format!("{line} --format json"))).unwrap()
    }

    #[track_caller]
    pub fn refuses(&self, line: &str, cause: &str) {
        let ran = self.run(line);
        assert!(ran.status == 2 && ran.out.is_empty() && ran.err.contains(cause), "{line}: {ran:?}");
    }
}

/// A Cray trace that uploads `array` at `line` for each of `steps` kernels, or with `fixed` only once.
pub fn trace(array: &str, line: u32, steps: u64, fixed: bool) -> String {
    let transfer = |line: u32, what: &str, up: u64| {
        format!(
            "ACC: Start transfer 1 items from heat.f90:{line}\nACC:       {what} '{array}' ({ARRAY_BYTES} bytes)\n\
             ACC: End transfer (to acc {up} bytes, to host 0 bytes)\n"
        )
    };
    let kernel =
        format!("ACC: Execute kernel step_$ck_L{line}_1 blocks:65536 threads:128 async(auto) from heat.f90:{line}\n");
    let [enter, leave] = [("allocate, copy to acc", ARRAY_BYTES), ("free", 0)]
        .map(|(what, up)| transfer(if fixed { line - 2 } else { line }, what, up));
    if fixed {
        let step = [transfer(line, "present", 0), kernel, transfer(line, "release present", 0)].concat();
        [enter, step.repeat(steps as usize), leave].concat()
    } else {
        [enter, kernel, leave].concat().repeat(steps as usize)
    }
}

pub fn wasteful() -> String {
    trace("field", 40, 20, false)
}

pub fn healthy() -> String {
    trace("field", 42, 20, true)
}

/// An nvprof summary of kernels, each with its milliseconds and launches.
pub fn summary(kernels: &[(&str, f64, u32)]) -> String {
    let all: f64 = kernels.iter().map(|kernel| kernel.1).sum();
    let rows = kernels.iter().enumerate().map(|(at, (name, time, calls))| {
        let (kind, share, mean) =
            (if at == 0 { "GPU activities:" } else { "" }, time / all * 100.0, time / f64::from(*calls));
        format!("{kind:>16} {share:7.2}% {time:7.2}ms {calls:9} {mean:7.3}ms {mean:7.3}ms {mean:7.3}ms  {name}\n")
    });
    "==7== Profiling result:\n            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n"
        .to_owned()
        + &rows.collect::<String>()
}

pub fn gzip(bytes: &[u8]) -> Vec<u8> {
    let mut encoder = GzEncoder::new(Vec::new(), Compression::fast());
    encoder.write_all(bytes).unwrap();
    encoder.finish().unwrap()
}

pub fn zstd(bytes: &[u8]) -> Vec<u8> {
    compress_to_vec(bytes, CompressionLevel::Fastest)
}

pub fn gunzip(bytes: &[u8]) -> String {
    let mut text = String::new();
    MultiGzDecoder::new(bytes).read_to_string(&mut text).unwrap();
    text
}

pub fn fixture_path(name: &str) -> PathBuf {
    Path::new(env!("CARGO_MANIFEST_DIR")).join("../../fixtures").join(name)
}

pub fn read(name: &str, log: &str) -> Profile {
    offlens_readers::read(name, log.as_bytes()).unwrap()
}

pub fn report(profile: &Profile) -> Report {
    offlens_analysis::analyze(profile, &Options::default()).unwrap()
}

/// The name and text of every fixture that holds a log.
pub fn fixtures() -> Vec<(String, String)> {
    let root = fixture_path("");
    let files = walkdir::WalkDir::new(&root).sort_by_file_name().into_iter().map(|entry| entry.unwrap().into_path());
    let logs: Vec<_> = files
        .filter_map(|path| Some((path.strip_prefix(&root).ok()?.to_str()?.to_owned(), fs::read_to_string(&path).ok()?)))
        .filter(|(name, log)| offlens_readers::read(name, log.as_bytes()).is_ok_and(|p| !p.sections.is_empty()))
        .collect();
    assert!(logs.len() >= offlens_readers::FORMATS.len().max(1));
    logs
}

/// A report in each format, with each of its tables.
pub fn every_export(report: &Report) -> String {
    let own = [tables::findings(report), tables::unread(report)];
    let mut exports: Vec<String> = report.views.tables.iter().chain(&own).map(csv::table).collect();
    exports.extend([
        text::write(&document::report(report), text::TerminalStyle { colour: false, width: 1000 }),
        json::report(report),
        markdown::report(report),
        sarif::report(report, &offlens_analysis::rule_pages()),
    ]);
    exports.join("\n")
}
