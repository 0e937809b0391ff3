//! CPython's abstract syntax tree, as plain data.
//!
//! A tree lives in an [`Arena`] and borrows its names from the source. Every node is `Copy` and nothing is dropped, so
//! freeing a tree never recurses, and a node's address identifies it for as long as the arena lives. Trees can be
//! arbitrarily deep (`1+1+…`): whatever walks one counts its own depth.
#![forbid(unsafe_code)]

mod constant;
mod grammar;
pub mod simplify;
mod span;
mod unparse;

pub use bumpalo::Bump as Arena;
pub use constant::{Constant, decode_text, encode_text};
pub use span::Span;
pub use unparse::{TooDeep, unparse};

/// An identifier, already in NFKC form.
pub type Name<'a> = &'a str;

macro_rules! define_nodes {
    (
        choices { $($choice:ident $choice_name:literal { $($option:ident)* })* }
        records { $($record:ident $record_name:literal $([$span:ident])? { $($member:ident: $member_type:ty),* })* }
        roots { $($root:ident { $($root_field:ident: $root_type:ty),* })* }
        families { $($family:ident $kind:ident $family_name:literal {
            $($variant:ident $({ $($field:ident: $field_type:ty),* })?,)*
        })* }
    ) => {
        $(
            #[derive(Clone, Copy, Debug, PartialEq, Eq, Hash)]
            pub enum $choice { $($option),* }
        )*
        $(
            #[derive(Clone, Copy, Debug)]
            pub struct $record<'a> { $(pub $member: $member_type,)* $(pub $span: Span)? }
        )*
        #[derive(Clone, Copy, Debug)]
        pub enum Mod<'a> { $($root { $($root_field: $root_type),* }),* }
        $(
            #[derive(Clone, Copy, Debug)]
            pub struct $family<'a> { pub kind: $kind<'a>, pub span: Span }

            #[derive(Clone, Copy, Debug)]
            pub enum $kind<'a> { $($variant $({ $($field: $field_type),* })?),* }

            impl $kind<'_> {
                /// The name of this node's class in the `ast` module.
                pub fn class_name(&self) -> &'static str {
                    match self { $(Self::$variant { .. } => stringify!($variant)),* }
                }
            }
        )*
    };
}

with_grammar!(define_nodes);

/// A `# type: ignore` comment.
#[derive(Clone, Copy, Debug)]
pub struct TypeIgnore<'a> {
    pub lineno: i32,
    pub tag: &'a str,
}

impl Arguments<'_> {
    pub const EMPTY: Self = Self {
        posonlyargs: &[],
        args: &[],
        vararg: None,
        kwonlyargs: &[],
        kw_defaults: &[],
        kwarg: None,
        defaults: &[],
    };
}

/// The docstring that opens `body`, if there is one, in the encoding of [`Constant::Str`].
pub fn docstring<'a>(body: &[Stmt<'a>]) -> Option<&'a [u8]> {
    match body.first()?.kind {
        StmtKind::Expr { value: &Expr { kind: ExprKind::Constant { value: Constant::Str(text), .. }, .. } } => {
            Some(text)
        }
        _ => None,
    }
}
