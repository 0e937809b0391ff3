//! The words that tools attach to code objects. They are kept in a table, so that code without any pays nothing.

use crate::prelude::*;
use std::cell::RefCell;
use std::collections::BTreeMap;
use taipan_core::Code;
use taipan_core::weakref::WeakRef;

type Free = Option<unsafe extern "C" fn(*mut c_void)>;

const MOST_INDICES: usize = 254;

static FREE_BY_INDEX: Global<RefCell<Vec<Free>>> = Global::new(RefCell::new(Vec::new()));
static BY_CODE: Global<RefCell<BTreeMap<u64, Extras>>> = Global::new(RefCell::new(BTreeMap::new()));

struct Extras {
    words: Vec<*mut c_void>,
    _tells_of_death: Ref<WeakRef>,
}

/// Called when the code at that address dies.
#[class("code_extras_remover")]
struct Remover {
    header: Header,
    code: u64,
}

#[slot(Remover, call)]
fn remove(this: &Remover, _args: Args) -> Value {
    let extras = BY_CODE.borrow_mut().remove(&this.code);
    extras.into_iter().flat_map(|extras| extras.words).enumerate().for_each(|(index, word)| free(index, word));
    Value::none()
}

fn free(index: usize, word: *mut c_void) {
    let function = FREE_BY_INDEX.borrow()[index].filter(|_| !word.is_null());
    // SAFETY: C gave this function for the words at this index.
    function.inspect(|function| unsafe { function(word) });
}

#[export]
fn PyUnstable_Eval_RequestCodeExtraIndex(function: Free) -> isize {
    let mut functions = FREE_BY_INDEX.borrow_mut();
    if functions.len() == MOST_INDICES {
        return -1;
    }
    functions.push(function);
    functions.len() as isize - 1
}

#[export]
fn PyUnstable_Code_GetExtra(code: &Code, index: usize, mut out: Out<*mut c_void>) {
    let word = BY_CODE.borrow().get(&code.as_value().word()).and_then(|extras| extras.words.get(index).copied());
    out.put(word.unwrap_or_default());
}

#[export]
fn PyUnstable_Code_SetExtra(t: &Thread, code: &Code, index: usize, word: *mut c_void) -> PyResult<()> {
    if index >= FREE_BY_INDEX.borrow().len() {
        return Err(bad_internal_call());
    }
    let address = code.as_value().word();
    let known = BY_CODE.borrow_mut().remove(&address);
    let mut extras = match known {
        Some(extras) => extras,
        None => {
            let remover = Remover { header: Header::new(), code: address }.allocate();
            Extras { words: Vec::new(), _tells_of_death: WeakRef::new(t, &code.as_value(), Some(remover.into()))? }
        }
    };
    extras.words.resize(extras.words.len().max(index + 1), std::ptr::null_mut());
    let old = std::mem::replace(&mut extras.words[index], word);
    BY_CODE.borrow_mut().insert(address, extras);
    free(index, old);
    Ok(())
}
