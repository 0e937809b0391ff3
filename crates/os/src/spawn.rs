//! Starting programs.
//!
//! [`Child::spawn`] borrows the parent's memory until `exec` instead of copying its page tables, so its cost does not
//! grow with the heap. Whatever runs in such a child must not allocate, lock or write to memory that it shares.

use std::ffi::{CStr, CString, c_void};
use std::io::Write;

use crate::errno::check_returned;
use crate::fs::{self, File};
use crate::process::{self, Pid, StringArray};
use crate::signal::{self, Disposition, SignalSet};
use crate::{Errno, Fd, Plain, Result, c, check, fd, identity};

/// What `subprocess` wants done between `fork` and `exec`.
pub struct Child {
    /// Tried in order.
    pub executables: Vec<CString>,
    pub arguments: StringArray,
    pub environment: Option<StringArray>,
    pub directory: Option<CString>,
    /// What become descriptors 0, 1 and 2.
    pub streams: [Option<Fd>; 3],
    pub parent_ends: Vec<Fd>,
    /// Where a failure is reported, as `subprocess` reads it. It closes on `exec`.
    pub error_pipe: Fd,
    /// Sorted.
    pub kept: Vec<Fd>,
    pub close_others: bool,
    pub restore_signals: bool,
    pub new_session: bool,
    pub process_group: Option<Pid>,
    pub umask: Option<u32>,
    pub groups: Option<Vec<u32>>,
    pub group: Option<u32>,
    pub user: Option<u32>,
}

enum Failure {
    Setup(Errno),
    Directory(Errno),
    Hook,
    Exec(Errno),
}

impl From<Errno> for Failure {
    fn from(error: Errno) -> Self {
        Self::Setup(error)
    }
}

impl Child {
    pub fn spawn(&self) -> Result<Pid> {
        // glibc changes credentials by signalling every thread that it knows, and those would be the parent's.
        if self.groups.is_some() || self.group.is_some() || self.user.is_some() {
            return process::fork().map(|pid| if pid == 0 { self.take_over(|| true) } else { pid });
        }
        extern "C" fn start(argument: *mut c_void) -> i32 {
            // SAFETY: it is the pair below, in a parent that is suspended.
            let (child, mask) = unsafe { *argument.cast::<(&Child, SignalSet)>() };
            // A handler would run on the parent's data.
            for number in 1..signal::COUNT {
                if signal::disposition(number) == Ok(Disposition::Handled) {
                    _ = signal::set_disposition(number, Disposition::Default);
                }
            }
            _ = mask.apply(c::SIG_SETMASK);
            child.take_over(|| true)
        }
        let mut stack = Vec::<u128>::with_capacity(1 << 12);
        let top = stack.spare_capacity_mut().as_mut_ptr_range().end;
        let mask = SignalSet::full().apply(c::SIG_BLOCK)?;
        let mut argument = (self, mask);
        let flags = c::CLONE_VM | c::CLONE_VFORK | c::SIGCHLD;
        // SAFETY: this thread sleeps until the child has left the stack and the argument, and the child only makes
        // system calls.
        let pid = check(unsafe { c::clone(start, top.cast(), flags, (&raw mut argument).cast()) });
        _ = mask.apply(c::SIG_SETMASK);
        pid
    }

    /// Turns this process, fresh from `fork`, into the child. `hook` runs last and says whether it succeeded.
    pub fn take_over(&self, hook: impl FnOnce() -> bool) -> ! {
        let Err(failure) = self.prepare(hook).and_then(|()| self.exec());
        let mut buffer = [0; 64];
        let mut unused = &mut buffer[..];
        _ = match failure {
            Failure::Setup(Errno(number)) => write!(unused, "OSError:{number:x}:noexec"),
            Failure::Directory(Errno(number)) => write!(unused, "OSError:{number:x}:noexec:chdir"),
            Failure::Exec(Errno(number)) => write!(unused, "OSError:{number:x}:"),
            Failure::Hook => write!(unused, "SubprocessError:0:Exception occurred in preexec_fn."),
        };
        let length = 64 - unused.len();
        _ = fd::write(self.error_pipe, &buffer[..length]);
        process::_exit(255)
    }

    fn prepare(&self, hook: impl FnOnce() -> bool) -> std::result::Result<(), Failure> {
        self.arrange_descriptors()?;
        self.directory.as_deref().map(fs::chdir).transpose().map_err(Failure::Directory)?;
        self.umask.map(fs::umask);
        if self.restore_signals {
            signal::set_disposition(c::SIGPIPE, Disposition::Default)?;
            signal::set_disposition(c::SIGXFSZ, Disposition::Default)?;
        }
        self.new_session.then(process::setsid).transpose()?;
        self.process_group.map(|group| process::setpgid(0, group)).transpose()?;
        self.groups.as_deref().map(identity::setgroups).transpose()?;
        self.group.map(|group| identity::setregid(group, group)).transpose()?;
        self.user.map(|user| identity::setreuid(user, user)).transpose()?;
        if !hook() {
            return Err(Failure::Hook);
        }
        if self.close_others {
            let mut next = 3;
            for &kept in self.kept.iter().filter(|&&kept| kept >= 3) {
                fd::close_range(next, kept - 1);
                next = kept.saturating_add(1);
            }
            fd::close_range(next, Fd::MAX);
        }
        Ok(())
    }

