//! What the readers of compiler feedback and source text put into the model.

use offlens_model::{CompiledKernel, DataClause, Language, Profile, Remark, RemarkKind, SourceFile, Statement};

fn read(text: &str) -> Profile {
    offlens_readers::read("log", text.as_bytes()).unwrap()
}

fn fixture(name: &str) -> String {
    std::fs::read_to_string(format!("{}/../../fixtures/logs/{name}", env!("CARGO_MANIFEST_DIR"))).unwrap()
}

/// Each kernel as its place, whether it is serial, and its loops with their schedules.
fn kernels(text: &str) -> Vec<String> {
    let describe = |kernel: &CompiledKernel| {
        let loops: String = kernel.loops.iter().map(|each| format!("; {} {}", each.line, each.schedule)).collect();
        format!("{}{}{loops}", kernel.location, if kernel.serial { " serial" } else { "" })
    };
    read(text).sections[0].compiler.kernels.iter().map(describe).collect()
}

/// The obstacles and data clauses, each with its line and variables.
fn remarks(text: &str) -> Vec<String> {
    let describe = |remark: &Remark| {
        let what = match remark.kind {
            RemarkKind::Obstacle(obstacle) => format!("{obstacle:?}"),
            RemarkKind::Data(DataClause { to_device, to_host, implicit, interior, .. }) => {
                let flags = [(to_device, "in"), (to_host, "out"), (implicit, "implicit"), (interior > 0, "interior")];
                flags.iter().filter_map(|(set, flag)| set.then_some(*flag)).collect::<Vec<_>>().join("+")
            }
            _ => return None,
        };
        Some(format!("{} {what} {:?}", remark.location.line, remark.variables).replace('"', ""))
    };
    read(text).sections[0].compiler.remarks.iter().filter_map(describe).collect()
}

#[test]
fn a_kernel_whose_loops_are_all_sequential_is_serial() {
    let log = fixture("nvhpc/minfo-with-source.txt");
    let flush_left: String = log.lines().map(|line| format!("{}\n", line.trim())).collect();
    for text in [&log, &flush_left, &log.repeat(2)] {
        assert_eq!(
            kernels(text),
            ["prefix.f90:8; 8 gang, vector(128) collapse(2)", "prefix.f90:11 serial; 11 seq; 12 seq"]
        );
        let expected = [
            "7 out+implicit [a]",
            "10 in+implicit+interior [a, work]",
            "11 NeedsPrivate [work]",
            "12 ScalarDependence [carry]",
        ];
        assert_eq!(remarks(text), expected);
    }
}

#[test]
fn old_releases_announce_their_kernels_and_count_registers() {
    let log = fixture("nvhpc/minfo-2013.txt");
    assert_eq!(kernels(&log), ["line 35; 35 gang, vector(64)", "line 44 serial"]);
    assert_eq!(remarks(&log), ["31 in+out+interior [grid]", "33 Aliasing [src, dst]", "44 LiveOut []"]);
    let CompiledKernel { registers, local_bytes, .. } = read(&log).sections[0].compiler.kernels[0];
    assert_eq!((registers, local_bytes), (Some(27), Some(16)));
}

#[test]
fn device_routines_and_the_hosts_fallback_are_no_kernels() {
    let log = fixture("nvhpc/minfo-openmp-and-routines.txt");
    assert_eq!(kernels(&log), ["pairs.h:40; 40 teams; 42 sequentially"]);
    assert_eq!(remarks(&log), ["40 in+out [speed, mass]"]);
    assert_eq!(read(&log).sections[0].compiler.remarks.last().unwrap().location.to_string(), "forces.cpp:71");
}

#[test]
fn cray_messages_give_regions_and_their_loops() {
    let log = fixture("cray/messages.txt");
    let levels =
        |kernel: &CompiledKernel| (kernel.location.line, kernel.loops[0].across_blocks, kernel.loops[0].across_threads);
    assert_eq!(
        read(&log).sections[0].compiler.kernels.iter().map(levels).collect::<Vec<_>>(),
        [(24, true, true), (51, false, true)]
    );
    assert_eq!(remarks(&log), ["24 in [depth]", "24 in+out [height]"]);
}

