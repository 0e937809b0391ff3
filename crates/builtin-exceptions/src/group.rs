//! `BaseExceptionGroup` and `ExceptionGroup`.

use crate::base;
use taipan_core::exception::{self, BaseException, BaseExceptionGroup, Exception, as_exception_class};
use taipan_core::prelude::*;

static EXCEPTION_GROUP: Global<Field<Option<Ref<Type>>>> = Global::new(Field::empty());

/// It has two bases, so it is made as a class statement would make it.
pub fn exception_group(t: &Thread) -> PyResult<Ref<Type>> {
    if let Some(class) = EXCEPTION_GROUP.get() {
        return Ok(class);
    }
    let bases = [BaseExceptionGroup::static_type(), Exception::static_type()];
    let class = Type::create(t, "builtins.ExceptionGroup", &bases, &Dict::new())?;
    EXCEPTION_GROUP.set(Some(class.clone()));
    Ok(class)
}

#[slot(BaseExceptionGroup, new, "BaseExceptionGroup(message, exceptions, /)")]
fn new(t: &Thread, class: &Type, args: Args) -> PyResult {
    const NAME: &str = "BaseExceptionGroup.__new__()";
    let [message, sequence] = args.positional() else {
        raise!(t, TypeError, "{NAME} takes exactly 2 arguments ({} given)", args.positional().len());
    };
    if !message.is_instance::<Str>() {
        raise!(
            t,
            TypeError,
            "{NAME} argument 1 must be str, not {}",
            if message.is_none() { "None" } else { message.type_name() }
        );
    }
    if !ops::is_sequence(sequence) {
        raise!(t, TypeError, "second argument (exceptions) must be a sequence");
    }
    let is_plain = sequence.is_instance::<List>() || sequence.is_instance::<Tuple>();
    let sequence_repr = (!is_plain).then(|| ops::repr(t, sequence)).transpose()?;
    let members = Tuple::from_iterable(t, sequence)?;
    let group = base::allocate(t, &*class_holding(t, class, members.as_slice())?, args.positional())?;
    if let Some(group) = group.downcast::<BaseExceptionGroup>() {
        group.message.set(Some(message.clone()));
        group.exceptions.set(Some(members));
        group.sequence_repr.set(sequence_repr);
    }
    Ok(group)
}

/// `except Exception` must catch a group exactly when it would catch each member.
fn class_holding(t: &Thread, requested: &Type, members: &[Value]) -> PyResult<Ref<Type>> {
    if members.is_empty() {
        raise!(t, ValueError, "second argument (exceptions) must be a non-empty sequence");
    }
    if let Some(index) = members.iter().position(|member| member.downcast::<BaseException>().is_none()) {
        raise!(t, ValueError, "Item {index} of second argument (exceptions) is not an exception");
    }
    let ordinary = exception_group(t)?;
    match members.iter().all(Value::is_instance::<Exception>) {
        true if std::ptr::eq(requested, BaseExceptionGroup::static_type()) => Ok(ordinary),
        false if std::ptr::eq(requested, &*ordinary) => {
            raise!(t, TypeError, "Cannot nest BaseExceptions in an ExceptionGroup")
        }
        false if requested.is_subtype(Exception::static_type()) => {
            raise!(t, TypeError, "Cannot nest BaseExceptions in '{}'", requested.name())
        }
        _ => Ok(requested.to_ref()),
    }
}

#[slot(BaseExceptionGroup, init, "BaseExceptionGroup(message, exceptions, /)")]
fn init(t: &Thread, this: &BaseException, args: Args) -> PyResult<()> {
    base::init(t, this, args).map(drop)
}

#[slot(BaseExceptionGroup, str)]
fn str(t: &Thread, this: &BaseExceptionGroup) -> PyResult<Ref<Str>> {
    let count = this.members().len();
    ops::str(t, &message(this))?
        .add(t, &Str::new(&format!(" ({count} sub-exception{})", if count > 1 { "s" } else { "" })))
}

/// Shows the members that it has, in the kind of sequence that they came in, whatever has become of that since.
#[slot(BaseExceptionGroup, repr)]
fn repr(t: &Thread, this: &BaseExceptionGroup) -> PyResult<Ref<Str>> {
    let members = match (this.sequence_repr.get(), this.base.args.get().as_slice()) {
        (Some(shown), _) => shown,
        (None, [_, list]) if list.is_instance::<List>() => {
            ops::repr(t, &List::from_vec(this.members().as_slice().to_vec()).into())?
        }
        (None, _) => ops::repr(t, &this.members().into())?,
    };
    let name = Str::new(this.class().short_name());
    Str::concat(t, &[&name, intern!("("), &*ops::repr(t, &message(this))?, intern!(", "), &members, intern!(")")])
}

/// What the group is about.
#[getter(BaseExceptionGroup, "message")]
fn message(this: &BaseExceptionGroup) -> Value {
    this.message.get().unwrap_or_default()
}

/// The members, as a tuple.
#[getter(BaseExceptionGroup, "exceptions")]
fn exceptions(this: &BaseExceptionGroup) -> Ref<Tuple> {
    this.members()
}

/// Make a group with the same message and other members. Subclasses override this to keep their own data.
#[method(BaseExceptionGroup, "derive(self, excs, /)")]
fn derive(t: &Thread, this: &BaseExceptionGroup, members: &Value) -> PyResult {
    call!(t, &BaseExceptionGroup::static_type().as_value(), message(this), members)
}

fn partition(
    t: &Thread,
    group: &Value,
    condition: &Value,
    keep_rest: bool,
) -> PyResult<(Option<Value>, Option<Value>)> {
    if ops::is_callable(condition) && !condition.is_instance::<Type>() {
        return exception::split(t, group, &|member| ops::truth(t, &call!(t, condition, member)?), keep_rest);
    }
    let classes = condition.downcast_exact::<Tuple>().map_or(std::slice::from_ref(condition), Tuple::as_slice);
    if classes.iter().any(|class| as_exception_class(class).is_none()) {
        raise!(
            t,
            TypeError,
            "expected an exception type, a tuple of exception types, or a callable (other than a class)"
        );
    }
    exception::split(t, group, &|member| Ok(exception::matches(member, condition)), keep_rest)
}

/// Return the part that meets a condition and the rest, each a group or None.
#[method(BaseExceptionGroup, "split(self, matcher_value, /)")]
fn split(t: &Thread, this: &Value, condition: &Value) -> PyResult<(Option<Value>, Option<Value>)> {
    partition(t, this, condition, true)
}

/// Return the part that meets a condition, as a group or None.
#[method(BaseExceptionGroup, "subgroup(self, matcher_value, /)")]
fn subgroup(t: &Thread, this: &Value, condition: &Value) -> PyResult<Option<Value>> {
    partition(t, this, condition, false).map(|parts| parts.0)
}
