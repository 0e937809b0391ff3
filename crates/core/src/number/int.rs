//! Ints that are not immediates: big values, bools, instances of subclasses, and whatever C holds.
//!
//! The magnitude follows the tag in one of two forms. *Digits* are CPython's, 30 bits in each `u32`, and C may read
//! them. *Limbs* have 64 bits, and arithmetic works on them where they lie. An exact int is born with limbs and with
//! room for its digits, which are only a fifteenth longer, so [`BoxedInt::expose`] can change its form in place.

use super::{BigInt, Int};
use crate::heap;
use crate::prelude::*;
use std::cell::Cell;
use std::mem::offset_of;
use taipan_numeric::limbs::{self, DIGIT_BITS, Limbs};

/// The low bits of the tag, as in CPython's `lv_tag`; neither is set for a positive number. The length is above them.
const ZERO: usize = 1;
const NEGATIVE: usize = 2;
const LEN_SHIFT: u32 = 3;
/// Set in the tag while the magnitude is in limbs, which the length then counts.
const IN_LIMBS: usize = 1 << (usize::BITS - 1);
/// More than any memory holds, yet few enough that their bits can be counted in a word.
const MAX_LIMBS: usize = usize::MAX >> 8;
const MAGNITUDE: usize = size_of::<BoxedInt>();

const _: () = assert!(offset_of!(BoxedInt, tag) == 16 && MAGNITUDE == 24);

/// An integer of any size.
///
/// `int(x)` truncates a number, or reads text in a `base` from 2 to 36. With base 0 the text's prefix decides.
///
/// >>> int('-ff', 16)
/// -255
#[class("int", subclassable, marked_by = INT_SUBCLASS, flag = MATCH_SELF, item_size = 4, size = BoxedInt::size)]
pub struct BoxedInt {
    header: Header,
    tag: Cell<usize>,
}

/// A static int with its one digit.
#[repr(C)]
pub struct StaticInt(BoxedInt, u32);

/// True or False.
#[class("bool", base = Int)]
pub struct Bool;

#[unsafe(export_name = "_Py_TrueStruct")]
pub static TRUE: Global<StaticInt> = Global::new(BoxedInt::boolean(true));
#[unsafe(export_name = "_Py_FalseStruct")]
pub static FALSE: Global<StaticInt> = Global::new(BoxedInt::boolean(false));

#[inline]
const fn tag(negative: bool, len: usize) -> usize {
    len << LEN_SHIFT | if len == 0 { ZERO } else { NEGATIVE * negative as usize }
}

impl BoxedInt {
    const fn boolean(truth: bool) -> StaticInt {
        StaticInt(
            Self { header: Header::immortal(Bool::TYPE), tag: Cell::new(tag(false, truth as usize)) },
            truth as u32,
        )
    }

    /// The magnitude is for the caller to write.
    #[inline(always)]
    fn with_tag(class: &Type, tag: usize) -> Option<Ref<Self>> {
        heap::try_allocate(class, Self { header: Header::new(), tag: Cell::new(tag) })
    }

    /// An instance of `class` that is in digits from the start, so its size never changes.
    pub fn instance(class: &Type, value: Limbs) -> Ref<Self> {
        let int = Self::with_tag(class, tag(value.negative, value.digits().len()));
        let int = int.unwrap_or_else(|| heap::out_of_memory());
        // SAFETY: the object is new, and has room for as many digits as its tag says.
        unsafe { int.write_digits(value) };
        int
    }

    #[inline]
    fn len(&self) -> usize {
        (self.tag.get() & !IN_LIMBS) >> LEN_SHIFT
    }

    #[inline]
    fn is_in_limbs(&self) -> bool {
        self.tag.get() & IN_LIMBS != 0
    }

    #[inline]
    fn size(&self) -> usize {
        let digits = if self.is_in_limbs() { (self.len() * 64).div_ceil(DIGIT_BITS as usize) } else { self.len() };
        MAGNITUDE + (digits.max(1) * size_of::<u32>()).next_multiple_of(size_of::<u64>())
    }

    #[inline]
    fn magnitude<T>(&self) -> *mut [T] {
        std::ptr::slice_from_raw_parts_mut(std::ptr::from_ref(self).wrapping_add(1).cast_mut().cast(), self.len())
    }

