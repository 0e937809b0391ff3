//! Writing out threads' stacks with system calls and a buffer on the stack, as a signal handler must.

use std::fmt::{self, Display, Write as _};
use std::io::Write as _;

use taipan_core::gc::COLLECTOR;
use taipan_core::prelude::*;
use taipan_core::set::Table;
use taipan_os::Fd;
use taipan_os::thread::NativeFrame;

const MAX_FRAMES: usize = 100;
const MAX_NAME_LENGTH: usize = 500;

/// Writes one piece of a report, cut short if it is very long. There is nowhere to report that this failed.
pub fn print(fd: Fd, text: fmt::Arguments) {
    let mut buffer = std::io::Cursor::new([0; 4 * MAX_NAME_LENGTH]);
    _ = buffer.write_fmt(text);
    _ = taipan_os::fd::write(fd, &buffer.get_ref()[..buffer.position() as usize]);
}

/// Shows a name in printable ASCII.
struct Escaped(Ref<Str>);

impl Display for Escaped {
    fn fmt(&self, out: &mut fmt::Formatter) -> fmt::Result {
        for code in self.0.as_text().chars().take(MAX_NAME_LENGTH) {
            match code {
                0x20..0x7F => out.write_char(code as u8 as char),
                ..0x100 => write!(out, "\\x{code:02x}"),
                0x100..0x1_0000 => write!(out, "\\u{code:04x}"),
                _ => write!(out, "\\U{code:08x}"),
            }?;
        }
        out.write_str(if self.0.len() > MAX_NAME_LENGTH { "..." } else { "" })
    }
}

fn print_frames(fd: Fd, thread: &Thread) {
    if COLLECTOR.is_running() && std::ptr::eq(thread, Thread::current()) {
        print(fd, format_args!("  Garbage-collecting\n"));
    }
    if thread.frame().is_none() {
        print(fd, format_args!("  <no Python frame>\n"));
    }
    for (depth, frame) in std::iter::successors(thread.frame(), |frame| frame.back()).enumerate() {
        if depth == MAX_FRAMES {
            return print(fd, format_args!("  ...\n"));
        }
        let (file, name, line) = (Escaped(frame.code.filename.get()), Escaped(frame.code.name.clone()), frame.line());
        let line: &dyn Display = line.as_ref().map_or(&"???", |line| line);
        print(fd, format_args!("  File \"{file}\", line {line} in {name}\n"));
    }
}

pub fn print_native_stack(fd: Fd) {
    print(fd, format_args!("Current thread's C stack trace (most recent call first):\n"));
    taipan_os::thread::walk_stack(|NativeFrame { address, file, symbol, offset }| {
        let file = if file.is_empty() { c"<unknown>" } else { file };
        let (file, symbol) = (file.to_bytes().escape_ascii(), symbol.to_bytes().escape_ascii());
        print(fd, format_args!("  Binary file \"{file}\", at {symbol}+{offset:#x} [{address:#x}]\n"));
    });
}

/// Names the loaded modules that are native but not standard, since a crash is most often in one of those.
pub fn print_extensions(fd: Fd, t: &Thread) {
    let standard = t.interpreter().sys_attribute(intern!("stdlib_module_names"));
    let standard = standard.as_ref().and_then(Table::of);
    let is_native = |module: &Module| module.definition().is_some() || !module.c_definition.get().is_null();
    let mut count = 0;
    for (name, module) in t.interpreter().modules().entries() {
        if let Ok(name) = name.into_ref::<Str>()
            && module.downcast().is_some_and(is_native)
            && !standard.is_some_and(|names| names.items().any(|other| other.downcast() == Some(&*name)))
        {
            print(fd, format_args!("{}{}", if count == 0 { "\nExtension modules: " } else { ", " }, Escaped(name)));
            count += 1;
        }
    }
    if count > 0 {
        print(fd, format_args!(" (total: {count})\n"));
    }
}

/// Whose stacks to show.
#[derive(Clone, Copy, PartialEq, Eq)]
pub enum Threads {
    Current,
    All,
    Others,
}

pub fn print_stacks(fd: Fd, t: &Thread, threads: Threads) {
    if threads == Threads::Current {
        print(fd, format_args!("Stack (most recent call first):\n"));
        return print_frames(fd, t);
    }
    let mut count = 0;
    t.interpreter().for_each_thread(|_| count += 1);
    let mut separator = "";
    // Newest first, without making a list.
    for wanted in (1..=count).rev() {
        let mut number = 0;
        t.interpreter().for_each_thread(|thread| {
            number += 1;
            let is_current = std::ptr::eq(thread, t);
            if number == wanted && (threads == Threads::All || !is_current) {
                let title = if is_current { "Current thread" } else { "Thread" };
                print(fd, format_args!("{separator}{title} {:#018x} (most recent call first):\n", thread.id.get()));
                print_frames(fd, thread);
                separator = "\n";
            }
        });
    }
}
