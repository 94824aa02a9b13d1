//! Gathers what the statements of a specification part say about each name.

use rustc_hash::{FxHashMap, FxHashSet};

use crate::{
    directive::Applies,
    fortran::library::modules,
    fortran::syntax::tree::{
        Action, Argument, Attribute, Declaration, Entity, Expression, Node, NodeKind, Source, TypeSpecifier,
    },
    program::Syntax,
};

/// The names of a longer statement are kept in lower case, so that the time for it grows with its length. Judged.
const MAX_SEARCHED_BYTES: usize = 4096;

/// All that is said about one name. Each side of an `#if` may add a type, a shape and a value.
#[derive(Clone)]
pub struct Draft<'t> {
    pub name: &'t str,
    pub source: &'t Source,
    pub specifiers: Vec<&'t TypeSpecifier>,
    pub attributes: Vec<&'t Attribute>,
    pub shapes: Vec<&'t [Argument]>,
    pub values: Vec<&'t Expression>,
    pub own_length: Option<&'t Expression>,
    pub is_coarray: bool,
    pub is_overlaid: bool,
    pub is_in_common: bool,
}

impl<'t> Draft<'t> {
    pub fn new(name: &'t str, source: &'t Source) -> Self {
        let (specifiers, attributes, shapes, values) = (Vec::new(), Vec::new(), Vec::new(), Vec::new());
        let (own_length, is_coarray, is_overlaid, is_in_common) = (None, false, false, false);
        Self { name, source, specifiers, attributes, shapes, values, own_length, is_coarray, is_overlaid, is_in_common }
    }

    pub fn has(&self, attribute: &str) -> bool {
        self.attributes.iter().any(|found| found.name == attribute)
    }

    pub fn has_intent(&self, intent: &str) -> bool {
        let is_that =
            |found: &Attribute| found.arguments.iter().any(|argument| argument.value.as_name() == Some(intent));
        self.attributes.iter().any(|found| found.name == "intent" && is_that(found))
    }

    /// What is said about the length of a string.
    pub fn lengths(&self) -> impl Iterator<Item = &'t Expression> {
        let length = |specifier: &&'t TypeSpecifier| match specifier {
            TypeSpecifier::Character(length) => length.as_ref(),
            _ => None,
        };
        self.specifiers.iter().filter_map(length).chain(self.own_length)
    }

    /// The name in the letter case of its declaration.
    pub fn written_name(&self) -> String {
        written_name(self.name, self.source)
    }
}

pub fn written_name(name: &str, source: &Source) -> String {
    let text = source.text.as_bytes();
    if text.len() > MAX_SEARCHED_BYTES || !text.iter().any(u8::is_ascii_uppercase) {
        return name.to_owned();
    }
    let is_edge = |index: usize| text.get(index).is_none_or(|byte| !byte.is_ascii_alphanumeric() && *byte != b'_');
    // Blanks are gone, so a keyword may run into the name.
    let mut found = None;
    for (start, word) in text.windows(name.len().max(1)).enumerate() {
        if word.eq_ignore_ascii_case(name.as_bytes()) && is_edge(start + name.len()) {
            found = Some(&source.text[start..start + name.len()]);
            if is_edge(start.wrapping_sub(1)) {
                break;
            }
        }
    }
    found.unwrap_or(name).to_owned()
}

#[derive(Default)]
pub struct Drafts<'t> {
    pub list: Vec<Draft<'t>>,
    positions: FxHashMap<&'t str, usize>,
}

fn add_new<T: PartialEq>(list: &mut Vec<T>, item: Option<T>) {
    if let Some(item) = item.filter(|item| !list.contains(item)) {
        list.push(item);
    }
}

