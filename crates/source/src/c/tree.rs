//! Syntax trees, copied out of tree-sitter so that a lowering can keep any part of one.
//!
//! tree-sitter parses a disguised text of the same length (see `text`), while nodes show the real one. Some expressions
//! cannot be parsed without knowing which names are types. Where tree-sitter guesses wrong, an operator or a name is
//! disguised as something that leaves no doubt, and the text is parsed again.

use std::{
    ops::{ControlFlow, Range},
    rc::Rc,
};

use rustc_hash::FxHashSet;
use tree_sitter::{Language, ParseOptions, ParseState};

use super::{library, text::is_word_byte};
use crate::program::{Span, Syntax};

/// Deeper nodes are not copied. Judged: it keeps the recursion over a tree well inside a 1 MB stack.
const MAX_TREE_DEPTH: usize = 160 * LEVEL;
/// The depth that a node adds. A row such as `a + b + c` is lowered in a loop, so its left operands add only one.
const LEVEL: usize = 4;
/// Each round mends all wrong guesses that it can see. Judged.
const MAX_PARSES: usize = 4;
/// tree-sitter reports after every 100 of its steps. Judged: ordinary text takes about one report for 100 bytes.
const SPARE_REPORTS: usize = 2000;
const BYTES_PER_REPORT: usize = 4;

struct Grammar {
    kinds: Vec<Box<str>>,
    fields: Vec<Box<str>>,
    identifier: u16,
}

struct Source {
    grammar: Rc<Grammar>,
    text: Box<str>,
    origin: Origin,
}

/// Where the text of a tree stands.
#[derive(Clone, Copy)]
pub enum Origin {
    /// In a top-level declaration: this is added to a position in the text to give one in the declaration.
    Shifted(isize),
    /// In a directive.
    Directive(Span),
}

pub struct Node {
    source: Rc<Source>,
    /// Without brackets, commas and semicolons.
    pub children: Box<[Rc<Node>]>,
    start: u32,
    end: u32,
    kind: u16,
    field: u16,
    pub is_named: bool,
    pub has_error: bool,
    pub is_too_deep: bool,
}

impl Node {
    pub fn kind(&self) -> &str {
        self.source.grammar.kinds.get(usize::from(self.kind)).map_or("ERROR", |kind| kind)
    }

    pub fn field_name(&self) -> &str {
        &self.source.grammar.fields[usize::from(self.field)]
    }

    pub fn text(&self) -> &str {
        self.source.text.get(self.start as usize..self.end as usize).unwrap_or_default()
    }

    /// The whole word that the node starts with. A disguised word is longer than its node.
    pub fn word(&self) -> &str {
        let rest = self.source.text.get(self.start as usize..).unwrap_or_default();
        &rest[..rest.bytes().position(|byte| !is_word_byte(byte)).unwrap_or(rest.len())]
    }

    pub fn text_after(&self) -> &str {
        self.source.text.get(self.end as usize..).unwrap_or_default()
    }

    pub fn origin(&self) -> Origin {
        self.source.origin
    }

    /// In its top-level declaration.
    pub fn range(&self) -> Range<usize> {
        let shift = match self.source.origin {
            Origin::Shifted(shift) => shift,
            Origin::Directive(_) => 0,
        };
        (self.start as usize).saturating_add_signed(shift)..(self.end as usize).saturating_add_signed(shift)
    }

    pub fn field(&self, name: &str) -> Option<&Rc<Node>> {
        self.children.iter().find(|child| child.field != 0 && child.field_name() == name)
    }

    pub fn fields<'n>(&'n self, name: &'n str) -> impl Iterator<Item = &'n Rc<Node>> {
        self.children.iter().filter(move |child| child.field != 0 && child.field_name() == name)
    }

    pub fn named(&self) -> impl DoubleEndedIterator<Item = &Rc<Node>> {
        self.children.iter().filter(|child| child.is_named)
    }

    pub fn child(&self, kind: &str) -> Option<&Rc<Node>> {
        self.children.iter().find(|child| child.kind() == kind)
    }

    pub fn operator(&self) -> &str {
        self.field("operator").map_or("", |operator| operator.text())
    }

