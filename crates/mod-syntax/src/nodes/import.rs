//! From Python's nodes to a tree. Each node is validated as it is made, so the compiler can trust the result.

use super::classes::{self, Classes, NodeClass, NodeField};
use super::{FieldType, Part, validate};
use std::cell::Cell;
use taipan_ast::{Arena, Constant, ExprContext, Mod, Span};
use taipan_core::exception::ValueError;
use taipan_core::prelude::*;
use taipan_core::set::FrozenSet;
use taipan_core::{Complex, Float, Int};
use taipan_parser::Mode;

pub struct Importer<'a> {
    pub t: &'a Thread,
    pub arena: &'a Arena,
    pub classes: &'static Classes,
    /// The context that the expression being read must have.
    pub context: Cell<ExprContext>,
}

pub fn import<'a>(t: &'a Thread, arena: &'a Arena, root: &Value, mode: Mode) -> PyResult<Mod<'a>> {
    let from = Importer { t, arena, classes: classes::all(t)?, context: Cell::new(ExprContext::Load) };
    let expected = match mode {
        Mode::Exec => "Module",
        Mode::Eval => "Expression",
        Mode::Single => "Interactive",
        Mode::FuncType => "FunctionType",
    };
    if !root.class().is_subtype(from.classes.named(expected)) {
        raise!(t, TypeError, "expected {expected} node, got {}", root.class().short_name());
    }
    Mod::import(root, &from)
}

impl<'a> Importer<'a> {
    pub fn class_in(&self, family: &str, value: &Value) -> PyResult<&'static NodeClass> {
        match self.classes.member_of(family, value.class()) {
            Some(node) => Ok(node),
            None => raise!(self.t, TypeError, "expected some sort of {family}, but got {}", ops::repr(self.t, value)?),
        }
    }

    fn is_name(&self, value: &Value) -> bool {
        self.classes.member_of("expr", value.class()).is_some_and(|node| node.spec.name == "Name")
    }

    pub fn variant<'s>(&'s self, family: &str, value: &'s Value) -> PyResult<Fields<'s, 'a>> {
        self.record(self.class_in(family, value)?, value)
    }

    pub fn record<'s>(&'s self, node: &'static NodeClass, value: &'s Value) -> PyResult<Fields<'s, 'a>> {
        self.t.check_stack(" while traversing a syntax tree")?;
        Ok(Fields { from: self, node, value, next: 0 })
    }

    pub fn list_item<'v>(&self, item: &'v Value, holds: FieldType) -> PyResult<&'v Value> {
        match holds.name {
            _ if !item.is_none() || holds.is_optional => Ok(item),
            "expr" => raise!(self.t, ValueError, "None disallowed in expression list"),
            "stmt" => raise!(self.t, ValueError, "None disallowed in statement list"),
            _ => Ok(item),
        }
    }

    pub fn integer(&self, value: &Value) -> PyResult<i32> {
        if !number::is_int(value) {
            raise!(self.t, ValueError, "invalid integer value: {}", ops::repr(self.t, value)?);
        }
        number::to_i32(self.t, value)
    }

    pub fn identifier(&self, value: &Value) -> PyResult<&'a str> {
        let Some(name) = value.downcast_exact::<Str>() else {
            raise!(self.t, TypeError, "AST identifier must be of type str")
        };
        Ok(self.arena.alloc_str(name.to_str(self.t)?))
    }

    pub fn constant(&self, value: &Value) -> PyResult<Constant<'a>> {
        self.t.check_stack(" during compilation")?;
        let each = |items: &[Value]| -> PyResult<&'a [Constant<'a>]> {
            Ok(self
                .arena
                .alloc_slice_copy(&items.iter().map(|item| self.constant(item)).collect::<PyResult<Vec<_>>>()?))
        };
        Ok(if value.is_none() {
            Constant::None
        } else if value.is(&Value::ellipsis()) {
            Constant::Ellipsis
        } else if let Some(truth) = value.as_bool() {
            Constant::Bool(truth)
        } else if let Some(number) = number::as_big(value).filter(|_| value.is_exactly::<Int>()) {
            Constant::from_integer(self.arena, &number)
        } else if let Some(number) = number::as_f64(value).filter(|_| value.is_exactly::<Float>()) {
            Constant::Float(number)
        } else if let Some(number) = value.downcast_exact::<Complex>().map(Complex::get) {
            Constant::Complex { real: number.re, imag: number.im }
        } else if let Some(text) = value.downcast_exact::<Str>() {
            Constant::Str(self.arena.alloc_slice_copy(&taipan_ast::encode_text(text.as_text())))
        } else if let Some(bytes) = value.downcast_exact::<Bytes>() {
            Constant::Bytes(self.arena.alloc_slice_copy(bytes.as_slice()))
        } else if let Some(tuple) = value.downcast_exact::<Tuple>() {
            Constant::Tuple(each(tuple.as_slice())?)
        } else if value.is_exactly::<FrozenSet>() {
            Constant::FrozenSet(each(&ops::collect(self.t, value)?)?)
        } else {
            raise!(self.t, TypeError, "got an invalid type in Constant: {}", value.class().short_name());
        })
    }
}

