//! A safe parser over Expat's. Its callbacks run Python, which may call any method here, so nothing is lent out.

mod events;
mod library;

pub use events::{Attributes, Detail, Event, Listener};
pub use library::{Model, error_text, features, load, version, version_text};

use library::*;
use std::cell::Cell;
use std::ffi::{CStr, c_int};
use std::ptr;
use std::rc::Rc;
use taipan_core::prelude::*;

/// Expat copies what it is given, so a large document goes in by pieces.
const PIECE: usize = 1 << 20;
/// Expat counts its buffer in an `int`.
const LARGEST_PIECE: usize = 1 << 29;

pub enum Failure {
    /// An exception is pending.
    Raised(Raised),
    /// The document is at fault, and `error_code` says how.
    Rejected,
}

impl From<Raised> for Failure {
    fn from(raised: Raised) -> Self {
        Self::Raised(raised)
    }
}

/// Which of Expat's guards against small documents that do a lot of work.
#[derive(Clone, Copy)]
pub enum Guard {
    EntityExpansion,
    Allocation,
}

pub enum GuardSetting {
    ActivationThreshold(u64),
    MaximumAmplification(f32),
}

/// What callbacks get as their user data.
struct Session {
    handle: Handle,
    /// An entity's parser uses the parser that it came from.
    parent: Option<Rc<Session>>,
    /// Set just while parsing.
    audience: Cell<Option<(*const Thread, *const dyn Listener)>>,
    has_raised: Cell<bool>,
}

impl Drop for Session {
    fn drop(&mut self) {
        // SAFETY: the handle is ours, and its children are gone.
        unsafe { XML_ParserFree(self.handle) };
        // A long chain of parents must not recurse.
        let mut parent = self.parent.take();
        while let Some(mut last_use) = parent.and_then(Rc::into_inner) {
            parent = last_use.parent.take();
        }
    }
}

pub struct Parser {
    session: Rc<Session>,
    bytes_given: Cell<usize>,
    defers_reparsing: Cell<bool>,
}

impl Trace for Parser {
    const HOLDS_REFERENCES: bool = false;
}

fn or_null(text: Option<&CStr>) -> Chars {
    text.map_or(ptr::null(), CStr::as_ptr)
}

