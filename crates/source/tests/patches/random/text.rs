//! What writing a program in C and in Fortran have in common.

use super::program::{Item, Map, Program};

#[derive(Default)]
pub struct Text {
    pub written: String,
    /// The number of blocks that are open.
    pub depth: usize,
    statements: u32,
}

impl Text {
    pub fn line(&mut self, line: impl AsRef<str>) {
        self.written += &format!("{}{}\n", "  ".repeat(self.depth), line.as_ref());
    }

    pub fn open(&mut self, line: impl AsRef<str>) {
        self.line(line);
        self.depth += 1;
    }

    pub fn close(&mut self, line: impl AsRef<str>) {
        self.depth -= 1;
        self.line(line);
    }

    /// A new number each time, so that no two statements store the same values.
    pub fn salt(&mut self) -> u32 {
        self.statements += 1;
        self.statements * 17
    }
}

/// The words of directives, for one way of writing an item.
pub struct Directives<'a> {
    pub program: &'a Program,
    pub write_item: fn(&Program, &Item) -> String,
}

impl Directives<'_> {
    pub fn maps(&self, items: &[Item]) -> String {
        let clause = |item: &Item| {
            let text = (self.write_item)(self.program, item);
            format!(" {}", item.map.clause(self.program.is_openacc, item.is_always, &text))
        };
        items.iter().map(clause).collect()
    }

    pub fn data(&self, words: &str) -> String {
        if self.program.is_openacc { format!("acc {words}") } else { format!("omp target {words}") }
    }

    pub fn update(&self, item: &Item) -> String {
        let clause = match (item.map == Map::To, self.program.is_openacc) {
            (true, true) => "device",
            (true, false) => "to",
            (false, true) => "self",
            (false, false) => "from",
        };
        format!("{} {clause}({})", self.data("update"), (self.write_item)(self.program, item))
    }

    pub fn enter_data(&self, items: &[Item]) -> String {
        let entering = |item: &Item| {
            let uploads = matches!(item.map, Map::To | Map::ToFrom);
            Item { map: if uploads { Map::To } else { Map::Alloc }, ..*item }
        };
        self.data("enter data") + &self.maps(&items.iter().map(entering).collect::<Vec<_>>())
    }

    pub fn exit_data(&self, items: &[Item]) -> String {
        let mut text = self.data("exit data");
        for item in items {
            let name = (self.write_item)(self.program, item);
            text += &match item.map {
                Map::From | Map::ToFrom => self.maps(&[Item { map: Map::From, ..*item }]),
                _ if self.program.is_openacc => format!(" delete({name})"),
                // `delete` ends the mapping whatever its count is. Half of the programs use it.
                _ if self.program.number.is_multiple_of(2) => format!(" map(delete: {name})"),
                _ => format!(" map(release: {name})"),
            };
        }
        text
    }
}

/// The cell at this distance from the cell `i`.
pub fn neighbour(distance: i32) -> &'static str {
    match distance {
        -1 => "i - 1",
        1 => "i + 1",
        _ => "i",
    }
}
