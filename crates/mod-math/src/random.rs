//! The module `_random`.

use std::cell::RefCell;
use taipan_core::import::import_attribute;
use taipan_core::number::IntView;
use taipan_core::prelude::*;
use taipan_numeric::twister::{STATE_WORDS, Twister};

native_module!(RANDOM, "_random", "The generator behind the module `random`.");

/// The Mersenne Twister, MT19937.
#[class("_random.Random", subclassable)]
struct Random {
    header: Header,
    #[untraced]
    twister: Box<RefCell<Twister>>,
}

#[module_init(RANDOM)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Random>();
    Ok(())
}

#[slot(Random, new)]
fn new(class: &Type, _args: Args) -> Ref<Random> {
    let twister = Box::new(RefCell::new(Twister { state: [0; STATE_WORDS], index: 0 }));
    Random { header: Header::new(), twister }.allocate_as(class)
}

#[slot(Random, init, "Random(seed=None, /)")]
fn initialize(t: &Thread, this: &Random, source: Option<&Value>) -> PyResult<()> {
    seed(t, this, source)
}

/// The 32-bit words of an int's magnitude, least significant first. There is always one.
fn words_of(int: &Value) -> Option<Vec<u32>> {
    let int = IntView::of(int)?;
    let mut words: Vec<_> = int.limbs().magnitude.iter().flat_map(|&limb| [limb as u32, (limb >> 32) as u32]).collect();
    words.resize(int.limbs().bit_length().div_ceil(32).max(1) as usize, 0);
    Some(words)
}

/// Start afresh from an int, from another object's hash, or with None from the system's randomness.
#[method(Random, "seed(self, n=None, /)")]
fn seed(t: &Thread, this: &Random, source: Option<&Value>) -> PyResult<()> {
    let key = match source {
        Some(int) if number::is_int(int) => words_of(int),
        Some(object) => words_of(&(ops::hash(t, object)? as u64).into()),
        None => {
            let noise = call!(t, &import_attribute(t, "posix", "urandom")?, size_of::<[u32; STATE_WORDS]>())?;
            let words =
                Buffer::readable(t, &noise)?.as_slice().as_chunks().0.iter().copied().map(u32::from_ne_bytes).collect();
            Some(words)
        }
    };
    this.twister.replace(Twister::from_key(&key.expect("each source gives an int")));
    Ok(())
}

/// Draw a float from 0.0 up to, but not including, 1.0.
#[method(Random, "random(self, /)")]
fn random(this: &Random) -> f64 {
    this.twister.borrow_mut().next_f64()
}

/// Draw an int from 0 up to, but not including, 2**k.
#[method(Random, "getrandbits(self, k, /)")]
fn random_bits(t: &Thread, this: &Random, count: &Value) -> PyResult {
    let count = match count.as_small().map_or_else(|| number::to_i128_clamped(t, count), |count| Ok(count.into()))? {
        ..0 => raise!(t, ValueError, "Cannot convert negative int"),
        0 => return Ok(Value::small(0)),
        count @ 1..=64 => return Ok(this.twister.borrow_mut().next_bits(count as u32).into()),
        count => u64::try_from(count).map_err(|_| error!(t, OverflowError, "Python int too large for C uint64_t"))?,
    };
    let fill = |limbs: &mut [u64]| {
        let mut twister = this.twister.borrow_mut();
        limbs
            .iter_mut()
            .zip((0..count).step_by(64))
            .for_each(|(limb, done)| *limb = twister.next_bits((count - done).min(64) as u32));
        false
    };
    number::build_int(count.div_ceil(64) as usize, fill).ok_or_else(|| exception::memory_error(t))
}

/// Give the generator's state as a tuple, for `setstate`.
#[method(Random, "getstate(self, /)")]
fn get_state(this: &Random) -> Ref<Tuple> {
    let twister = this.twister.borrow();
    Tuple::from_fn(STATE_WORDS + 1, |at| twister.state.get(at).map_or(twister.index.into(), |&word| word.into()))
}

/// Go back to a state that `getstate` gave.
#[method(Random, "setstate(self, state, /)")]
fn set_state(t: &Thread, this: &Random, saved: &Value) -> PyResult<()> {
    let Some(saved) = saved.downcast::<Tuple>() else { raise!(t, TypeError, "state vector must be a tuple") };
    let Some((words, [index])) = saved.as_slice().split_at_checked(STATE_WORDS) else {
        raise!(t, ValueError, "state vector is the wrong size");
    };
    let mut state = [0; STATE_WORDS];
    for (slot, word) in state.iter_mut().zip(words) {
        if !number::is_int(word) {
            raise!(t, TypeError, "an integer is required");
        }
        *slot = number::to_u64(t, word)? as u32;
    }
    let Ok(index @ ..=STATE_WORDS) = usize::try_from(number::to_i64(t, index)?) else {
        raise!(t, ValueError, "invalid state")
    };
    this.twister.replace(Twister { state, index });
    Ok(())
}