    /// # Safety
    /// The object must have room for the digits, and nothing may be borrowing its magnitude.
    unsafe fn write_digits(&self, value: Limbs) {
        let digits = value.digits();
        self.tag.set(tag(value.negative, digits.len()));
        // C reads the first digit even of zero.
        let digits = digits.chain(value.magnitude.is_empty().then_some(0));
        // SAFETY: the caller's promise.
        digits
            .enumerate()
            .for_each(|(at, digit)| unsafe { self.magnitude::<u32>().cast::<u32>().add(at).write(digit) });
    }

    /// Gives the int the layout that C reads.
    ///
    /// # Safety
    /// No [`IntView`] of it may be alive.
    pub unsafe fn expose(&self) {
        if self.is_in_limbs() {
            let value = self.view().limbs().to_big();
            // SAFETY: `size` made room for the digits, and the caller rules out borrows.
            unsafe { self.write_digits((&value).into()) };
        }
    }

    #[inline]
    fn view(&self) -> IntView<'_> {
        let magnitude = if self.is_in_limbs() {
            // SAFETY: the tag gives the form and the length, which only `expose` changes.
            Magnitude::Borrowed(unsafe { &*self.magnitude() })
        } else {
            // SAFETY: as above.
            match unsafe { &*self.magnitude::<u32>() } {
                [] => Magnitude::Word(0),
                &[low] => Magnitude::Word(low.into()),
                &[low, high] => Magnitude::Word(u64::from(high) << DIGIT_BITS | u64::from(low)),
                &[low, middle, high] => {
                    let number = (u128::from(high) << DIGIT_BITS | u128::from(middle)) << DIGIT_BITS | u128::from(low);
                    Magnitude::Pair([number as u64, (number >> 64) as u64])
                }
                digits => Magnitude::Converted(limbs::from_digits(digits)),
            }
        };
        IntView { negative: self.tag.get() & NEGATIVE != 0, magnitude }
    }
}

enum Magnitude<'a> {
    Word(u64),
    Pair([u64; 2]),
    Borrowed(&'a [u64]),
    Converted(Vec<u64>),
}

/// The number in an instance of `int`, however it is stored. It must be dropped before Python code runs.
pub struct IntView<'a> {
    negative: bool,
    magnitude: Magnitude<'a>,
}

impl<'a> IntView<'a> {
    #[inline]
    pub fn of(value: &'a Value) -> Option<Self> {
        match value.as_small() {
            Some(small) => Some(Self { negative: small < 0, magnitude: Magnitude::Word(small.unsigned_abs()) }),
            None => value.downcast().map(BoxedInt::view),
        }
    }

    #[inline]
    pub fn limbs(&self) -> Limbs<'_> {
        let magnitude = match &self.magnitude {
            Magnitude::Word(word) => limbs::trim(std::slice::from_ref(word)),
            Magnitude::Pair(limbs) => limbs::trim(limbs),
            Magnitude::Borrowed(limbs) => limbs,
            Magnitude::Converted(limbs) => limbs::trim(limbs),
        };
        Limbs { negative: self.negative, magnitude }
    }
}

/// Lends an int's limbs as [`IntView`] does. It is filled where it stands, which spares hot paths the move of a view.
#[derive(Default)]
pub struct IntRoom<'a> {
    word: u64,
    view: Option<IntView<'a>>,
}