    fn arrange_descriptors(&self) -> Result<()> {
        for &kept in self.kept.iter().filter(|&&kept| kept != self.error_pipe) {
            fd::set_inheritable(kept, true)?;
        }
        self.parent_ends.iter().try_for_each(|&end| fd::close(end))?;
        // A source that sits where an earlier stream is about to go must move out of the way first.
        let mut sources = self.streams;
        for (target, source) in (0..).zip(&mut sources) {
            if let Some(low) = source.filter(|&source| source < target) {
                *source = Some(fd::fcntl(low, c::F_DUPFD_CLOEXEC, 3)?);
            }
        }
        (0..).zip(sources).try_for_each(|(target, source)| match source {
            Some(source) if source == target => fd::set_inheritable(source, true),
            Some(source) => fd::dup2(source, target).map(drop),
            None => Ok(()),
        })
    }

    /// Reports the first error that says more than that the file is not there.
    fn exec(&self) -> std::result::Result<std::convert::Infallible, Failure> {
        let (mut telling, mut last) = (None, Errno::NOENT);
        for path in &self.executables {
            last = process::exec(File::Path(path), &self.arguments, self.environment.as_ref());
            if !matches!(last.0, c::ENOENT | c::ENOTDIR) {
                telling.get_or_insert(last);
            }
        }
        Err(Failure::Exec(telling.unwrap_or(last)))
    }
}

pub enum FileAction {
    Open { fd: Fd, path: CString, flags: i32, mode: u32 },
    Close(Fd),
    Duplicate { fd: Fd, target: Fd },
}

/// The attributes and file actions of `posix_spawn`.
#[derive(Default)]
pub struct SpawnOptions {
    pub actions: Vec<FileAction>,
    pub process_group: Option<Pid>,
    pub reset_ids: bool,
    pub new_session: bool,
    pub blocked: Option<SignalSet>,
    pub defaulted: Option<SignalSet>,
    pub policy: Option<i32>,
    pub priority: Option<i32>,
    /// Look for the program in `PATH`.
    pub search: bool,
}

impl SpawnOptions {
    pub fn spawn(&self, path: &CStr, arguments: &StringArray, environment: Option<&StringArray>) -> Result<Pid> {
        let mut actions = c::posix_spawn_file_actions_t::zeroed();
        let mut attributes = c::posix_spawnattr_t::zeroed();
        let spawn = if self.search { c::posix_spawnp } else { c::posix_spawn };
        let (arguments, environment) = (arguments.as_ptr().cast(), StringArray::or_environ(environment).cast());
        let mut pid = 0;
        // SAFETY: both structures are initialised before use and destroyed after it. The arrays end with a null.
        unsafe {
            c::posix_spawn_file_actions_init(&mut actions);
            c::posix_spawnattr_init(&mut attributes);
            let outcome = self.describe(&mut actions, &mut attributes).and_then(|()| {
                check_returned(spawn(&mut pid, path.as_ptr(), &actions, &attributes, arguments, environment))
            });
            c::posix_spawn_file_actions_destroy(&mut actions);
            c::posix_spawnattr_destroy(&mut attributes);
            outcome.map(|()| pid)
        }
    }

    /// # Safety
    /// Both structures must have been initialised.
    unsafe fn describe(
        &self,
        actions: &mut c::posix_spawn_file_actions_t,
        attributes: &mut c::posix_spawnattr_t,
    ) -> Result<()> {
        let mut flags = 0;
        let mut set = |flag: i32, status: Option<i32>| {
            status.map_or(Ok(()), |status| {
                flags |= flag;
                check_returned(status)
            })
        };
        // SAFETY: the caller's promise. The C library copies whatever it is given.
        unsafe {
            for action in &self.actions {
                check_returned(match *action {
                    FileAction::Open { fd, ref path, flags, mode } => {
                        c::posix_spawn_file_actions_addopen(actions, fd, path.as_ptr(), flags, mode)
                    }
                    FileAction::Close(fd) => c::posix_spawn_file_actions_addclose(actions, fd),
                    FileAction::Duplicate { fd, target } => c::posix_spawn_file_actions_adddup2(actions, fd, target),
                })?;
            }
            let parameters = self.priority.map(|sched_priority| c::sched_param { sched_priority });
            set(c::POSIX_SPAWN_RESETIDS, self.reset_ids.then_some(0))?;
            set(c::POSIX_SPAWN_SETSID.into(), self.new_session.then_some(0))?;
            set(c::POSIX_SPAWN_SETPGROUP, self.process_group.map(|id| c::posix_spawnattr_setpgroup(attributes, id)))?;
            set(c::POSIX_SPAWN_SETSIGMASK, self.blocked.map(|set| c::posix_spawnattr_setsigmask(attributes, &set.0)))?;
            let defaulted = self.defaulted.map(|set| c::posix_spawnattr_setsigdefault(attributes, &set.0));
            set(c::POSIX_SPAWN_SETSIGDEF, defaulted)?;
            set(c::POSIX_SPAWN_SETSCHEDULER, self.policy.map(|it| c::posix_spawnattr_setschedpolicy(attributes, it)))?;
            set(c::POSIX_SPAWN_SETSCHEDPARAM, parameters.map(|it| c::posix_spawnattr_setschedparam(attributes, &it)))?;
            check_returned(c::posix_spawnattr_setflags(attributes, flags as i16))
        }
    }
}
