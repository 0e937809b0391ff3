//! Moving an array's items to and from lists, bytes, strings and files.

use super::Array;
use taipan_core::prelude::*;

/// The most that `tofile` copies at a time.
const BLOCK_SIZE: usize = 64 << 10;

/// Give the items as a list.
#[method(Array, "tolist(self, /)")]
pub fn to_list(t: &Thread, this: &Array) -> PyResult {
    let mut items = Vec::with_capacity(this.len());
    for index in 0..this.len() {
        items.extend(this.get(t, index)?);
    }
    Ok(List::from_vec(items).into())
}

/// Add the items of a list at the end, or none of them if any is unfit.
#[method(Array, "fromlist(self, list, /)")]
fn from_list(t: &Thread, this: &Array, list: &Value) -> PyResult<()> {
    let Some(list) = list.downcast::<List>() else { raise!(t, TypeError, "arg must be list") };
    let (staged, len) = (this.similar(), list.len());
    for value in (0..len).map_while(|index| list.get(index)) {
        staged.push(t, &value)?;
        if list.len() != len {
            raise!(t, RuntimeError, "list changed size during iteration");
        }
    }
    this.extend_from(t, &staged)
}

/// Give the items' bytes as they lie in memory.
#[method(Array, "tobytes(self, /)")]
pub fn to_bytes(t: &Thread, this: &Array) -> PyResult<Ref<Bytes>> {
    this.with_bytes(|bytes| Bytes::overwrite(t, bytes.len(), |out| out.copy_from_slice(bytes)))
}

/// Add items at the end from their bytes as they lie in memory.
#[method(Array, "frombytes(self, buffer, /)")]
pub fn from_bytes(t: &Thread, this: &Array, source: Buffer) -> PyResult<()> {
    if source.item_size() != 1 {
        raise!(t, TypeError, "a bytes-like object is required");
    }
    if !source.len().is_multiple_of(this.item_size()) {
        raise!(t, ValueError, "bytes length not a multiple of item size");
    }
    // A view of this array's own memory is an export, for which growing is refused before anything is written.
    this.extend(t, source.as_slice())
}

fn check_text(t: &Thread, this: &Array, method: &str) -> PyResult<()> {
    if !this.item_type.is_text() {
        raise!(t, ValueError, "{method}() may only be called on unicode type arrays ('u' or 'w')");
    }
    Ok(())
}

/// Give an array of characters as a string.
#[method(Array, "tounicode(self, /)")]
pub fn to_unicode(t: &Thread, this: &Array) -> PyResult {
    check_text(t, this, "tounicode")?;
    let mut text = TextBuf::with_capacity(this.len());
    let invalid = this.with_bytes(|bytes| {
        let codes = bytes.as_chunks().0.iter().map(|&item| u32::from_ne_bytes(item));
        codes.clone().find(|&code| code > char::MAX.into()).or_else(|| {
            codes.for_each(|code| text.push(code));
            None
        })
    });
    match invalid {
        Some(code) => raise!(t, ValueError, "character U+{code:x} is not in range [U+0000; U+10ffff]"),
        None => Ok(text.into()),
    }
}

/// Add the characters of a string at the end of an array of characters.
#[method(Array, "fromunicode(self, ustr, /)")]
pub fn from_unicode(t: &Thread, this: &Array, text: &Str) -> PyResult<()> {
    check_text(t, this, "fromunicode")?;
    this.extend(t, &text.as_text().chars().flat_map(u32::to_ne_bytes).collect::<Vec<_>>())
}

/// Write the items' bytes to a binary file.
#[method(Array, "tofile(self, f, /)")]
fn to_file(t: &Thread, this: &Array, file: &Value) -> PyResult<()> {
    for start in (0..this.len() * this.item_size()).step_by(BLOCK_SIZE) {
        // Writing may have shortened the array.
        let block = this.with_bytes(|bytes| bytes.get(start..)?.chunks(BLOCK_SIZE).next().map(Bytes::new));
        let Some(block) = block else { break };
        call_method!(t, file, "write", block)?;
    }
    Ok(())
}

/// Read n items from a binary file and add them at the end. If there are fewer, add those and raise EOFError.
#[method(Array, "fromfile(self, f, n, /)")]
fn from_file(t: &Thread, this: &Array, file: &Value, count: isize) -> PyResult<()> {
    if count < 0 {
        raise!(t, ValueError, "negative count");
    }
    let size = count.checked_mul(this.item_size() as isize).ok_or_else(|| exception::memory_error(t))?;
    let Ok(bytes) = call_method!(t, file, "read", size)?.into_ref::<Bytes>() else {
        raise!(t, TypeError, "read() didn't return bytes");
    };
    from_bytes(t, this, Buffer::readable(t, &bytes.as_value())?)?;
    if bytes.len() != size as usize {
        raise!(t, EOFError, "read() didn't return enough bytes");
    }
    Ok(())
}
