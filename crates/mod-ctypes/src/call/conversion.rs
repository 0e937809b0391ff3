//! The built-in `from_param` methods, which decide what a declared argument type accepts.

use super::argument::{Argument, Prepared, substitute};
use crate::ctype::{CType, Kind, Metaclass};
use crate::data::CData;
use crate::is_instance;
use crate::pointer::PointerType;
use crate::scalar::Basic;
use crate::simple::SimpleType;
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::native::NativeFunction;
use taipan_core::prelude::*;

#[derive(Clone, Copy)]
pub enum Conversion {
    /// Accepts instances alone.
    Instance,
    Simple,
    Pointer,
    CharPointer,
    WideCharPointer,
    VoidPointer,
}

macro_rules! conversions {
    ($($conversion:ident)*) => {[$((
        Conversion::$conversion,
        NativeFunction {
            name: "from_param",
            text_signature: "($self, value, /)",
            doc: "Convert an object into an argument of this type.",
            call: |t, class, args| Conversion::$conversion.call(t, class, args),
        },
    )),*]};
}

/// In the order of the variants.
static METHODS: [(Conversion, NativeFunction); 6] =
    conversions!(Instance Simple Pointer CharPointer WideCharPointer VoidPointer);

fn add_method<C: NativeClass>(dict: &Dict, conversion: Conversion) -> PyResult<()> {
    dict.set_str(intern!("from_param"), MethodDescriptor::new(C::static_type(), conversion.function()).into());
    Ok(())
}

#[class_init(Metaclass)]
fn add_to_metaclass(_t: &Thread, dict: &Dict) -> PyResult<()> {
    add_method::<Metaclass>(dict, Conversion::Instance)
}

#[class_init(SimpleType)]
fn add_to_simple_type(_t: &Thread, dict: &Dict) -> PyResult<()> {
    add_method::<SimpleType>(dict, Conversion::Simple)
}

#[class_init(PointerType)]
fn add_to_pointer_type(_t: &Thread, dict: &Dict) -> PyResult<()> {
    add_method::<PointerType>(dict, Conversion::Pointer)
}

/// What `from_param` gives, before an object is made of it.
enum Converted {
    Object(Value),
    /// With the letter of its type.
    Ready(u8, Argument),
}

fn encoded(t: &Thread, letter: u8, basic: Basic, value: &Value) -> PyResult<Converted> {
    Argument::encode(t, basic, value).map(|argument| Converted::Ready(letter, argument))
}

/// The type of the items, if this is an array or a pointer.
fn item_class(value: &Value) -> Option<Ref<Type>> {
    CType::of(value.class())?.item.get()
}

impl Conversion {
    pub fn function(self) -> &'static NativeFunction {
        &METHODS[self as usize].1
    }

    fn call(self, t: &Thread, class: &Value, args: Args) -> PyResult {
        let [value] = args.without_keywords(t, "from_param")? else {
            raise!(t, TypeError, "from_param() takes exactly one argument ({} given)", args.values().len());
        };
        Ok(match self.convert(t, class.downcast().expect("the receiver is a class"), value)? {
            Converted::Object(object) => object,
            Converted::Ready(letter, argument) => Prepared::new(letter, argument).into(),
        })
    }

    #[inline]
    fn convert(self, t: &Thread, class: &Type, value: &Value) -> PyResult<Converted> {
        let accepted = match self {
            Self::Simple => return convert_simple(t, class, value),
            Self::Instance => accept_instance(t, class, value)?,
            _ if value.is_none() => Some(Converted::Object(Value::none())),
            Self::Pointer => accept_pointer(t, class, value)?,
            Self::CharPointer if value.is_instance::<Bytes>() => Some(encoded(t, b'z', Basic::CharPointer, value)?),
            Self::CharPointer => accept_string(t, class, value, Basic::Char)?,
            Self::WideCharPointer if value.is_instance::<Str>() => {
                Some(encoded(t, b'Z', Basic::WideCharPointer, value)?)
            }
            Self::WideCharPointer => accept_string(t, class, value, Basic::WideChar)?,
            Self::VoidPointer => accept_address(t, class, value)?,
        };
        accepted.map_or_else(|| self.convert_substitute(t, class, value), Ok)
    }

    #[inline(never)]
    fn convert_substitute(self, t: &Thread, class: &Type, value: &Value) -> PyResult<Converted> {
        if let Some(converted) = substitute(t, value, |substitute| self.convert(t, class, substitute))? {
            return Ok(converted);
        }
        let (given, wanted) = (value.type_name(), class.name());
        let wanted = match self {
            Self::CharPointer => "c_char_p",
            Self::WideCharPointer => "c_wchar_p",
            Self::VoidPointer => "c_void_p",
            _ => raise!(t, TypeError, "expected {wanted} instance instead of {given}"),
        };
        raise!(t, TypeError, "'{given}' object cannot be interpreted as ctypes.{wanted}")
    }
}

fn as_it_is(is_accepted: bool, value: &Value) -> Option<Converted> {
    is_accepted.then(|| Converted::Object(value.clone()))
}

