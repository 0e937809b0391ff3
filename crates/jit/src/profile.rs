//! What each instruction has been seen to work on, and how guesses about it have failed.
//!
//! Warm code has its instructions marked, and the interpreter shows each one here until enough samples are taken. So
//! profiling costs nothing in code that is cold, or that has been profiled. A profile keeps no object alive.

use std::cell::{Cell, RefCell};
use std::marker::PhantomData;
use std::ptr::NonNull;
use std::rc::{Rc, Weak};

use bitflags::bitflags;
use foldhash::HashMap;
use taipan_core::buffer::{ARRAY_CLASS, array_layout};
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::instance::{self, Shape};
use taipan_core::native::NativeFunction;
use taipan_core::prelude::*;
use taipan_core::watch::{Dependent, Subject};
use taipan_core::{BaseObject, Float, Function};
use taipan_regcode::{Op, Routine};

use crate::reason::Reason;
use crate::tier::Tier;

/// An operand that shows more kinds of object than this is left to the generic operation.
const MOST_SIGHTINGS: usize = 12;
const SAMPLES: u8 = 24;

/// A pointer that knows when its class or dict has died, or changed wholesale.
pub struct Watched<T> {
    life: Rc<Life>,
    kind: PhantomData<NonNull<T>>,
}

struct Life {
    address: NonNull<()>,
    has_ended: Cell<bool>,
}

type Lives = HashMap<NonNull<()>, Rc<Life>>;

static LIVES: Global<RefCell<Option<Lives>>> = Global::new(RefCell::new(None));

impl Dependent for Life {
    fn invalidate(&self) {
        self.has_ended.set(true);
        LIVES.borrow_mut().get_or_insert_default().remove(&self.address);
    }
}

impl<T: Object> Watched<T> {
    fn new(object: &T, subject: impl FnOnce() -> Subject) -> Self {
        let address = NonNull::from(object).cast();
        let mut lives = LIVES.borrow_mut();
        let life = lives.get_or_insert_default().entry(address).or_insert_with(|| {
            let life = Rc::new(Life { address, has_ended: Cell::new(false) });
            subject().add_dependent(Rc::downgrade(&life) as Weak<Life>);
            life
        });
        Self { life: life.clone(), kind: PhantomData }
    }

    pub fn get(&self) -> Option<Ref<T>> {
        // SAFETY: an object's death ends its `Life` first.
        (!self.life.has_ended.get()).then(|| unsafe { self.life.address.cast::<T>().as_ref() }.to_ref())
    }

    pub fn is(&self, object: &T) -> bool {
        self.life.address == NonNull::from(object).cast() && !self.life.has_ended.get()
    }
}

impl Watched<Type> {
    pub fn class(class: &Type) -> Self {
        Self::new(class, || Subject::class(class, None))
    }
}

impl Watched<Dict> {
    pub fn dict(dict: &Dict) -> Self {
        Self::new(dict, || Subject::dict(dict, None))
    }
}

impl<T> Clone for Watched<T> {
    fn clone(&self) -> Self {
        Self { life: self.life.clone(), kind: PhantomData }
    }
}

bitflags! {
    /// What an operand has been, besides the objects that are sighted one by one.
    #[derive(Clone, Copy, Default, PartialEq)]
    pub struct Plain: u8 {
        const INT = 1;
        const NEGATIVE_INT = 2;
        const FLOAT = 4;
        const BOXED_FLOAT = 8;
        const EMPTY = 16;
        const TOO_MANY_OBJECTS = 32;
    }
}

