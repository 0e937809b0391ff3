//! Lists the runtime's own manifests, so that the executable can show them.

use std::path::Path;
use std::{env, fs};

fn main() -> Result<(), Box<dyn std::error::Error>> {
    let folder = fs::canonicalize("../../intrinsics")?;
    println!("cargo::rerun-if-changed={}", folder.display());
    let mut paths = fs::read_dir(folder)?.map(|entry| entry.map(|it| it.path())).collect::<Result<Vec<_>, _>>()?;
    paths.retain(|path| path.extension().is_some_and(|extension| extension == "yaml"));
    paths.sort();
    let entry = |path: &Path| format!("({:?}, include_bytes!({path:?})), ", path.file_name().unwrap_or_default());
    let entries: String = paths.iter().map(|path| entry(path)).collect();
    Ok(fs::write(Path::new(&env::var("OUT_DIR")?).join("manifests.rs"), format!("&[{entries}]"))?)
}
