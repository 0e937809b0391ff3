//! Calls a native slot as the special method that stands for it.

use super::special::Role;
use super::{SetAttributeFn, SlotFunction, SlotId, Special};
use crate::buffer;
use crate::native::NativeFunction;
use crate::native::plural;
use crate::prelude::*;

/// The `__new__` of every built-in class, which is its receiver.
pub(super) static NEW: NativeFunction = NativeFunction {
    name: "__new__",
    text_signature: "($type, *args, **kwargs)",
    doc: "Make a new instance; the class's help lists the arguments.",
    call: call_new,
};

fn call_new(t: &Thread, this: &Value, args: Args) -> PyResult {
    let owner = this.downcast::<Type>().expect("`__new__` is bound to its class");
    let Some((first, rest)) = args.split_first() else {
        raise!(t, TypeError, "{}.__new__(): not enough arguments", owner.name())
    };
    let Some(class) = first.downcast::<Type>() else {
        raise!(t, TypeError, "{}.__new__(X): X is not a type object ({})", owner.name(), first.type_name());
    };
    if !class.is_subtype(owner) {
        raise!(t, TypeError, "{0}.__new__({1}): {1} is not a subtype of {0}", owner.name(), class.name());
    }
    let maker = class.lineage().find(|class| !class.dispatches(SlotId::new)).unwrap_or(owner);
    match owner.slots().new.get() {
        Some(new) if maker.slots().agree(owner.slots(), SlotId::new) => new(t, first, rest),
        _ if !maker.slots().has(SlotId::new) => raise!(t, TypeError, "cannot create '{}' instances", class.name()),
        _ => raise!(
            t,
            TypeError,
            "{}.__new__({}) is not safe, use {}.__new__()",
            owner.name(),
            class.name(),
            maker.name()
        ),
    }
}

#[inline]
fn exactly<'a, const N: usize>(t: &Thread, arguments: &'a [Value]) -> PyResult<&'a [Value; N]> {
    let plural = plural(N);
    arguments.try_into().map_err(|_| error!(t, TypeError, "expected {N} argument{plural}, got {}", arguments.len()))
}

impl Special {
    /// `function` must be in this special's slot of a class that `this` is an instance of.
    pub(crate) fn invoke(&self, t: &Thread, function: SlotFunction, this: &Value, args: Args) -> PyResult {
        if args.has_keywords() && !matches!(function, SlotFunction::Call(_)) {
            raise!(t, TypeError, "wrapper {}() takes no keyword arguments", self.text);
        }
        let (none, one) = (|| exactly::<0>(t, args.values()), || exactly(t, args.values()).map(|[only]| only));
        match function {
            SlotFunction::Call(call) => call(t, this, args),
            SlotFunction::Finalize(finalize) => none().and_then(|_| finalize(t, this)).map(Value::from),
            SlotFunction::Hash(hash) => none().and_then(|_| hash(t, this)).map(Value::from),
            SlotFunction::Truth(truth) => none().and_then(|_| truth(t, this)).map(Value::from),
            SlotFunction::Length(length) => none().and_then(|_| length(t, this)).map(Value::from),
            SlotFunction::Unary(unary) => none().and_then(|_| unary(t, this)),
            SlotFunction::Next(_) if this.class().slots().has(SlotId::send) && !this.class().is_written_in_python() => {
                none().and_then(|_| ops::next_or_stop(t, this))
            }
            SlotFunction::Next(next) => {
                none().and_then(|_| next(t, this))?.ok_or_else(|| exception::stop_iteration(t, Value::none()))
            }
            SlotFunction::Send(_) => unreachable!("no method stands for `send`"),
            SlotFunction::GetAttribute(get) => get(t, this, ops::attribute_name(t, one()?)?),
            SlotFunction::SetAttribute(set) => self.set_attribute(t, set, this, args).map(Value::from),
            SlotFunction::Assign(assign) => {
                self.key_and_value(t, args).and_then(|(key, value)| assign(t, this, key, value)).map(Value::from)
            }
            SlotFunction::DescriptorGet(get) => {
                let given = args.between(t, "__get__", 1, 2)?;
                match (given[0].unless_none(), given.get(1).and_then(Value::unless_none)) {
                    (None, None) => raise!(t, TypeError, "__get__(None, None) is invalid"),
                    (instance, owner) => get(t, this, instance, owner),
                }
            }
            SlotFunction::Compare(compare) => {
                let Role::Compare(op) = self.role else { unreachable!("each comparison names its operator") };
                compare(t, this, one()?, op)
            }
            SlotFunction::Contains(contains) => contains(t, this, one()?).map(Value::from),
            SlotFunction::Repeat(repeat) => {
                repeat(t, this, number::to_index(t, one()?, exception::OverflowError::static_type())?)
            }
            SlotFunction::Binary(binary) if self.role == Role::Reflected => binary(t, one()?, this),
            SlotFunction::Binary(binary) => binary(t, this, one()?),
            SlotFunction::Ternary(power) => {
                let (other, modulus) = match args.values() {
                    [other] => (other, &Value::none()),
                    [other, modulus] => (other, modulus),
                    given => raise!(t, TypeError, "expected 1 or 2 arguments, got {}", given.len()),
                };
                if self.role == Role::Reflected {
                    power(t, other, this, modulus)
                } else {
                    power(t, this, other, modulus)
                }
            }
            SlotFunction::GetBuffer(_) if self.role == Role::Undo => buffer::release_method(t, this, one()?),
            SlotFunction::GetBuffer(export) => buffer::export_method(t, this, export, one()?),
        }
    }

    fn key_and_value<'a>(&self, t: &Thread, args: Args<'a>) -> PyResult<(&'a Value, Option<&'a Value>)> {
        match self.role {
            Role::Undo => exactly(t, args.values()).map(|[key]| (key, None)),
            _ => args.between(t, self.text, 2, 2).map(|given| (&given[0], Some(&given[1]))),
        }
    }

    fn set_attribute(&self, t: &Thread, set: SetAttributeFn, this: &Value, args: Args) -> PyResult<()> {
        let (name, value) = self.key_and_value(t, args)?;
        // Going round `type.__setattr__` would leave the class's slots and version stale.
        let own = || this.class().native_base().slots().set_attribute.get();
        if this.is_instance::<Type>() && own().is_some_and(|own| !std::ptr::fn_addr_eq(own, set)) {
            raise!(t, TypeError, "can't apply this {} to {} object", self.text, this.type_name());
        }
        set(t, this, ops::attribute_name(t, name)?, value)
    }
}
