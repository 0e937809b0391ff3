//! For `intrinsics/operations.yaml`.

use std::cell::Cell;

use taipan_builtin_containers::dict::{DictItems, DictKeys, DictValues};
use taipan_builtin_containers::iterators::{Enumerate, ListReverseIterator, Zip};
use taipan_bytecode::{BinaryOp, SpecialMethod};
use taipan_core::descriptor::GetSetDescriptor;
use taipan_core::dict::{DictItemIterator, DictKeyIterator, DictValueIterator};
use taipan_core::generator::Generator;
use taipan_core::list::ListIterator;
use taipan_core::ops::Method;
use taipan_core::prelude::*;
use taipan_core::range::{Progression, Range, RangeIterator};
use taipan_core::str::iterator::{AsciiIterator, BytesIterator, StrIterator};
use taipan_core::tuple::TupleIterator;
use taipan_core::types::Resumed;
use taipan_core::{Code, Function, set, slice};
use taipan_interp::semantics::{self, routines, sequences};
use taipan_interp::{Executable, peek_attribute, poke_attribute};
use taipan_intrinsics::abi::{Moved, Place};
use taipan_layout::header::NO_WEAK_REFERENCES;
use taipan_numeric::float;
use taipan_regcode::{Collection, Op};

use crate::runtime::calls::call_borrowing;

pub use crate::runtime::calls::{binary_giving, call, call_native, call_spread, call_with_names, interpret};
pub use crate::runtime::generators::generator_from_parts;
pub use crate::runtime::run_finalizers_in_call as run_finalizers;
pub use crate::runtime::tracebacks::{catch, end_handling};
pub use exception::is_caught_by as catches;
pub use ops::{contains, get_item, invert, is_iterator, iter, negative, next, set_item, truth};
pub use semantics::names::load_global;
pub use slice::{get_stepped_slice, set_slice};
pub use taipan_interp::check_init_result;

/// Whether a method is unbound, or a delegate has returned. Compiled code reads it as soon as the call is over.
pub static SECOND_RESULT: Global<Cell<bool>> = Global::new(Cell::new(false));

/// The value that goes with the key just found, until compiled code takes it.
pub static NEXT_DICT_VALUE: Global<Field<Option<Value>>> = Global::new(Field::empty());

fn method_found(method: Method) -> Value {
    SECOND_RESULT.set(matches!(method, Method::Unbound(_)));
    let (Method::Unbound(callee) | Method::Bound(callee)) = method;
    callee
}

pub fn get_method(t: &Thread, object: &Value, name: &Str) -> PyResult {
    peek_attribute(object, name, true).map_or_else(|| ops::get_method(t, object, name), Ok).map(method_found)
}

#[inline]
pub fn get_attribute(t: &Thread, object: &Value, name: &Str) -> PyResult {
    match peek_attribute(object, name, false) {
        Some(Method::Bound(attribute)) => Ok(attribute),
        _ => ops::get_attribute(t, object, name),
    }
}

pub fn set_attribute(t: &Thread, object: &Value, name: &Str, value: &Value) -> PyResult<()> {
    poke_attribute(object, name, value).map_or_else(|| ops::set_attribute(t, object, name, value), Ok)
}

pub fn load_special(t: &Thread, object: &Value, method: i64) -> PyResult {
    semantics::load_special(t, object, SpecialMethod::ALL[method as usize]).map(method_found)
}

pub fn load_super(
    t: &Thread,
    global: &Value,
    class: &Value,
    object: &Value,
    name: &Str,
    explicit: bool,
    as_method: bool,
) -> PyResult {
    semantics::load_super(t, [global, class, object], name, explicit, as_method).map(method_found)
}

pub fn call_getter(t: &Thread, getter: &Value, object: &Value) -> PyResult {
    (getter.downcast_exact::<GetSetDescriptor>().expect("the builder found it to be one").get)(t, object)
}

