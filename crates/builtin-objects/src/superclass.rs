//! The methods of `super`.

use taipan_core::descriptor::{Super, present_as_members};
use taipan_core::prelude::*;

#[slot(Super, new, "super(*args, **kwargs)")]
fn new(class: &Type, _args: Args) -> Ref<Super> {
    Super::empty(class)
}

#[slot(Super, init, "super(*args, **kwargs)")]
fn init(t: &Thread, this: &Super, args: Args) -> PyResult<()> {
    match args.without_keywords(t, "super")? {
        [] => implicit_arguments(t).and_then(|(class, receiver)| this.aim(t, &class, Some(&receiver))),
        given @ [_, _, _, ..] => raise!(t, TypeError, "super() expected at most 2 arguments, got {}", given.len()),
        [class, receiver @ ..] => match class.downcast() {
            Some(class) => this.aim(t, class, receiver.first()),
            None => raise!(t, TypeError, "super() argument 1 must be a type, not {}", class.type_name()),
        },
    }
}

/// The class that the calling function was written in, and the function's first argument.
fn implicit_arguments(t: &Thread) -> PyResult<(Ref<Type>, Value)> {
    let Some(frame) = t.frame() else { raise!(t, RuntimeError, "super(): no current frame") };
    let code = &frame.code;
    if code.arg_count == 0 {
        raise!(t, RuntimeError, "super(): no arguments");
    }
    let Some(receiver) = frame.variable(0) else { raise!(t, RuntimeError, "super(): arg[0] deleted") };
    let mut free = (code.slot_count - code.free_count) as usize..code.slot_count as usize;
    let Some(slot) = free.find(|&slot| code.local_name(slot).equals("__class__")) else {
        raise!(t, RuntimeError, "super(): __class__ cell not found");
    };
    let Some(cell) = frame.cell(slot) else { raise!(t, RuntimeError, "super(): bad __class__ cell") };
    match cell.contents.get().map(Value::into_ref) {
        Some(Ok(class)) => Ok((class, receiver)),
        Some(Err(other)) => raise!(t, RuntimeError, "super(): __class__ is not a type ({})", other.type_name()),
        None => raise!(t, RuntimeError, "super(): empty __class__ cell"),
    }
}

#[slot(Super, descriptor_get)]
fn bind(t: &Thread, this: &Super, instance: Option<&Value>, _owner: Option<&Value>) -> PyResult {
    match (instance.and_then(Value::unless_none), this.class.get()) {
        (Some(instance), Some(class)) if !this.receiver.is_set() => call!(t, &this.class().to_value(), class, instance),
        _ => Ok(this.to_value()),
    }
}

#[slot(Super, repr)]
fn repr(this: &Super) -> String {
    let class = this.class.get().map_or_else(|| "NULL".to_owned(), |class| class.name().to_owned());
    let receiver = this.owner.get().map_or_else(|| "NULL".to_owned(), |owner| format!("<{} object>", owner.name()));
    format!("<super: <class '{class}'>, {receiver}>")
}

/// The class that the search starts after.
#[getter(Super, "__thisclass__")]
fn class(this: &Super) -> Option<Ref<Type>> {
    this.class.get()
}

/// The object that attributes are bound to, or None.
#[getter(Super, "__self__")]
fn receiver(this: &Super) -> Option<Value> {
    this.receiver.get()
}

/// The class whose MRO is searched, or None.
#[getter(Super, "__self_class__")]
fn owner(this: &Super) -> Option<Ref<Type>> {
    this.owner.get()
}

#[class_init(Super)]
fn members(_t: &Thread, dict: &Dict) -> PyResult<()> {
    present_as_members(dict, &["__thisclass__", "__self__", "__self_class__"]);
    Ok(())
}
