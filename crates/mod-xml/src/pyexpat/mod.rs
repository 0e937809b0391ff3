//! The module `pyexpat`: its constants, and the making of parsers.

mod handlers;
mod parser;

use crate::{expat, optional_c_string};
use parser::XmlParser;
use taipan_core::import;
use taipan_core::prelude::*;

native_module!(PYEXPAT, "pyexpat", "The Expat parser for XML.");

/// A document is not well formed, or a parser was misused.
#[class("xml.parsers.expat.ExpatError", base = exception::Exception, subclassable)]
struct ExpatError;

/// In the order of their codes, from 1.
const ERRORS: &str = "NO_MEMORY SYNTAX NO_ELEMENTS INVALID_TOKEN UNCLOSED_TOKEN PARTIAL_CHAR TAG_MISMATCH \
    DUPLICATE_ATTRIBUTE JUNK_AFTER_DOC_ELEMENT PARAM_ENTITY_REF UNDEFINED_ENTITY RECURSIVE_ENTITY_REF ASYNC_ENTITY \
    BAD_CHAR_REF BINARY_ENTITY_REF ATTRIBUTE_EXTERNAL_ENTITY_REF MISPLACED_XML_PI UNKNOWN_ENCODING INCORRECT_ENCODING \
    UNCLOSED_CDATA_SECTION EXTERNAL_ENTITY_HANDLING NOT_STANDALONE UNEXPECTED_STATE ENTITY_DECLARED_IN_PE \
    FEATURE_REQUIRES_XML_DTD CANT_CHANGE_FEATURE_ONCE_PARSING UNBOUND_PREFIX UNDECLARING_PREFIX INCOMPLETE_PE XML_DECL \
    TEXT_DECL PUBLICID SUSPENDED NOT_SUSPENDED ABORTED FINISHED SUSPEND_PE RESERVED_PREFIX_XML RESERVED_PREFIX_XMLNS \
    RESERVED_NAMESPACE_URI INVALID_ARGUMENT NO_BUFFER AMPLIFICATION_LIMIT_BREACH NOT_STARTED";
/// The message of the last of those, which Expat has only from 2.6.4 on.
const NOT_STARTED: &str = "parser not started";

fn add_enumeration(module: &Module, prefix: &str, first: i32, names: &[&str]) {
    names.iter().zip(first..).for_each(|(name, value)| module.add(&format!("{prefix}_{name}"), value));
}

fn add_submodule(t: &Thread, parent: &Module, name: &str, doc: &str) -> PyResult<Ref<Module>> {
    let module = import::add_module(t, &Str::new(&format!("pyexpat.{name}")))?;
    module.add("__doc__", doc);
    parent.add(name, &module);
    Ok(module)
}

#[module_init(PYEXPAT)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    crate::load_expat(t)?;
    module.add_class::<ExpatError>();
    module.add("error", ExpatError::static_type());
    module.add("XMLParserType", XmlParser::static_type());
    module.add("EXPAT_VERSION", format!("expat_{}", expat::version_text()));
    module.add("version_info", Tuple::from_array(expat::version().map(Value::from)));
    module.add("native_encoding", "UTF-8");
    let features = expat::features().map(|(name, value)| (Text::Latin1(name), value).into());
    module.add("features", List::from_vec(features.collect()));
    add_enumeration(module, "XML_PARAM_ENTITY_PARSING", 0, &["NEVER", "UNLESS_STANDALONE", "ALWAYS"]);

    let model = add_submodule(t, module, "model", "The kinds and quantifiers in content models.")?;
    add_enumeration(&model, "XML_CTYPE", 1, &["EMPTY", "ANY", "MIXED", "NAME", "CHOICE", "SEQ"]);
    add_enumeration(&model, "XML_CQUANT", 0, &["NONE", "OPT", "REP", "PLUS"]);

    let errors = add_submodule(t, module, "errors", "The messages and codes of Expat's errors.")?;
    let (codes, messages) = (Dict::new(), Dict::new());
    for (name, code) in ERRORS.split(' ').zip(1..) {
        let message = Str::new(expat::error_text(code).unwrap_or(NOT_STARTED));
        errors.add(&format!("XML_ERROR_{name}"), &message);
        codes.set_str(&message, code.into());
        messages.set(t, code.into(), message.into())?;
    }
    errors.add("codes", codes);
    errors.add("messages", messages);
    Ok(())
}

/// Make a parser.
///
/// The encoding overrides the document's. With a separator, each name comes after its namespace and that character.
/// `intern` is the dict that keeps one copy of each name, or None.
#[function(PYEXPAT, "ParserCreate(encoding=None, namespace_separator=None, intern=?)")]
fn create(t: &Thread, encoding: Option<&Value>, separator: Option<&Value>, intern: Option<&Value>) -> PyResult {
    let encoding = optional_c_string(t, "ParserCreate() argument 'encoding'", encoding)?;
    let separator = optional_c_string(t, "ParserCreate() argument 'namespace_separator'", separator)?;
    if separator.as_ref().is_some_and(|separator| separator.count_bytes() > 1) {
        raise!(t, ValueError, "namespace_separator must be at most one character, omitted, or None");
    }
    let intern = match intern.map(|given| given.clone().into_ref()) {
        None => Some(Dict::new()),
        Some(Ok(dict)) => Some(dict),
        Some(Err(none)) if none.is_none() => None,
        Some(Err(_)) => raise!(t, TypeError, "intern must be a dictionary"),
    };
    Ok(XmlParser::new(expat::Parser::new(t, encoding.as_deref(), separator.as_deref())?, intern).into())
}

/// Give the message for an error code, or None.
#[function(PYEXPAT, "ErrorString(code, /)")]
fn error_string(code: i64) -> Value {
    i32::try_from(code).ok().and_then(expat::error_text).into()
}
