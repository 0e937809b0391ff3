//! `errno`.

use taipan_core::prelude::*;
use taipan_os::constants::ERRNO;

native_module!(MODULE, "errno", "The system's error numbers by name. `errorcode` maps each number back to its name.");

#[module_init(MODULE)]
fn initialize(t: &Thread, module: &Module) -> PyResult<()> {
    let names = Dict::with_capacity(ERRNO.len());
    module.add("errorcode", &names);
    for &(name, number) in ERRNO {
        let name = Str::interned(name);
        module.dict().set_str(&name, number.into());
        names.set(t, number.into(), name.into())?;
    }
    Ok(())
}
