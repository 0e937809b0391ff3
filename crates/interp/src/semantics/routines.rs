//! The one entry point for `Op::Routine`.

use super::{awaiting, names, patterns, sequences};
use std::cell::OnceCell;
use taipan_bytecode::{Awaited, CommonConstant, Conversion, FunctionAttribute};
use taipan_core::frame::Frame;
use taipan_core::native::BUILTINS;
use taipan_core::prelude::*;
use taipan_core::types::flags;
use taipan_core::{CellObject, Code, Function, Set, import};
use taipan_regcode::Routine;

/// `all` and `any`, whatever becomes of those names.
static ALL_AND_ANY: Global<OnceCell<[Value; 2]>> = Global::new(OnceCell::new());

#[module_init(BUILTINS)]
fn remember_all_and_any(_t: &Thread, builtins: &Module) -> PyResult<()> {
    ALL_AND_ANY.get_or_init(|| [intern!("all"), intern!("any")].map(|name| builtins.dict().get_str(name).into()));
    Ok(())
}

pub fn common_constant(constant: CommonConstant) -> Value {
    match constant {
        CommonConstant::AssertionError => exception::AssertionError::static_type().into(),
        CommonConstant::NotImplementedError => exception::NotImplementedError::static_type().into(),
        CommonConstant::Tuple => Tuple::static_type().into(),
        CommonConstant::All => ALL_AND_ANY.get().map(|it| &it[0]).into(),
        CommonConstant::Any => ALL_AND_ANY.get().map(|it| &it[1]).into(),
    }
}

#[cold]
fn malformed(t: &Thread) -> Raised {
    error!(t, SystemError, "an instruction has an operand that it cannot use")
}

#[inline]
fn expect<'a, T: Object>(t: &Thread, value: &'a Value) -> PyResult<&'a T> {
    value.downcast().ok_or_else(|| malformed(t))
}

fn frame(t: &Thread) -> &Frame {
    t.frame().expect("an instruction runs in a frame")
}

fn namespace(t: &Thread) -> PyResult {
    names::namespace(t, frame(t))
}

/// Empty cells, by their number, for functions whose own closure is set by a later instruction.
static STAND_IN_CLOSURES: Global<[OnceCell<Ref<Tuple>>; 16]> = Global::new([const { OnceCell::new() }; 16]);

/// Every function has one cell for each of its free variables, even if the bytecode that makes it never says which.
pub fn make_function(t: &Thread, creator: &Function, code: &Code) -> Ref<Function> {
    let (function, count) = (Function::nested_in(t, creator, code), code.free_count as usize);
    if count > 0 {
        let cells = || Tuple::from_fn(count, |_| CellObject::new(None).into());
        function
            .closure
            .set(Some(STAND_IN_CLOSURES.get(count).map_or_else(cells, |shared| shared.get_or_init(cells).clone())));
    }
    function
}

fn set_function_attribute(
    t: &Thread,
    function: &Function,
    attribute: Option<FunctionAttribute>,
    value: &Value,
) -> PyResult<()> {
    match attribute.ok_or_else(|| malformed(t))? {
        FunctionAttribute::Defaults => function.set_defaults(Some(expect::<Tuple>(t, value)?.to_ref())),
        FunctionAttribute::KwDefaults => function.set_keyword_defaults(Some(expect::<Dict>(t, value)?.to_ref())),
        FunctionAttribute::Closure => {
            let fits = |cells: &&Tuple| {
                cells.len() == function.code().free_count as usize
                    && cells.as_slice().iter().all(Value::is_exactly::<CellObject>)
            };
            function.closure.set(Some(value.downcast().filter(fits).ok_or_else(|| malformed(t))?.to_ref()));
        }
        FunctionAttribute::Annotations => function.annotations.set(Some(value.clone())),
        FunctionAttribute::Annotate => {
            expect::<Function>(t, value)?.qualname.set(function.qualname.get().add(t, intern!(".__annotate__"))?);
            function.annotate.set(Some(value.clone()));
        }
    }
    Ok(())
}

fn convert(t: &Thread, value: &Value, conversion: Option<Conversion>) -> PyResult<Ref<Str>> {
    match conversion.ok_or_else(|| malformed(t))? {
        Conversion::Str => ops::str(t, value),
        Conversion::Repr => ops::repr(t, value),
        Conversion::Ascii => ops::ascii(t, value),
    }
}

fn setup_annotations(t: &Thread) -> PyResult<()> {
    let (namespace, name) = (namespace(t)?, intern!("__annotations__"));
    match names::find(t, &namespace, name)? {
        Some(_) => Ok(()),
        None => ops::set_item(t, &namespace, &name.as_value(), &Dict::new().into()),
    }
}

