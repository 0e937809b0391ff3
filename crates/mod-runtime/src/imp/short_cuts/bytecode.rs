//! Loading the cached bytecode of a source file.

use taipan_core::Code;
use taipan_core::prelude::*;

use super::{importlib, is_plain, modification_time, own, plain_text, setting, status_of};
use crate::imp::{IMP, MAGIC_TOKEN, fix_filename};
use crate::marshal;

/// Where `cache_from_source` puts the bytecode of a `.py` file, unless there is a `sys.pycache_prefix`.
pub fn cache_path(t: &Thread, source: &Value) -> Option<String> {
    let (folder, stem) = plain_text(t, source)?.strip_suffix(".py")?.rsplit_once('/')?;
    let has_prefix = !t.interpreter().sys_attribute(intern!("pycache_prefix"))?.is_none();
    if has_prefix || folder.is_empty() || folder.ends_with('/') || stem.is_empty() {
        return None;
    }
    let tag = setting(t, intern!("implementation"), intern!("cache_tag"))?;
    let level = match setting(t, intern!("flags"), intern!("optimize"))?.as_small()? {
        0 => String::new(),
        level => format!(".opt-{level}"),
    };
    Some([folder, "/__pycache__/", stem, ".", plain_text(t, &tag)?, &level, ".pyc"].concat())
}

/// Return the code of a SourceFileLoader's module, if its cache is checked by time and is fresh; or None.
#[function(IMP, "_load_plain(loader, name, /)")]
fn load(t: &Thread, loader: &Value, name: &Value) -> Option<Ref<Code>> {
    let importlib = importlib(t)?;
    if !is_plain(loader, &importlib.source_loader, &importlib.loader_methods) || !own(loader, intern!("name"))?.is(name)
    {
        return None;
    }
    let source = own(loader, intern!("path"))?;
    let (cache, status) = (cache_path(t, &source)?, status_of(t, plain_text(t, &source)?)?);
    let contents = t.without_gil(|| std::fs::read(cache)).ok()?;
    let header = [MAGIC_TOKEN, 0, modification_time(&status) as i64 as u32, status.st_size as u32];
    let body = contents.strip_prefix(header.map(u32::to_le_bytes).as_flattened())?;
    let code = marshal::from_bytes(t, body).map_err(|Raised| t.clear_exception()).ok()?.into_ref::<Code>().ok()?;
    fix_filename(&code, source.downcast()?);
    Some(code)
}
