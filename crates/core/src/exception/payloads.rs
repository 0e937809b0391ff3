//! The built-in exception classes that have fields, laid out as C reads them. An empty field reads as `None`.

use super::{Exception, TracebackField, UnicodeError};
use crate::prelude::*;
use std::cell::Cell;
use std::mem::offset_of;

pub type Attribute = Field<Option<Value>>;

/// The base of every exception.
#[class("BaseException", subclassable, marked_by = EXCEPTION_SUBCLASS)]
pub struct BaseException {
    header: Header,
    #[dict]
    pub dict: Field<Option<Ref<Dict>>>,
    pub args: Field<Ref<Tuple>>,
    c_notes: usize,
    pub traceback: TracebackField,
    pub context: Attribute,
    pub cause: Attribute,
    pub suppress_context: Cell<bool>,
}

impl BaseException {
    #[inline]
    fn with_args(args: Ref<Tuple>) -> Self {
        Self {
            header: Header::new(),
            dict: Field::empty(),
            args: Field::new(args),
            c_notes: 0,
            traceback: TracebackField::default(),
            context: Field::empty(),
            cause: Field::empty(),
            suppress_context: Cell::new(false),
        }
    }

    /// `raise ... from cause`.
    pub fn set_cause(&self, cause: Option<Value>) {
        self.suppress_context.set(true);
        self.cause.set(cause);
    }
}

impl Drop for BaseException {
    /// Fields die in order, and finalisers show that in CPython the cause goes before the context.
    #[inline]
    fn drop(&mut self) {
        std::mem::swap(&mut self.context, &mut self.cause);
    }
}

/// The fields that the three Unicode errors have in common.
#[derive(Default, Trace)]
#[repr(C)]
pub struct CodecFault {
    pub encoding: Attribute,
    pub object: Attribute,
    pub start: Cell<isize>,
    pub end: Cell<isize>,
    pub reason: Attribute,
}

macro_rules! payloads {
    ($($(#[$attribute:meta])* $name:ident { $($(#[$doc:meta])* $field:ident: $ty:ty),* $(,)? })*) => {
        $(
            $(#[$attribute])*
            pub struct $name {
                pub base: BaseException,
                $($(#[$doc])* pub $field: $ty,)*
            }

            impl $name {
                /// An instance of `class`, which must have this layout, that has `args` and nothing else.
                #[inline]
                pub fn blank(class: &Type, args: Ref<Tuple>) -> Ref<Self> {
                    Self { base: BaseException::with_args(args), $($field: Default::default()),* }.allocate_as(class)
                }
            }

            impl Drop for $name {
                /// As in CPython, these die before the base's fields, and so before the frames of the traceback.
                #[inline]
                fn drop(&mut self) {
                    $(self.$field.sever();)*
                }
            }
        )*

        /// An instance of any exception class that has `args` and nothing else; `None` if its layout is not built in.
        ///
        /// A class with several bases can inherit `__new__` from one and its layout from another.
        #[inline]
        pub fn allocate(class: &Type, args: Ref<Tuple>) -> Option<Value> {
            if class.has_layout_of(BaseException::static_type()) {
                return Some(BaseException::with_args(args).allocate_as(class).into());
            }
            $(if class.has_layout_of($name::static_type()) {
                return Some($name::blank(class, args).into());
            })*
            None
        }
    };
}

payloads! {
    /// An iterator has no more items.
    #[class("StopIteration", base = Exception, subclassable)]
    StopIteration { value: Attribute }

    /// An object has no such attribute, or will not let it be changed.
    #[class("AttributeError", base = Exception, subclassable)]
    AttributeError { obj: Attribute, name: Attribute }

    /// A call to the operating system failed.
    #[class("OSError", base = Exception, subclassable)]
    OSError { errno: Attribute, strerror: Attribute, filename: Attribute, filename2: Attribute, written: Written }

    /// A module, or a name in it, could not be imported.
    #[class("ImportError", base = Exception, subclassable)]
    ImportError { msg: Attribute, name: Attribute, path: Attribute, name_from: Attribute }

    /// No variable has the name.
    #[class("NameError", base = Exception, subclassable)]
    NameError { name: Attribute }

    /// Asks the interpreter to exit.
    #[class("SystemExit", base = BaseException, subclassable)]
    SystemExit { code: Attribute }

    /// Source code is not valid Python.
    #[class("SyntaxError", base = Exception, subclassable)]
    SyntaxError {
        msg: Attribute,
        filename: Attribute,
        lineno: Attribute,
        offset: Attribute,
        end_lineno: Attribute,
        end_offset: Attribute,
        text: Attribute,
        print_file_and_line: Attribute,
        metadata: Attribute,
    }

    /// Several unrelated exceptions, raised together.
    #[class("BaseExceptionGroup", base = BaseException, subclassable)]
    BaseExceptionGroup {
        message: Attribute,
        exceptions: Field<Option<Ref<Tuple>>>,
        /// The `repr` of the sequence that the exceptions came in, if that was neither a list nor a tuple.
        sequence_repr: Field<Option<Ref<Str>>>,
    }

    /// Bytes could not be decoded.
    #[class("UnicodeDecodeError", base = UnicodeError, subclassable)]
    UnicodeDecodeError { fault: CodecFault }

    /// Text could not be encoded.
    #[class("UnicodeEncodeError", base = UnicodeError, subclassable)]
    UnicodeEncodeError { fault: CodecFault }

    /// Text could not be translated.
    #[class("UnicodeTranslateError", base = UnicodeError, subclassable)]
    UnicodeTranslateError { fault: CodecFault }
}

/// `characters_written`, which is -1 while unset.
#[derive(Trace)]
#[repr(transparent)]
pub struct Written(pub Cell<isize>);

impl Default for Written {
    fn default() -> Self {
        Self(Cell::new(-1))
    }
}

const _: () = {
    assert!(offset_of!(BaseException, args) == 24 && offset_of!(BaseException, traceback) == 40);
    assert!(offset_of!(BaseException, suppress_context) == 64 && offset_of!(StopIteration, value) == 72);
    assert!(offset_of!(OSError, written) == 104 && offset_of!(SyntaxError, metadata) == 136);
    assert!(offset_of!(UnicodeDecodeError, fault.reason) == 104);
};
