//! Finding a module in a list of folders.

use taipan_core::instance;
use taipan_core::prelude::*;
use taipan_core::set::Table;
use taipan_os::{c, fs};

use super::{Importlib, importlib, is_plain, modification_time, own, plain_text, status_of};
use crate::imp::IMP;

/// Why a search ends without an answer.
enum Stop {
    Declined,
    Raised,
}

impl From<Raised> for Stop {
    fn from(_: Raised) -> Self {
        Self::Raised
    }
}

use Stop::Declined;

/// Return the spec that PathFinder would find, None if there is no such module, or False if that is not plain.
#[function(IMP, "_find_plain(finder, name, path, /)")]
fn find(t: &Thread, finder: &Value, name: &Value, path: &Value) -> PyResult {
    match search_path(t, finder, name, path) {
        Ok(spec) => Ok(spec.into()),
        Err(Declined) => Ok(false.into()),
        Err(Stop::Raised) => Err(Raised),
    }
}

fn search_path(t: &Thread, path_finder: &Value, name: &Value, path: &Value) -> Result<Option<Value>, Stop> {
    let importlib = importlib(t).filter(|it| path_finder.is(&it.path_finder.as_value())).ok_or(Declined)?;
    let stem = plain_text(t, name).and_then(|name| name.rsplit('.').next()).filter(|stem| !stem.is_empty());
    let search = Search { t, importlib: &importlib, name, stem: stem.ok_or(Declined)? };
    for entry in path.downcast_exact::<List>().ok_or(Declined)?.items() {
        if let Some(finder) = search.finder_for(&entry)?.unless_none()
            && let Some(spec) = search.look_in(finder)?
        {
            return Ok(Some(spec));
        }
    }
    Ok(None)
}

struct Search<'a> {
    t: &'a Thread,
    importlib: &'a Importlib,
    name: &'a Value,
    /// The last part of the name.
    stem: &'a str,
}

impl Search<'_> {
    fn finder_for(&self, entry: &Value) -> Result<Value, Stop> {
        let t = self.t;
        let folder = entry.downcast_exact::<Str>().ok_or(Declined)?;
        let folder = match folder.is_empty() {
            true => Str::from_os_bytes(&fs::getcwd().or(Err(Declined))?),
            false => folder.to_ref(),
        };
        let known = t.interpreter().sys_attribute(intern!("path_importer_cache")).ok_or(Declined)?;
        match known.downcast_exact::<Dict>().ok_or(Declined)?.get(t, &folder.as_value())? {
            Some(finder) => Ok(finder),
            None => Ok(call_method!(t, &self.importlib.path_finder.as_value(), "_path_importer_cache", folder)?),
        }
    }

    fn look_in(&self, finder: &Value) -> Result<Option<Value>, Stop> {
        let (t, stem) = (self.t, self.stem);
        if !is_plain(finder, &self.importlib.file_finder, &self.importlib.finder_methods) {
            return Err(Declined);
        }
        let (folder, kinds) = own(finder, intern!("path")).zip(own(finder, intern!("_loaders"))).ok_or(Declined)?;
        let folder = plain_text(t, &folder).filter(|folder| folder.starts_with('/')).ok_or(Declined)?;
        let listing = self.fresh_listing(finder, folder)?;
        let is_listed = |name: &str| Ok::<_, Stop>(Table::of(&listing).ok_or(Declined)?.contains(t, &name.into())?);
        let base = [folder.trim_end_matches('/'), "/", stem].concat();
        let package = is_listed(stem)?.then_some(&*base);
        for kind in kinds.downcast_exact::<List>().ok_or(Declined)?.items() {
            let [suffix, loader] = kind.downcast_exact::<Tuple>().ok_or(Declined)?.as_slice() else {
                return Err(Declined);
            };
            let suffix = plain_text(t, suffix).ok_or(Declined)?;
            let file = match package {
                Some(package) => [package, "/__init__", suffix].concat(),
                None if is_listed(&[stem, suffix].concat())? => [&base, suffix].concat(),
                None => continue,
            };
            if status_of(t, &file).is_some_and(|status| status.st_mode & c::S_IFMT == c::S_IFREG) {
                return Ok(Some(self.spec(finder, loader, file.into(), package)?));
            }
        }
        // A folder with no `__init__` may be part of a namespace package.
        package.map_or(Ok(None), |_| Err(Declined))
    }

    /// The names in the folder, which the finder reads again if it has changed.
    fn fresh_listing(&self, finder: &Value, folder: &str) -> Result<Value, Stop> {
        let t = self.t;
        let modified = status_of(t, folder).map_or(Value::from(-1), |status| modification_time(&status).into());
        if !own(finder, intern!("_path_mtime")).is_some_and(|listed| listed.is_identical(&modified)) {
            call_method!(t, finder, "_fill_cache")?;
            instance::store(finder, intern!("_path_mtime"), modified);
        }
        own(finder, intern!("_path_cache")).ok_or(Declined)
    }

    fn spec(&self, finder: &Value, loader: &Value, file: Value, package: Option<&str>) -> PyResult {
        let t = self.t;
        let search_locations = Value::from(package.map(|folder| List::from_vec(vec![folder.into()])));
        if !loader.is(&self.importlib.source_loader.as_value()) {
            return call_method!(t, finder, "_get_spec", loader, self.name, file, search_locations, ());
        }
        let spec = call!(t, &self.importlib.spec.as_value(), self.name, call!(t, loader, self.name, &file)?)?;
        instance::store(&spec, intern!("origin"), file);
        instance::store(&spec, intern!("_set_fileattr"), true.into());
        instance::store(&spec, intern!("submodule_search_locations"), search_locations);
        Ok(spec)
    }
}
