//! The signatures of functions in users' libraries, and how a call chooses among overloads.
//!
//! The interpreter and the JIT both choose through [`candidates`], so they choose alike.

use std::fmt;

pub use taipan_ccall::Number;

use crate::Effects;

/// A pointer into a buffer.
#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct Items {
    pub item: Number,
    pub is_const: bool,
    /// The number of items is passed after the pointer.
    pub is_counted: bool,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub enum Form {
    Void,
    Number(Number),
    Text,
    Opaque,
    Items(Items),
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
pub struct CType {
    pub form: Form,
    /// `None` is passed as a null pointer.
    pub is_nullable: bool,
}

impl fmt::Display for CType {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        match self.form {
            Form::Void => out.write_str("void"),
            Form::Number(number) => out.write_str(number.name()),
            Form::Text => out.write_str("str"),
            Form::Opaque => out.write_str("void*"),
            Form::Items(Items { item, is_const, is_counted }) => {
                let (prefix, suffix) = (if is_const { "const " } else { "" }, if is_counted { "[]" } else { "*" });
                write!(out, "{prefix}{}{suffix}", item.name())
            }
        }?;
        out.write_str(if self.is_nullable { "?" } else { "" })
    }
}

/// What an argument is, as far as can be told without running Python.
#[derive(Clone, Copy, Debug, PartialEq, Eq)]
pub enum Given {
    Int,
    Float,
    Bool,
    None,
    Text,
    Pointer,
    /// Perhaps a buffer, or something with `__index__` or `__float__`.
    Other,
}

#[derive(Clone, Copy, Debug, PartialEq, Eq, PartialOrd, Ord)]
pub enum Fit {
    Exact,
    Converted,
    Wrong,
}

impl CType {
    pub fn all() -> impl Iterator<Item = Self> {
        let variants = [(false, false), (true, false), (false, true), (true, true)];
        let items = Number::ALL.into_iter().flat_map(move |item| {
            variants.map(|(is_const, is_counted)| Form::Items(Items { item, is_const, is_counted }))
        });
        let pointers = [Form::Text, Form::Opaque].into_iter().chain(items);
        let plain = Number::ALL.map(Form::Number).into_iter().chain([Form::Void]).chain(pointers.clone());
        let nullable = pointers.map(|form| Self { form, is_nullable: true });
        plain.map(|form| Self { form, is_nullable: false }).chain(nullable)
    }

    /// How C takes it.
    pub fn passed_as(self) -> impl Iterator<Item = Number> {
        let (number, count) = match self.form {
            Form::Void => (Number::U64, 0),
            Form::Number(number) => (number, 1),
            Form::Items(Items { is_counted: true, .. }) => (Number::U64, 2),
            Form::Text | Form::Opaque | Form::Items(_) => (Number::U64, 1),
        };
        std::iter::repeat_n(number, count)
    }

    pub fn is_written(self) -> bool {
        matches!(self.form, Form::Items(items) if !items.is_const)
    }

    #[inline]
    pub fn fit(self, given: Given) -> Fit {
        match (self.form, given) {
            (_, Given::None) if self.is_nullable => Fit::Exact,
            (Form::Text, Given::Text) | (Form::Opaque, Given::Pointer) | (Form::Items(_), Given::Other) => Fit::Exact,
            (Form::Number(Number::Bool), Given::Bool) => Fit::Exact,
            (Form::Number(number), Given::Float) if number.is_float() => Fit::Exact,
            (Form::Number(number), Given::Int) if !number.is_float() && number != Number::Bool => Fit::Exact,
            (Form::Number(_), Given::Int | Given::Bool | Given::Other) => Fit::Converted,
            _ => Fit::Wrong,
        }
    }
}

/// One record of a user's manifest.
#[derive(Clone, Debug)]
pub struct Overload {
    pub name: String,
    pub params: Vec<CType>,
    pub result: CType,
    pub effects: Effects,
    pub releases_gil: bool,
    /// Zero until it is bound.
    pub address: usize,
}

impl Overload {
    fn fit(&self, given: &[Given]) -> Fit {
        let worst = self.params.iter().zip(given).map(|(param, &given)| param.fit(given)).max();
        if self.params.len() == given.len() { worst.unwrap_or(Fit::Exact) } else { Fit::Wrong }
    }

    /// Whether compiled code can make the call itself, given arguments of kinds that it knows.
    pub fn is_direct(&self) -> bool {
        !self.releases_gil && self.result.form != Form::Text
    }
}

impl fmt::Display for Overload {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        let params: Vec<_> = self.params.iter().map(CType::to_string).collect();
        write!(out, "({}) -> {}", params.join(", "), self.result)
    }
}

/// The overloads to try, with their positions: those that fit exactly, and then those that need a conversion.
pub fn candidates<'a>(
    overloads: &'a [Overload],
    given: &'a [Given],
) -> impl Iterator<Item = (usize, &'a Overload, Fit)> {
    [Fit::Exact, Fit::Converted].into_iter().flat_map(move |fit| {
        let fitting = overloads.iter().enumerate().filter(move |(_, overload)| overload.fit(given) == fit);
        fitting.map(move |(position, overload)| (position, overload, fit))
    })
}
