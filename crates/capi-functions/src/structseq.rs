//! Struct sequences: the named tuples that C defines.

use crate::list::slots;
use crate::prelude::*;
use taipan_core::structseq::StructSeq;

/// `PyStructSequence_Field`.
#[repr(C)]
struct FieldDescription {
    name: Array<'static, u8>,
    doc: Array<'static, u8>,
}

/// `PyStructSequence_Desc`.
#[repr(C)]
struct Description {
    name: Array<'static, u8>,
    doc: Array<'static, u8>,
    fields: Array<'static, FieldDescription>,
    visible: c_int,
}

#[unsafe(no_mangle)]
static PyStructSequence_UnnamedField: Global<*const c_char> = Global::new(c"unnamed field".as_ptr());

impl Description {
    /// The description may be on C's stack, and the class is never freed, so its texts are copied for ever.
    fn to_definition(&self) -> PyResult<&'static StructSeq> {
        let keep = |text: Array<u8>| match text.as_c_str().filter(|it| it.as_ptr() != *PyStructSequence_UnnamedField) {
            Some(text) => &*text.to_string_lossy().into_owned().leak(),
            None => "",
        };
        let fields = self.fields.until(usize::MAX, |field| field.name.is_null());
        let visible =
            usize::try_from(self.visible).ok().filter(|&it| it <= fields.len()).ok_or_else(bad_internal_call)?;
        let fields = fields.iter().map(|field| keep(field.name)).collect::<Vec<_>>().leak();
        Ok(Box::leak(Box::new(StructSeq::new(keep(self.name), keep(self.doc), fields, visible))))
    }
}

#[export]
fn PyStructSequence_NewType(description: &mut Description) -> PyResult<Ref<Type>> {
    Ok(description.to_definition()?.class().to_ref())
}

/// Offsets in `PyTypeObject`.
const NAME: usize = 24;
const DOC: usize = 176;
const BASE: usize = 256;

/// `class` is a static of the extension, which holds zeros.
#[export(PyStructSequence_InitType)]
unsafe fn PyStructSequence_InitType2(t: &Thread, class: *mut Type, description: &mut Description) -> PyResult<()> {
    let definition = description.to_definition()?;
    // SAFETY: the caller's promise, and the API makes these two strings static.
    let class = unsafe {
        let base = Lent::object(Tuple::static_type()).as_ptr().as_ptr().cast_const().cast();
        for (offset, pointer) in [(NAME, description.name.as_ptr()), (DOC, description.doc.as_ptr()), (BASE, base)] {
            class.byte_add(offset).cast::<*const u8>().write(pointer);
        }
        &*class
    };
    taipan_capi::class::ready(t, class)?;
    definition.adopt(class.to_ref());
    Ok(())
}

/// Each field is `None` until C sets it.
#[export]
fn PyStructSequence_New(t: &Thread, class: &Type) -> PyResult {
    let definition = StructSeq::of(t, class)?;
    Ok(definition.make(vec![Value::none(); definition.field_count()]))
}

fn field(instance: &Tuple, index: usize) -> PyResult<&Field<Option<Value>>> {
    let hidden = || slots(instance.attachment()?.as_slice()).get(index - instance.len());
    slots(instance.as_slice()).get(index).or_else(hidden).ok_or_else(bad_internal_call)
}

#[export]
fn PyStructSequence_GetItem(instance: &Tuple, index: usize) -> PyResult<Option<Lent>> {
    let field = field(instance, index)?;
    Ok(field.get().map(|value| Lent::storing(&value, |boxed| field.set(Some(boxed)))))
}

#[export]
fn PyStructSequence_SetItem(instance: &Tuple, index: usize, value: Option<Value>) -> PyResult<()> {
    // The old contents are not released, in keeping with `PyTuple_SET_ITEM`.
    std::mem::forget(field(instance, index)?.replace(Some(value.unwrap_or_default())));
    Ok(())
}
