//! Runs the directives that neither launch a kernel nor map data.

use offlens_model::{ProgrammingModel, program::ObstacleKind};

use super::{
    Machine,
    trace::{Effect, Reach},
};
use crate::{
    directive::Directive,
    program::{
        Access, Block, Statement, StatementKind, Type,
        visit::{Part, any_part},
    },
};

impl<'p> Machine<'p> {
    pub(super) fn run_directed(&mut self, statement: &'p Statement, directive: &'p Directive, body: &'p Block) {
        if directive.controls_device() {
            let name = format!(
                "{} {}",
                if directive.model == ProgrammingModel::OpenAcc { "acc" } else { "omp" },
                directive.words.join(" ")
            );
            self.emit_outside(Reach::Everything, Effect::MayMove, ObstacleKind::Unsupported(name));
        }
        // Its clauses are not lowered. An array in one has copies that the body uses in its place.
        for clause in &directive.clauses {
            let is_listed = directive.role_of(clause).is_some();
            for argument in &clause.arguments {
                let Some(variable) = self.program.variable_called(argument.base_name(), statement) else { continue };
                let is_whole_pointer = matches!(self.program[variable].ty, Type::Pointer(_))
                    && argument.text.trim() == argument.base_name();
                if is_listed && !is_whole_pointer {
                    self.obstruct_variable(variable, &ObstacleKind::Unsupported(clause.name.clone()));
                }
            }
            for operand in clause.operands() {
                self.read_variables_in(&operand.text, statement);
            }
        }
        let before = self.store.clone();
        let starts_threads = !self.is_on_device && directive.starts_host_threads();
        let was_in_threads = self.is_in_host_threads;
        self.is_in_host_threads |= starts_threads;
        let mark = self.mark();
        if may_skip_body(directive, body) {
            self.branch(None, 2, &mut |machine, arm| machine.run_block([&body[..], &[]][arm]));
        } else {
            self.run_block(body);
        }
        // Outside a parallel region, nothing here says when a task has finished.
        let is_deferred = directive.has_word("task") || directive.has_clause("nogroup");
        if is_deferred && !was_in_threads && !self.is_on_device {
            self.obstruct_all_since(mark, &ObstacleKind::Asynchronous);
        }
        self.is_in_host_threads = was_in_threads;
        self.join_store(before);
    }

    fn read_variables_in(&mut self, text: &str, statement: &Statement) {
        for word in text.split(|letter: char| !letter.is_ascii_alphanumeric() && letter != '_') {
            if let Some(variable) = self.program.variable_called(word, statement) {
                let object = self.object_of(variable);
                self.memory
                    .reachable_from([object])
                    .into_iter()
                    .for_each(|object| self.record_anywhere(object, Access::Read));
            }
        }
    }
}

/// Whether no thread may be chosen to run the body, or the threads may be cancelled.
fn may_skip_body(directive: &Directive, body: &Block) -> bool {
    let cancels = |part| match part {
        Part::Statement(Statement { kind: StatementKind::Directed { directive, .. }, .. }) => {
            directive.has_word("cancel")
        }
        _ => false,
    };
    directive.has_clause("filter") || any_part(body, cancels)
}