/// What tells an object from others of its class, as far as compiled code cares.
#[derive(Clone)]
pub enum Detail {
    None,
    /// It lives as long as the class.
    Shape(NonNull<Shape>),
    Typecode(u8),
    /// A string with other characters than ASCII.
    WideText,
    /// The object is this class.
    Class(Watched<Type>),
    /// A Python function with this code, or a method bound to one.
    Code(Weak<Tier>),
    Native(&'static NativeFunction),
}

#[derive(Clone)]
pub struct Sighting {
    pub class: Watched<Type>,
    pub detail: Detail,
}

#[derive(Clone, Default)]
pub struct Seen {
    pub plain: Plain,
    pub objects: Box<[Sighting]>,
}

/// Lowers a function that is about to be called for the first time, so that its code has somewhere to keep a profile.
pub fn prepare_callee(t: &Thread, callee: &Value) {
    if let Some((function, _)) = Function::behind(callee) {
        // Code that cannot be lowered raises again when it is called.
        t.preserving_exception(|| _ = taipan_interp::Executable::of(t, &function.code()));
    }
}

/// Whether a callee is one for which the `Detail` of the first argument matters.
pub fn looks_into_argument(callee: &Value) -> bool {
    let is_listed = |it: &BuiltinFunction| matches!(it.function.name, "getattr" | "hasattr" | "__new__");
    callee.downcast_exact::<BuiltinFunction>().is_some_and(is_listed)
        || is_method_of_object(callee, intern!("__setattr__"))
}

pub fn is_method_of_object(callee: &Value, name: &Str) -> bool {
    BaseObject::static_type().lookup(name).is_some_and(|method| method.is(callee))
}

impl Detail {
    pub fn of(object: &Value) -> Self {
        if let Some((function, _)) = Function::behind(object) {
            return Tier::of_function(function).map_or(Self::None, |tier| Self::Code(Rc::downgrade(&tier)));
        }
        if let Some(class) = object.downcast::<Type>() {
            return Self::Class(Watched::class(class));
        }
        if let Some(attributes) = instance::attributes(object) {
            return Self::Shape(attributes.shape().into());
        }
        if let Some(text) = object.downcast_exact::<Str>() {
            return if text.is_ascii() { Self::None } else { Self::WideText };
        }
        if std::ptr::eq(object.class(), ARRAY_CLASS.get()()) {
            // SAFETY: `array_layout` describes the instances of this class.
            return Self::Typecode(unsafe { *((object.word() as usize + array_layout::TYPECODE) as *const u8) });
        }
        let builtin = object.downcast_exact::<BuiltinFunction>().map(|it| it.function);
        builtin
            .or_else(|| object.downcast_exact::<MethodDescriptor>().map(|it| it.function))
            .map_or(Self::None, Self::Native)
    }

    fn is(&self, other: &Self) -> bool {
        match (self, other) {
            (Self::None, Self::None) | (Self::WideText, Self::WideText) => true,
            (Self::Shape(a), Self::Shape(b)) => a == b,
            (Self::Typecode(a), Self::Typecode(b)) => a == b,
            (Self::Class(a), Self::Class(b)) => Rc::ptr_eq(&a.life, &b.life),
            (Self::Code(a), Self::Code(b)) => a.ptr_eq(b),
            (Self::Native(a), Self::Native(b)) => std::ptr::eq(*a, *b),
            _ => false,
        }
    }

    fn is_stale(&self) -> bool {
        match self {
            Self::Class(class) => class.life.has_ended.get(),
            Self::Code(tier) => tier.strong_count() == 0,
            _ => false,
        }
    }
}

impl Sighting {
    pub fn is_stale(&self) -> bool {
        self.class.life.has_ended.get() || self.detail.is_stale()
    }
}

impl Seen {
    /// Gives whether the value was anything new. Without `in_detail`, objects of one class are all alike.
    pub fn record(&mut self, value: Option<&Value>, in_detail: bool) -> bool {
        let plain = match value {
            None => Plain::EMPTY,
            Some(int) if int.as_small().is_some_and(i64::is_negative) => Plain::INT | Plain::NEGATIVE_INT,
            Some(int) if int.is_small() => Plain::INT,
            Some(float) if float.header().is_none() => Plain::FLOAT,
            Some(float) if float.is_exactly::<Float>() => Plain::BOXED_FLOAT,
            Some(_) if self.plain.contains(Plain::TOO_MANY_OBJECTS) => return false,
            Some(object) => {
                return self.record_object(object.class(), if in_detail { Detail::of(object) } else { Detail::None });
            }
        };
        let is_new = !self.plain.contains(plain);
        self.plain |= plain;
        is_new
    }

