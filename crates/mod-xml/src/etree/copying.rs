//! Copying and pickling elements.

use super::element::{Element, collect_children, expect_attributes};
use taipan_core::import;
use taipan_core::prelude::*;

#[method(Element, "__copy__(self, /)")]
fn copy(t: &Thread, this: &Element) -> PyResult<Ref<Element>> {
    let copy = Element::new(this.tag.get(), this.attributes.get());
    copy.text.set(this.text.get());
    copy.tail.set(this.tail.get());
    copy.children.set(this.children.get().map(|children| children.copy(t)).transpose()?);
    Ok(copy)
}

/// What `copy.deepcopy` would give for a part of an element.
fn copy_part(t: &Thread, part: Value, memo: &Dict) -> PyResult {
    let is_atom = |value: &Value| value.is_none() || value.is_exactly::<Str>();
    // With no owner but the element and this function, a part is not met again, and so needs no place in the memo.
    let is_private = part.header().is_some_and(|header| header.refcount() == 2);
    if is_atom(&part) {
        Ok(part)
    } else if is_private && let Some(child) = part.downcast_exact::<Element>() {
        copy_tree(t, child, memo).map(Value::from)
    } else if is_private
        && let Some(attributes) = part.downcast_exact::<Dict>()
        && attributes.entries().all(|(name, value)| is_atom(&name) && is_atom(&value))
    {
        Ok(attributes.copy().into())
    } else {
        call!(t, &import::import_attribute(t, "copy", "deepcopy")?, part, memo)
    }
}

fn copy_tree(t: &Thread, original: &Element, memo: &Dict) -> PyResult<Ref<Element>> {
    t.check_stack(" in Element.__deepcopy__")?;
    let copy = Element::new(copy_part(t, original.tag.get(), memo)?, None);
    if let Some(attributes) = original.attributes.get() {
        copy.attributes.set(Some(expect_attributes(t, &copy_part(t, attributes.into(), memo)?)?.to_ref()));
    }
    copy.text.set(copy_part(t, original.text.get(), memo)?);
    copy.tail.set(copy_part(t, original.tail.get(), memo)?);
    for child in original.each_child() {
        let child = copy_part(t, child.into(), memo)?;
        Element::expect(t, &child)?;
        copy.child_list().try_push(t, child)?;
    }
    Ok(copy)
}

#[method(Element, "__deepcopy__(self, memo, /)")]
fn deep_copy(t: &Thread, this: &Element, memo: &Dict) -> PyResult<Ref<Element>> {
    let copy = copy_tree(t, this, memo)?;
    memo.set(t, this.as_value().word().into(), copy.to_value())?;
    Ok(copy)
}

/// The keys are those of the `__dict__` of the class that is written in Python, so either loads the other's pickles.
#[method(Element, "__getstate__(self, /)")]
fn state(this: &Element) -> Ref<Dict> {
    let state = Dict::new();
    state.set_str(intern!("tag"), this.tag.get());
    state.set_str(intern!("_children"), List::from_vec(this.each_child().map(Value::from).collect()).into());
    state.set_str(intern!("attrib"), this.attributes.get().unwrap_or_else(Dict::new).into());
    state.set_str(intern!("text"), this.text.get());
    state.set_str(intern!("tail"), this.tail.get());
    state
}

#[method(Element, "__setstate__(self, state, /)")]
fn set_state(t: &Thread, this: &Element, state: &Value) -> PyResult<()> {
    let Some(state) = state.downcast_exact::<Dict>() else {
        raise!(t, TypeError, "Don't know how to unpickle \"{}\" as an Element", ops::repr(t, state)?);
    };
    let is_known = |key: &Str| ["tag", "_children", "attrib", "text", "tail"].iter().any(|known| key.equals(known));
    if let Some((stray, _)) = state.entries().find(|(key, _)| !key.downcast().is_some_and(is_known)) {
        raise!(t, TypeError, "this function got an unexpected keyword argument {}", ops::repr(t, &stray)?);
    }
    let Some(tag) = state.get_str(intern!("tag")) else { raise!(t, TypeError, "tag may not be NULL") };
    this.tag.set(tag);
    this.text.set(state.get_str(intern!("text")).into());
    this.tail.set(state.get_str(intern!("tail")).into());
    if let Some(children) = state.get_str(intern!("_children")) {
        const NOT_A_LIST: &str = "'_children' is not a list";
        if !children.is_instance::<List>() {
            raise!(t, TypeError, "{NOT_A_LIST}");
        }
        this.children.set(Some(collect_children(t, &children, NOT_A_LIST)?));
    }
    if let Some(attributes) = state.get_str(intern!("attrib")) {
        this.attributes.set(Some(expect_attributes(t, &attributes)?.to_ref()));
    }
    Ok(())
}
