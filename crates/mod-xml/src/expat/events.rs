//! Expat's callbacks, turned into calls on a [`Listener`].

use super::Session;
use super::library::*;
use std::ffi::{c_int, c_void};
use std::marker::PhantomData;
use taipan_core::prelude::*;

/// Hears what a parser finds. After an error it hears nothing more from that piece of input.
pub trait Listener {
    fn start_element(&self, t: &Thread, name: &[u8], attributes: Attributes) -> PyResult<()>;
    fn end_element(&self, t: &Thread, name: &[u8]) -> PyResult<()>;
    fn text(&self, t: &Thread, text: &[u8]) -> PyResult<()>;
    /// Any rarer event. The few that ask a question take zero for no.
    fn event(&self, t: &Thread, event: Event, details: &[Detail]) -> PyResult<i32>;
}

pub enum Detail<'a> {
    /// Text that is likely to recur.
    Name(Option<&'a [u8]>),
    Text(Option<&'a [u8]>),
    Number(i32),
    Model(&'a Model),
}

/// The names and values of a tag's attributes. Those that the DTD supplied come last.
#[derive(Clone, Copy)]
pub struct Attributes<'a>(*const Chars, PhantomData<&'a [u8]>);

impl Attributes<'_> {
    #[inline]
    pub fn len(self) -> usize {
        // SAFETY: names and values take turns, up to a null.
        (0..).take_while(|pair| !unsafe { *self.0.add(2 * pair) }.is_null()).count()
    }
}

impl<'a> Iterator for Attributes<'a> {
    type Item = (&'a [u8], &'a [u8]);

    #[inline]
    fn next(&mut self) -> Option<Self::Item> {
        // SAFETY: as above, and all last until the callback returns.
        unsafe {
            let pair = (terminated(*self.0)?, terminated(*self.0.add(1))?);
            self.0 = self.0.add(2);
            Some(pair)
        }
    }
}

/// Declares the events. Each has the parameters of its callback after the user data, and what to do with them.
macro_rules! events {
    ($($event:ident, $setter:ident: |$session:ident $(, $parameter:ident: $type:ty)*| $body:expr;)*) => {
        #[derive(Clone, Copy, PartialEq)]
        pub enum Event {
            $($event,)*
        }

        impl Event {
            pub const ALL: [Self; [$(Self::$event),*].len()] = [$(Self::$event),*];

            /// # Safety
            /// `parser` must be alive, and its user data a `Session`.
            pub(super) unsafe fn subscribe(self, parser: Handle, is_wanted: bool) {
                match self {$(
                    Self::$event => {
                        // Expat ignores the result where it declares none, which the calling convention allows.
                        unsafe extern "C" fn callback(data: *const c_void $(, $parameter: $type)*) -> c_int {
                            // SAFETY: Expat passes the arguments that `expat.h` describes, which last until we return.
                            unsafe {
                                let $session = Session::of(Event::$event, data);
                                $body
                            }
                        }
                        // SAFETY: the callback has the parameters that the setter expects.
                        unsafe { $setter(parser, if is_wanted { callback as Callback } else { std::ptr::null() }) }
                    }
                )*}
            }
        }
    };
}

/// # Safety
/// As for [`terminated`].
unsafe fn name<'a>(text: Chars) -> Detail<'a> {
    // SAFETY: the caller's promise.
    Detail::Name(unsafe { terminated(text) })
}

/// # Safety
/// As for [`terminated`].
unsafe fn text<'a>(text: Chars) -> Detail<'a> {
    // SAFETY: the caller's promise.
    Detail::Text(unsafe { terminated(text) })
}

