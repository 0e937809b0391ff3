//! `Pickler`, `dump` and `dumps`.

use crate::save::{self, Customs, Memo, Settings};
use crate::{PICKLE, exclusively, pickling_error};
use std::cell::{Cell, RefCell};
use taipan_core::descriptor::BuiltinFunction;
use taipan_core::prelude::*;

/// The pickle of obj, as bytes. The other arguments are those of Pickler.
#[function(PICKLE, "dumps(obj, protocol=None, *, fix_imports=True, buffer_callback=None)")]
fn dumps(t: &Thread, object: &Value, protocol: Option<&Value>, fix_imports: bool, callback: Option<Value>) -> PyResult {
    save::pickle_once(t, object, &Settings::new(t, None, protocol, fix_imports, callback)?)
}

/// Write the pickle of obj to a binary file. The other arguments are those of Pickler.
#[function(PICKLE, "dump(obj, file, protocol=None, *, fix_imports=True, buffer_callback=None)")]
fn dump(
    t: &Thread,
    object: &Value,
    file: &Value,
    protocol: Option<&Value>,
    fix_imports: bool,
    callback: Option<Value>,
) -> PyResult {
    save::pickle_once(t, object, &Settings::new(t, Some(file), protocol, fix_imports, callback)?)
}

/// Writes pickles to a binary file, which needs only a write method.
///
/// protocol runs from 0 to 5; None or a negative number means the highest. Below 3, fix_imports gives modules and globals
/// the names that Python 2 knew. From 5, buffer_callback is called with each PickleBuffer, and a false result leaves that
/// buffer out of the pickle, for the program to pass along by other means.
#[class("_pickle.Pickler", subclassable)]
#[derive(Default)]
pub struct Pickler {
    header: Header,
    settings: Field<Settings>,
    memo: RefCell<Memo>,
    persistent_id: Field<Option<Value>>,
    dispatch_table: Field<Option<Value>>,
    binary: Cell<i32>,
    fast: Cell<i32>,
    is_busy: Cell<bool>,
}

crate::assignable_method!(Pickler, persistent_id, "persistent_id");

#[slot(Pickler, new, "Pickler(file, protocol=None, fix_imports=True, buffer_callback=None)")]
fn new(class: &Type, _args: Args) -> Ref<Pickler> {
    Pickler::default().allocate_as(class)
}

#[slot(Pickler, init, "Pickler(file, protocol=None, fix_imports=True, buffer_callback=None)")]
fn init(
    t: &Thread,
    this: &Pickler,
    file: &Value,
    protocol: Option<&Value>,
    fix_imports: bool,
    callback: Option<Value>,
) -> PyResult<()> {
    exclusively(t, &this.is_busy, "Pickler", || {
        let settings = Settings::new(t, Some(file), protocol, fix_imports, callback)?;
        this.binary.set((settings.protocol > 0).into());
        this.fast.set(0);
        if this.settings.replace(settings).write.is_some() {
            this.persistent_id.set(None);
            this.dispatch_table.set(None);
            clear_memo(this);
        }
        this.dispatch_table.set(ops::find_attribute(t, &this.as_value(), intern!("dispatch_table"))?);
        Ok(())
    })
}

/// Write the pickle of obj to the file.
#[method(Pickler, "dump(self, obj, /)")]
fn dump_to_file(t: &Thread, this: &Pickler, object: &Value) -> PyResult {
    let (settings, pickler) = (this.settings.get(), this.as_value());
    if settings.write.is_none() {
        return Err(pickling_error!(t, "Pickler.__init__() was not called by {}.__init__()", pickler.type_name()));
    }
    let is_inherited = |method: &Value| {
        method
            .downcast::<BuiltinFunction>()
            .is_some_and(|it| it.function.name == "persistent_id" && it.this().is(&pickler))
    };
    exclusively(t, &this.is_busy, "Pickler", || {
        let customs = Customs {
            persistent_id: Some(ops::get_attribute(t, &pickler, intern!("persistent_id"))?)
                .filter(|it| !is_inherited(it)),
            reducer_override: ops::find_attribute(t, &pickler, intern!("reducer_override"))?,
            dispatch_table: this.dispatch_table.get(),
            binary: Some(this.binary.get() != 0),
            fast: this.fast.get() != 0,
        };
        save::pickle(t, object, &settings, &customs, &this.memo)
    })
}

