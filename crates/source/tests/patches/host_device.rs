//! Builds and runs programs on LLVM's host device, which has memory of its own and really copies.

use std::{
    fs,
    path::{Path, PathBuf},
    process::{self, Command},
    sync::atomic::{AtomicUsize, Ordering},
};

use crate::{SourceFile, translate};

const LIBRARIES: &str = "/usr/lib/llvm-22/lib";

/// A program that hangs is ended after this time.
const LONGEST_RUN: &str = "120s";

/// Flang's kernels call these, and the host device lacks them.
const KERNEL_ENTRY: &str = "int __kmpc_target_init(void *a, void *b) { return -1; } void __kmpc_target_deinit(void) {}";

#[derive(Clone, Copy, Debug, PartialEq)]
pub enum Language {
    C,
    Cpp,
    Fortran,
}

pub struct Build<'a> {
    pub language: Language,
    pub files: &'a [SourceFile],
    /// The files to compile, in their order, and any flags.
    pub arguments: &'a [String],
    /// Plain C that is linked with the program.
    pub support: &'a str,
}

pub struct Executable {
    folder: ScratchFolder,
}

pub struct Execution {
    pub status: Option<i32>,
    pub output: String,
    pub trace: String,
}

impl Build<'_> {
    /// Fails with the compiler's messages.
    pub fn compile(&self) -> Result<Executable, String> {
        if self.files.iter().any(|file| translate::has_openacc(&file.text)) {
            self.check_openacc()?;
        }
        let folder = ScratchFolder::new();
        for file in self.files {
            folder.write(&file.path, &translate::for_host_device(file));
        }
        let mut compiler = Command::new(match self.language {
            Language::C => "clang-22",
            Language::Cpp => "clang++-22",
            Language::Fortran => "flang-22",
        });
        compiler.args(["-w", "-fopenmp", "-fopenmp-version=52", "-fopenmp-targets=x86_64-pc-linux-gnu"]);
        compiler.args([format!("-L{LIBRARIES}"), format!("-Wl,-rpath,{LIBRARIES}")]);
        if self.language == Language::Fortran {
            folder.compile_plain_c("kernel_entry.c", KERNEL_ENTRY)?;
            compiler.args(["-cpp", "-Xoffload-linker", "kernel_entry.o"]);
        }
        if !self.support.is_empty() {
            folder.compile_plain_c("support.c", self.support)?;
            compiler.arg("support.o");
        }
        folder.call(compiler.args(self.arguments).arg("-lm"))?;
        Ok(Executable { folder })
    }

    /// LLVM sees only the translation, so GCC says whether the OpenACC itself is legal.
    fn check_openacc(&self) -> Result<(), String> {
        let folder = ScratchFolder::new();
        for file in self.files {
            folder.write(&file.path, &file.text);
        }
        let mut compiler = Command::new(match self.language {
            Language::C => "gcc",
            Language::Cpp => "g++",
            Language::Fortran => "gfortran",
        });
        folder.call(compiler.args(["-w", "-fopenacc", "-fsyntax-only"]).args(self.arguments))
    }
}

impl Executable {
    pub fn run(&self, arguments: &[u32]) -> Execution {
        let output = Command::new("timeout")
            .args([LONGEST_RUN, "./a.out"])
            .current_dir(&self.folder.0)
            .args(arguments.iter().map(u32::to_string))
            .envs([("OMP_TARGET_OFFLOAD", "MANDATORY"), ("OMP_NUM_THREADS", "1"), ("LIBOMPTARGET_INFO", "32")])
            // Fresh device memory must hold garbage. Either allocator's cache would hand back the old values.
            .envs([("MALLOC_PERTURB_", "165"), ("LIBOMPTARGET_MEMORY_MANAGER_THRESHOLD", "0")])
            .env("GLIBC_TUNABLES", "glibc.malloc.tcache_count=0")
            .output()
            .unwrap();
        Execution {
            status: output.status.code(),
            output: String::from_utf8_lossy(&output.stdout).into(),
            trace: String::from_utf8_lossy(&output.stderr).into(),
        }
    }
}

pub fn bytes_moved(trace: &str) -> u64 {
    let mut total = 0;
    for line in trace.lines().filter(|line| line.contains("Copying data from")) {
        let (_, rest) = line.split_once("Size=").unwrap();
        total += rest.split(',').next().unwrap().parse::<u64>().unwrap();
    }
    total
}

struct ScratchFolder(PathBuf);

impl ScratchFolder {
    fn new() -> Self {
        static COUNT: AtomicUsize = AtomicUsize::new(0);
        let name = format!("patches-{}-{}", process::id(), COUNT.fetch_add(1, Ordering::Relaxed));
        let path = Path::new(env!("CARGO_TARGET_TMPDIR")).join(name);
        fs::create_dir_all(&path).unwrap();
        Self(path)
    }

    fn write(&self, name: &str, text: &str) {
        fs::write(self.0.join(name), text).unwrap();
    }

    fn compile_plain_c(&self, name: &str, text: &str) -> Result<(), String> {
        self.write(name, text);
        self.call(Command::new("gcc").args(["-c", "-fPIC", name]))
    }

    fn call(&self, compiler: &mut Command) -> Result<(), String> {
        let output = match compiler.current_dir(&self.0).output() {
            Ok(output) => output,
            Err(error) => panic!("{:?} is needed, and ./dev test installs it: {error}", compiler.get_program()),
        };
        if output.status.success() {
            return Ok(());
        }
        let messages = String::from_utf8_lossy(&output.stderr);
        let errors: Vec<_> = messages.lines().filter(|line| line.to_lowercase().contains("error")).take(3).collect();
        Err(format!("does not build: {}", errors.join(" / ")))
    }
}

impl Drop for ScratchFolder {
    fn drop(&mut self) {
        fs::remove_dir_all(&self.0).ok();
    }
}