/// Declares methods that pass plain numbers to and from a live parser.
macro_rules! plain_methods {
    ($($(#[$meta:meta])* $method:ident($($parameter:ident: $type:ty),*) $(-> $output:ty)? = $function:ident;)*) => {$(
        $(#[$meta])*
        pub fn $method(&self $(, $parameter: $type)*) $(-> $output)? {
            // SAFETY: the function takes any such arguments, at any time.
            unsafe { $function(self.session.handle $(, $parameter.into())*) }
        }
    )*};
}

impl Parser {
    /// With a separator, which may be empty, names are qualified by their namespaces.
    pub fn new(t: &Thread, encoding: Option<&CStr>, separator: Option<&CStr>) -> PyResult<Self> {
        // SAFETY: Expat copies the strings, and a null allocator stands for C's.
        let handle = unsafe { XML_ParserCreate_MM(or_null(encoding), ptr::null(), or_null(separator)) };
        let parser = Self::adopt(t, handle, None)?;
        // SAFETY: the parser is new. A salt from the secret of our own hashes saves Expat a system call.
        unsafe { XML_SetHashSalt(handle, taipan_text::hash::hash_bytes(b"\xFF\0expat") as u64) };
        Ok(parser)
    }

    /// A parser for an external entity, which inherits this one's subscriptions and settings.
    pub fn for_entity(&self, t: &Thread, context: Option<&CStr>, encoding: Option<&CStr>) -> PyResult<Self> {
        // SAFETY: Expat copies the strings, and the child keeps this parser alive.
        let handle =
            unsafe { XML_ExternalEntityParserCreate(self.session.handle, or_null(context), or_null(encoding)) };
        let child = Self::adopt(t, handle, Some(self.session.clone()))?;
        child.defer_reparsing(self.defers_reparsing());
        Ok(child)
    }

    fn adopt(t: &Thread, handle: Handle, parent: Option<Rc<Session>>) -> PyResult<Self> {
        if handle.is_null() {
            return Err(exception::memory_error(t));
        }
        let session = Rc::new(Session { handle, parent, audience: Cell::new(None), has_raised: Cell::new(false) });
        // SAFETY: the session outlives the handle, and the callback has the type that Expat expects.
        unsafe {
            XML_SetUserData(handle, Rc::as_ptr(&session).cast());
            XML_SetUnknownEncodingHandler(handle, events::describe_encoding as Callback, Rc::as_ptr(&session).cast());
        }
        Ok(Self { session, bytes_given: Cell::new(0), defers_reparsing: Cell::new(deferral_switch().is_some()) })
    }

    pub fn is_parsing(&self) -> bool {
        self.session.audience.get().is_some()
    }

    pub fn is_root(&self) -> bool {
        self.session.parent.is_none()
    }

    pub fn subscribe(&self, event: Event, is_wanted: bool) {
        // Expat calls these in loops that do not look for a null again, so the listener must ignore them instead.
        let is_repeated = matches!(event, Event::CharacterData | Event::Default | Event::DefaultExpand);
        if is_wanted || !is_repeated || !self.is_parsing() {
            // SAFETY: `adopt` set the user data.
            unsafe { event.subscribe(self.session.handle, is_wanted) }
        }
    }

    /// How much to give the parser next, given the usual amount. Older Expats scan an unfinished token again each time,
    /// so the pieces must grow with it for the work to stay linear.
    pub fn appetite(&self, usual: usize) -> usize {
        let backlog = self.bytes_given.get().saturating_sub(usize::try_from(self.byte_index()).unwrap_or(0));
        backlog.clamp(usual, LARGEST_PIECE)
    }

    pub fn parse(&self, t: &Thread, listener: &dyn Listener, mut input: &[u8], is_final: bool) -> Result<(), Failure> {
        if self.is_parsing() {
            return Err(error!(t, RuntimeError, "cannot parse from within a handler of the same parser").into());
        }
        t.check_stack(" while parsing XML")?;
        // SAFETY: only the lifetime changes, and the pointer is taken out of the session before the borrow ends.
        let listener = unsafe { std::mem::transmute::<&dyn Listener, *const dyn Listener>(listener) };
        loop {
            let piece;
            (piece, input) = input.split_at(input.len().min(self.appetite(PIECE)));
            let is_last = is_final && input.is_empty();
            self.bytes_given.update(|count| count + piece.len());
            self.session.audience.set(Some((t, listener)));
            // SAFETY: the piece is borrowed throughout, and this parser is not already running.
            let status =
                unsafe { XML_Parse(self.session.handle, piece.as_ptr().cast(), piece.len() as c_int, is_last.into()) };
            self.session.audience.set(None);
            match status {
                _ if self.session.has_raised.take() => return Err(Raised.into()),
                0 => return Err(Failure::Rejected),
                _ if input.is_empty() => return Ok(()),
                _ => t.check_signals()?,
            }
        }
    }

    /// Parses bytes, or a string whatever encoding it declares.
    pub fn parse_value(
        &self,
        t: &Thread,
        listener: &dyn Listener,
        input: &Value,
        is_final: bool,
    ) -> Result<(), Failure> {
        let Some(text) = input.downcast::<Str>() else {
            return self.parse(t, listener, Buffer::readable(t, input)?.as_slice(), is_final);
        };
        // SAFETY: Expat copies the name, and refuses once parsing has begun.
        unsafe { XML_SetEncoding(self.session.handle, c"utf-8".as_ptr()) };
        match text.as_ascii() {
            Some(ascii) => self.parse(t, listener, ascii.as_bytes(), is_final),
            None => self.parse(t, listener, text.encode(t, "utf-8", "strict")?.as_slice(), is_final),
        }
    }

    /// Ends the document for good. Only a listener may call this.
    pub fn abort(&self) {
        debug_assert!(self.is_parsing());
        // SAFETY: a callback may stop its parser.
        unsafe { XML_StopParser(self.session.handle, 0) };
    }

    plain_methods! {
        error_code() -> i32 = XML_GetErrorCode;
        line() -> u64 = XML_GetCurrentLineNumber;
        column() -> u64 = XML_GetCurrentColumnNumber;
        byte_index() -> i64 = XML_GetCurrentByteIndex;
        /// Counts the names and the values that the last start tag itself held.
        specified_attribute_strings() -> i32 = XML_GetSpecifiedAttributeCount;
        report_prefixes(enabled: bool) = XML_SetReturnNSTriplet;
        set_parameter_entity_parsing(mode: i32) -> i32 = XML_SetParamEntityParsing;
        /// Gives an error code.
        use_foreign_dtd(enabled: bool) -> i32 = XML_UseForeignDTD;
    }

    pub fn error_text(&self) -> &'static str {
        error_text(self.error_code()).unwrap_or("unknown error")
    }

    pub fn base(&self) -> Option<Vec<u8>> {
        // SAFETY: the string is copied at once.
        unsafe { terminated(XML_GetBase(self.session.handle)) }.map(Vec::from)
    }

    pub fn set_base(&self, t: &Thread, base: &CStr) -> PyResult<()> {
        // SAFETY: Expat copies the string.
        let status = unsafe { XML_SetBase(self.session.handle, base.as_ptr()) };
        if status == 0 { Err(exception::memory_error(t)) } else { Ok(()) }
    }

    /// The raw input from the present event on.
    pub fn input_context(&self) -> Option<Ref<Bytes>> {
        let (mut offset, mut size) = (0, 0);
        // SAFETY: the buffer is valid during a callback, and is copied at once.
        let context = self.is_parsing().then(|| unsafe {
            let buffer = XML_GetInputContext(self.session.handle, &mut offset, &mut size);
            counted(buffer, size)
        });
        context??.get(usize::try_from(offset).ok()?..).map(Bytes::new)
    }

    pub fn defers_reparsing(&self) -> bool {
        self.defers_reparsing.get()
    }

    /// Does nothing if this Expat never defers.
    pub fn defer_reparsing(&self, enabled: bool) {
        if let Some(switch) = deferral_switch() {
            // SAFETY: it may be called at any time.
            unsafe { switch(self.session.handle, enabled.into()) };
            self.defers_reparsing.set(enabled);
        }
    }

    /// Says whether Expat accepted the setting, or `None` if it is too old to have the guard.
    pub fn configure(&self, guard: Guard, setting: GuardSetting) -> Option<bool> {
        type Setter<T> = unsafe extern "C" fn(Handle, T) -> u8;
        let prefix = match guard {
            Guard::EntityExpansion => "XML_SetBillionLaughsAttackProtection",
            Guard::Allocation => "XML_SetAllocTracker",
        };
        let (library, handle) = (load().ok()?, self.session.handle);
        // SAFETY: both guards' setters have these types, and check their arguments.
        let status = unsafe {
            match setting {
                GuardSetting::ActivationThreshold(bytes) => {
                    library.symbol::<Setter<u64>>(&format!("{prefix}ActivationThreshold")).ok()?(handle, bytes)
                }
                GuardSetting::MaximumAmplification(factor) => {
                    library.symbol::<Setter<f32>>(&format!("{prefix}MaximumAmplification")).ok()?(handle, factor)
                }
            }
        };
        Some(status != 0)
    }
}

type DeferralSwitch = unsafe extern "C" fn(Handle, u8) -> u8;

/// Expat has it from 2.6 on.
fn deferral_switch() -> Option<DeferralSwitch> {
    static SWITCH: std::sync::OnceLock<Option<DeferralSwitch>> = std::sync::OnceLock::new();
    // SAFETY: that is its type.
    *SWITCH.get_or_init(|| unsafe { load().ok()?.symbol("XML_SetReparseDeferralEnabled") }.ok())
}