impl<'a> IntRoom<'a> {
    #[inline(always)]
    pub fn limbs_of(&mut self, value: &'a Value) -> Option<Limbs<'_>> {
        if let Some(small) = value.as_small() {
            self.word = small.unsigned_abs();
            return Some(Limbs { negative: small < 0, magnitude: limbs::trim(std::slice::from_ref(&self.word)) });
        }
        let int = value.downcast::<BoxedInt>()?;
        Some(match int.is_in_limbs() {
            // SAFETY: the tag gives the form and the length, which only `expose` changes.
            true => Limbs { negative: int.tag.get() & NEGATIVE != 0, magnitude: unsafe { &*int.magnitude() } },
            false => self.view.insert(int.view()).limbs(),
        })
    }
}

#[inline]
fn try_immediate(value: Limbs) -> Option<Value> {
    Value::try_small(value.to_i128()?.try_into().ok()?)
}

/// An exact int whose magnitude `fill` writes to `len` limbs, returning whether it is negative. It must write them all,
/// and read none first. `None` if there is no memory.
#[inline(always)]
pub fn build_int(len: usize, fill: impl FnOnce(&mut [u64]) -> bool) -> Option<Value> {
    #[inline(always)]
    fn with_room(len: usize) -> Option<Ref<BoxedInt>> {
        BoxedInt::with_tag(Int::static_type(), IN_LIMBS | tag(false, len))
    }
    // A constant size finds its page without waiting for the operands' lengths.
    let int = match len {
        ..=3 => with_room(3),
        4..=5 => with_room(5),
        6..=MAX_LIMBS => with_room(len),
        _ => None,
    }?;
    // SAFETY: the object is new, and has room for `len` limbs, which `fill` writes.
    let limbs = unsafe { std::slice::from_raw_parts_mut(int.magnitude::<u64>().cast::<u64>(), len) };
    let value = Limbs::new(fill(limbs), limbs);
    Some(match try_immediate(value) {
        Some(immediate) => immediate,
        // After a cancellation the value moves out, so as not to pin room that it has no use for.
        None if value.magnitude.len() * 2 < len => from_limbs(value),
        None => {
            int.tag.set(IN_LIMBS | tag(value.negative, value.magnitude.len()));
            int.into()
        }
    })
}

fn box_limbs(value: Limbs) -> Value {
    let int = BoxedInt::with_tag(Int::static_type(), IN_LIMBS | tag(value.negative, value.magnitude.len()));
    let int = int.unwrap_or_else(|| heap::out_of_memory());
    // SAFETY: the object is new, and has room for as many limbs as its tag says.
    unsafe { int.magnitude::<u64>().cast::<u64>().copy_from_nonoverlapping(value.magnitude.as_ptr(), int.len()) };
    int.into()
}

/// Boxes an int whether or not it would fit an immediate. One that would is wanted for C, and comes in digits.
pub fn box_int(number: i128) -> Value {
    let magnitude = [number.unsigned_abs() as u64, (number.unsigned_abs() >> 64) as u64];
    let value = Limbs::new(number < 0, &magnitude);
    if i64::try_from(number).is_ok_and(|number| Value::try_small(number).is_some()) {
        return BoxedInt::instance(Int::static_type(), value).into();
    }
    // A constant size finds its page without arithmetic.
    let int = BoxedInt::with_tag(Int::static_type(), IN_LIMBS | tag(false, 2)).unwrap_or_else(|| heap::out_of_memory());
    // SAFETY: the object is new, and has room for two limbs.
    unsafe { int.magnitude::<u64>().cast::<[u64; 2]>().write(magnitude) };
    int.tag.set(IN_LIMBS | tag(value.negative, value.magnitude.len()));
    int.into()
}

pub fn from_limbs(value: Limbs) -> Value {
    try_immediate(value).unwrap_or_else(|| box_limbs(value))
}

pub fn from_big(number: BigInt) -> Value {
    from_limbs((&number).into())
}

impl From<BigInt> for Value {
    fn from(number: BigInt) -> Self {
        from_big(number)
    }
}

/// Whether this is an instance of `int`.
#[inline]
pub fn is_int(value: &Value) -> bool {
    value.is_small() || value.downcast::<BoxedInt>().is_some()
}

/// The number in any instance of `int`.
pub fn as_big(value: &Value) -> Option<BigInt> {
    Some(IntView::of(value)?.limbs().to_big())
}

/// The number in any instance of `int`, if it fits.
#[inline]
pub fn as_i64(value: &Value) -> Option<i64> {
    value.as_small().or_else(|| as_i128(value)?.try_into().ok())
}

/// The number in any instance of `int`, if it fits.
pub fn as_i128(value: &Value) -> Option<i128> {
    IntView::of(value)?.limbs().to_i128()
}

/// Whether this is an instance of `int` that is less than zero.
#[inline]
pub fn is_negative(value: &Value) -> bool {
    match value.as_small() {
        Some(small) => small < 0,
        None => value.downcast::<BoxedInt>().is_some_and(|int| int.tag.get() & NEGATIVE != 0),
    }
}

/// The number in any instance of `int`, as an exact int.
pub fn as_exact_int(value: &Value) -> Option<Value> {
    let int = IntView::of(value)?;
    Some(match try_immediate(int.limbs()) {
        Some(immediate) => immediate,
        None if value.is_exactly::<Int>() => value.clone(),
        None => box_limbs(int.limbs()),
    })
}
