use super::*;

const SCHEMA: TableSchema = TableSchema {
    cues: &["calls"],
    columns: &[
        column(Field::Share, Form::Decimal, "time%"),
        column(Field::Seconds, Form::Whole, "totaltime").required(),
        column(Field::Count, Form::Whole, "calls").required(),
        column(Field::Bytes, Form::Decimal, "size").may_be_blank(1),
        column(Field::Name, Form::Text, "name").required(),
    ],
    style: TableStyle::LOCALIZED,
};

/// Each row as "seconds count bytes name", and "damaged" for each that is.
fn read(text: &str) -> Vec<String> {
    let mut lines = text.lines();
    let mut table = TableReader::open(&SCHEMA, lines.next().unwrap()).unwrap();
    let describe = |line| match table.read(line) {
        TableLine::Row(row) => Some(format!(
            "{} {} {:?} {}",
            row.number(Field::Seconds).unwrap(),
            row.count(Field::Count).unwrap(),
            row.bytes(Field::Bytes),
            row.text(Field::Name).unwrap()
        )),
        TableLine::Damaged => Some("damaged".into()),
        TableLine::Decoration | TableLine::Other => None,
    };
    lines.filter_map(describe).collect()
}

#[test]
fn every_layout_gives_the_same_row() {
    for text in [
        " Time (%)  Total Time (us)  Calls  Size (MB)  Name\n -----  ---\n  97.5   12,500   1,010   536.871  f(int, int)",
        " Time (%)  Total Time (us)  Calls  Size (MB)  Name\n  97,5   12 500   1 010   536,871  f(int, int)",
        "Time(%) Total Time (us) Calls Size (MB) Name\n97,5 12.500 1.010 536,871 f(int, int)",
        "// Time(%) Total Time (us) Calls Size (MB) Name\n//\n// 97.5 12500 1010 536.871 f(int, int)",
        "| **Time (%)** | Total Time (ms) | Calls | Size (MB) | Name |\n|---|\n| 97.5 | 12.5 | 1010 | 536.871 | `f(int, int)` |",
        "NAME\tCALLS\tTOTAL_TIME\tSIZE\nf(int, int)\t1010\t12.5ms\t536871000",
        "Name;Calls;Total Time;Size;Remark\n;;ms;MB;\nf(int, int);1010;12,5;536,871;\n;;;;\nTotal;1010;12,5;536,871;",
        "Name,Calls,Total Time (s),Size (B),\nf(int, int),1010,1.25e-2,536871000,x",
    ] {
        assert_eq!(read(text), ["0.0125 1010 Some(536871000) f(int, int)"], "{text}");
    }
}

#[test]
fn a_blank_cell_is_not_filled_from_its_neighbours() {
    assert_eq!(read("Total Time (s)  Calls  Size  Name\n  2   3        fill 2d"), ["2 3 None fill 2d"]);
}

#[test]
fn unknown_columns_and_indentation_are_stepped_over() {
    assert_eq!(read("Name  Total Time (s)  Calls  PAPI_FP  PAPI_L1\nf 2 3 400 500"), ["2 3 None f"]);
    assert_eq!(read("\t\"Name\",\"Total Time (s)\",\"Calls\"\n\t\" f \",2,3"), ["2 3 None f"]);
}

#[test]
fn a_count_does_not_show_the_locale() {
    assert_eq!(read("Name;Total Time (s);Calls;Size (MB)\nf;2;3.0;134,218"), ["2 3 Some(134218000) f"]);
}

#[test]
fn a_row_that_is_cut_or_out_of_step_is_damaged() {
    assert_eq!(read("Name,Calls,Total Time,Size\nf,3,12"), ["damaged"]);
    assert_eq!(read("Name,Calls,Total Time,Size\nf,3,12,5,7"), ["damaged"]);
    assert_eq!(read("Name,Calls,Total Time,Size\nf,3,-12,5"), ["damaged"]);
    assert_eq!(read("Total Time (ns) Calls Name\n13 537 122 3 f"), ["damaged"]);
}

#[test]
fn stray_output_does_not_end_a_table_but_another_table_does() {
    assert_eq!(read("Total Time  Calls  Name\n1 2 f\n\nstep done\n3 4 g"), ["1 2 None f", "3 4 None g"]);
    assert_eq!(read("Total Time  Calls  Name\n1 2 f\n\nRank  Cells  Host\n----  ----\n3 4 g"), ["1 2 None f"]);
    assert_eq!(read("Total Time,Calls,Name\n1,2,f\nRank,Cells,Host\n3,4,g"), ["1 2 None f"]);
}

#[test]
fn a_comma_that_nothing_explains_is_reported() {
    let mut table = TableReader::open(&SCHEMA, "Total Time;Calls;Size (MB);Name").unwrap();
    let TableLine::Row(row) = table.read("1;2;536,871;f") else { panic!("not a row") };
    assert_eq!(row.bytes(Field::Bytes), Some(536_871_000));
    assert!(table.guessed_a_decimal_comma());
}

#[test]
fn a_header_needs_its_columns() {
    assert!(TableReader::open(&SCHEMA, "Function  Calls  Self Time").is_none());
    assert!(TableReader::open(&SCHEMA, "Time (%),Total Time,Calls,Size").is_none());
    assert!(SCHEMA.is_cut_header(" Time (%)  Total Time (ns)  Calls  Size (MB)  Na"));
}
