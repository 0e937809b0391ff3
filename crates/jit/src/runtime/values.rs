//! Turns the words that an activation holds into objects, making those that compiled code never did.

use smallvec::SmallVec;
use taipan_backend::{Activation, Home, HomeId};
use taipan_core::heap::{self, HEAP};
use taipan_core::prelude::*;
use taipan_ir::{Allocation, Callee, Op, Repr};

use crate::build::EMPTY_FLOAT;
use crate::table;

/// The objects made so far, so that a value that is in two places is one object.
#[derive(Default)]
pub struct Made {
    objects: Vec<(HomeId, Value)>,
    /// By home, its position in `objects` if it is there, and otherwise any number.
    positions: Vec<u32>,
    /// One of them is an object that compiled code believes that nothing else can see.
    pub has_fresh_object: bool,
}

impl Made {
    #[inline]
    fn get(&self, home: HomeId) -> Option<&Value> {
        let (found, object) = self.objects.get(*self.positions.get(home as usize)? as usize)?;
        (*found == home).then_some(object)
    }

    fn insert(&mut self, home: HomeId, object: Value) {
        self.positions.resize(self.positions.len().max(home as usize + 1), 0);
        self.positions[home as usize] = self.objects.len() as u32;
        self.objects.push((home, object));
    }

    pub fn clear(&mut self) {
        self.objects.clear();
        self.has_fresh_object = false;
    }
}

pub struct Reader<'a> {
    pub activation: &'a Activation,
    pub homes: &'a [Home],
    pub made: &'a mut Made,
    /// Whether to remember objects that exist already, because their homes may change or they may die.
    pub keeps_all: bool,
}

impl Reader<'_> {
    /// The bits of a value that was computed.
    #[inline]
    pub fn bits(&self, value: HomeId) -> (u64, Repr) {
        match self.homes[value as usize] {
            Home::Constant(bits, repr) => (bits, repr),
            // SAFETY: the caller's arguments outlive the activation.
            Home::Argument(index) => (unsafe { self.activation.arguments.add(index as usize).read() }, Repr::Object),
            Home::Slot(slot, repr) => {
                // SAFETY: the homes follow the activation, and an exit has stored those that it needs.
                (unsafe { std::ptr::from_ref(self.activation).cast::<u64>().add(slot as usize).read() }, repr)
            }
            Home::Rebuilt(..) => unreachable!("only objects are rebuilt"),
        }
    }

    /// A new reference, or `None` for an empty register.
    #[inline]
    pub fn object(&mut self, value: HomeId) -> Option<Value> {
        if let Home::Slot(_, Repr::Object) = self.homes[value as usize] {
            // SAFETY: the passes keep each object of a state alive.
            return Some(self.bits(value).0)
                .filter(|&word| word != 0)
                .map(|it| unsafe { Borrowed::from_word(it) }.to_value());
        }
        self.object_to_remember(value)
    }

    fn object_to_remember(&mut self, value: HomeId) -> Option<Value> {
        if let Some(made) = self.made.get(value) {
            return Some(made.clone());
        }
        let (object, is_new) = match &self.homes[value as usize] {
            Home::Rebuilt(Op::New(allocation), words) => (self.allocate(*allocation, words), true),
            Home::Rebuilt(Op::Call(callee), operands) => (self.call(callee, operands), true),
            Home::Rebuilt(_, number) => return self.object_of_number(number[0]),
            _ => match self.bits(value) {
                (0, Repr::Object) | (EMPTY_FLOAT, Repr::Float) => return None,
                // SAFETY: the caller keeps an argument alive, and the unit is invalidated before a constant dies.
                (word, Repr::Object) => (unsafe { Borrowed::from_word(word) }.to_value(), false),
                (bits, Repr::Float) => (f64::from_bits(bits).into(), true),
                (bits, Repr::Int) => ((bits as i64).into(), true),
                (bits, Repr::Bool | Repr::Void) => ((bits != 0).into(), false),
            },
        };
        if self.keeps_all || is_new && object.header().is_some() {
            self.made.insert(value, object.clone());
        }
        Some(object)
    }

    #[inline(never)]
    fn object_of_number(&mut self, number: HomeId) -> Option<Value> {
        self.object(number)
    }

    /// An operand as compiled code would have passed it, with its reference if it is an object.
    #[inline(never)]
    fn operand(&mut self, value: HomeId) -> u64 {
        match self.homes[value as usize] {
            Home::Constant(_, Repr::Int) | Home::Slot(_, Repr::Int) => self.bits(value).0,
            _ => self.object(value).map_or(0, Value::into_word),
        }
    }

    #[inline(never)]
    fn allocate(&mut self, allocation: Allocation, words: &[HomeId]) -> Value {
        self.made.has_fresh_object = true;
        let cell =
            HEAP.allocate(allocation.bytes as usize, true).unwrap_or_else(|| heap::out_of_memory()).cast::<u64>();
        // SAFETY: these are the words that compiled code would have written, and nothing collects meanwhile.
        unsafe {
            cell.write(u64::from(allocation.flags) << 32 | 1);
            words.iter().enumerate().for_each(|(position, &word)| cell.add(position + 1).write(self.operand(word)));
            Value::from_word(cell.as_ptr() as u64)
        }
    }

    #[inline(never)]
    fn call(&mut self, callee: &Callee, operands: &[HomeId]) -> Value {
        let mutable =
            [&table::NEW_DICT, &table::BUILD_KEYWORDS, &table::BUILD_LIST, &table::NEW_FUNCTION, &table::NEW_GENERATOR];
        self.made.has_fresh_object |= mutable.iter().any(|maker| std::ptr::eq(callee, &maker.callee));
        let words: SmallVec<[u64; 8]> = operands[1..].iter().map(|&operand| self.operand(operand)).collect();
        let array = [words.as_ptr() as u64, words.len() as u64];
        let args = if callee.array_from == Some(0) { &array[..] } else { &words };
        let word = |position: usize| args.get(position).copied().unwrap_or(0);
        // SAFETY: an intrinsic that exits rebuild takes up to five words or one array, consumes its objects and cannot
        // fail; the C convention lets it ignore surplus words.
        let function = unsafe {
            std::mem::transmute::<u64, extern "C" fn(&Thread, u64, u64, u64, u64, u64) -> Value>(
                self.bits(operands[0]).0,
            )
        };
        function(Thread::current(), word(0), word(1), word(2), word(3), word(4))
    }
}
