use super::{
    invocation::{DOUBLE, INT, element, pointer_to, unknown},
    *,
};
use crate::program::{FileId, Lifetime, Place, Program, ScopeId, Slot, Statement, StatementKind, Variable};

const SPAN: Span = Span { file: FileId(0), start: 0, end: 0, line: 1 };

fn declare(program: &mut Program, name: &str, ty: Type) -> VariableId {
    if let Some(index) = program.variables.iter().position(|variable| !name.is_empty() && variable.name == name) {
        return VariableId(index as u32);
    }
    let name = name.to_owned();
    program.variables.push(Variable {
        name,
        ty,
        lifetime: Lifetime::Local,
        is_constant: false,
        hazard: None,
        span: SPAN,
    });
    VariableId(program.variables.len() as u32 - 1)
}

/// `a` and `b` point to doubles, `f` is a function pointer, `x` is a double, and other names are integers.
fn argument(program: &mut Program, text: &str) -> Argument {
    if let Some(Lowered { value, ty }) = constant(text) {
        return Argument { value, ty };
    }
    if let Some(name) = text.strip_suffix("++") {
        let Argument { value, ty } = argument(program, name);
        let place = Place::Variable(declare(program, name, ty.clone()));
        return Argument { value: Expr::Assign(place, Box::new(value)), ty };
    }
    if let Some((pointer, index)) = text.split_once('+') {
        let place = element(argument(program, pointer).value, argument(program, index).value, DOUBLE);
        return Argument { value: Expr::Address(place), ty: pointer_to(DOUBLE) };
    }
    let name = text.trim_start_matches('&');
    let ty = match name {
        "text" => return Argument { value: unknown(), ty: pointer_to(invocation::CHAR) },
        "a" | "b" => pointer_to(DOUBLE),
        "f" => pointer_to(Type::Unknown("function".into())),
        "x" => DOUBLE,
        _ => INT,
    };
    let place = Place::Variable(declare(program, name, ty.clone()));
    if name == text {
        Argument { value: Expr::Load(place), ty }
    } else {
        Argument { value: Expr::Address(place), ty: pointer_to(ty) }
    }
}

/// The effects of a call that is written as its name and its arguments, with blanks between them.
fn lowered(call: &str) -> String {
    let mut program = Program::default();
    let mut words = call.split(' ');
    let name = words.next().unwrap();
    let arguments: Vec<Argument> = words.map(|word| argument(&mut program, word)).collect();
    let Some(result) = effects(name, &arguments, SPAN, &mut |ty| declare(&mut program, "", ty)) else {
        return "unknown".to_owned();
    };
    let kind = StatementKind::Evaluate(result.value);
    let statement =
        Statement { id: program.new_statement_id(), span: SPAN, scope: ScopeId(0), slot: Slot::InList, kind };
    program.display_block(&[statement]).trim_end().to_owned()
}

#[track_caller]
fn assert_has(call: &str, expected: &str) {
    let lowered = lowered(call);
    assert!(lowered.contains(expected), "{lowered}");
}

#[test]
fn memory_is_allocated_copied_and_freed() {
    assert_has("calloc n m", "%1 = allocate((n * m)), Overwrite(%1, (n * m)), %1)");
    assert_has("realloc a n", "%1 = allocate(n), Read(a), MayWrite(%1), free(a), %1)");
    assert_has("posix_memalign &a m n", "(&a)[0] = allocate(n)");
    assert_has("memcpy a b n", "Read(b, n), Overwrite(a, n), a)");
    assert_has("fread a m n stdin", "MayWrite(a, (m * n))");
}

#[test]
fn an_argument_with_a_side_effect_is_evaluated_once() {
    assert_eq!(lowered("memcpy a b n++"), "(%1 = a, %2 = b, %3 = n = n, Read(%2, %3), Overwrite(%1, %3), %1)");
}

#[test]
fn an_address_is_found_before_the_call_changes_its_index() {
    assert_eq!(
        lowered("scanf text &n a+n"),
        "(%1 = &a[n], MayWrite(&n, sizeof(i4)), MayWrite(%1, sizeof(r8)), scalar())"
    );
}

#[test]
fn printing_reads_and_mathematics_only_computes() {
    assert_eq!(lowered("printf text x n"), "scalar(x, n)");
    assert_has("fprintf stdout text a", "Read(a)");
    assert_has("printf text &n", "ReadAndWrite(&n)");
    assert_eq!(lowered("powf x n"), "scalar(x, n)");
    assert_eq!(lowered("min n m"), "(n min m)");
}

#[test]
fn blocking_messages_touch_their_buffers_and_others_endanger_them() {
    assert_has(
        "MPI_Sendrecv a n MPI_DOUBLE m m b n t m m MPI_COMM_WORLD MPI_STATUS_IGNORE",
        "Read(a, (n * 8)), MayWrite(b), scalar())",
    );
    assert_has("MPI_Allreduce MPI_IN_PLACE a n MPI_FLOAT MPI_SUM MPI_COMM_WORLD", "ReadAndWrite(a, (n * 4))");
    assert_has("MPI_Irecv a n MPI_DOUBLE m m MPI_COMM_WORLD &r", "UsedInBackground(%1)");
    assert_eq!(lowered("MPI_Rput a"), "library:MPI_Rput(a)");
}

#[test]
fn the_runtimes_manage_memory_and_choose_devices() {
    assert_eq!(lowered("omp_get_wtime"), "scalar()");
    assert_has("omp_target_is_present a n", "ManagedByHand(a)");
    assert_has("acc_update_self_async a n m", "ManagedByHand(a)");
    assert_has("acc_set_device_num n acc_device_nvidia", "device_control(acc_set_device_num)");
    assert_has("cudaMallocManaged &a n", "ManagedByHand(allocate(n))");
    assert_has("pthread_create &t NULL f a", "UsedInBackground(a)");
    assert_has("pthread_join t NULL", "unreadable<what another thread does (`pthread_join`)>");
}

#[test]
fn blas_writes_only_its_result() {
    assert_has("cblas_daxpy n x a m b m", "Read(a), ReadAndWrite(b)");
    assert_has("cblas_dgemv CblasRowMajor CblasNoTrans n n x a n a m x b m", "Read(a), Read(a), ReadAndWrite(b)");
    assert_has("dgemv_ text &n &n &x a &n a &m &x b &m", "Read(&x), Read(&m), ReadAndWrite(b)");
}

#[test]
fn a_range_has_an_exact_length() {
    assert_has("copy a+m a+n b", "Read(&a[m], ((n - m) * sizeof(r8))), Overwrite(b, ((n - m) * sizeof(r8)))");
    assert_has("fill a a+n x", "Overwrite(a, (n * sizeof(r8)))");
    assert_has("qsort a n m f", "ReadAndWrite(a, (n * m)), library:qsort(f)");
    assert_has("generate a a+n f", "ReadAndWrite(%1), library:generate(%3)");
}

#[test]
fn a_routine_of_the_program_with_a_standard_name_is_not_known() {
    for call in
        ["copy a b n", "sort a n", "fill a b x", "write a n m", "distance a b", "time a b", "exp a", "dcopy n a m b m"]
    {
        assert_eq!(lowered(call), "unknown", "{call}");
    }
}