pub fn binary(t: &Thread, op: i64, a: &Value, b: &Value) -> PyResult {
    ops::binary(t, BinaryOp::ALL[op as usize], a, b)
}

pub fn compare(t: &Thread, op: i64, a: &Value, b: &Value) -> PyResult {
    ops::compare(t, a, b, Comparison::ALL[op as usize])
}

pub fn compare_truth(t: &Thread, op: i64, a: &Value, b: &Value) -> PyResult<bool> {
    ops::compare_truth(t, a, b, Comparison::ALL[op as usize])
}

pub fn float_floor_divide(a: f64, b: f64) -> f64 {
    float::floor_div(a, b).unwrap_or(f64::NAN)
}

pub fn float_remainder(a: f64, b: f64) -> f64 {
    float::modulo(a, b).unwrap_or(f64::NAN)
}

pub fn float_power(base: f64, exponent: f64) -> f64 {
    base.powf(exponent)
}

pub fn str_equal(a: &Str, b: &Str) -> bool {
    a == b
}

pub fn str_compare(op: i64, a: &Str, b: &Str) -> bool {
    a.compare(b, Comparison::ALL[op as usize])
}

pub fn str_contains(text: &Str, part: &Str) -> bool {
    taipan_text::search::find(text.as_text(), part.as_text()).is_some()
}

pub fn str_is_among(text: &Str, choices: &Tuple) -> bool {
    choices.as_slice().iter().any(|choice| choice.downcast_exact::<Str>() == Some(text))
}

pub fn str_append(t: &Thread, text: Ref<Str>, tail: &Str) -> PyResult<Ref<Str>> {
    Str::append(t, text, tail)
}

pub fn call_builtin(t: &Thread, callee: &Value, values: &[Value]) -> PyResult {
    call_borrowing(t, callee, Args::new(values))
}

pub fn build_keywords(mut names_and_values: Moved) -> Ref<Dict> {
    let keywords = Dict::with_capacity(names_and_values.len() / 2);
    while let Some((name, value)) = names_and_values.next().zip(names_and_values.next()) {
        keywords.set_str(name.downcast().expect("keyword names are strings"), value);
    }
    keywords
}

pub fn start_generator(function: &Function, parameters: &[Value]) -> Option<Value> {
    let t = Some(Thread::current()).filter(|t| t.coroutine_origin_depth.get() <= 0)?;
    taipan_interp::generator::start_with(t, function, parameters.len(), |index| parameters[index].clone())
}

pub fn send(t: &Thread, receiver: &Value, value: &Value) -> PyResult {
    let step = ops::send(t, receiver, value)?;
    SECOND_RESULT.set(matches!(step, Resumed::Returned(_)));
    let (Resumed::Yielded(result) | Resumed::Returned(result)) = step;
    Ok(result)
}

pub fn is_instance_of_class(object: &Value, class: &Type) -> Option<bool> {
    let is_real = object.class().is_subtype(class);
    (is_real || object.class().reports_own_class()).then_some(is_real)
}

pub fn str_item(text: &Str, index: i64) -> Option<Ref<Str>> {
    text.get(index as usize)
}

pub fn run_routine(t: &Thread, function: &Function, code: &Code, pc: i64, inputs: &[Value]) -> PyResult {
    let Op::Routine { routine, arg, .. } = Executable::of(t, code)?.program.ops[pc as usize] else {
        unreachable!("the builder found one there")
    };
    routines::run(t, function, code, routine, arg, inputs)
}

pub fn dict_get_item(t: &Thread, dict: &Dict, key: &Value) -> PyResult {
    dict.get(t, key)?.ok_or_else(|| exception::key_error(t, key))
}

pub fn dict_set_item(t: &Thread, dict: &Dict, key: Value, value: Value) -> PyResult<()> {
    dict.set(t, key, value)
}

pub fn dict_contains(t: &Thread, dict: &Dict, key: &Value) -> PyResult<bool> {
    dict.contains(t, key)
}

