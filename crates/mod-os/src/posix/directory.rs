//! Listing directories.

use std::cell::{Cell, RefCell};
use std::ffi::CString;
use std::rc::Rc;

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_os::fs::{self, Directory, Entry, File};
use taipan_os::{Errno, Fd, c};

use super::POSIX;
use super::status::stat_result;
use crate::call::{OrRaise, retry, warn_unclosed};
use crate::path::{OptionalPath, name_value};

#[module_init(POSIX)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<DirEntry>();
    Ok(())
}

/// The names in a directory, in no particular order.
#[function(POSIX, "listdir(path=None)")]
fn listdir(t: &Thread, path: OptionalPath) -> PyResult<Ref<List>> {
    audit!(t, "os.listdir", &path.object)?;
    let (directory, names) = (path.call(t, |_| Directory::open(path.file()))?, List::new());
    while let Some(entries) = path.call(t, |_| directory.read())? {
        entries.iter().for_each(|entry| names.push(name_value(&entry.name, path.is_bytes())));
    }
    Ok(names)
}

#[class("posix.ScandirIterator", has_finalizer)]
struct Scan {
    header: Header,
    #[untraced]
    path: OptionalPath,
    /// Shared, so that it stays open under a thread that is reading it while another closes the iterator.
    #[untraced]
    directory: Field<Option<Rc<Directory>>>,
    #[untraced]
    batch: RefCell<std::vec::IntoIter<Entry>>,
}

/// Iterates over a directory's entries, which know their kind without another system call.
#[function(POSIX, "scandir(path=None)")]
fn scandir(t: &Thread, path: OptionalPath) -> PyResult<Ref<Scan>> {
    audit!(t, "os.scandir", &path.object)?;
    let directory = Field::new(Some(Rc::new(path.call(t, |_| Directory::open(path.file()))?)));
    Ok(Scan { header: Header::new(), path, directory, batch: RefCell::default() }.allocate())
}

#[slot(Scan, iter)]
#[method(Scan, "__enter__(self, /)")]
fn itself(this: &Scan) -> Value {
    this.to_value()
}

#[slot(Scan, next)]
fn next(t: &Thread, this: &Scan) -> PyResult<Option<Value>> {
    while let Some(directory) = this.directory.get() {
        if let Some(entry) = this.batch.borrow_mut().next() {
            return Ok(Some(DirEntry::new(&this.path, entry).into()));
        }
        match this.path.call(t, |_| directory.read()).inspect_err(|_| close(this))? {
            Some(entries) => this.batch.replace_with(|unread| unread.chain(entries).collect::<Vec<_>>().into_iter()),
            None => return Ok(None).inspect(|_| close(this)),
        };
    }
    Ok(None)
}

#[method(Scan, "close(self, /)")]
fn close(this: &Scan) {
    this.directory.set(None);
}

#[method(Scan, "__exit__(self, /, *exc_info)")]
fn exit(this: &Scan, _: &[Value]) {
    close(this);
}

#[slot(Scan, finalize)]
fn finalize(t: &Thread, this: &Scan) {
    if this.directory.take().is_some() {
        warn_unclosed(t, "scandir iterator ", &this.as_value());
    }
}

/// A file that `scandir` found.
#[class("posix.DirEntry", acyclic)]
struct DirEntry {
    header: Header,
    name: Value,
    path: Value,
    /// The path for system calls, and where it starts.
    #[untraced]
    encoded: CString,
    dir: Fd,
    inode: u64,
    kind: u8,
    /// Of the entry itself, and of what it links to.
    statuses: [Field<Option<Value>>; 2],
    modes: [Cell<u32>; 2],
}

impl DirEntry {
    fn new(parent: &OptionalPath, Entry { name, inode, kind }: Entry) -> Ref<Self> {
        let folder = parent.text.as_bytes();
        let separator = if folder.last().is_none_or(|&last| last == b'/') { "" } else { "/" };
        let path = [folder, separator.as_bytes(), &name].concat();
        Self {
            header: Header::new(),
            name: name_value(&name, parent.is_bytes()),
            path: name_value(&path, parent.is_bytes()),
            encoded: CString::new(path).expect("neither part has a zero"),
            dir: parent.fd.unwrap_or(c::AT_FDCWD),
            inode,
            kind,
            statuses: Default::default(),
            modes: Default::default(),
        }
        .allocate()
    }

    /// Fetches a status unless it is known, and returns its index.
    fn load(&self, t: &Thread, follow: bool) -> PyResult<taipan_os::Result<usize>> {
        let follow = follow && is_symlink(t, self)?;
        let index = usize::from(follow);
        if self.statuses[index].is_set() {
            return Ok(Ok(index));
        }
        let file = if follow { File::Path(&self.encoded) } else { File::Link(&self.encoded) };
        Ok(retry(t, || fs::stat(self.dir, file))?.map(|status| {
            self.statuses[index].set(Some(stat_result(&status)));
            self.modes[index].set(status.st_mode);
            index
        }))
    }

    fn is_kind(&self, t: &Thread, kind: u8, follow: bool) -> PyResult<bool> {
        if self.kind != c::DT_UNKNOWN && !(follow && self.kind == c::DT_LNK) {
            return Ok(self.kind == kind);
        }
        match self.load(t, follow)? {
            Err(Errno::NOENT) => Ok(false),
            // A `DT_` constant is the top of the matching mode.
            index => Ok(self.modes[index.or_raise_for(t, &[&self.path])?].get() >> 12 == kind.into()),
        }
    }
}

#[slot(DirEntry, repr)]
fn repr(t: &Thread, this: &DirEntry) -> PyResult<String> {
    Ok(format!("<DirEntry {}>", ops::repr(t, &this.name)?))
}

/// The name within its directory.
#[getter(DirEntry, "name")]
fn name(this: &DirEntry) -> Value {
    this.name.clone()
}

/// The name, joined to the path that `scandir` was given.
#[getter(DirEntry, "path")]
#[method(DirEntry, "__fspath__(self, /)")]
fn path(this: &DirEntry) -> Value {
    this.path.clone()
}

/// The entry's inode number.
#[method(DirEntry, "inode(self, /)")]
fn inode(this: &DirEntry) -> u64 {
    this.inode
}

/// Whether this is a directory.
#[method(DirEntry, "is_dir(self, /, *, follow_symlinks=True)")]
fn is_dir(t: &Thread, this: &DirEntry, follow: bool) -> PyResult<bool> {
    this.is_kind(t, c::DT_DIR, follow)
}

/// Whether this is a regular file.
#[method(DirEntry, "is_file(self, /, *, follow_symlinks=True)")]
fn is_file(t: &Thread, this: &DirEntry, follow: bool) -> PyResult<bool> {
    this.is_kind(t, c::DT_REG, follow)
}

/// Whether this is a symbolic link.
#[method(DirEntry, "is_symlink(self, /)")]
fn is_symlink(t: &Thread, this: &DirEntry) -> PyResult<bool> {
    this.is_kind(t, c::DT_LNK, false)
}

/// Only Windows has junctions.
#[method(DirEntry, "is_junction(self, /)")]
fn is_junction(_: &DirEntry) -> bool {
    false
}

/// The file's status, which is fetched once.
#[method(DirEntry, "stat(self, /, *, follow_symlinks=True)")]
fn stat(t: &Thread, this: &DirEntry, follow: bool) -> PyResult<Option<Value>> {
    Ok(this.statuses[this.load(t, follow)?.or_raise_for(t, &[&this.path])?].get())
}

taipan_mod_typing::class_getitem!(DirEntry);