    pub fn without_brackets(self: &Rc<Node>) -> &Rc<Node> {
        let mut node = self;
        while node.kind() == "parenthesized_expression" && node.children.len() == 1 {
            node = &node.children[0];
        }
        node
    }

    pub fn visit<'n>(&'n self, visitor: &mut dyn FnMut(&'n Node)) {
        visitor(self);
        for child in &self.children {
            child.visit(visitor);
        }
    }

    /// The names that this node and those in it declare as types.
    pub fn declared_type_names(&self) -> Vec<String> {
        let mut names = Vec::new();
        self.visit(&mut |node| {
            let declared: Vec<&Rc<Node>> = match node.kind() {
                "type_definition" => node.fields("declarator").collect(),
                "alias_declaration" | "optional_type_parameter_declaration" => node.fields("name").collect(),
                "type_parameter_declaration" => node.named().collect(),
                _ => return,
            };
            for mut name in declared {
                while let Some(inner) = name.field("declarator") {
                    name = inner;
                }
                names.push(name.text().to_owned());
            }
        });
        names
    }
}

pub struct Parser {
    parser: tree_sitter::Parser,
    grammar: Rc<Grammar>,
}

impl Parser {
    pub fn new(syntax: Syntax) -> Self {
        let language: Language =
            if syntax == Syntax::Cpp { tree_sitter_cpp::LANGUAGE.into() } else { tree_sitter_c::LANGUAGE.into() };
        let kinds = (0..language.node_kind_count() as u16).map(|id| language.node_kind_for_id(id));
        let fields = (0..=language.field_count() as u16).map(|id| language.field_name_for_id(id));
        let grammar = Grammar {
            identifier: language.id_for_node_kind("identifier", true),
            kinds: kinds.map(|name| name.unwrap_or_default().into()).collect(),
            fields: fields.map(|name| name.unwrap_or_default().into()).collect(),
        };
        let mut parser = tree_sitter::Parser::new();
        parser.set_language(&language).expect("the grammar is made for this version of tree-sitter");
        Self { parser, grammar: Rc::new(grammar) }
    }

    /// `None` if parsing takes too long.
    pub fn parse(
        &mut self,
        text: &str,
        disguised: &[u8],
        origin: Origin,
        types: &FxHashSet<String>,
    ) -> Option<Rc<Node>> {
        let source = Rc::new(Source { grammar: self.grammar.clone(), text: text.into(), origin });
        let mut disguised = disguised.to_vec();
        let mut root = self.parse_once(&disguised, &source)?;
        let own_types = root.declared_type_names();
        let is_type = |name: &str| {
            types.contains(name) || own_types.iter().any(|own| own == name) || library::type_named(name).is_some()
        };
        for _ in 1..MAX_PARSES {
            let mut has_changed = false;
            root.visit(&mut |node| {
                let is_in_function = matches!(node.kind(), "compound_statement" | "case_statement");
                for (range, byte) in
                    node.children.iter().filter_map(|child| wrong_guess(child, is_in_function, &is_type))
                {
                    has_changed |= disguised[range.start] != byte;
                    disguised[range].fill(byte);
                }
            });
            if !has_changed {
                break;
            }
            root = self.parse_once(&disguised, &source)?;
        }
        Some(root)
    }

    fn parse_once(&mut self, text: &[u8], source: &Rc<Source>) -> Option<Rc<Node>> {
        let mut reports_left = SPARE_REPORTS + text.len() / BYTES_PER_REPORT;
        let mut report = |_: &ParseState| {
            reports_left = reports_left.saturating_sub(1);
            if reports_left == 0 { ControlFlow::Break(()) } else { ControlFlow::Continue(()) }
        };
        self.parser.reset();
        let options = ParseOptions::new().progress_callback(&mut report);
        let mut read = |position: usize, _| text.get(position..).unwrap_or_default();
        let tree = self.parser.parse_with_options(&mut read, None, Some(options))?;
        Some(copy(&mut tree.walk(), source, 0))
    }
}

