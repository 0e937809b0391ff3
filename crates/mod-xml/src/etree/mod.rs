//! The module `_elementtree`, whose classes replace those of `xml.etree.ElementTree`.

mod builder;
mod copying;
mod element;
mod parser;
mod plain;
mod search;
mod serialize;

use taipan_core::prelude::*;

native_module!(ELEMENT_TREE, "_elementtree", "The native elements, builder and parser behind xml.etree.ElementTree.");

/// A document is not well formed. `code` and `position` say how and where.
#[class("xml.etree.ElementTree.ParseError", base = exception::SyntaxError, subclassable)]
struct ParseError;

#[module_init(ELEMENT_TREE)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    crate::load_expat(t)?;
    module.add_class::<ParseError>();
    module.add_class::<element::Element>();
    module.add_class::<builder::TreeBuilder>();
    module.add_class::<parser::XmlParser>();
    Ok(())
}
