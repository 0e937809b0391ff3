//! `object` and the classes that have one instance.

use crate::{Global, Header, NativeClass, class};

/// The base of every class.
#[class("object", subclassable)]
pub struct BaseObject {
    pub header: Header,
}

/// The type of None.
#[class("NoneType")]
pub struct NoneType;

/// The type of NotImplemented.
#[class("NotImplementedType")]
pub struct NotImplementedType;

/// The type of Ellipsis.
#[class("ellipsis")]
pub struct EllipsisType;

#[unsafe(export_name = "_Py_NoneStruct")]
pub static NONE: Global<Header> = Global::new(Header::immortal(NoneType::TYPE));
#[unsafe(export_name = "_Py_NotImplementedStruct")]
pub static NOT_IMPLEMENTED: Global<Header> = Global::new(Header::immortal(NotImplementedType::TYPE));
#[unsafe(export_name = "_Py_EllipsisObject")]
pub static ELLIPSIS: Global<Header> = Global::new(Header::immortal(EllipsisType::TYPE));