impl<'t> Drafts<'t> {
    pub fn get(&self, name: &str) -> Option<&Draft<'t>> {
        self.positions.get(name).map(|&position| &self.list[position])
    }

    pub fn named(&mut self, name: &'t str, source: &'t Source) -> &mut Draft<'t> {
        let position = *self.positions.entry(name).or_insert(self.list.len());
        if position == self.list.len() {
            self.list.push(Draft::new(name, source));
        }
        &mut self.list[position]
    }

    fn add_entity(&mut self, entity: &'t Entity, source: &'t Source) -> &mut Draft<'t> {
        let draft = self.named(&entity.name, source);
        add_new(&mut draft.shapes, entity.shape.as_deref());
        add_new(&mut draft.values, entity.value.as_ref());
        draft.is_coarray |= entity.is_coarray;
        draft.own_length = entity.length.as_ref().or(draft.own_length);
        draft
    }

    pub fn add(&mut self, declaration: &'t Declaration, source: &'t Source) {
        match declaration {
            Declaration::Entities { specifier: None, attributes, .. } if is_access_statement(attributes) => {}
            Declaration::Entities { specifier, attributes, entities } => {
                let dimension =
                    attributes.iter().find(|attribute| attribute.name == "dimension" && specifier.is_some());
                for entity in entities.iter().filter(|entity| !entity.name.starts_with('/')) {
                    let draft = self.add_entity(entity, source);
                    add_new(&mut draft.specifiers, specifier.as_ref());
                    draft.attributes.extend(attributes);
                    if entity.shape.is_none() {
                        add_new(&mut draft.shapes, dimension.map(|dimension| dimension.arguments.as_slice()));
                    }
                    if specifier.is_some() {
                        draft.source = source;
                    }
                }
            }
            Declaration::Common(blocks) => {
                for entity in blocks.iter().flat_map(|(_, entities)| entities) {
                    self.add_entity(entity, source).is_in_common = true;
                }
            }
            Declaration::Overlay(entities) => {
                for entity in entities {
                    self.add_entity(entity, source).is_overlaid = true;
                }
            }
            _ => {}
        }
    }
}

pub fn is_access_statement(attributes: &[Attribute]) -> bool {
    matches!(attributes, [attribute] if attribute.name == "public" || attribute.name == "private")
}

/// Whether a node is a declaration, or a missing file that may hold nothing else.
pub fn may_be_specification(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Action(Action::MissingInclude(_)) => true,
        NodeKind::EitherBuild { sides, .. } => sides.iter().flatten().all(may_be_specification),
        _ => is_specification(node),
    }
}

/// Whether a node surely does nothing when the program runs.
pub fn is_specification(node: &Node) -> bool {
    match &node.kind {
        NodeKind::Declaration(_) => true,
        NodeKind::Action(Action::MissingInclude(name)) => modules::of_include_file(name).is_some(),
        NodeKind::EitherBuild { sides, .. } => sides.iter().flatten().all(is_specification),
        NodeKind::Directed(line, _) => line.directive.applies_to(Syntax::FreeFortran) == Applies::Declaration,
        _ => false,
    }
}

/// The statements of a list and of all sides of its `#if`s, each with whether it stands in one. Those of `data` are
/// taken from inside constructs too, where old programs may have them.
pub fn flattened<'t>(nodes: &'t [Node], is_conditional: bool, found: &mut Vec<(&'t Node, bool)>) {
    for node in nodes {
        found.push((node, is_conditional));
        match &node.kind {
            NodeKind::EitherBuild { sides, .. } => sides.iter().for_each(|side| flattened(side, true, found)),
            NodeKind::Do(_, body) | NodeKind::Directed(_, body) => flattened(body, is_conditional, found),
            NodeKind::If(branches) => branches.iter().for_each(|branch| flattened(&branch.body, is_conditional, found)),
            _ => {}
        }
    }
}

/// The names that every build gives a type. The others that any build does are added to `conditional`.
pub fn typed_in_all_builds<'t>(nodes: &'t [Node], conditional: &mut FxHashSet<&'t str>) -> FxHashSet<&'t str> {
    let mut typed = FxHashSet::default();
    for node in nodes {
        match &node.kind {
            NodeKind::Declaration(Declaration::Entities { specifier: Some(_), entities, .. }) => {
                typed.extend(entities.iter().map(|entity| entity.name.as_str()));
            }
            NodeKind::EitherBuild { sides, .. } => {
                let sides: Vec<_> = sides.iter().map(|side| typed_in_all_builds(side, conditional)).collect();
                for &name in sides.iter().flatten() {
                    let is_on_all_sides = sides.iter().all(|side| side.contains(name));
                    if is_on_all_sides { &mut typed } else { &mut *conditional }.insert(name);
                }
            }
            _ => {}
        }
    }
    typed
}