fn copy(cursor: &mut tree_sitter::TreeCursor, source: &Rc<Source>, depth: usize) -> Rc<Node> {
    let original = cursor.node();
    let field = cursor.field_id().map_or(0, |id| id.get());
    let mut is_too_deep = depth >= MAX_TREE_DEPTH;
    let mut children = Vec::new();
    if !is_too_deep && cursor.goto_first_child() {
        loop {
            let child = cursor.node();
            let is_punctuation = !child.is_named()
                && matches!(
                    source.text.as_bytes().get(child.byte_range()),
                    Some([b'(' | b')' | b'{' | b'}' | b',' | b';'])
                );
            if !is_punctuation && child.kind() != "comment" {
                let is_row =
                    children.is_empty() && child.kind() == "binary_expression" && child.kind_id() == original.kind_id();
                children.push(copy(cursor, source, depth + if is_row { 1 } else { LEVEL }));
            }
            if !cursor.goto_next_sibling() {
                break;
            }
        }
        cursor.goto_parent();
    }
    is_too_deep |= children.iter().any(|child| child.is_too_deep);
    let mut has_error = is_too_deep || original.is_error() || original.is_missing();
    has_error |= children.iter().any(|child| child.has_error) || (children.is_empty() && original.has_error());
    // Where tree-sitter runs out of guesses, it may take a keyword for a name.
    has_error |=
        original.kind().ends_with("identifier") && source.text.get(original.byte_range()).is_some_and(is_keyword);
    // The grammar lacks `= {}` as a default argument, and makes up a type for it.
    if has_error && original.kind() == "compound_literal_expression" && children[0].text().is_empty() {
        has_error = children[1..].iter().any(|child| child.has_error);
    }
    let first_byte = source.text.as_bytes().get(original.start_byte()).copied().unwrap_or(b'0');
    let is_disguised_name =
        original.kind() == "number_literal" && is_word_byte(first_byte) && !first_byte.is_ascii_digit();
    Rc::new(Node {
        source: source.clone(),
        children: children.into(),
        start: original.start_byte() as u32,
        end: original.end_byte() as u32,
        kind: if is_disguised_name { source.grammar.identifier } else { original.kind_id() },
        field,
        is_named: original.is_named(),
        has_error,
        is_too_deep,
    })
}

fn is_keyword(word: &str) -> bool {
    matches!(
        word,
        "if" | "else" | "for" | "while" | "do" | "switch" | "case" | "return" | "goto" | "break" | "continue"
    )
}

/// The text that this node misreads, and the byte to disguise it with.
fn wrong_guess(node: &Node, is_in_function: bool, is_type: &dyn Fn(&str) -> bool) -> Option<(Range<usize>, u8)> {
    let first_byte = |node: &Node| node.start as usize..node.start as usize + 1;
    match node.kind() {
        // `(real) -x` is a cast.
        "binary_expression" if matches!(node.operator(), "-" | "+" | "*" | "&") => {
            let mut last = node.field("left")?;
            while matches!(
                last.kind(),
                "binary_expression" | "unary_expression" | "pointer_expression" | "cast_expression"
            ) {
                last = last.children.last()?;
            }
            let is_cast = last.kind() == "parenthesized_expression" && is_type(last.children.first()?.text());
            is_cast.then(|| (first_byte(&node.children[1]), b'!'))
        }
        // In a function, `a(i) = 0;` declares no pure virtual method.
        "function_definition" if is_in_function && node.child("pure_virtual_clause").is_some() => {
            let zero = node.start as usize + node.text().rfind('0')?;
            Some((zero..zero + 1, b'1'))
        }
        // `(n) * (m)` is no cast. The name is disguised as a number.
        "cast_expression" if node.field("value")?.text().starts_with(['(', '-', '+', '*', '&']) => {
            let written = node.field("type")?;
            let name =
                written.children.first().filter(|name| name.kind() == "type_identifier" && !is_type(name.text()))?;
            let is_pointer =
                written.field("declarator").is_some() && written.text().contains('*') && !written.text().contains('[')
                    || written.text().contains("(*")
                    || written.text().ends_with('&');
            (!is_pointer).then_some((name.start as usize..name.end as usize, b'1'))
        }
        _ => None,
    }
}
