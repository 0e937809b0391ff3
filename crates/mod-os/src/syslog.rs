//! `syslog`.

use std::cell::Cell;
use std::ffi::CString;

use taipan_core::audit;
use taipan_core::prelude::*;
use taipan_os::{c, constants, syslog};

native_module!(SYSLOG, "syslog", "The system's log.");

static IS_OPEN: Global<Cell<bool>> = Global::new(Cell::new(false));

#[module_init(SYSLOG)]
fn initialize(_: &Thread, module: &Module) -> PyResult<()> {
    crate::convert::add_constants(module, constants::SYSLOG);
    Ok(())
}

fn terminated(text: &str) -> CString {
    CString::new(text).expect("the text was checked for null characters")
}

/// The settings are the process's, so they are the main interpreter's to make.
fn require_main(t: &Thread, function: &str) -> PyResult<()> {
    if !t.interpreter().is_main() {
        raise!(t, RuntimeError, "subinterpreter can't use syslog.{function}()");
    }
    Ok(())
}

fn script_name(t: &Thread) -> Option<Ref<Str>> {
    let path = t.interpreter().sys_attribute(intern!("argv"))?.downcast::<List>()?.get(0)?.into_ref::<Str>().ok()?;
    Some(Str::new(path.to_string().rsplit('/').next()?)).filter(|_| !path.is_empty())
}

/// Sets the name, options and facility of later messages. The name is the script's by default.
#[function(SYSLOG, "openlog(ident=?, logoption=0, facility=?)")]
fn openlog(t: &Thread, name: Option<Ref<Str>>, options: i64, facility: Option<i64>) -> PyResult<()> {
    require_main(t, "openlog")?;
    let (name, facility) = (name.or_else(|| script_name(t)), facility.unwrap_or(c::LOG_USER.into()));
    let text = name.as_ref().map(|name| name.to_str(t)).transpose()?;
    if text.is_some_and(|text| text.contains('\0')) {
        raise!(t, ValueError, "embedded null character");
    }
    audit!(t, "syslog.openlog", name.clone(), options, facility)?;
    syslog::open(text.map(terminated).as_deref(), options as i32, facility as i32);
    IS_OPEN.set(true);
    Ok(())
}

/// syslog([priority=LOG_INFO,] message)
///
/// Sends a message to the log.
#[function(SYSLOG, "syslog(*args)")]
fn write(t: &Thread, args: &[Value]) -> PyResult<()> {
    let (priority, message) = match args {
        [message] => (c::LOG_INFO, message),
        [priority, message] => (number::to_i32(t, priority)?, message),
        _ => raise!(t, TypeError, "syslog.syslog requires 1 to 2 arguments"),
    };
    let Some(text) = message.downcast::<Str>() else {
        raise!(t, TypeError, "syslog() argument {} must be str, not {}", args.len(), message.type_name())
    };
    let text = CString::new(text.to_str(t)?).map_err(|_| error!(t, ValueError, "embedded null character"))?;
    audit!(t, "syslog.syslog", priority, message)?;
    if !IS_OPEN.get() {
        if !t.interpreter().is_main() {
            let advice = "until the syslog is opened by the main interpreter";
            raise!(t, RuntimeError, "subinterpreter can't use syslog.syslog() {advice}");
        }
        openlog(t, None, 0, None)?;
    }
    t.without_gil(|| syslog::write(priority, &text));
    Ok(())
}

/// Closes the log, and forgets what `openlog` set.
#[function(SYSLOG, "closelog()")]
fn closelog(t: &Thread) -> PyResult<()> {
    require_main(t, "closelog")?;
    audit!(t, "syslog.closelog")?;
    if IS_OPEN.take() {
        syslog::closelog();
    }
    Ok(())
}

/// Chooses the priorities that are logged, unless the mask is 0. Returns the mask that was in force.
#[function(SYSLOG, "setlogmask(maskpri, /)")]
fn setlogmask(t: &Thread, mask: i64) -> PyResult<i32> {
    audit!(t, "syslog.setlogmask", mask)?;
    Ok(syslog::setlogmask(mask as i32))
}

/// The mask of one priority.
#[function(SYSLOG, "LOG_MASK(pri, /)")]
fn mask_of(priority: i64) -> i32 {
    1i32.wrapping_shl(priority as u32)
}

/// The mask of a priority and all that are more urgent.
#[function(SYSLOG, "LOG_UPTO(pri, /)")]
fn mask_up_to(priority: i64) -> i32 {
    mask_of(priority.wrapping_add(1)).wrapping_sub(1)
}
