//! Lowers the code of the frozen modules, which would otherwise be a tenth of start-up.

use std::collections::BTreeSet;
use std::fmt::Write;
use std::fs;
use std::path::Path;

use anyhow::{Result, anyhow};
use databake::{Bake, CrateEnv};
use taipan_bytecode::{Code, Constant, LocalKind};
use taipan_regcode::{Prepared, Source};

/// Writes `prepared.rs`, a sorted array of `Prepared` for the modules and all the code inside them.
pub fn write_table(modules: &[Code], out: &Path) -> Result<()> {
    let mut sources = BTreeSet::new();
    modules.iter().for_each(|module| gather(module, &mut sources));
    let mut table = String::from("[\n");
    for source in sources {
        let program = taipan_regcode::lower(&source).map_err(|invalid| anyhow!("a frozen module: {invalid}"))?;
        writeln!(table, "{},", Prepared::new(source, &program).bake(&CrateEnv::default()))?;
    }
    Ok(fs::write(out.join("prepared.rs"), table + "]")?)
}

fn gather<'a>(code: &'a Code, sources: &mut BTreeSet<Source<'a>>) {
    sources.insert(Source {
        variable_count: code.local_kinds.len() as u32,
        parameter_count: code.arg_count + code.kwonly_arg_count + code.flags.variadic_count(),
        free_count: code.local_kinds.iter().filter(|kind| kind.contains(LocalKind::FREE)).count() as u32,
        constant_count: code.consts.len() as u32,
        name_count: code.names.len() as u32,
        bytecode: &code.bytecode,
        exception_table: &code.exception_table,
    });
    for constant in &code.consts {
        if let Constant::Code(inner) = constant {
            gather(inner, sources);
        }
    }
}
