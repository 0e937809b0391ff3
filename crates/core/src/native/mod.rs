//! Declaring classes, functions and modules in Rust.
//!
//! ```ignore
//! /// The docstring.
//! #[class("itertools.count", subclassable)]
//! struct Count { header: Header, next: Field, step: Value }
//!
//! #[slot(Count, new, "count(start=0, step=1)")]
//! fn new(class: &Type, start: Value, step: Value) -> Ref<Count> { ... }
//!
//! #[method(Str, "expandtabs(self, /, tabsize=8)")]
//! fn expandtabs(t: &Thread, this: &Str, tabsize: i32) -> PyResult<Ref<Str>> { ... }
//!
//! native_module!(pub MATH, "math", "The docstring.");
//!
//! #[function(MATH, "sqrt(x, /)")]
//! fn sqrt(t: &Thread, x: f64) -> PyResult<f64> { ... }
//! ```
//!
//! A function takes `t` first if it needs the thread, then its receiver, then one `FromArg` type for each parameter of
//! the signature: `&[Value]` for `*args` and `Keywords` for `**kwargs`. An `Option` is `None` when the argument is
//! absent, or is `None` and the default is too; `=?` marks a default that Python cannot spell. A function whose only
//! parameter is `Args` binds for itself, and one with `Args` last also sees how its arguments were passed. It returns
//! anything `Into<Value>`, alone or in a `PyResult`.
//!
//! A class's first field is a `Header` or its base's struct; a unit struct shares its base's layout. A field marked
//! `#[dict]` is its `__dict__`. The options are `base = Class`, `subclassable`, `weakref`, `unhashable`, `flag = FLAG`,
//! `marked_by = FLAG`, `acyclic` (never collected), `has_finalizer` (always collected), `manual_trace`, and for objects
//! with items after the struct `item_size = N` and `size = function`.

mod args;
mod bind;
mod convert;

pub use args::{Args, Keywords};
pub use bind::{Parameter, Signature, plural, required, unexpected_keyword};
pub use convert::{FromArg, Receiver, Return};
#[doc(hidden)]
pub use linkme;

use crate::heap;
use crate::types::Slot;
use crate::{Dict, Field, Header, Module, Object, PyResult, Ref, Static, Thread, Type, Value, Visitor};
use linkme::distributed_slice;
use std::ffi::CStr;
use std::ptr::NonNull;
use std::sync::LazyLock;

/// Takes the receiver apart from the arguments. A module's function receives the module.
pub type NativeFn = fn(&Thread, &Value, Args) -> PyResult<Value>;
pub type GetterFn = fn(&Thread, &Value) -> PyResult<Value>;
pub type SetterFn = fn(&Thread, &Value, Option<&Value>) -> PyResult<()>;
pub type Installer = fn();

pub struct NativeFunction {
    pub name: &'static str,
    pub text_signature: &'static str,
    pub doc: &'static str,
    pub call: NativeFn,
}

pub enum Member {
    Function(NativeFunction),
    Method(NativeFunction),
    ClassMethod(NativeFunction),
    StaticMethod(NativeFunction),
    Getter { name: &'static str, doc: &'static str, get: GetterFn },
    Setter { name: &'static str, set: SetterFn },
    ClassInit(fn(&Thread, &Dict) -> PyResult<()>),
    ModuleInit(fn(&Thread, &Module) -> PyResult<()>),
}

/// The address of a class or of a module's definition.
#[derive(Clone, Copy, PartialEq)]
pub struct Owner(*const ());

// SAFETY: the address is only compared.
unsafe impl Sync for Owner {}

impl Owner {
    pub const fn class(class: Static<Type>) -> Self {
        Self(class.as_ptr().cast())
    }

    pub const fn module(module: &'static ModuleDef) -> Self {
        Self(std::ptr::from_ref(module).cast())
    }

    pub fn of_type(class: &Type) -> Self {
        Self(std::ptr::from_ref(class).cast())
    }

    /// What was declared for this owner, in no particular order.
    pub fn members(self) -> impl Iterator<Item = &'static Member> {
        static CHAINS: LazyLock<Chains> = LazyLock::new(Chains::link);
        let chain = std::iter::successors(CHAINS.first[self.bucket()], |&at| CHAINS.next[usize::from(at)]);
        chain.map(|at| &MEMBERS[usize::from(at)]).filter(move |it| it.owner == self).map(|it| it.member)
    }

    fn bucket(self) -> usize {
        self.0.addr() / size_of::<usize>() % BUCKETS
    }
}

const BUCKETS: usize = 509;

/// The indices of `MEMBERS`, hashed by owner.
struct Chains {
    first: [Option<u16>; BUCKETS],
    next: Vec<Option<u16>>,
}

impl Chains {
    fn link() -> Self {
        let (mut first, mut next) = ([None; BUCKETS], vec![None; MEMBERS.len()]);
        let indices = 0..u16::try_from(MEMBERS.len()).expect("there are a few thousand");
        for ((at, member), next) in indices.zip(MEMBERS.iter()).zip(&mut next).rev() {
            *next = first[member.owner.bucket()].replace(at);
        }
        Self { first, next }
    }
}

