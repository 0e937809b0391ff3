//! `paramflags`: the names, defaults and directions of a function's parameters.

use super::prototype::ArgumentTypes;
use crate::ctype::{CType, Kind};
use crate::scalar::Basic;
use taipan_core::prelude::*;

#[derive(Clone, Copy, PartialEq)]
enum Direction {
    In,
    Out,
    InOut,
    /// An input that is never given, and is zero unless it has a default.
    Fixed,
}

struct Parameter<'a> {
    direction: Direction,
    name: Option<&'a Str>,
    default: Option<&'a Value>,
}

impl<'a> Parameter<'a> {
    fn parse(t: &Thread, declared: &'a Value) -> PyResult<Self> {
        let parts = declared.downcast().map(Tuple::as_slice).filter(|parts| parts.len() <= 3).unwrap_or_default();
        let name = parts.get(1).and_then(Value::unless_none);
        let is_named_well = name.is_none_or(Value::is_instance::<Str>);
        let Some(flags) = parts.first().and_then(number::as_i64).filter(|_| is_named_well) else {
            raise!(t, TypeError, "paramflags must be a sequence of (int [,string [,value]]) tuples");
        };
        let direction = match flags & 7 {
            0 | 1 => Direction::In,
            2 => Direction::Out,
            3 => Direction::InOut,
            5 => Direction::Fixed,
            _ => raise!(t, TypeError, "paramflag value {flags} not supported"),
        };
        Ok(Self { direction, name: name.and_then(Value::downcast), default: parts.get(2) })
    }
}

/// The parameter flags of a C function.
#[class("_ctypes.Parameters")]
pub struct Parameters {
    header: Header,
    /// It means nothing, and may be anything, until there are argument types.
    declared: Value,
}

/// The arguments of one call, with new instances for the outputs.
pub struct Bound {
    pub arguments: Vec<Value>,
    directions: Vec<Direction>,
}

impl Parameters {
    pub fn new(declared: &Value) -> Ref<Self> {
        Self { header: Header::new(), declared: declared.clone() }.allocate()
    }

    fn parse(&self, t: &Thread, types: &ArgumentTypes) -> PyResult<Vec<Parameter<'_>>> {
        let Some(declared) = self.declared.downcast::<Tuple>() else {
            raise!(t, TypeError, "paramflags must be a tuple or None");
        };
        if declared.len() != types.classes.len() {
            raise!(t, ValueError, "paramflags must have the same length as argtypes");
        }
        declared.as_slice().iter().map(|item| Parameter::parse(t, item)).collect()
    }

    pub fn check(&self, t: &Thread, types: &ArgumentTypes) -> PyResult<()> {
        let is_pointer = |ctype: &CType| {
            matches!(ctype.kind, Kind::Pointer | Kind::Array)
                || ctype.basic().is_some_and(|basic| basic.is_pointer() && basic != Basic::Object)
        };
        for (at, (parameter, class)) in self.parse(t, types)?.iter().zip(types.classes.as_slice()).enumerate() {
            if parameter.direction == Direction::Out && !CType::of_class(class).is_some_and(is_pointer) {
                let name = class.downcast::<Type>().unwrap_or(class.class()).name();
                raise!(t, TypeError, "'out' parameter {} must be a pointer type, not {name}", at + 1);
            }
        }
        Ok(())
    }

    pub fn bind(&self, t: &Thread, types: &ArgumentTypes, args: Args) -> PyResult<Bound> {
        let (parameters, mut taken) = (self.parse(t, types)?, 0);
        let mut arguments = Vec::with_capacity(parameters.len());
        for (Parameter { direction, name, default }, class) in parameters.iter().zip(types.classes.as_slice()) {
            let by_name = || args.keywords().find(|(given, _)| Some(*given) == *name).map(|(_, value)| value);
            arguments.push(match (direction, default) {
                (Direction::In | Direction::InOut, _)
                    if let Some(given) = args.positional().get(taken).or_else(by_name) =>
                {
                    taken += 1;
                    given.clone()
                }
                (_, Some(default)) => (*default).clone(),
                (Direction::Fixed, None) => Value::small(0),
                (Direction::Out, None) => new_output(t, class)?,
                _ if let Some(name) = name => raise!(t, TypeError, "required argument '{name}' missing"),
                _ => raise!(t, TypeError, "not enough arguments"),
            });
        }
        if taken != args.values().len() {
            raise!(t, TypeError, "call takes exactly {taken} arguments ({} given)", args.values().len());
        }
        Ok(Bound { arguments, directions: parameters.iter().map(|parameter| parameter.direction).collect() })
    }
}

fn new_output(t: &Thread, class: &Value) -> PyResult {
    match CType::of_class(class).map(|ctype| (ctype.kind, ctype.item.get())) {
        Some((Kind::Array, _)) => call!(t, class),
        Some((_, Some(target))) => call!(t, &target.as_value()),
        _ => {
            let name = class.downcast::<Type>().unwrap_or(class.class()).name();
            raise!(t, TypeError, "{name} 'out' parameter must be passed as default value")
        }
    }
}

impl Bound {
    /// What the call returns in place of the function's result, if it has any outputs.
    pub fn outputs(self, t: &Thread) -> PyResult<Option<Value>> {
        let output = |(argument, direction)| match direction {
            Direction::InOut => Some(Ok(argument)),
            Direction::Out => Some(call_method!(t, &argument, "__ctypes_from_outparam__")),
            Direction::In | Direction::Fixed => None,
        };
        let mut outputs: Vec<_> =
            self.arguments.into_iter().zip(self.directions).filter_map(output).collect::<PyResult<_>>()?;
        Ok(if outputs.len() > 1 { Some(Tuple::from_vec(outputs).into()) } else { outputs.pop() })
    }
}