    fn record_object(&mut self, class: &Type, detail: Detail) -> bool {
        if self.objects.iter().any(|seen| seen.class.is(class) && seen.detail.is(&detail)) {
            return false;
        }
        let (count, mut objects) = (self.objects.len(), std::mem::take(&mut self.objects).into_vec());
        objects.retain(|seen| !seen.is_stale());
        if objects.len() == MOST_SIGHTINGS {
            self.plain |= Plain::TOO_MANY_OBJECTS;
        } else {
            objects.reserve_exact(1);
            objects.push(Sighting { class: Watched::class(class), detail });
            self.objects = objects.into();
        }
        // Classes that keep dying and being replaced teach nothing.
        self.objects.len() > count || self.objects.is_empty()
    }
}

/// The profile of one instruction.
#[derive(Default)]
pub struct Site {
    pub samples: u8,
    pub samples_wanted: u8,
    pub operands: Box<[Seen]>,
    /// The number of the first unit to be built from the present `operands`.
    current_since: u32,
    /// For each reason, how many compilations have exited here, in two bits.
    failures: u32,
}

const MOST_FAILURES: u32 = 3;
const _: () = assert!(2 * Reason::COUNT <= u32::BITS as usize);

/// How many of an instruction's inputs are worth a look, and which of them is worth a close one.
pub fn interest(op: Op) -> (usize, Option<usize>) {
    match op {
        Op::Call { .. } => (5, Some(0)),
        Op::LoadAttribute { .. } | Op::LoadMethod { .. } | Op::StoreAttribute { .. } | Op::CallSpread { .. } => {
            (1, Some(0))
        }
        Op::GetItem { .. } => (2, Some(0)),
        Op::SetItem { .. } => (3, Some(0)),
        Op::LoadSuper { .. } => (3, None),
        Op::Binary { .. } | Op::Compare { .. } | Op::Test { .. } | Op::Branch { .. } => (2, None),
        Op::Negate { .. }
        | Op::Invert { .. }
        | Op::GetSlice { .. }
        | Op::Unpack { .. }
        | Op::GetIterator { .. }
        | Op::Next { .. }
        | Op::Yield { .. }
        | Op::LoadSpecial { .. } => (1, None),
        Op::Routine {
            routine: Routine::CallIntrinsic1 | Routine::FormatSimple | Routine::GetYieldFromIter, ..
        } => (1, None),
        Op::Routine { routine: Routine::MatchSequence | Routine::MatchMapping | Routine::GetLen, .. } => (1, None),
        Op::Routine { routine: Routine::MatchClass, .. } => (1, Some(0)),
        Op::Routine { routine: Routine::ListExtend, .. } => (2, None),
        Op::Routine { routine: Routine::DictMerge, .. } => (3, None),
        _ => (0, None),
    }
}

impl Site {
    pub fn want_samples(&mut self, op: Op) {
        self.samples_wanted = if interest(op).0 == 0 { 1 } else { SAMPLES };
    }

    /// Executed at least as often as the profile cares to count.
    pub fn is_frequent(&self) -> bool {
        self.samples >= SAMPLES
    }

    /// Failures that the old profile explains are forgiven.
    pub fn note_news(&mut self, next_unit: u32) {
        self.current_since = next_unit;
        self.failures &= !(MOST_FAILURES << (2 * Reason::Type as u32));
    }

    fn failures(&self, reason: Reason) -> u32 {
        self.failures >> (2 * reason as u32) & MOST_FAILURES
    }

    pub fn note_failure(&mut self, reason: Reason, unit: u32) {
        if (reason != Reason::Type || unit >= self.current_since) && self.failures(reason) < MOST_FAILURES {
            self.failures += 1 << (2 * reason as u32);
        }
    }

    pub fn has_failed(&self, reason: Reason) -> bool {
        self.failures(reason) > 0
    }

    /// Whether a guess that exits for this reason is still worth making here.
    pub fn may_guess(&self, reason: Reason) -> bool {
        self.failures(reason) < reason.tolerance()
    }
}