pub fn set_contains(t: &Thread, set: &Value, item: &Value) -> PyResult<bool> {
    set::Table::of(set).expect("its class was guarded").contains(t, item)
}

pub fn list_push(t: &Thread, list: &List, item: Value) -> PyResult<()> {
    list.try_push(t, item)
}

pub fn expose(_t: &Thread, value: Value) -> PyResult {
    Ok(taipan_core::list::EXPOSE.get()(value))
}

pub fn unpack(t: &Thread, source: &Value, count: i64, star: i64) -> PyResult<Ref<Tuple>> {
    let mut items = sequences::Unpacked::new();
    sequences::unpack(t, source, count as usize, u8::try_from(star).ok(), &mut items)?;
    let mut items = items.drain(..);
    Ok(Tuple::from_fn(items.len(), |_| items.next().unwrap_or_default()))
}

pub fn build_tuple(mut items: Moved) -> Ref<Tuple> {
    Tuple::from_fn(items.len(), |_| items.next().unwrap_or_default())
}

pub fn prepend_to_tuple(rest: &Tuple, first: &[Value]) -> Ref<Tuple> {
    let item = |index: usize| first.get(index).unwrap_or_else(|| &rest.as_slice()[index - first.len()]).clone();
    Tuple::from_fn(first.len() + rest.len(), item)
}

pub fn build_list(mut items: Moved) -> Ref<List> {
    List::from_fn(items.len(), |_| items.next().unwrap_or_default())
}

pub fn new_dict() -> Ref<Dict> {
    Dict::new()
}

pub fn build_dict(t: &Thread, items: &[Value]) -> PyResult {
    sequences::build(t, Collection::Dict, items)
}

pub fn build_set(t: &Thread, items: &[Value]) -> PyResult {
    sequences::build(t, Collection::Set, items)
}

pub fn build_string(t: &Thread, items: &[Value]) -> PyResult {
    sequences::build(t, Collection::String, items)
}

pub fn make_range(start: i64, stop: i64, step: i64) -> Ref<Range> {
    Range::new(Thread::current(), start.into(), stop.into(), step.into())
        .expect("the bounds are small and the step is not zero")
}

pub fn range_length(start: i64, stop: i64, step: i64) -> i64 {
    Progression::new(start, stop, step).len
}

pub fn range_iterator(start: i64, step: i64, len: i64) -> Value {
    RangeIterator::new(Progression { start, step, len: len.max(0) }).into()
}

pub fn list_iterator(list: Ref<List>, index: i64) -> Value {
    let iterator = ListIterator::new(list);
    iterator.index.set(index as usize);
    iterator.into()
}

pub fn list_reverse_iterator(list: Ref<List>, remaining: i64) -> Value {
    ListReverseIterator::new(list, remaining as usize).into()
}

pub fn tuple_iterator(tuple: Ref<Tuple>, index: i64) -> Value {
    let iterator = TupleIterator::new(tuple);
    iterator.index.set(index as usize);
    iterator.into()
}

pub fn enumerate_iterator(inner: Value, count: i64) -> Value {
    Enumerate::from_parts(inner, count).into()
}

pub fn zip_iterator(inners: Moved) -> Value {
    Zip::from_iterators(build_tuple(inners)).into()
}

pub fn ascii_iterator(text: Ref<Str>, index: i64) -> Value {
    let iterator = AsciiIterator::new(text);
    iterator.index.set(index as usize);
    iterator.into()
}

pub fn text_iterator(text: Ref<Str>, index: i64) -> Value {
    if text.is_ascii() {
        return ascii_iterator(text, index);
    }
    let iterator = StrIterator::new(text);
    iterator.index.set(index as usize);
    iterator.into()
}

pub fn bytes_iterator(bytes: Ref<Bytes>, index: i64) -> Value {
    let iterator = BytesIterator::new(bytes);
    iterator.index.set(index as usize);
    iterator.into()
}

/// What a dict's view or iterator gives of each entry.
#[derive(Clone, Copy, PartialEq)]
pub enum Part {
    Keys,
    Values,
    Items,
}