events! {
    StartElement, XML_SetStartElementHandler: |it, tag: Chars, attributes: *const Chars| {
        let (tag, attributes) = (terminated(tag).unwrap_or_default(), Attributes(attributes, PhantomData));
        it.tell(|t, listener| listener.start_element(t, tag, attributes).map(|()| 0))
    };
    EndElement, XML_SetEndElementHandler: |it, tag: Chars|
        it.tell(|t, listener| listener.end_element(t, terminated(tag).unwrap_or_default()).map(|()| 0));
    CharacterData, XML_SetCharacterDataHandler: |it, data: Chars, length: c_int|
        it.tell(|t, listener| listener.text(t, counted(data, length).unwrap_or_default()).map(|()| 0));
    ProcessingInstruction, XML_SetProcessingInstructionHandler: |it, target: Chars, data: Chars|
        it.report(Event::ProcessingInstruction, &[name(target), text(data)]);
    Comment, XML_SetCommentHandler: |it, data: Chars| it.report(Event::Comment, &[text(data)]);
    StartCdataSection, XML_SetStartCdataSectionHandler: |it| it.report(Event::StartCdataSection, &[]);
    EndCdataSection, XML_SetEndCdataSectionHandler: |it| it.report(Event::EndCdataSection, &[]);
    StartNamespaceDecl, XML_SetStartNamespaceDeclHandler: |it, prefix: Chars, uri: Chars|
        it.report(Event::StartNamespaceDecl, &[name(prefix), name(uri)]);
    EndNamespaceDecl, XML_SetEndNamespaceDeclHandler: |it, prefix: Chars|
        it.report(Event::EndNamespaceDecl, &[name(prefix)]);
    Default, XML_SetDefaultHandler: |it, data: Chars, length: c_int|
        it.report(Event::Default, &[Detail::Text(counted(data, length))]);
    DefaultExpand, XML_SetDefaultHandlerExpand: |it, data: Chars, length: c_int|
        it.report(Event::DefaultExpand, &[Detail::Text(counted(data, length))]);
    XmlDecl, XML_SetXmlDeclHandler: |it, version: Chars, encoding: Chars, standalone: c_int|
        it.report(Event::XmlDecl, &[text(version), text(encoding), Detail::Number(standalone)]);
    StartDoctypeDecl, XML_SetStartDoctypeDeclHandler: |it, root: Chars, system: Chars, public: Chars, has_subset: c_int|
        it.report(Event::StartDoctypeDecl, &[name(root), name(system), name(public), Detail::Number(has_subset)]);
    EndDoctypeDecl, XML_SetEndDoctypeDeclHandler: |it| it.report(Event::EndDoctypeDecl, &[]);
    ElementDecl, XML_SetElementDeclHandler: |it, tag: Chars, model: *mut Model| {
        it.report(Event::ElementDecl, &[name(tag), Detail::Model(&*model)]);
        XML_FreeContentModel(it.handle, model);
        0
    };
    AttlistDecl, XML_SetAttlistDeclHandler: |it, tag: Chars, key: Chars, kind: Chars, default: Chars, required: c_int|
        it.report(Event::AttlistDecl, &[name(tag), name(key), text(kind), text(default), Detail::Number(required)]);
    EntityDecl, XML_SetEntityDeclHandler: |
        it, entity: Chars, is_parameter: c_int, value: Chars, length: c_int,
        base: Chars, system: Chars, public: Chars, notation: Chars
    | {
        let (is_parameter, value) = (Detail::Number(is_parameter), Detail::Text(counted(value, length)));
        let details = [name(entity), is_parameter, value, name(base), name(system), name(public), name(notation)];
        it.report(Event::EntityDecl, &details)
    };
    UnparsedEntityDecl, XML_SetUnparsedEntityDeclHandler: |
        it, entity: Chars, base: Chars, system: Chars, public: Chars, notation: Chars
    | it.report(Event::UnparsedEntityDecl, &[name(entity), name(base), name(system), name(public), name(notation)]);
    NotationDecl, XML_SetNotationDeclHandler: |it, notation: Chars, base: Chars, system: Chars, public: Chars|
        it.report(Event::NotationDecl, &[name(notation), name(base), name(system), name(public)]);
    SkippedEntity, XML_SetSkippedEntityHandler: |it, entity: Chars, is_parameter: c_int|
        it.report(Event::SkippedEntity, &[name(entity), Detail::Number(is_parameter)]);
    NotStandalone, XML_SetNotStandaloneHandler: |it| it.report(Event::NotStandalone, &[]);
    ExternalEntityRef, XML_SetExternalEntityRefHandler: |it, context: Chars, base: Chars, system: Chars, public: Chars|
        it.report(Event::ExternalEntityRef, &[text(context), name(base), name(system), name(public)]);
}

impl Session {
    /// # Safety
    /// `data` must be the first argument of the callback for `event`.
    #[inline(always)]
    unsafe fn of<'a>(event: Event, data: *const c_void) -> &'a Self {
        // SAFETY: one callback gets the parser instead, whose first word is the user data, as `XML_GetUserData` knows.
        unsafe { if event == Event::ExternalEntityRef { *data.cast::<&Self>() } else { &*data.cast() } }
    }

    #[inline(always)]
    fn tell(&self, deliver: impl FnOnce(&Thread, &dyn Listener) -> PyResult<i32>) -> i32 {
        let Some((t, listener)) = self.audience.get().filter(|_| !self.has_raised.get()) else { return 0 };
        // SAFETY: `Parser::parse` borrows both for as long as they are in the session.
        deliver(unsafe { &*t }, unsafe { &*listener }).unwrap_or_else(|_| {
            self.has_raised.set(true);
            0
        })
    }

    fn report(&self, event: Event, details: &[Detail]) -> i32 {
        self.tell(|t, listener| listener.event(t, event, details))
    }
}

/// Teaches Expat any of Python's single-byte encodings.
pub(super) unsafe extern "C" fn describe_encoding(session: &Session, name: Chars, encoding: &mut Encoding) -> c_int {
    // SAFETY: the name lasts until we return.
    let name = String::from_utf8_lossy(unsafe { terminated(name) }.unwrap_or_default());
    session.tell(|t, _| {
        let characters = Str::decode(t, &std::array::from_fn::<_, 256, _>(|byte| byte as u8), &name, "replace")?;
        if characters.len() != encoding.map.len() {
            raise!(t, ValueError, "multi-byte encodings are not supported");
        }
        for (entry, code) in encoding.map.iter_mut().zip(characters.as_text().chars()) {
            *entry = if code == char::REPLACEMENT_CHARACTER.into() { -1 } else { code as c_int };
        }
        Ok(1)
    })
}
