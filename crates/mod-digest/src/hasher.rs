//! What all hash objects have in common.

use std::sync::{Mutex, MutexGuard, PoisonError};
use taipan_core::prelude::*;

/// From this many bytes on, hashing lets other threads run.
pub const GIL_RELEASE_SIZE: usize = 2048;

/// The running state of some hash function.
pub trait Algorithm: Send {
    fn absorb(&mut self, data: &[u8]);
    /// Fills `out`, which is as long as the digest unless the function's output is extendable.
    fn squeeze(&self, out: &mut [u8]);
    /// Zero if the output is extendable.
    fn digest_size(&self) -> usize;
    fn duplicate(&self) -> Box<dyn Algorithm>;

    /// Replaces `data`, which is as long as the digest, with the digest that there would be if it were absorbed.
    fn rehash(&self, data: &mut [u8]) {
        let mut copy = self.duplicate();
        copy.absorb(data);
        copy.squeeze(data);
    }
}

/// Adapts a function with a fixed output.
#[derive(Clone, Default)]
pub struct Fixed<D>(D);

impl<D: digest::Digest + Clone + Send + 'static> Algorithm for Fixed<D> {
    fn absorb(&mut self, data: &[u8]) {
        self.0.update(data);
    }

    fn squeeze(&self, out: &mut [u8]) {
        out.copy_from_slice(&self.0.clone().finalize());
    }

    fn digest_size(&self) -> usize {
        <D as digest::Digest>::output_size()
    }

    fn duplicate(&self) -> Box<dyn Algorithm> {
        Box::new(self.clone())
    }

    fn rehash(&self, data: &mut [u8]) {
        let digest = self.0.clone().chain_update(&*data).finalize();
        data.copy_from_slice(&digest);
    }
}

/// Lends the bytes of something that can be hashed.
pub fn with_data<R>(t: &Thread, data: &Value, read: impl FnOnce(&[u8]) -> PyResult<R>) -> PyResult<R> {
    if data.is_instance::<Str>() {
        raise!(t, TypeError, "Strings must be encoded before hashing");
    }
    if !Buffer::is_supported_by(data) {
        raise!(t, TypeError, "object supporting the buffer API required");
    }
    match data.downcast_exact::<Bytes>() {
        Some(bytes) => read(bytes.as_slice()),
        None => read(Buffer::readable(t, data)?.as_slice()),
    }
}

/// The lock is never held while waiting for the GIL, so taking it with the GIL held cannot deadlock.
pub struct Hasher(Mutex<Box<dyn Algorithm>>);

impl Hasher {
    pub fn of(algorithm: Box<dyn Algorithm>) -> Self {
        Self(Mutex::new(algorithm))
    }

    /// The data may also be passed under its old name, `string`.
    pub fn new(
        t: &Thread,
        algorithm: Box<dyn Algorithm>,
        data: Option<&Value>,
        string: Option<&Value>,
    ) -> PyResult<Self> {
        if data.is_some() && string.is_some() {
            let advice = "support for 'string' keyword parameter is slated for removal in a future version.";
            raise!(t, TypeError, "'data' and 'string' are mutually exclusive and {advice}");
        }
        let hasher = Self::of(algorithm);
        data.or(string).map_or(Ok(()), |data| hasher.update(t, data))?;
        Ok(hasher)
    }

    fn state(&self) -> MutexGuard<'_, Box<dyn Algorithm>> {
        self.0.lock().unwrap_or_else(PoisonError::into_inner)
    }

    pub fn update(&self, t: &Thread, data: &Value) -> PyResult<()> {
        with_data(t, data, |bytes| {
            self.absorb(t, bytes);
            Ok(())
        })
    }

    pub fn absorb(&self, t: &Thread, bytes: &[u8]) {
        let absorb = || self.state().absorb(bytes);
        if bytes.len() < GIL_RELEASE_SIZE { absorb() } else { t.without_gil(absorb) }
    }

    pub fn digest_size(&self) -> usize {
        self.state().digest_size()
    }

    pub fn digest(&self, t: &Thread, len: usize) -> PyResult<Ref<Bytes>> {
        Bytes::overwrite(t, len, |out| self.state().squeeze(out))
    }

    pub fn hex_digest(&self, t: &Thread, len: usize) -> PyResult<Ref<Str>> {
        Str::try_from_text(t, Text::Latin1(&taipan_text::hex::encode(self.digest(t, len)?.as_slice())))
    }

    pub fn copy(&self) -> Self {
        Self::of(self.state().duplicate())
    }
}

/// Declares a class of hash objects, with everything but its constructor and the methods that give the digest.
macro_rules! hash_class {
    ($class:ident, $class_name:literal, $name:literal, block = $block_size:expr) => {
        /// The running hash of the data given so far.
        #[class($class_name)]
        struct $class {
            header: Header,
            #[untraced]
            hasher: Hasher,
        }

        impl $class {
            fn new(hasher: Hasher) -> Ref<Self> {
                Self { header: Header::new(), hasher }.allocate()
            }
        }

        const _: () = {
            /// Add the contents of a bytes-like object to the data.
            #[method($class, "update(self, data, /)")]
            fn update(t: &Thread, this: &$class, data: &Value) -> PyResult<()> {
                this.hasher.update(t, data)
            }

            /// An independent hash object in the same state.
            #[method($class, "copy(self, /)")]
            fn copy(this: &$class) -> Ref<$class> {
                $class::new(this.hasher.copy())
            }

            #[getter($class, "name")]
            fn name() -> &'static str {
                $name
            }

            #[getter($class, "block_size")]
            fn block_size() -> usize {
                $block_size
            }

            #[getter($class, "digest_size")]
            fn digest_size(this: &$class) -> usize {
                this.hasher.digest_size()
            }
        };
    };
}

macro_rules! fixed_digest_methods {
    ($class:ident) => {
        const _: () = {
            /// The hash of the data so far, as bytes.
            #[method($class, "digest(self, /)")]
            fn digest(t: &Thread, this: &$class) -> PyResult<Ref<Bytes>> {
                this.hasher.digest(t, this.hasher.digest_size())
            }

            /// The hash of the data so far, in hexadecimal.
            #[method($class, "hexdigest(self, /)")]
            fn hex_digest(t: &Thread, this: &$class) -> PyResult<Ref<Str>> {
                this.hasher.hex_digest(t, this.hasher.digest_size())
            }
        };
    };
}

pub(crate) use {fixed_digest_methods, hash_class};
