//! Giving a new module the attributes that its spec implies.

use taipan_core::instance;
use taipan_core::prelude::*;

use super::bytecode::cache_path;
use super::{importlib, own, plain_text};
use crate::imp::IMP;

/// Set the attributes that a module lacks from its spec, and return True; or return False if either is not plain.
#[function(IMP, "_describe_plain(spec, module, /)")]
fn describe(t: &Thread, spec: &Value, module: &Value) -> bool {
    try_to_describe(t, spec, module).is_some()
}

fn try_to_describe(t: &Thread, spec: &Value, module: &Value) -> Option<()> {
    let namespace = module.downcast_exact::<Module>()?.dict();
    if !spec.class().is(&importlib(t)?.spec) || namespace.get_str(intern!("__getattr__")).is_some() {
        return None;
    }
    let (name, loader) = (own(spec, intern!("name"))?, own(spec, intern!("loader")).filter(|it| !it.is_none())?);
    let search_locations = own(spec, intern!("submodule_search_locations"))?;
    let package = match search_locations.is_none() {
        true => plain_text(t, &name)?.rsplit_once('.').map_or("", |(package, _)| package).into(),
        false => name.clone(),
    };
    let location = match own(spec, intern!("_set_fileattr"))?.as_bool()? {
        true => Some(source_and_cache(t, spec)?),
        false => None,
    };

    let supply = |name: &Str, value: Value| {
        if !value.is_none() && namespace.get_str(name).is_none_or(|present| present.is_none()) {
            namespace.set_str(name, value);
        }
    };
    supply(intern!("__name__"), name);
    supply(intern!("__loader__"), loader);
    supply(intern!("__package__"), package);
    namespace.set_str(intern!("__spec__"), spec.clone());
    supply(intern!("__path__"), search_locations);
    if let Some((source, cache)) = location {
        supply(intern!("__file__"), source);
        supply(intern!("__cached__"), cache.clone());
        instance::store(spec, intern!("_cached"), cache);
    }
    Some(())
}

fn source_and_cache(t: &Thread, spec: &Value) -> Option<(Value, Value)> {
    let source =
        own(spec, intern!("origin")).filter(|_| own(spec, intern!("_cached")).is_some_and(|it| it.is_none()))?;
    let cache = cache_path(t, &source)?;
    Some((source, cache.into()))
}