#[inline]
fn convert_simple(t: &Thread, class: &Type, value: &Value) -> PyResult<Converted> {
    let is_immediate = value.header().is_none() && !class.class().is_heap();
    if !is_immediate && is_instance(t, value, class)? {
        return Ok(Converted::Object(value.clone()));
    }
    let Some(scalar) = CType::of(class).and_then(CType::scalar) else { raise!(t, TypeError, "abstract class") };
    encoded(t, scalar.letter, scalar.basic, value).or_else(|_| convert_simple_substitute(t, class, value))
}

/// The pending exception stands if there is no substitute.
#[cold]
fn convert_simple_substitute(t: &Thread, class: &Type, value: &Value) -> PyResult<Converted> {
    let refusal = t.take_exception();
    substitute(t, value, |substitute| convert_simple(t, class, substitute))?.ok_or_else(|| t.restore_exception(refusal))
}

fn accept_instance(t: &Thread, class: &Type, value: &Value) -> PyResult<Option<Converted>> {
    let Some(prepared) = value.downcast_exact::<Prepared>() else {
        return Ok(as_it_is(is_instance(t, value, class)?, value));
    };
    match (prepared.object(), CType::of(class).and_then(|ctype| ctype.item.get())) {
        (Some(target), Some(item)) if is_instance(t, target, &item)? => Ok(as_it_is(true, value)),
        (target, _) => {
            let target = target.map_or("???", Value::type_name);
            raise!(t, TypeError, "expected {} instance instead of pointer to {target}", class.name())
        }
    }
}

fn accept_pointer(t: &Thread, class: &Type, value: &Value) -> PyResult<Option<Converted>> {
    let Some(item) = CType::concrete(t, class)?.item.get() else {
        raise!(t, TypeError, "cannot convert argument: POINTER _type_ type is not set");
    };
    if let Some(instance) = value.downcast::<CData>() {
        if is_instance(t, value, &item)? {
            return Ok(Some(Converted::Ready(b'P', Argument::pointer(instance.start(), instance))));
        }
        if let Some(given) = item_class(value)
            && (given.is(&item) || ops::is_subclass(t, &given.as_value(), &item.as_value())?)
        {
            return Ok(as_it_is(true, value));
        }
    }
    accept_instance(t, class, value)
}

fn accept_string(t: &Thread, class: &Type, value: &Value, character: Basic) -> PyResult<Option<Converted>> {
    let target = || Some(value.downcast_exact::<Prepared>()?.object()?.class().to_ref());
    let has_characters =
        item_class(value).or_else(target).and_then(|item| CType::of(&item)?.basic()) == Some(character);
    Ok(as_it_is(has_characters || is_instance(t, value, class)?, value))
}

fn accept_address(t: &Thread, class: &Type, value: &Value) -> PyResult<Option<Converted>> {
    if number::is_int(value) {
        return encoded(t, b'P', Basic::VoidPointer, value).map(Some);
    } else if value.is_instance::<Bytes>() {
        return encoded(t, b'z', Basic::CharPointer, value).map(Some);
    } else if value.is_instance::<Str>() {
        return encoded(t, b'Z', Basic::WideCharPointer, value).map(Some);
    } else if let Some(prepared) = value.downcast_exact::<Prepared>() {
        return Ok(as_it_is(prepared.letter == b'P', value));
    } else if is_instance(t, value, class)? {
        return Ok(as_it_is(true, value));
    }
    let (Some(instance), Some(ctype)) = (value.downcast::<CData>(), CType::of(value.class())) else { return Ok(None) };
    let its_address = |letter| Some(Converted::Ready(letter, Argument::pointer(instance.address(), instance)));
    Ok(match (ctype.kind, ctype.basic()) {
        (Kind::Array | Kind::Pointer, _) => as_it_is(true, value),
        (Kind::Function, _) => its_address(b'P'),
        (_, Some(Basic::CharPointer | Basic::WideCharPointer)) => its_address(b'Z'),
        _ => None,
    })
}

/// A declared type's `from_param`. A built-in one is applied without a call.
#[derive(Trace)]
pub enum Converter {
    BuiltIn(#[untraced] Conversion, Ref<Type>),
    Custom(Value),
}

impl Converter {
    pub fn new(from_param: Value) -> Self {
        let built_in = from_param.downcast::<BuiltinFunction>().and_then(|bound| {
            let (conversion, _) = METHODS.iter().find(|(_, function)| std::ptr::eq(function, bound.function))?;
            Some(Self::BuiltIn(*conversion, bound.this().downcast::<Type>()?.to_ref()))
        });
        built_in.unwrap_or(Self::Custom(from_param))
    }

    /// `position` counts from one.
    #[inline]
    pub fn apply(&self, t: &Thread, value: &Value, position: usize) -> PyResult<Argument> {
        let converted = match self {
            Self::BuiltIn(conversion, class) => conversion.convert(t, class, value)?,
            Self::Custom(from_param) => Converted::Object(call!(t, from_param, value)?),
        };
        match converted {
            Converted::Object(object) => Argument::undeclared(t, &object, position),
            Converted::Ready(_, argument) => Ok(argument),
        }
    }
}