impl Part {
    pub const ALL: [Self; 3] = [Self::Keys, Self::Values, Self::Items];

    pub fn view_class(self) -> &'static Type {
        [DictKeys::static_type(), DictValues::static_type(), DictItems::static_type()][self as usize]
    }
}

pub fn dict_view(dict: Ref<Dict>, part: i64) -> Value {
    match Part::ALL[part as usize] {
        Part::Keys => DictKeys::payload(&dict).allocate().into(),
        Part::Values => DictValues::payload(&dict).allocate().into(),
        Part::Items => DictItems::payload(&dict).allocate().into(),
    }
}

pub fn dict_iterator(dict: Ref<Dict>, position: i64, remaining: i64, expected_len: i64, part: i64) -> Value {
    macro_rules! restored {
        ($class:ident) => {{
            let iterator = $class::new(dict);
            iterator.cursor.restore(position as usize, remaining as usize, expected_len as usize);
            iterator.into()
        }};
    }
    match Part::ALL[part as usize] {
        Part::Keys => restored!(DictKeyIterator),
        Part::Values => restored!(DictValueIterator),
        Part::Items => restored!(DictItemIterator),
    }
}

pub fn dict_next_position(dict: &Dict, from: i64) -> i64 {
    dict.next_position(from as usize).map_or(-1, |position| position as i64)
}

pub fn dict_key_at(dict: &Dict, position: i64) -> Place {
    Some(dict.key_address_at(position as usize))
}

pub fn next_of_generator(t: &Thread, generator: &Generator) -> PyResult<Option<Value>> {
    t.catch::<exception::StopIteration, _>(taipan_interp::generator::next(t, generator)).map(Option::flatten)
}

pub fn next_dict_key(t: &Thread, items: &Value) -> PyResult<Option<Value>> {
    let (key, value) = items.downcast_exact::<DictItemIterator>().expect("its class was guarded").advance(t)?.unzip();
    NEXT_DICT_VALUE.set(value);
    Ok(key)
}

pub fn new_function(creator: Ref<Function>, code: Ref<Code>, closure: Value) -> Ref<Function> {
    let Ok(closure) = closure.into_ref() else { return routines::make_function(Thread::current(), &creator, &code) };
    let function = Function::nested_in(Thread::current(), &creator, &code);
    function.closure.set(Some(closure));
    function
}

pub fn dict_find(dict: &Dict, key: &Value) -> Option<Place> {
    let position = dict.find_plainly(key).filter(|_| !dict.watched().get())?;
    Some(position.map(|position| dict.value_address_at(position)))
}

pub fn begin_handling(exception: &Value) -> Value {
    Thread::current().innermost_handled().exception.replace(Some(exception.clone())).into()
}

pub fn is_unobserved(value: &Value) -> bool {
    has_only_references(value, 1)
}

/// Whether a value is an exception that nothing would miss once this many references were gone.
pub fn has_only_references(value: &Value, count: u32) -> bool {
    let is_alone = |header: &Header| header.refcount() == count && header.bits().get() & NO_WEAK_REFERENCES != 0;
    value.downcast::<exception::BaseException>().is_some()
        && value.header().is_some_and(is_alone)
        && value.class().slots().finalize.get().is_none()
}

pub fn identical(a: &Value, b: &Value) -> bool {
    a.is_identical(b)
}

pub fn plainly_catches(raised: &Value, classes: &Value) -> Option<bool> {
    let classes = classes.downcast_exact::<Tuple>().map_or(std::slice::from_ref(classes), Tuple::as_slice);
    classes.iter().try_fold(false, |is_caught, class| {
        Some(raised.class().is_subtype(exception::as_exception_class(class)?) || is_caught)
    })
}

pub fn import(t: &Thread, globals: &Dict, name: &Str, level: i64, from_list: &Value) -> PyResult {
    taipan_core::import::import_level(t, name, Some(&globals.as_value()), from_list, level as i32)
}