/// Reads the fields of one node, in order.
pub struct Fields<'s, 'a> {
    from: &'s Importer<'a>,
    node: &'static NodeClass,
    value: &'s Value,
    next: usize,
}

impl<'a> Fields<'_, 'a> {
    pub fn class_name(&self) -> &'static str {
        self.node.spec.name
    }

    #[inline(never)]
    pub fn take<T: Part<'a>>(&mut self) -> PyResult<T> {
        let outer = self.from.context.get();
        let part = T::import(&self.next_value()?, self.from).map_err(|Raised| self.prefer_fault_in_clauses())?;
        self.from.context.set(outer);
        Ok(part)
    }

    /// The clauses of a comprehension run before its element, so a fault in them is the one to report.
    #[cold]
    fn prefer_fault_in_clauses(&mut self) -> Raised {
        let t = self.from.t;
        if self.node.fields[self.next..].last().is_some_and(|field| field.name.equals("generators"))
            && t.exception_is::<ValueError>()
        {
            let in_element = t.take_exception();
            self.next = self.node.fields.len() - 1;
            if self.take().and_then(|clauses| validate::clauses(t, clauses)).is_ok() {
                t.restore_exception(in_element);
            }
        }
        Raised
    }

    /// Also sets the context that the field's expressions must have.
    fn next_value(&mut self) -> PyResult {
        let (t, class, &NodeField { name, holds }) = (self.from.t, self.class_name(), &self.node.fields[self.next]);
        self.next += 1;
        self.from.context.set(match (class, name.as_ascii().unwrap_or_default()) {
            ("Delete", _) => ExprContext::Del,
            (_, "target" | "targets" | "optional_vars") | ("TypeAlias", "name") => ExprContext::Store,
            ("List" | "Tuple" | "Starred", _) => self.from.context.get(),
            _ => ExprContext::Load,
        });
        let may_be_none =
            holds.is_optional || !matches!(holds.name, "identifier" | "string" | "expr" | "stmt" | "pattern");
        match ops::find_attribute(t, self.value, name)? {
            None if holds.is_list => Ok(Value::none()),
            Some(other) if holds.is_list && !other.is_instance::<List>() => {
                raise!(t, TypeError, "{class} field \"{name}\" must be a list, not a {}", other.class().short_name())
            }
            value if name.equals("level") => Ok(value.filter(|level| !level.is_none()).unwrap_or(Value::small(0))),
            None if holds.is_optional => Ok(Value::none()),
            None => raise!(t, TypeError, "required field \"{name}\" missing from {class}"),
            Some(value) if value.is_none() && !may_be_none => {
                raise!(t, ValueError, "field '{name}' is required for {class}")
            }
            // Said now, or the target's own check would complain of its context first.
            Some(value) if class == "NamedExpr" && name.equals("target") && !self.from.is_name(&value) => {
                raise!(t, TypeError, "NamedExpr target must be a Name")
            }
            Some(value) if holds.name == "string" && !value.is_none() && !value.is_exactly::<Str>() => {
                raise!(t, TypeError, "AST string must be of type str")
            }
            Some(value) => Ok(value),
        }
    }

    pub fn span(&self) -> PyResult<Span> {
        let (t, spec) = (self.from.t, self.node.spec);
        let owner = if spec.base == "AST" { spec.name } else { spec.base };
        let may_lack_end = !matches!(owner, "pattern" | "type_param");
        let read = |index: usize, default: Option<i32>| {
            let name = self.from.classes.positions[index];
            match (ops::find_attribute(t, self.value, name)?, default.filter(|_| may_lack_end)) {
                (value, Some(default)) if value.as_ref().is_none_or(Value::is_none) => Ok(default),
                (Some(value), _) => self.from.integer(&value),
                (None, _) => raise!(t, TypeError, "required field \"{name}\" missing from {owner}"),
            }
        };
        let (line, col) = (read(0, None)?, read(1, None)?);
        Ok(Span { line, col, end_line: read(2, Some(line))?, end_col: read(3, Some(col))? })
    }
}
