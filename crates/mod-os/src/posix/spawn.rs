//! Running other programs.

use std::ffi::CString;

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_os::process::{self, Pid, StringArray};
use taipan_os::spawn::{FileAction, SpawnOptions};

use super::POSIX;
use super::scheduling::Priority;
use crate::call::OrRaise;
use crate::convert::{Bits, as_array, items};
use crate::path::{OsText, Path, PathOrFd};
use crate::signal::Signals;

const OPEN: i64 = 0;
const CLOSE: i64 = 1;
const DUPLICATE: i64 = 2;

#[module_init(POSIX)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    module.add("POSIX_SPAWN_OPEN", OPEN);
    module.add("POSIX_SPAWN_CLOSE", CLOSE);
    module.add("POSIX_SPAWN_DUP2", DUPLICATE);
    Ok(())
}

/// Runs a shell command, and returns its wait status.
#[function(POSIX, "system(command)")]
fn system(t: &Thread, OsText(command): OsText) -> PyResult<i32> {
    audit!(t, "os.system", Bytes::new(command.as_bytes()))?;
    Ok(t.without_gil(|| process::system(&command)).unwrap_or(-1))
}

/// `name` is what complaints call the list.
fn argument_array(t: &Thread, name: &str, arguments: &Value) -> PyResult<StringArray> {
    if !arguments.is_instance::<List>() && !arguments.is_instance::<Tuple>() {
        raise!(t, TypeError, "{name} must be a tuple or list");
    }
    let encoded = ops::collect(t, arguments)?.into_iter().map(|argument| Ok(OsText::new(t, &argument)?.0));
    let encoded = encoded.collect::<PyResult<Vec<_>>>()?;
    match encoded.first() {
        None => raise!(t, ValueError, "{name} must not be empty"),
        Some(first) if first.is_empty() => raise!(t, ValueError, "{name} first element cannot be empty"),
        Some(_) => Ok(StringArray::new(encoded)),
    }
}

fn environment_array(t: &Thread, environment: &Value) -> PyResult<StringArray> {
    let names = ops::collect(t, &call_method!(t, environment, "keys")?)?;
    let values = ops::collect(t, &call_method!(t, environment, "values")?)?;
    let entries = names.iter().zip(&values).map(|(name, value)| {
        let (OsText(name), OsText(value)) = (OsText::new(t, name)?, OsText::new(t, value)?);
        if name.as_bytes().get(1..).is_none_or(|rest| rest.contains(&b'=')) {
            raise!(t, ValueError, "illegal environment variable name");
        }
        Ok(CString::new([name.as_bytes(), b"=", value.as_bytes()].concat()).expect("neither part has a zero"))
    });
    entries.collect::<PyResult<_>>().map(StringArray::new)
}

/// Replaces this process with a program.
#[function(POSIX, "execv(path, argv, /)")]
fn execv(t: &Thread, path: Path, arguments: &Value) -> PyResult<()> {
    require_exec(t)?;
    audit!(t, "os.exec", &path.object, arguments, ())?;
    Err(process::exec(path.file(), &argument_array(t, "execv() arg 2", arguments)?, None)).or_raise(t)
}

/// Replaces this process with a program, in a new environment.
#[function(POSIX, "execve(path, argv, env)")]
fn execve(t: &Thread, path: PathOrFd, arguments: &Value, environment: &Value) -> PyResult<()> {
    require_exec(t)?;
    audit!(t, "os.exec", &path.object, arguments, environment)?;
    let arguments = argument_array(t, "execve: argv", arguments)?;
    if !ops::is_mapping(environment) {
        raise!(t, TypeError, "execve: environment must be a mapping object");
    }
    let environment = environment_array(t, environment)?;
    Err(process::exec(path.file(), &arguments, Some(&environment))).or_raise_for(t, &[&path.object])
}

