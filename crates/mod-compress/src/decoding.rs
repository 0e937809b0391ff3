//! What every decompressor keeps between calls: the input that it did not get to, and what followed the end.

use crate::streaming::Fault;

pub trait Decompress: Send {
    type Fault: Fault;

    /// As [`crate::streaming::pump`].
    fn decompress(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize) -> Result<bool, Self::Fault>;
}

#[derive(Clone, Default)]
pub struct Leftovers {
    pub is_at_end: bool,
    /// What followed the end of the stream.
    pub unused: Vec<u8>,
    /// From `consumed` on, the input that the output limit left unread.
    pending: Vec<u8>,
    consumed: usize,
    /// Whether the last call failed, or stopped because its output was full.
    was_cut_short: bool,
}

impl Leftovers {
    pub fn unread(&self) -> &[u8] {
        &self.pending[self.consumed..]
    }

    pub fn needs_input(&self) -> bool {
        !self.is_at_end && !self.was_cut_short && self.unread().is_empty()
    }
}

pub struct Decoder<S> {
    pub stream: S,
    pub left: Leftovers,
}

impl<S: Decompress> Decoder<S> {
    pub fn new(stream: S) -> Self {
        Self { stream, left: Leftovers::default() }
    }

    fn run(&mut self, input: &mut &[u8], out: &mut Vec<u8>, limit: usize) -> Result<(), S::Fault> {
        self.left.is_at_end |= self.stream.decompress(input, out, limit)?;
        self.left.was_cut_short = out.len() == limit;
        if self.left.is_at_end {
            self.left.unused.extend_from_slice(std::mem::take(input));
        }
        Ok(())
    }

    /// Whatever was pending is replaced by what is left of `input`.
    pub fn decode_new(&mut self, mut input: &[u8], out: &mut Vec<u8>, limit: usize) -> Result<(), S::Fault> {
        let outcome = self.run(&mut input, out, limit);
        (self.left.pending, self.left.consumed) = (input.to_vec(), 0);
        outcome
    }

    /// Goes on with what is pending, followed by `input`. A failure drops both.
    pub fn decode_more(&mut self, input: &[u8], out: &mut Vec<u8>, limit: usize) -> Result<(), S::Fault> {
        let outcome = if self.left.unread().is_empty() {
            self.decode_new(input, out, limit)
        } else {
            let mut pending = std::mem::take(&mut self.left.pending);
            if self.left.consumed > pending.len() / 2 {
                pending.drain(..std::mem::take(&mut self.left.consumed));
            }
            pending.extend_from_slice(input);
            let mut rest = &pending[self.left.consumed..];
            let outcome = self.run(&mut rest, out, limit);
            (self.left.consumed, self.left.pending) = (pending.len() - rest.len(), pending);
            outcome
        };
        outcome.inspect_err(|_| self.left = Leftovers { was_cut_short: true, ..Leftovers::default() })
    }
}

/// Declares the attributes of a class whose `decoder` is a locked [`Decoder`].
macro_rules! end_of_stream_getters {
    ($class:ident) => {
        const _: () = {
            /// Whether the end of the stream has been reached.
            #[getter($class, "eof")]
            fn is_at_end(this: &$class) -> bool {
                $crate::streaming::lock(&this.decoder).left.is_at_end
            }

            /// The bytes that followed the end of the stream.
            #[getter($class, "unused_data")]
            fn unused_data(this: &$class) -> Ref<Bytes> {
                Bytes::new(&$crate::streaming::lock(&this.decoder).left.unused)
            }
        };
    };
}

/// Declares a class of decompressors that keep their unread input, with all but its constructor.
macro_rules! decompressor_class {
    ($class:ident, $name:literal, $stream:ty, at_end = $complaint:literal) => {
        /// Decompresses a stream piece by piece, keeping the input that it did not get to.
        #[class($name)]
        pub struct $class {
            header: Header,
            #[untraced]
            decoder: std::sync::Mutex<$crate::decoding::Decoder<$stream>>,
        }

        impl $class {
            fn new(stream: $stream) -> Ref<Self> {
                Self { header: Header::new(), decoder: $crate::decoding::Decoder::new(stream).into() }.allocate()
            }
        }

        $crate::decoding::end_of_stream_getters!($class);

        const _: () = {
            /// Decompress more data, returning at most max_length bytes unless that is negative.
            #[method($class, "decompress(self, /, data, max_length=-1)")]
            fn decompress(t: &Thread, this: &$class, data: Buffer, limit: isize) -> PyResult<Ref<Bytes>> {
                let (input, limit, mut had_ended) = (data.as_slice(), limit.try_into().unwrap_or(usize::MAX), false);
                let out = $crate::streaming::produce(t, &this.decoder, |decoder, out| {
                    had_ended = decoder.left.is_at_end;
                    if had_ended { Ok(()) } else { decoder.decode_more(input, out, limit) }
                });
                if had_ended { Err(error!(t, EOFError, $complaint)) } else { out }
            }

            /// Whether there can be no more output until there is more input.
            #[getter($class, "needs_input")]
            fn needs_input(this: &$class) -> bool {
                $crate::streaming::lock(&this.decoder).left.needs_input()
            }
        };
    };
}

pub(crate) use {decompressor_class, end_of_stream_getters};