pub struct MemberDef {
    pub owner: Owner,
    pub member: &'static Member,
}

pub struct SlotDef {
    pub class: Static<Type>,
    /// Empty unless the slot binds arguments.
    pub text_signature: &'static str,
    pub slot: Slot,
}

pub struct ModuleDef {
    pub name: &'static str,
    pub doc: &'static str,
}

const LONGEST_MODULE_NAME: usize = 31;

/// It has a copy of the name, so that a search by name does not page in the constants of every module.
pub struct ListedModule {
    name: [u8; LONGEST_MODULE_NAME],
    name_length: u8,
    definition: &'static ModuleDef,
}

impl ListedModule {
    pub const fn new(definition: &'static ModuleDef) -> Self {
        let (mut name, length) = ([0; LONGEST_MODULE_NAME], definition.name.len());
        name.split_at_mut(length).0.copy_from_slice(definition.name.as_bytes());
        Self { name, name_length: length as u8, definition }
    }

    pub fn name(&self) -> &str {
        str::from_utf8(self.name_bytes()).expect("it was copied from a string")
    }

    fn name_bytes(&self) -> &[u8] {
        &self.name[..self.name_length.into()]
    }
}

impl ModuleDef {
    pub fn named(name: &str) -> Option<&'static Self> {
        MODULES.iter().find(|module| module.name_bytes() == name.as_bytes()).map(|module| module.definition)
    }
}

pub struct ClassDef {
    pub class: Static<Type>,
    /// With the module in front, unless that is `builtins`.
    pub name: &'static CStr,
    pub doc: &'static str,
    /// `None` stands for `object`.
    pub base: Option<Static<Type>>,
    pub flags: u64,
    pub weakref: bool,
    pub unhashable: bool,
    /// `None` if the base's serves.
    pub layout: Option<Layout>,
}

/// A payload type with its generics erased. Each function needs an object that starts with that payload.
pub struct Layout {
    pub basic_size: usize,
    pub item_size: usize,
    /// Zero if the payload has no `__dict__`.
    pub dict_offset: usize,
    pub collected: bool,
    pub variable_size: Option<unsafe fn(NonNull<Header>) -> usize>,
    pub trace: unsafe fn(NonNull<Header>, &mut Visitor),
    pub sever: unsafe fn(NonNull<Header>),
    pub drop_payload: unsafe fn(NonNull<Header>),
    /// Drops the payload and frees the cell.
    pub destroy: unsafe fn(NonNull<Header>),
}

impl Layout {
    pub const fn of<T: Object>(item_size: usize, dict_offset: usize) -> Self {
        assert!(align_of::<T>() <= taipan_layout::page::GRANULE, "cells are not aligned enough for this payload");
        Self {
            basic_size: size_of::<T>(),
            item_size,
            dict_offset,
            collected: T::COLLECTED,
            variable_size: if T::VARIABLE_SIZE {
                // SAFETY: here and below, callers pass an object that starts with a `T`.
                Some(|it| unsafe { it.cast::<T>().as_ref() }.payload_size())
            } else {
                None
            },
            // SAFETY: as above.
            trace: |it, visit| unsafe { it.cast::<T>().as_ref() }.trace(visit),
            // SAFETY: as above, and nothing else can reach an object that is being severed.
            sever: |it| unsafe { it.cast::<T>().as_mut() }.sever(),
            // SAFETY: as above, and the object is dead.
            drop_payload: |it| unsafe { it.cast::<T>().drop_in_place() },
            destroy: heap::dismantle::<T>,
        }
    }
}

/// Checks the type of a `#[dict]` field.
#[doc(hidden)]
pub const fn dict_offset<T>(_field: fn(&T) -> &Field<Option<Ref<Dict>>>, offset: usize) -> usize {
    offset
}

#[distributed_slice]
pub static CLASSES: [ClassDef];
#[distributed_slice]
pub static SLOTS: [SlotDef];
#[distributed_slice]
pub static MEMBERS: [MemberDef];
#[distributed_slice]
pub static MODULES: [ListedModule];
#[distributed_slice]
pub static INSTALLERS: [Installer];

/// Declares a built-in module, for `#[function]` and `#[module_init]` to fill.
#[macro_export]
macro_rules! native_module {
    ($visibility:vis $static:ident, $name:literal, $doc:literal $(,)?) => {
        $visibility static $static: $crate::native::ModuleDef = $crate::native::ModuleDef { name: $name, doc: $doc };
        const _: () = {
            #[$crate::native::linkme::distributed_slice($crate::native::MODULES)]
            #[linkme(crate = $crate::native::linkme)]
            static RECORD: $crate::native::ListedModule = $crate::native::ListedModule::new(&$static);
        };
    };
}

native_module!(pub BUILTINS, "builtins", "The functions, types and constants that need no import.");
native_module!(pub SYS, "sys", "The interpreter's own state, and functions that act on it.");
