//! Calls to C functions whose signatures are known only at run time.
//!
//! Under the System V convention for x86-64, integers and pointers fill six registers, floats fill eight others, and
//! the rest go on the stack in order. A callee ignores what it does not expect, so one signature that fills them all
//! can call any function whose arguments and result are numbers and pointers.

#[cfg(not(all(target_arch = "x86_64", unix)))]
compile_error!("only the System V convention for x86-64 is described here");

mod number;

pub use number::Number;

const WORD_REGISTERS: usize = 6;
const FLOAT_REGISTERS: usize = 8;
const STACK_WORDS: usize = 10;

/// This many arguments fit, whatever their types.
pub const MAX_ARGUMENTS: usize = WORD_REGISTERS + STACK_WORDS;

/// The registers in which a result can be. Only the bits that the function's own type covers mean anything.
#[derive(Clone, Copy)]
#[repr(C)]
pub struct Returned {
    pub word: u64,
    pub float: f64,
}

impl Returned {
    #[inline]
    pub fn single(self) -> f32 {
        f32::from_bits(self.float.to_bits() as u32)
    }
}

/// Up to [`MAX_ARGUMENTS`] arguments, each already where it will be passed.
pub struct Call {
    words: [u64; WORD_REGISTERS],
    floats: [f64; FLOAT_REGISTERS],
    stack: [u64; STACK_WORDS],
    word_count: usize,
    float_count: usize,
    stack_count: usize,
}

impl Default for Call {
    #[inline]
    fn default() -> Self {
        const { Self { words: [0; _], floats: [0.0; _], stack: [0; _], word_count: 0, float_count: 0, stack_count: 0 } }
    }
}

impl Call {
    #[inline]
    pub fn clear(&mut self) {
        (self.word_count, self.float_count, self.stack_count) = (0, 0, 0);
    }

    /// A pointer, or an integer that has been extended to 64 bits.
    #[inline]
    pub fn push_word(&mut self, word: u64) {
        match self.words.get_mut(self.word_count) {
            Some(register) => (*register, self.word_count) = (word, self.word_count + 1),
            None => self.spill(word),
        }
    }

    #[inline]
    pub fn push_double(&mut self, number: f64) {
        match self.floats.get_mut(self.float_count) {
            Some(register) => (*register, self.float_count) = (number, self.float_count + 1),
            None => self.spill(number.to_bits()),
        }
    }

    #[inline]
    pub fn push_single(&mut self, number: f32) {
        self.push_double(f64::from_bits(number.to_bits().into()));
    }

    fn spill(&mut self, word: u64) {
        self.stack[self.stack_count] = word;
        self.stack_count += 1;
    }

    /// # Safety
    /// `address` must be a C function that takes these arguments, and returns a number, a pointer or nothing.
    #[inline]
    pub unsafe fn invoke(&self, address: usize) -> Returned {
        let ([w0, w1, w2, w3, w4, w5], [f0, f1, f2, f3, f4, f5, f6, f7]) = (self.words, self.floats);
        // SAFETY: the caller's promise. The type is variadic so that a variadic callee is told to save the floats.
        unsafe {
            let function = std::mem::transmute::<usize, unsafe extern "C" fn(u64, ...) -> Returned>(address);
            if self.stack_count == 0 {
                return function(w0, w1, w2, w3, w4, w5, f0, f1, f2, f3, f4, f5, f6, f7);
            }
            let [s0, s1, s2, s3, s4, s5, s6, s7, s8, s9] = self.stack;
            function(w0, w1, w2, w3, w4, w5, f0, f1, f2, f3, f4, f5, f6, f7, s0, s1, s2, s3, s4, s5, s6, s7, s8, s9)
        }
    }
}

#[cfg(test)]
mod tests {
    use super::Call;

    extern "C" fn mixed(a: i8, x: f32, b: u64, y: f64) -> f32 {
        f32::from(a) * x + b as f32 * y as f32
    }

    extern "C" fn spilled(_: u8, _: u8, _: u8, _: u8, _: u8, _: u8, first: i32, x: f64, second: i64) -> i64 {
        i64::from(first) * 100 + x as i64 * 10 + second
    }

    #[test]
    fn words_and_floats_have_registers_of_their_own() {
        let mut call = Call::default();
        call.push_word(-2i64 as u64);
        call.push_single(1.5);
        call.push_word(10);
        call.push_double(0.25);
        // SAFETY: those are its arguments.
        assert_eq!(unsafe { call.invoke(mixed as *const () as usize) }.single(), -0.5);
    }

    #[test]
    fn the_rest_go_on_the_stack_in_order() {
        let mut call = Call::default();
        [0, 0, 0, 0, 0, 0, 1].into_iter().for_each(|word| call.push_word(word));
        call.push_double(2.0);
        call.push_word(3);
        // SAFETY: those are its arguments.
        assert_eq!(unsafe { call.invoke(spilled as *const () as usize) }.word, 123);
    }
}
