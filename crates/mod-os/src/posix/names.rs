//! The parts of `posixpath` that are native for speed. They touch no file.

use std::ops::Range;

use taipan_core::prelude::*;

use super::POSIX;
use crate::path::fspath;

fn text_of(path: &Value) -> Text<'_> {
    match path.downcast::<Str>() {
        Some(text) => text.as_text(),
        None => Text::Latin1(path.downcast::<Bytes>().map_or(&[], Bytes::as_slice)),
    }
}

/// Text as the same type as `path`.
fn like(path: &Value, text: Text) -> Value {
    if path.is_instance::<Str>() { Str::from_text(text).into() } else { Bytes::new(text.raw_bytes()).into() }
}

/// POSIX leaves the meaning of exactly two leading slashes to the system, so they are kept.
fn root_length(path: Text) -> usize {
    match path.chars().take(3).take_while(|&code| code == u32::from(b'/')).count() {
        3 => 1,
        slashes => slashes,
    }
}

/// Splits a path into its drive, which is always empty, its root and the rest.
#[function(POSIX, "_path_splitroot_ex(p)")]
fn split_root(t: &Thread, path: &Value) -> PyResult<(Value, Value, Value)> {
    let path = fspath(t, path)?;
    let text = text_of(&path);
    let root = root_length(text);
    Ok((like(&path, text.slice(..0)), like(&path, text.slice(..root)), like(&path, text.slice(root..))))
}

/// Removes `.`, `..` and repeated slashes from a path, by its text alone.
#[function(POSIX, "_path_normpath(path)")]
fn normalize(t: &Thread, path: &Value) -> PyResult {
    let path = fspath(t, path)?;
    let text = text_of(&path);
    let root = root_length(text);
    let is_parent = |part: &Range<usize>| text.slice(part.clone()) == "..";
    let (mut kept, mut start) = (Vec::new(), 0);
    for end in (0..text.len()).filter(|&at| text.has_at(at, b'/')).chain([text.len()]) {
        let part = std::mem::replace(&mut start, end + 1)..end;
        if is_parent(&part) && (root > 0 || kept.last().is_some_and(|last| !is_parent(last))) {
            kept.pop();
        } else if !part.is_empty() && text.slice(part.clone()) != "." {
            kept.push(part);
        }
    }
    let mut normal = TextBuf::with_capacity(text.len());
    normal.push_text(text.slice(..root));
    for part in kept {
        if normal.len() > root {
            normal.push_char('/');
        }
        normal.push_text(text.slice(part));
    }
    Ok(like(&path, if normal.is_empty() { Text::ascii(".") } else { normal.as_text() }))
}