fn file_action(t: &Thread, action: &Value) -> PyResult<FileAction> {
    let Some((kind, operands)) = action.downcast::<Tuple>().and_then(|action| action.as_slice().split_first()) else {
        raise!(t, TypeError, "Each file_actions element must be a non-empty tuple");
    };
    let int = |value| number::to_i32(t, value);
    Ok(match (number::to_i64(t, kind)?, operands) {
        (OPEN, [fd, path, flags, mode]) => {
            let (fd, OsText(path)) = (int(fd)?, OsText::new(t, path)?);
            FileAction::Open { fd, path, flags: int(flags)?, mode: Bits::new(t, mode)?.0 as u32 }
        }
        (CLOSE, [fd]) => FileAction::Close(int(fd)?),
        (DUPLICATE, [fd, target]) => FileAction::Duplicate { fd: int(fd)?, target: int(target)? },
        (OPEN, _) => raise!(t, TypeError, "An open file_action tuple must have 5 elements"),
        (CLOSE, _) => raise!(t, TypeError, "A close file_action tuple must have 2 elements"),
        (DUPLICATE, _) => raise!(t, TypeError, "A dup2 file_action tuple must have 3 elements"),
        _ => raise!(t, TypeError, "Unknown file_actions identifier"),
    })
}

/// The arguments of `posix_spawn` that need more than a conversion.
struct Request<'a> {
    function: &'static str,
    arguments: &'a Value,
    environment: &'a Value,
    actions: &'a Value,
    scheduler: Option<&'a Value>,
}

fn spawn(t: &Thread, path: Path, request: Request, mut options: SpawnOptions) -> PyResult<Pid> {
    audit!(t, "os.posix_spawn", &path.object, request.arguments, request.environment)?;
    let Request { function, arguments, environment, actions, scheduler } = request;
    let arguments = argument_array(t, &format!("{function}: argv"), arguments)?;
    if !environment.is_none() && !ops::is_mapping(environment) {
        raise!(t, TypeError, "{function}: environment must be a mapping object or None");
    }
    let environment = environment.unless_none().map(|mapping| environment_array(t, mapping)).transpose()?;
    if let Some(scheduler) = scheduler {
        let Some([policy, priority]) = as_array(scheduler) else {
            raise!(t, TypeError, "{function}: scheduler must be a tuple or None");
        };
        options.policy = policy.unless_none().map(|policy| number::to_i32(t, policy)).transpose()?;
        options.priority = Some(Priority::new(t, priority)?.0);
    }
    if !actions.is_none() {
        let actions = items(t, actions, "file_actions must be a sequence or None")?;
        options.actions = actions.iter().map(|action| file_action(t, action)).collect::<PyResult<_>>()?;
    }
    options.spawn(&path.text, &arguments, environment.as_ref()).or_raise_for(t, &[&path.object])
}

macro_rules! spawners {
    ($($(#[$doc:meta])* $name:ident $signature:literal search: $search:literal;)*) => {$(
        $(#[$doc])*
        #[function(POSIX, $signature)]
        #[allow(clippy::too_many_arguments)]
        fn $name(
            t: &Thread, path: Path, arguments: &Value, environment: &Value, actions: &Value, process_group: Option<Pid>,
            reset_ids: bool, new_session: bool, blocked: Option<Signals>, defaulted: Option<Signals>, scheduler: Option<&Value>,
        ) -> PyResult<Pid> {
            let (blocked, defaulted, search) = (blocked.map(|set| set.0), defaulted.map(|set| set.0), $search);
            let options = SpawnOptions { process_group, reset_ids, new_session, blocked, defaulted, search, ..Default::default() };
            spawn(t, path, Request { function: stringify!($name), arguments, environment, actions, scheduler }, options)
        }
    )*};
}

spawners! {
    /// Starts a program, and returns its process id.
    posix_spawn "posix_spawn(path, argv, env, /, *, file_actions=(), setpgroup=None, resetids=False, setsid=False, \
        setsigmask=(), setsigdef=(), scheduler=None)" search: false;
    /// Starts a program that is looked for in PATH, and returns its process id.
    posix_spawnp "posix_spawnp(path, argv, env, /, *, file_actions=(), setpgroup=None, resetids=False, setsid=False, \
        setsigmask=(), setsigdef=(), scheduler=None)" search: true;
}

fn require_exec(t: &Thread) -> PyResult<()> {
    if t.interpreter().forbids.exec {
        raise!(t, RuntimeError, "exec not supported for isolated subinterpreters");
    }
    Ok(())
}