#[test]
fn pasted_source_runs_from_its_first_comment_to_its_last_statement() {
    let Profile { sources, inputs, .. } = read(&fixture("nvhpc/minfo-with-source.txt"));
    let [SourceFile { first, lines, language, .. }] = &sources[..] else { panic!("{sources:?}") };
    assert_eq!((first.number, lines.len(), *language), (2, 17, Some(Language::Fortran)));
    let of_kind = |kind| (1..).zip(lines).filter(|(_, line)| line.kind == kind).map(|(at, _)| at).collect::<Vec<u32>>();
    assert_eq!(
        [Statement::Loop, Statement::Directive, Statement::EndDirective].map(of_kind),
        [vec![8, 11, 12], vec![7, 10], vec![9, 16]]
    );
    let unread: Vec<_> =
        inputs[0].not_understood.iter().map(|stretch| (stretch.first.at.number, stretch.lines)).collect();
    assert_eq!(unread, [(1, 1), (31, 3)]);
}

#[test]
fn a_source_file_keeps_its_name_and_line_numbers() {
    let text = "\n/* Licence\n   text */\n#include <math.h>\n\nvoid\nscale(int n,\n      float *x)\n{\n#pragma omp target \\\n  map(x[:n])\n  for (int i = 0; i < n; i++)\n    x[i] *= 2;\n}\n";
    let source = &offlens_readers::read("src/scale.c", text.as_bytes()).unwrap().sources[0];
    assert_eq!(
        (source.name.as_deref(), source.language, source.lines.len()),
        (Some("src/scale.c"), Some(Language::C), 14)
    );
    assert_eq!((source.lines[9].kind, source.lines[11].kind), (Statement::Directive, Statement::Loop));
}

#[test]
fn a_programs_output_is_neither_source_nor_feedback() {
    let profile = read(
        "Results:\n  100, converged\n  200, 0.25\nprogram ends\ncall count = 3\nend of run\nx = 1\nLoop time 3 s\n",
    );
    assert_eq!((profile.sections.len(), profile.sources.len(), profile.inputs[0].lines_not_understood), (0, 0, 8));
}

#[test]
fn a_lost_line_break_loses_no_loop() {
    let log = "sum:\n      7, Generating Tesla code\n          8, #pragma acc loop gang\n             Generating reduction(+:s)         10, #pragma acc loop vector(32)\n";
    assert_eq!(kernels(log), ["line 7; 8 gang; 10 vector(32)"]);
}

#[test]
fn line_numbers_and_loop_marks_are_no_part_of_the_source() {
    let listing = "    1.             program fill\n    2.\n    3.  + G-----<  !$omp target\n\nftn-6405 ftn: ACCEL FILL, File = f.f90, Line = 3\n  A region starting at line 3 and ending at line 7 was placed on the accelerator.\n\n    4.    G g---<  do i = 1, 9\n    5.    G g        a(i) = 0\n    6.    G g--->  end do\n";
    let numbered =
        "     1\tprogram fill\n     2\n     3\t!$omp target\n     4\tdo i = 1, 9\n     5\t  a(i) = 0\n     6\tend do\n";
    for text in [listing, numbered] {
        let Profile { sources, inputs, .. } = read(text);
        let lines: Vec<&str> = sources[0].lines.iter().map(|line| &*line.text).collect();
        assert_eq!(lines, ["program fill", "", "!$omp target", "do i = 1, 9", "  a(i) = 0", "end do"]);
        assert_eq!(inputs[0].lines_not_understood, 0);
    }
}

#[test]
fn double_spacing_loses_no_cray_message() {
    let log = fixture("cray/messages.txt");
    assert_eq!(kernels(&log.replace('\n', "\n\n")), kernels(&log));
}
