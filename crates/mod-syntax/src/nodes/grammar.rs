//! Derives the classes and both conversions from the one declaration of the grammar.

use super::classes::{Role, Spec};
use super::export::Exporter;
use super::import::Importer;
use super::validate::Validate;
use super::{FieldType, Part};
use taipan_ast::*;
use taipan_core::{PyResult, Value};

/// The `NodeClass` with a name, which is looked up only once.
macro_rules! class {
    ($out:expr, $name:expr) => {{
        static INDEX: std::sync::OnceLock<usize> = std::sync::OnceLock::new();
        &$out.classes.list[*INDEX.get_or_init(|| $out.classes.index_of($name))]
    }};
}

macro_rules! spec {
    ($name:expr, $base:expr, $role:ident, $located:expr $(, $field:ident: $ty:ty)*) => {
        Spec { name: $name, base: $base, role: Role::$role, is_located: $located, fields: &[$((stringify!($field), <$ty as Part>::TYPE)),*] }
    };
}

macro_rules! derive_conversions {
    (
        choices { $($choice:ident $choice_name:literal { $($option:ident)* })* }
        records { $($record:ident $record_name:literal $([$span:ident])? { $($member:ident: $member_type:ty),* })* }
        roots { $($root:ident { $($root_field:ident: $root_type:ty),* })* }
        families { $($family:ident $kind:ident $family_name:literal {
            $($variant:ident $({ $($field:ident: $field_type:ty),* })?,)*
        })* }
    ) => {
        /// Every class but `AST`, each after its base.
        #[expect(clippy::extra_unused_lifetimes, reason = "the grammar's field types name it")]
        pub(super) const fn specs<'a>() -> &'static [Spec] {
            const {
                &[
                    spec!("mod", "AST", Family, false),
                    $(spec!(stringify!($root), "mod", Node, false $(, $root_field: $root_type)*),)*
                    $(
                        spec!($family_name, "AST", Family, true),
                        $(spec!(stringify!($variant), $family_name, Node, true $($(, $field: $field_type)*)?),)*
                    )*
                    $(
                        spec!($choice_name, "AST", Family, false),
                        $(spec!(stringify!($option), $choice_name, Singleton, false),)*
                    )*
                    spec!("excepthandler", "AST", Family, true),
                    $(spec!($record_name, base_of($record_name), Node, !stringify!($($span)?).is_empty() $(, $member: $member_type)*),)*
                    spec!("type_ignore", "AST", Family, false),
                    spec!("TypeIgnore", "type_ignore", Node, false, lineno: i32, tag: &'a str),
                ]
            }
        }

        $(impl<'a> Part<'a> for $choice {
            const TYPE: FieldType = FieldType::of($choice_name);

            fn export(&self, out: &Exporter<'a>) -> PyResult {
                Ok(match self { $(Self::$option => class!(out, stringify!($option))),* }.singleton.clone())
            }

            fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
                match from.class_in($choice_name, value)?.spec.name {
                    $(stringify!($option) => Ok(Self::$option),)*
                    _ => unreachable!("the class is of this family"),
                }
            }
        })*

        $(impl<'a> Part<'a> for $record<'a> {
            const TYPE: FieldType = FieldType::of(if is_capitalized($record_name) { base_of($record_name) } else { $record_name });

            fn export(&self, out: &Exporter<'a>) -> PyResult {
                let fields = [$(out.field(stringify!($member), &self.$member)?),*];
                Ok(out.node(class!(out, $record_name), &fields, None$(.or(Some(self.$span)))?))
            }

            fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
                let mut fields = from.record(class!(from, $record_name), value)?;
                Self { $($member: fields.take()?,)* $($span: fields.span()?)? }.validated(from)
            }
        })*

        impl<'a> Part<'a> for Mod<'a> {
            const TYPE: FieldType = FieldType::of("mod");

            fn export(&self, out: &Exporter<'a>) -> PyResult {
                Ok(match self {
                    $(Self::$root { $($root_field),* } => out.node(class!(out, stringify!($root)), &[$($root_field.export(out)?),*], None)),*
                })
            }

            fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
                let mut fields = from.variant("mod", value)?;
                match fields.class_name() {
                    $(stringify!($root) => Ok(Self::$root { $($root_field: fields.take()?),* }),)*
                    _ => unreachable!("the class is of this family"),
                }
            }
        }

        $(impl<'a> Part<'a> for $family<'a> {
            const TYPE: FieldType = FieldType::of($family_name);

            fn export(&self, out: &Exporter<'a>) -> PyResult {
                out.visit(self, |Self { kind, span }| Ok(match kind {
                    $($kind::$variant $({ $($field),* })? => {
                        out.node(class!(out, stringify!($variant)), &[$($(out.field(stringify!($field), $field)?),*)?], Some(*span))
                    })*
                }))
            }

            fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
                let mut fields = from.variant($family_name, value)?;
                let span = fields.span()?;
                let kind = match fields.class_name() {
                    $(stringify!($variant) => $kind::$variant $({ $($field: fields.take()?),* })?,)*
                    _ => unreachable!("the class is of this family"),
                };
                Self { kind, span }.validated(from)
            }
        })*
    };
}

