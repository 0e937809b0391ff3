//! Expat's C interface, as `expat.h` declares it, and what the library says of itself.

use std::ffi::{CStr, c_char, c_int, c_long, c_uint, c_ulong, c_void};

pub type Handle = *mut c_void;
/// UTF-8, or null.
pub type Chars = *const c_char;
/// A function of the type that its setter expects, or null.
pub type Callback = *const c_void;

/// A node of an element's content model: `XML_Content`.
#[repr(C)]
pub struct Model {
    pub kind: c_int,
    pub quantifier: c_int,
    name: Chars,
    child_count: c_uint,
    children: *const Model,
}

impl Model {
    pub fn name(&self) -> Option<&[u8]> {
        // SAFETY: only Expat makes models, and a name lives as long as its model.
        unsafe { terminated(self.name) }
    }

    pub fn children(&self) -> &[Self] {
        if self.child_count == 0 {
            return &[];
        }
        // SAFETY: as above, and only a leaf's pointer is null.
        unsafe { std::slice::from_raw_parts(self.children, self.child_count as usize) }
    }
}

/// `XML_Encoding`, whose other fields are null for a single-byte encoding.
#[repr(C)]
pub struct Encoding {
    /// The code point of each byte, or -1.
    pub map: [c_int; 256],
    multibyte: [*const c_void; 3],
}

#[repr(C)]
pub struct Version([c_int; 3]);

#[repr(C)]
pub struct Feature {
    /// Zero ends the list.
    id: c_int,
    name: Chars,
    value: c_long,
}

taipan_dylib::library! {
    /// Opens Expat. Nothing else here may be used until this has succeeded.
    pub fn load() from ["libexpat.so.1"];

    fn XML_ExpatVersionInfo() -> Version;
    fn XML_GetFeatureList() -> *const Feature;
    fn XML_ErrorString(code: c_int) -> Chars;

    fn XML_ParserCreate_MM(encoding: Chars, allocator: *const c_void, separator: Chars) -> Handle;
    fn XML_ExternalEntityParserCreate(parent: Handle, context: Chars, encoding: Chars) -> Handle;
    fn XML_ParserFree(parser: Handle);
    fn XML_Parse(parser: Handle, text: Chars, length: c_int, is_final: c_int) -> c_int;
    fn XML_StopParser(parser: Handle, resumable: u8) -> c_int;
    fn XML_FreeContentModel(parser: Handle, model: *mut Model);

    fn XML_SetUserData(parser: Handle, data: *const c_void);
    fn XML_SetHashSalt(parser: Handle, salt: c_ulong) -> c_int;
    fn XML_SetEncoding(parser: Handle, encoding: Chars) -> c_int;
    fn XML_SetBase(parser: Handle, base: Chars) -> c_int;
    fn XML_SetReturnNSTriplet(parser: Handle, enabled: c_int);
    fn XML_SetParamEntityParsing(parser: Handle, mode: c_int) -> c_int;
    fn XML_UseForeignDTD(parser: Handle, enabled: u8) -> c_int;

    fn XML_GetBase(parser: Handle) -> Chars;
    fn XML_GetErrorCode(parser: Handle) -> c_int;
    fn XML_GetCurrentLineNumber(parser: Handle) -> c_ulong;
    fn XML_GetCurrentColumnNumber(parser: Handle) -> c_ulong;
    fn XML_GetCurrentByteIndex(parser: Handle) -> c_long;
    fn XML_GetSpecifiedAttributeCount(parser: Handle) -> c_int;
    fn XML_GetInputContext(parser: Handle, offset: *mut c_int, size: *mut c_int) -> Chars;

    fn XML_SetUnknownEncodingHandler(parser: Handle, callback: Callback, data: *const c_void);
    fn XML_SetStartElementHandler(parser: Handle, callback: Callback);
    fn XML_SetEndElementHandler(parser: Handle, callback: Callback);
    fn XML_SetCharacterDataHandler(parser: Handle, callback: Callback);
    fn XML_SetProcessingInstructionHandler(parser: Handle, callback: Callback);
    fn XML_SetCommentHandler(parser: Handle, callback: Callback);
    fn XML_SetStartCdataSectionHandler(parser: Handle, callback: Callback);
    fn XML_SetEndCdataSectionHandler(parser: Handle, callback: Callback);
    fn XML_SetStartNamespaceDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetEndNamespaceDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetDefaultHandler(parser: Handle, callback: Callback);
    fn XML_SetDefaultHandlerExpand(parser: Handle, callback: Callback);
    fn XML_SetXmlDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetStartDoctypeDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetEndDoctypeDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetElementDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetAttlistDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetEntityDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetUnparsedEntityDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetNotationDeclHandler(parser: Handle, callback: Callback);
    fn XML_SetSkippedEntityHandler(parser: Handle, callback: Callback);
    fn XML_SetNotStandaloneHandler(parser: Handle, callback: Callback);
    fn XML_SetExternalEntityRefHandler(parser: Handle, callback: Callback);
}

/// # Safety
/// `text` must be null, or end with a zero and last for `'a`.
#[inline]
pub unsafe fn terminated<'a>(text: Chars) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { CStr::from_ptr(text) }.to_bytes())
}

/// # Safety
/// `text` must be null, or have `length` bytes that last for `'a`.
#[inline]
pub unsafe fn counted<'a>(text: Chars, length: c_int) -> Option<&'a [u8]> {
    // SAFETY: the caller's promise.
    (!text.is_null()).then(|| unsafe { std::slice::from_raw_parts(text.cast(), length as usize) })
}

pub fn version() -> [i32; 3] {
    // SAFETY: it has no preconditions.
    unsafe { XML_ExpatVersionInfo() }.0
}

pub fn version_text() -> String {
    version().map(|part| part.to_string()).join(".")
}

/// The names and values of the options that the library was built with.
pub fn features() -> impl Iterator<Item = (&'static [u8], i64)> {
    // SAFETY: the list and its names are static, and nothing is read past the entry that ends it.
    unsafe {
        let entries = (0..).map(|at| &*XML_GetFeatureList().add(at)).take_while(|entry| entry.id != 0);
        entries.map(|entry| (terminated(entry.name).unwrap_or_default(), entry.value))
    }
}

pub fn error_text(code: i32) -> Option<&'static str> {
    // SAFETY: it takes any number, and gives a static string or null.
    str::from_utf8(unsafe { terminated(XML_ErrorString(code)) }?).ok()
}
