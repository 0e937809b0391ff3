//! `marshal`, on memory and on C's streams.

use crate::file::CFile;
use crate::prelude::*;
use taipan_core::import::import_attribute;

#[export]
fn PyMarshal_WriteObjectToString(t: &Thread, object: &Value, version: c_int) -> PyResult {
    call!(t, &import_attribute(t, "marshal", "dumps")?, object, version)
}

#[export]
fn PyMarshal_WriteObjectToFile(t: &Thread, object: &Value, file: CFile, version: c_int) -> PyResult<()> {
    Buffer::with_bytes(t, &PyMarshal_WriteObjectToString(t, object, version)?, |bytes| file.write(t, bytes))
}

#[export]
fn PyMarshal_WriteLongToFile(t: &Thread, number: c_long, file: CFile) -> PyResult<()> {
    file.write(t, &(number as i32).to_le_bytes())
}

fn load(t: &Thread, bytes: &[u8]) -> PyResult {
    call!(t, &import_attribute(t, "marshal", "loads")?, Bytes::new(bytes))
}

#[export]
fn PyMarshal_ReadObjectFromString(t: &Thread, bytes: Array<u8>, len: isize) -> PyResult {
    load(t, bytes.first(len))
}

#[export]
fn PyMarshal_ReadLastObjectFromFile(t: &Thread, file: CFile) -> PyResult {
    load(t, &file.read_rest(false))
}

/// A stream as `marshal.load` reads it, which takes no byte too many.
#[class("marshal.stream")]
struct Stream {
    header: Header,
    #[untraced]
    file: CFile,
}

#[method(Stream, "read(self, size, /)")]
fn read(this: &Stream, size: isize) -> Ref<Bytes> {
    Bytes::new(&this.file.read(size as usize))
}

#[method(Stream, "readinto(self, buffer, /)")]
fn read_into(t: &Thread, this: &Stream, buffer: &Value) -> PyResult<usize> {
    let mut buffer = Buffer::writable(t, buffer)?;
    let bytes = this.file.read(buffer.len());
    buffer.as_mut_slice()[..bytes.len()].copy_from_slice(&bytes);
    Ok(bytes.len())
}

#[export]
fn PyMarshal_ReadObjectFromFile(t: &Thread, file: CFile) -> PyResult {
    call!(t, &import_attribute(t, "marshal", "load")?, Stream { header: Header::new(), file }.allocate())
}

fn exactly<const N: usize>(t: &Thread, file: CFile) -> PyResult<[u8; N]> {
    file.read(N).try_into().map_err(|_| error!(t, EOFError, "EOF read where not expected"))
}

#[export]
fn PyMarshal_ReadShortFromFile(t: &Thread, file: CFile) -> PyResult<c_int> {
    Ok(i16::from_le_bytes(exactly(t, file)?).into())
}

#[export]
fn PyMarshal_ReadLongFromFile(t: &Thread, file: CFile) -> PyResult<c_long> {
    Ok(i32::from_le_bytes(exactly(t, file)?).into())
}