with_grammar!(derive_conversions);

const fn is_capitalized(name: &str) -> bool {
    name.as_bytes()[0].is_ascii_uppercase()
}

/// `ExceptHandler` is the one record that Python sees as the only member of a family.
const fn base_of(record: &str) -> &'static str {
    if is_capitalized(record) { "excepthandler" } else { "AST" }
}

impl<'a> Part<'a> for TypeIgnore<'a> {
    const TYPE: FieldType = FieldType::of("type_ignore");

    fn export(&self, out: &Exporter<'a>) -> PyResult {
        Ok(out.node(class!(out, "TypeIgnore"), &[self.lineno.into(), self.tag.into()], None))
    }

    fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
        let mut fields = from.variant("type_ignore", value)?;
        Ok(Self { lineno: fields.take()?, tag: fields.take()? })
    }
}

impl<'a, T: Part<'a>> Part<'a> for &'a T {
    const TYPE: FieldType = T::TYPE;

    fn export(&self, out: &Exporter<'a>) -> PyResult {
        T::export(self, out)
    }

    fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
        Ok(from.arena.alloc(T::import(value, from)?))
    }
}

impl<'a, T: Part<'a>> Part<'a> for Option<T> {
    const TYPE: FieldType = FieldType { is_optional: true, ..T::TYPE };

    fn export(&self, out: &Exporter<'a>) -> PyResult {
        self.as_ref().map_or(Ok(Value::none()), |part| part.export(out))
    }

    fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
        value.unless_none().map(|value| T::import(value, from)).transpose()
    }
}

impl<'a, T: Part<'a> + Copy> Part<'a> for &'a [T] {
    const TYPE: FieldType = FieldType { is_list: true, ..T::TYPE };

    fn export(&self, out: &Exporter<'a>) -> PyResult {
        Ok(taipan_core::List::from_vec(self.iter().map(|part| part.export(out)).collect::<PyResult<_>>()?).into())
    }

    fn import(value: &Value, from: &Importer<'a>) -> PyResult<Self> {
        let items = value.downcast::<taipan_core::List>().map(taipan_core::List::to_vec).unwrap_or_default();
        let parts = items.iter().map(|item| T::import(from.list_item(item, T::TYPE)?, from));
        Ok(from.arena.alloc_slice_copy(&parts.collect::<PyResult<Vec<_>>>()?))
    }
}

macro_rules! leaves {
    ($($ty:ty: $name:literal, |$this:ident, $out:tt| $export:expr, |$value:ident, $from:ident| $import:expr;)*) => {$(
        impl<'a> Part<'a> for $ty {
            const TYPE: FieldType = FieldType::of($name);

            fn export(&self, $out: &Exporter<'a>) -> PyResult {
                let $this = *self;
                $export
            }

            fn import($value: &Value, $from: &Importer<'a>) -> PyResult<Self> {
                $import
            }
        }
    )*};
}

leaves! {
    i32: "int", |it, _| Ok(it.into()), |value, from| from.integer(value);
    bool: "int", |it, _| Ok(i32::from(it).into()), |value, from| Ok(from.integer(value)? != 0);
    &'a str: "identifier", |it, _| Ok(taipan_core::Str::interned(it).into()), |value, from| from.identifier(value);
    Constant<'a>: "constant", |it, out| out.constant(it), |value, from| from.constant(value);
}
