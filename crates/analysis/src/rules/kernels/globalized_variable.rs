//! Local variables of OpenMP code for the GPU that the runtime allocates, because other threads might use them.

use offlens_model::{Location, OpenMpRemark, Prose, Remark, RuleId};

use super::checks::{Results, check_by_compiling};
use crate::rules::{
    Detection, LooksAt, Page, Rule, RuleContext, Wording,
    shared::openmp::{HotKernel, about_remarks, remarks_of, sites_of},
    warning_if,
    wording::{
        compiler::{LINK_TIME_OPTIMIZATION, describe_hot_kernel},
        phrases::{agree, at_places, paragraph},
    },
};

pub static RULE: Rule = Rule { id: RuleId::new("globalized-variable"), looks_at: LooksAt::TheRun, check };

pub static PAGE: Page = Page {
    rule: RULE.id.as_str(),
    what: "In OpenMP code for the GPU, Clang moves a local variable from the thread's stack to memory that other \
           threads can read. Clang calls this globalisation.",
    why: "A GPU thread cannot read the stack of another thread. If the address of a local variable might reach \
          another thread, the OpenMP runtime must allocate the variable elsewhere. It does so each time that the code \
          runs. The runtime first uses a small space in shared memory. When that space is full, each allocation is a \
          slow `malloc` on the GPU.",
    ignore_when: "The code runs rarely, or several threads really share the variable.",
    fortran: [
        "flang -O2 -fopenmp --offload-arch=native solver.f90 physics.f90",
        "flang -O2 -fopenmp --offload-arch=native -foffload-lto solver.f90 physics.f90",
    ],
    c: [
        "\
void record(double *value);
double doubled(double x) { double local = 2 * x; record(&local); return local; }",
        "\
// record neither keeps the pointer nor gives it to another thread
void record(__attribute__((noescape)) double *value);
double doubled(double x) { double local = 2 * x; record(&local); return local; }",
    ],
};

struct GlobalizedVariables {
    /// Empty where the log has only the calls. Their variables may then have gone to shared memory, which costs little.
    variables: Vec<Location>,
    calls: Vec<Location>,
    hot: Option<HotKernel>,
}

fn check(context: &mut RuleContext) -> Vec<Detection> {
    let variables = remarks_of(context.run, OpenMpRemark::Globalized);
    let calls = remarks_of(context.run, OpenMpRemark::AddressEscapes);
    let remarks: Vec<&Remark> = variables.iter().chain(&calls).copied().collect();
    if remarks.is_empty() {
        return Vec::new();
    }
    // The variable may be in a function that any kernel calls, so no profile can show that it does not matter.
    let hot = HotKernel::near(context, &variables);
    let about = about_remarks(context, &remarks, hot.as_ref());
    let (severity, stake) = (warning_if(hot.is_some()), hot.as_ref().map_or(0.0, |hot| hot.seconds_at_stake));
    let facts = GlobalizedVariables { variables: sites_of(&variables), calls: sites_of(&calls), hot };
    vec![Detection { stake, ..Detection::new(severity, about, facts) }]
}

impl Wording for GlobalizedVariables {
    fn title(&self) -> Prose {
        match self.variables.len() {
            0 => format!("A variable that is passed to a function{} cannot stay on the stack", at_places(&self.calls)),
            1 => format!("The variable{} cannot stay on the stack, which slows its kernel", at_places(&self.variables)),
            _ => format!(
                "The variables{} cannot stay on the stack, which slows their kernels",
                at_places(&self.variables)
            ),
        }
    }

    fn detail(&self) -> Vec<Prose> {
        let meaning = "The compiler cannot prove that only one thread uses the variable. So the compiler moves the \
                       variable to memory that other threads can read, which Clang calls globalisation.";
        let calls = (!self.calls.is_empty()).then(|| {
            let call = agree(self.calls.len(), "call", "calls");
            format!("The {call}{} may keep the variable's address.", at_places(&self.calls))
        });
        vec![paragraph([meaning.into()].into_iter().chain(calls)), describe_hot_kernel(self.hot.as_ref())]
    }

    fn why(&self) -> Option<Prose> {
        let cost = if self.variables.is_empty() {
            "That cost disappears if the compiler finds room for the variable in shared memory."
        } else {
            "That allocation can take much longer than the work itself."
        };
        Some(format!("The OpenMP runtime allocates such a variable each time that the code runs. {cost}"))
    }

    fn advice(&self) -> Prose {
        format!(
            "{LINK_TIME_OPTIMIZATION}, if the variable's address is passed to a function in another file. The \
             compiler can then look into that function. Or mark the function's parameter `__attribute__((noescape))`, \
             but only if the function neither keeps the pointer nor gives it to another thread. If a parallel region \
             only reads the variable, list the variable as `firstprivate` there."
        )
    }

    fn action(&self) -> Option<Prose> {
        Some("Help the compiler to keep the variable on the stack".into())
    }

    fn check(&self) -> Option<Prose> {
        Some(check_by_compiling("The messages about this variable must be gone.", Results::Same))
    }
}