/// Override this to return an id that stands for obj in the pickle. None pickles obj as usual.
#[method(Pickler, "persistent_id(self, obj, /)")]
fn persistent_id(_this: &Pickler, _object: &Value) {}

/// Forget which objects were written, so that the next pickle does not refer back to them.
#[method(Pickler, "clear_memo(self, /)")]
fn clear_memo(this: &Pickler) {
    drop(this.memo.take());
}

fn set_flag(t: &Thread, flag: &Cell<i32>, value: Option<&Value>) -> PyResult<()> {
    let value = value.ok_or_else(|| error!(t, TypeError, "can't delete numeric/char attribute"))?;
    number::to_i32(t, value).map(|value| flag.set(value))
}

/// Whether the binary instructions are used.
#[getter(Pickler, "bin")]
fn binary(this: &Pickler) -> i32 {
    this.binary.get()
}

#[setter(Pickler, "bin")]
fn set_binary(t: &Thread, this: &Pickler, value: Option<&Value>) -> PyResult<()> {
    set_flag(t, &this.binary, value)
}

/// Whether the memo is bypassed, which duplicates shared objects and rules out cycles.
#[getter(Pickler, "fast")]
fn fast(this: &Pickler) -> i32 {
    this.fast.get()
}

#[setter(Pickler, "fast")]
fn set_fast(t: &Thread, this: &Pickler, value: Option<&Value>) -> PyResult<()> {
    set_flag(t, &this.fast, value)
}

/// A mapping from classes to their reducing functions, used instead of copyreg's.
#[getter(Pickler, "dispatch_table")]
fn dispatch_table(t: &Thread, this: &Pickler) -> PyResult {
    this.dispatch_table.get().ok_or_else(|| ops::no_attribute(t, &this.as_value(), intern!("dispatch_table")))
}

#[setter(Pickler, "dispatch_table")]
fn set_dispatch_table(t: &Thread, this: &Pickler, table: Option<&Value>) -> PyResult<()> {
    if this.dispatch_table.replace(table.cloned()).is_none() && table.is_none() {
        raise!(t, AttributeError, "dispatch_table");
    }
    Ok(())
}

#[class("_pickle.PicklerMemoProxy", unhashable)]
struct MemoProxy {
    header: Header,
    pickler: Ref<Pickler>,
}

/// The objects that were written so far.
#[getter(Pickler, "memo")]
fn memo(this: &Pickler) -> Ref<MemoProxy> {
    MemoProxy { header: Header::new(), pickler: this.to_ref() }.allocate()
}

#[setter(Pickler, "memo")]
fn set_memo(t: &Thread, this: &Pickler, source: Option<&Value>) -> PyResult<()> {
    let source = source.ok_or_else(|| error!(t, TypeError, "attribute deletion is not supported"))?;
    let entry = |(_, pair): (Value, Value)| match pair.downcast::<Tuple>().map(Tuple::as_slice) {
        Some([number, object]) => Ok((number::to_isize(t, number)? as usize, object.clone())),
        _ => Err(error!(t, TypeError, "'memo' values must be 2-item tuples")),
    };
    let memo = match (source.downcast::<MemoProxy>(), source.downcast::<Dict>()) {
        (Some(proxy), _) => proxy.pickler.memo.borrow().clone(),
        (_, Some(dict)) => {
            let mut memo = Memo::default();
            dict.entries()
                .map(entry)
                .try_for_each(|entry| entry.and_then(|(number, object)| memo.list(t, number, object)))?;
            memo
        }
        _ => raise!(
            t,
            TypeError,
            "'memo' attribute must be a PicklerMemoProxy object or dict, not {}",
            source.type_name()
        ),
    };
    drop(this.memo.replace(memo));
    Ok(())
}

/// Forget every object.
#[method(MemoProxy, "clear(self, /)")]
fn clear(this: &MemoProxy) {
    clear_memo(&this.pickler);
}

/// A dict from each object's id to a pair of its number and itself.
#[method(MemoProxy, "copy(self, /)")]
fn copy(t: &Thread, this: &MemoProxy) -> PyResult<Ref<Dict>> {
    let (memo, copy) = (this.pickler.memo.borrow().clone(), Dict::new());
    memo.into_entries()
        .try_for_each(|entry| copy.set(t, taipan_core::instance::reveal_identity(&entry.1).into(), entry.into()))?;
    Ok(copy)
}

#[method(MemoProxy, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &MemoProxy) -> PyResult {
    copy(t, this).map(crate::reduce_memo)
}
