//! `Unpickler`, `load` and `loads`.

use crate::load::{self, File, Input, Memo, Progress, Settings};
use crate::{PICKLE, exclusively, unpickling_error};
use std::cell::Cell;
use taipan_core::prelude::*;

/// The object that the pickle at the start of data describes. The other arguments are those of Unpickler.
#[function(PICKLE, "loads(data, /, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())")]
fn loads(
    t: &Thread,
    data: &Value,
    fix_imports: bool,
    encoding: &str,
    errors: &str,
    buffers: Option<&Value>,
) -> PyResult {
    let input = Input::from_memory(t, data)?;
    load::unpickle(t, input, &Settings::new(t, fix_imports, encoding, errors, buffers)?, &Progress::default(), None)
}

/// The object that the next pickle in a binary file describes. The arguments are those of Unpickler.
#[function(PICKLE, "load(file, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())")]
fn load(
    t: &Thread,
    file: &Value,
    fix_imports: bool,
    encoding: &str,
    errors: &str,
    buffers: Option<&Value>,
) -> PyResult {
    let input = Input::from_file(File::new(t, file)?);
    load::unpickle(t, input, &Settings::new(t, fix_imports, encoding, errors, buffers)?, &Progress::default(), None)
}

/// Reads pickles of any protocol from a binary file, which needs only read and readline methods.
///
/// For pickles from Python 2, fix_imports gives modules and globals their present names, and 8-bit strings are decoded
/// with encoding and errors, or kept if the encoding is 'bytes'. buffers supplies the buffers that the pickler left out.
/// A pickle can run any code, so load only those that you trust.
#[class("_pickle.Unpickler", subclassable)]
#[derive(Default)]
pub struct Unpickler {
    header: Header,
    source: Field<Option<(File, Settings)>>,
    progress: Progress,
    persistent_load: Field<Option<Value>>,
    is_busy: Cell<bool>,
}

crate::assignable_method!(Unpickler, persistent_load, "persistent_load");

#[slot(Unpickler, new, "Unpickler(file, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())")]
fn new(class: &Type, _args: Args) -> Ref<Unpickler> {
    Unpickler::default().allocate_as(class)
}

#[slot(Unpickler, init, "Unpickler(file, *, fix_imports=True, encoding='ASCII', errors='strict', buffers=())")]
fn init(
    t: &Thread,
    this: &Unpickler,
    file: &Value,
    fix_imports: bool,
    encoding: &str,
    errors: &str,
    buffers: Option<&Value>,
) -> PyResult<()> {
    exclusively(t, &this.is_busy, "Unpickler", || {
        let source = (File::new(t, file)?, Settings::new(t, fix_imports, encoding, errors, buffers)?);
        if this.source.replace(Some(source)).is_some() {
            this.persistent_load.set(None);
        }
        this.progress.protocol.set(0);
        drop(this.progress.memo.take());
        Ok(())
    })
}

/// The object that the next pickle in the file describes.
#[method(Unpickler, "load(self, /)")]
fn load_from_file(t: &Thread, this: &Unpickler) -> PyResult {
    let Some((file, settings)) = this.source.get() else {
        return Err(unpickling_error!(t, "Unpickler.__init__() was not called by {}.__init__()", this.class().name()));
    };
    let unpickle = || load::unpickle(t, Input::from_file(file), &settings, &this.progress, Some(&this.as_value()));
    exclusively(t, &this.is_busy, "Unpickler", unpickle)
}

/// Import a module and return one of its globals. Override this to limit what a pickle can reach.
#[method(Unpickler, "find_class(self, module_name, global_name, /)")]
fn find_class(t: &Thread, this: &Unpickler, module: &Value, name: &Value) -> PyResult {
    let fix_imports = this.source.get().is_some_and(|(_, settings)| settings.fix_imports);
    load::find_global(t, module, name, this.progress.protocol.get(), fix_imports)
}

/// Override this to return the object that a persistent id stands for.
#[method(Unpickler, "persistent_load(self, pid, /)")]
fn persistent_load(t: &Thread, _this: &Unpickler, _id: &Value) -> PyResult {
    Err(no_persistent_load(t))
}

pub fn no_persistent_load(t: &Thread) -> Raised {
    unpickling_error!(
        t,
        "A load persistent id instruction was encountered, but no persistent_load function was specified."
    )
}

#[class("_pickle.UnpicklerMemoProxy", unhashable)]
struct MemoProxy {
    header: Header,
    unpickler: Ref<Unpickler>,
}

/// The objects that pickles can refer back to.
#[getter(Unpickler, "memo")]
fn memo(this: &Unpickler) -> Ref<MemoProxy> {
    MemoProxy { header: Header::new(), unpickler: this.to_ref() }.allocate()
}

#[setter(Unpickler, "memo")]
fn set_memo(t: &Thread, this: &Unpickler, source: Option<&Value>) -> PyResult<()> {
    let source = source.ok_or_else(|| error!(t, TypeError, "attribute deletion is not supported"))?;
    let memo = match (source.downcast::<MemoProxy>(), source.downcast::<Dict>()) {
        (Some(proxy), _) => proxy.unpickler.progress.memo.borrow().clone(),
        (_, Some(dict)) => memo_from(t, dict)?,
        _ => raise!(
            t,
            TypeError,
            "'memo' attribute must be an UnpicklerMemoProxy object or dict, not {}",
            source.type_name()
        ),
    };
    drop(this.progress.memo.replace(memo));
    Ok(())
}

fn memo_from(t: &Thread, dict: &Dict) -> PyResult<Memo> {
    let mut memo = Memo::default();
    for (key, object) in dict.entries() {
        if !number::is_int(&key) {
            raise!(t, TypeError, "memo key must be integers");
        }
        let number = usize::try_from(number::to_isize(t, &key)?);
        memo.put(number.map_err(|_| error!(t, ValueError, "memo key must be positive integers."))?, object);
    }
    Ok(memo)
}

/// Forget every object.
#[method(MemoProxy, "clear(self, /)")]
fn clear(this: &MemoProxy) {
    drop(this.unpickler.progress.memo.take());
}

/// A dict from each number to its object.
#[method(MemoProxy, "copy(self, /)")]
fn copy(t: &Thread, this: &MemoProxy) -> PyResult<Ref<Dict>> {
    let (memo, copy) = (this.unpickler.progress.memo.borrow().clone(), Dict::new());
    memo.entries().try_for_each(|(number, object)| copy.set(t, number.into(), object.clone()))?;
    Ok(copy)
}

#[method(MemoProxy, "__reduce__(self, /)")]
fn reduce(t: &Thread, this: &MemoProxy) -> PyResult {
    copy(t, this).map(crate::reduce_memo)
}
