//! `marshal`: the format of `.pyc` files and frozen modules.

mod read;
mod write;

use taipan_bytecode::marshal::VERSION;
use taipan_core::audit;
use taipan_core::prelude::*;

native_module!(MARSHAL, "marshal", "Reading and writing values in the format of compiled modules.");

const MAX_DEPTH: u32 = 2000;

#[module_init(MARSHAL)]
fn add_version(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("version", VERSION);
    Ok(())
}

/// The first value in `data`.
pub fn from_bytes(t: &Thread, data: &[u8]) -> PyResult {
    read::read(t, data, true)
}

/// Return the bytes that stand for value. Raise ValueError if it holds something unsupported.
#[function(MARSHAL, "dumps(value, version=5, /, *, allow_code=True)")]
fn dumps(t: &Thread, value: &Value, version: i32, allow_code: bool) -> PyResult<Ref<Bytes>> {
    audit!(t, "marshal.dumps", value, version)?;
    Bytes::new_as(t, Bytes::static_type(), &write::write(t, value, version, allow_code, 0)?)
}

/// Write the bytes that stand for value to a binary file.
#[function(MARSHAL, "dump(value, file, version=5, /, *, allow_code=True)")]
fn dump(t: &Thread, value: &Value, file: &Value, version: i32, allow_code: bool) -> PyResult {
    call_method!(t, file, "write", dumps(t, value, version, allow_code)?)
}

/// Return the first value in the bytes; the rest is ignored.
#[function(MARSHAL, "loads(bytes, /, *, allow_code=True)")]
fn loads(t: &Thread, data: Buffer, allow_code: bool) -> PyResult {
    audit!(t, "marshal.loads", Bytes::new(data.as_slice()))?;
    read::read(t, data.as_slice(), allow_code)
}

/// Read one value from a binary file.
#[function(MARSHAL, "load(file, /, *, allow_code=True)")]
fn load(t: &Thread, file: &Value, allow_code: bool) -> PyResult {
    let probe = call_method!(t, file, "read", 0)?;
    if !probe.is_instance::<Bytes>() {
        raise!(t, TypeError, "file.read() returned not bytes but {}", probe.type_name());
    }
    audit!(t, "marshal.load")?;
    read::read(t, read::File::new(file), allow_code)
}