/// `function` and `code` are those of the frame that the instruction is in.
pub fn run(t: &Thread, function: &Function, code: &Code, routine: Routine, arg: u32, inputs: &[Value]) -> PyResult {
    use Routine::*;
    let (name, slot) = (|| super::name(code, arg), arg as usize);
    let unbound = || names::unbound_variable(t, code, slot);
    Ok(match (routine, inputs) {
        (LoadConstant, []) => code.consts().as_slice()[slot].clone(),
        (LoadCommonConstant, []) => common_constant(CommonConstant::from_arg(arg).ok_or_else(|| malformed(t))?),
        (LoadBuildClass, []) => names::find(t, &function.builtins, intern!("__build_class__"))?
            .ok_or_else(|| error!(t, NameError, "__build_class__ not found"))?,
        (LoadLocals, []) => namespace(t)?,
        (LoadFromDictOrGlobals, [mapping]) => {
            names::find(t, mapping, name())?.map_or_else(|| names::load_global(t, function, name()), Ok)?
        }
        (LoadFromDictOrDeref, [mapping, cell]) => names::find(t, mapping, code.local_name(slot))?
            .or(expect::<CellObject>(t, cell)?.contents.get())
            .ok_or_else(unbound)?,
        (DeleteName, []) => {
            ops::delete_item(t, &namespace(t)?, &name().as_value()).map_err(|_| names::undefined(t, name()))?.into()
        }
        (DeleteGlobal, []) => {
            function.globals.remove(t, &name().as_value())?.map(drop).ok_or_else(|| names::undefined(t, name()))?.into()
        }
        (DeleteAttr, [object]) => ops::delete_attribute(t, object, name())?.into(),
        (DeleteDeref, [cell]) => expect::<CellObject>(t, cell)?.contents.take().map(drop).ok_or_else(unbound)?.into(),
        (DeleteSubscr, [container, key]) => ops::delete_item(t, container, key)?.into(),
        (SetupAnnotations, []) => setup_annotations(t)?.into(),
        (ImportName, [level, from_list]) => import::import_name(t, frame(t), name(), from_list, level)?,
        (ImportFrom, [module]) => import::import_from(t, module, name())?,

        (MakeFunction, [inner]) => make_function(t, function, expect(t, inner)?).into(),
        (SetFunctionAttribute, [value, made]) => {
            set_function_attribute(t, expect(t, made)?, FunctionAttribute::from_arg(arg), value)?;
            made.clone()
        }

        (ListExtend, [list, iterable]) => sequences::extend(t, expect(t, list)?, iterable)?.into(),
        (SetAdd, [set, item]) => {
            // A program can rebind `__conditional_annotations__`.
            let not_a_set = || error!(t, TypeError, "'{}' object is not a set", set.type_name());
            set.downcast::<Set>().ok_or_else(not_a_set)?.add(t, item.clone())?.into()
        }
        (SetUpdate, [set, iterable]) => expect::<Set>(t, set)?.update(t, iterable)?.into(),
        (MapAdd, [dict, key, value]) => expect::<Dict>(t, dict)?.set(t, key.clone(), value.clone())?.into(),
        (DictUpdate, [dict, mapping]) => sequences::update(t, expect(t, dict)?, mapping)?.into(),
        (DictMerge, [callee, dict, mapping]) => sequences::merge_keywords(t, callee, expect(t, dict)?, mapping)?.into(),

        (ConvertValue, [value]) => convert(t, value, Conversion::from_arg(arg))?.into(),
        (FormatSimple, [value]) if value.is_exactly::<Str>() => value.clone(),
        (FormatSimple, [value]) => ops::format(t, value, Str::empty())?.into(),
        (FormatWithSpec, [value, spec]) => ops::format(t, value, expect(t, spec)?)?.into(),
        (BuildInterpolation, [value, expression, spec @ ..]) => {
            let spec = spec.first().map_or(Ok(Str::empty()), |spec| expect(t, spec))?;
            taipan_mod_typing::build_interpolation(value, expect(t, expression)?, Conversion::from_arg(arg >> 2), spec)
        }
        (BuildTemplate, [strings, interpolations]) => {
            taipan_mod_typing::build_template(expect(t, strings)?, expect(t, interpolations)?)
        }

        (GetLen, [subject]) => ops::length(t, subject)?.into(),
        (MatchMapping, [subject]) => subject.class().has_flag(flags::MAPPING).into(),
        (MatchSequence, [subject]) => subject.class().has_flag(flags::SEQUENCE).into(),
        (MatchKeys, [subject, keys]) => patterns::match_keys(t, subject, expect(t, keys)?)?.into(),
        (MatchClass, [subject, class, keywords]) => {
            patterns::match_class(t, subject, class, slot, expect(t, keywords)?)?.into()
        }

        (GetYieldFromIter, [value]) => awaiting::yield_from_iterator(t, code, value)?,
        (GetAwaitable, [value]) => awaiting::get_awaitable(t, value, Awaited::from_arg(arg))?,
        (GetAiter, [value]) => awaiting::async_iterator(t, value)?,
        (GetAnext, [iterator]) => awaiting::async_next(t, iterator)?,

        (CheckEgMatch, [group, classes]) => {
            let (matched, rest) = exception::split_for_except_star(t, group, classes)?;
            matched.unless_none().inspect(|&matched| t.innermost_handled().exception.set(Some(matched.clone())));
            (matched, rest).into()
        }
        (ClassOf, [exception]) => exception.class().into(),
        (TracebackOf, [exception]) => expect::<exception::BaseException>(t, exception)?.traceback.get().into(),
        (StopValue, [stop]) => expect::<exception::StopIteration>(t, stop)?.value.get().into(),
        (CallIntrinsic1, [value]) => taipan_intrinsics::UNARY.get(slot).ok_or_else(|| malformed(t))?(t, value)?,
        (CallIntrinsic2, [a, b]) => taipan_intrinsics::BINARY.get(slot).ok_or_else(|| malformed(t))?(t, a, b)?,
        _ => return Err(malformed(t)),
    })
}
