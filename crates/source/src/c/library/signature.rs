//! Lowers a call from the roles of its arguments.

use super::{
    Lowered,
    invocation::{CHAR, DOUBLE, HANDLE, INT, Invocation, LONG, binary, element, pointer_to, unknown},
    names::size_of_datatype,
    tables::{self, Gives, Kind, Role},
};
use crate::{
    mpi,
    program::{Access, Expr, Hazard, Operator, Type},
};

pub fn lower(mut call: Invocation) -> Option<Lowered> {
    let count = call.arguments.len();
    match tables::kind_of(call.name)? {
        Kind::Listed { roles, rest, gives } => {
            if count < roles.len() || (count > roles.len() && rest.is_none()) {
                return None;
            }
            let roles: Vec<Role> = roles.iter().copied().chain(rest.into_iter().cycle()).take(count).collect();
            by_roles(call, &roles, gives)
        }
        Kind::Mpi => message_passing(call),
        Kind::Assertion => {
            // A build with NDEBUG evaluates nothing.
            let checked = Expr::Scalar(call.arguments.iter().map(|argument| argument.value.clone()).collect());
            call.finish(Expr::Choose(Box::new(unknown()), Box::new(checked), Box::new(unknown())), INT)
        }
        Kind::DeviceControl => {
            call.evaluate_arguments(false);
            (0..count).for_each(|index| call.touch(index, None, Access::MayWrite));
            call.push(Expr::DeviceControl(call.name.to_owned()));
            call.finish(unknown(), LONG)
        }
        Kind::Unlisted => unlisted(call),
        Kind::Unfollowed(what) => {
            call.evaluate_arguments(false);
            (0..count).for_each(|index| call.endanger(index, Hazard::UsedInBackground));
            call.push(call.library_call((0..count).map(|index| call.value(index)).collect()));
            call.push(call.unreadable(what));
            call.finish(unknown(), INT)
        }
    }
}

fn unlisted(call: Invocation) -> Option<Lowered> {
    let result = call.library_call(call.arguments.iter().map(|argument| argument.value.clone()).collect());
    let ty = Type::Unknown(format!("result of {}", call.name).into());
    call.finish(result, ty)
}

fn message_passing(call: Invocation) -> Option<Lowered> {
    let name = call.name.to_ascii_lowercase();
    let Some(roles) = mpi::routine(&name).filter(|roles| roles.len() == call.arguments.len()) else {
        return unlisted(call);
    };
    let role = |(index, role): (usize, &mpi::Role)| {
        let access = match role {
            mpi::Role::Value => return Role::Value,
            mpi::Role::Output => return Role::Output,
            mpi::Role::Background => return Role::Background,
            mpi::Role::Read => Access::Read,
            mpi::Role::Written => Access::MayWrite,
            mpi::Role::Updated => Access::ReadAndWrite,
        };
        let length = mpi::count_of_buffer(&name, index)
            .and_then(|count| Some((count, size_of_datatype(&call.arguments[count + 1].value)?)));
        length.map_or(Role::Touched(access), |(count, size)| Role::Counted { access, count, size })
    };
    let roles: Vec<Role> = roles.iter().enumerate().map(role).collect();
    by_roles(call, &roles, if name.starts_with("mpi_wti") { Gives::Real } else { Gives::Int })
}

fn by_roles(mut call: Invocation, roles: &[Role], gives: Gives) -> Option<Lowered> {
    // No routine here takes an object of C++, which a reference could let it change.
    if call.arguments.iter().any(|argument| matches!(argument.ty, Type::Record(_) | Type::Vector(_))) {
        return None;
    }
    let touches: Vec<(usize, Access)> = (0..roles.len())
        .filter(|index| call.may_be_address(*index))
        .filter_map(|index| Some((index, access_of(roles[index], call.pointee(index))?)))
        .collect();
    let (reads, writes): (Vec<_>, Vec<_>) = touches.into_iter().partition(|touch| touch.1 == Access::Read);
    call.evaluate_arguments(writes.len() > 1);
    for (index, role) in roles.iter().enumerate() {
        match role {
            Role::Background => call.endanger(index, Hazard::UsedInBackground),
            Role::Managed => call.endanger(index, Hazard::ManagedByHand),
            _ => {}
        }
    }
    for (index, access) in reads.into_iter().chain(writes) {
        let bytes = match roles[index] {
            Role::Counted { count, size, .. } => {
                Some(binary(Operator::Multiply, call.integer(count), Expr::Integer(size)))
            }
            // A pointer to `char` or to `void` says nothing of how much is written.
            Role::Output => call.pointee(index).filter(|target| **target != CHAR).cloned().map(Expr::SizeOf),
            _ => None,
        };
        call.touch(index, bytes, access);
    }
    let (result, ty) = match gives {
        Gives::Int => (unknown(), INT),
        Gives::Long => (unknown(), LONG),
        Gives::Real => (unknown(), DOUBLE),
        Gives::Float => (unknown(), Type::Number { bytes: Some(4) }),
        Gives::Handle => (unknown(), pointer_to(HANDLE)),
        Gives::Text => (unknown(), pointer_to(CHAR)),
        Gives::First => (call.value(0), call.arguments[0].ty.clone()),
        Gives::IntoFirst => (Expr::Address(element(call.value(0), unknown(), CHAR)), pointer_to(CHAR)),
        Gives::OtherAddress => {
            let memory = Expr::Allocate { bytes: Box::new(unknown()) };
            (Expr::Endanger(Box::new(memory), Hazard::ManagedByHand), pointer_to(CHAR))
        }
    };
    call.finish(result, ty)
}

fn access_of(role: Role, target: Option<&Type>) -> Option<Access> {
    match role {
        Role::Value => None,
        Role::Touched(access) | Role::Counted { access, .. } => Some(access),
        Role::Output => Some(Access::MayWrite),
        // `%n` writes an integer.
        Role::Printed if matches!(target, Some(Type::Integer { bytes: 2.. })) => Some(Access::ReadAndWrite),
        Role::Printed => Some(Access::Read),
        Role::Background | Role::Managed => Some(Access::ReadAndWrite),
    }
}
