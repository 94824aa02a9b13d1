//! Writes small logs.

use std::fmt::Write;

pub const MB: u64 = 1_000_000;
pub const MAP_IN: &str = "allocate, copy to acc";
pub const MAP_OUT: &str = "copy to host, free";
pub const UP: &str = "copy to acc";
pub const DOWN: &str = "copy to host";

/// A Cray trace of `solver.f90`.
pub struct Trace(pub String);

impl Trace {
    pub fn new() -> Self {
        Self("ACC: Initialize CUDA\nACC: Get Device 0\nACC: Create Context\nACC: Set Thread Context\n".into())
    }

    pub fn moves(&mut self, line: u32, action: &str, array: &str, bytes: u64) -> &mut Self {
        let [up, down] = [UP, DOWN].map(|way| if action.contains(way) { bytes } else { 0 });
        self.0 += &format!(
            "ACC: Start transfer 1 items from solver.f90:{line}\nACC:       {action} '{array}(:)' ({bytes} bytes)\n\
             ACC: End transfer (to acc {up} bytes, to host {down} bytes)\n"
        );
        self
    }

    pub fn launches(&mut self, line: u32, blocks: u64, threads: u64) -> &mut Self {
        let kernel = format!("solver_$ck_L{line}_1 blocks:{blocks} threads:{threads}");
        writeln!(self.0, "ACC: Execute kernel {kernel} async(auto) from solver.f90:{line}").unwrap();
        self
    }

    pub fn kernel(&mut self, line: u32) -> &mut Self {
        self.launches(line, 8000, 128)
    }

    pub fn repeat(&mut self, times: u32, step: impl Fn(&mut Self) -> &mut Self) -> &mut Self {
        (0..times).fold(self, |trace, _| step(trace))
    }

    /// `u` stays on the device while `step` runs.
    pub fn resident(steps: u32, bytes: u64, step: impl Fn(&mut Self) -> &mut Self) -> String {
        Self::new().moves(5, MAP_IN, "u", bytes).repeat(steps, step).moves(90, MAP_OUT, "u", bytes).0.clone()
    }
}

/// A row of a profiler's summary. The times are seconds.
#[derive(Clone, Copy)]
pub struct SummaryRow<'a> {
    pub name: &'a str,
    pub calls: u64,
    pub mean: f64,
    pub longest: f64,
}

pub const UPLOAD: &str = "[CUDA memcpy HtoD]";
pub const DOWNLOAD: &str = "[CUDA memcpy DtoH]";

/// A row whose calls all take the same time.
pub fn even(name: &str, calls: u64, mean: f64) -> SummaryRow<'_> {
    SummaryRow { name, calls, mean, longest: mean }
}

pub fn nvprof(pid: u32, device: &[SummaryRow], api: &[SummaryRow]) -> String {
    let mut log = format!("=={pid}== Profiling application: ./solver\n=={pid}== Profiling result:\n");
    log += "            Type  Time(%)      Time     Calls       Avg       Min       Max  Name\n";
    for (heading, rows) in [("GPU activities:", device), ("API calls:", api)] {
        let all: f64 = rows.iter().map(|row| row.calls as f64 * row.mean).sum();
        for (index, &SummaryRow { name, calls, mean, longest }) in rows.iter().enumerate() {
            let total = calls as f64 * mean;
            let least = if calls > 1 { (total - longest) / (calls - 1) as f64 } else { mean };
            let [sum, mean, least, longest] = [total, mean, least, longest].map(|time| format!("{:.3}us", time * 1e6));
            let (heading, share) = (if index == 0 { heading } else { "" }, 100.0 * total / all);
            writeln!(log, "{heading:>16}  {share:6.2}%  {sum}  {calls:8}  {mean}  {least}  {longest}  {name}").unwrap();
        }
    }
    log
}

/// A copy of 128 MiB.
#[derive(Clone, Copy)]
pub struct TracedCopy<'a> {
    pub name: &'a str,
    pub memory: &'a str,
    pub gigabytes_per_second: f64,
}

pub fn upload(memory: &str, gigabytes_per_second: f64) -> TracedCopy<'_> {
    TracedCopy { name: UPLOAD, memory, gigabytes_per_second }
}

pub fn download(memory: &str, gigabytes_per_second: f64) -> TracedCopy<'_> {
    TracedCopy { name: DOWNLOAD, memory, gigabytes_per_second }
}

/// An nvprof trace of one kernel, and of copies that follow one another from 1 s on.
pub fn timed_copies(copies: &[TracedCopy], kernel_start: f64, kernel_seconds: f64) -> String {
    let mut log = String::from(
        "==7== Profiling application: ./solver\n==7== Profiling result:\n\
         \"Start\",\"Duration\",\"Grid X\",\"Grid Y\",\"Grid Z\",\"Block X\",\"Block Y\",\"Block Z\",\"Size\",\
         \"SrcMemType\",\"DstMemType\",\"Device\",\"Context\",\"Stream\",\"Name\"\ns,s,,,,,,,MB,,,,,,\n",
    );
    let device = "\"Tesla V100-PCIE-32GB (0)\",\"1\"";
    writeln!(log, "{kernel_start},{kernel_seconds},8000,1,1,128,1,1,,,,{device},\"8\",\"step(double*)\"").unwrap();
    let mut start = 1.0;
    for &TracedCopy { name, memory, gigabytes_per_second } in copies {
        let seconds = 0.134_217_728 / gigabytes_per_second;
        let (from, to) = if name == UPLOAD { (memory, "Device") } else { ("Device", memory) };
        writeln!(log, "{start},{seconds},,,,,,,128.0,\"{from}\",\"{to}\",{device},\"7\",\"{name}\"").unwrap();
        start += seconds;
    }
    log
}

/// A row of MAQAO's table of loops. The coverage, the vectorisation and the width are in percent.
#[derive(Clone, Copy)]
pub struct LoopRow {
    pub coverage: f64,
    pub vectorised: f64,
    pub width: f64,
    pub speedup: f64,
    pub imbalance: f64,
}

pub fn maqao(sampled_seconds: f64, threads: u32, loops: &[LoopRow]) -> String {
    let mut log = String::from(
        "Loop id\tSource Location\tSource Function\tLevel\tExclusive Coverage run_0 (%)\t\
         Max Exclusive Time Over Threads run_0 (s)\tExclusive Time w.r.t. Wall Time run_0 (s)\tNb Threads run_0\t\
         Vectorization Ratio (%)\tVector Length Use (%)\tSpeedup If Fully Vectorized\t\
         Speedup If Perfect Load Balancing run_0\n",
    );
    for (id, &LoopRow { coverage, vectorised, width, speedup, imbalance }) in (1..).zip(loops) {
        let seconds = sampled_seconds * coverage / 100.0;
        let times = format!("{coverage}\t{:.2}\t{seconds:.2}\t{threads}", seconds * imbalance);
        let place = format!("app - flow.f90:{id}0-{id}9\tflow\tInnermost");
        writeln!(log, "{id}\t{place}\t{times}\t{vectorised}\t{width}\t{speedup}\t{imbalance}").unwrap();
    }
    log
}
