#![doc = include_str!("../docs/embedding.md")]

// These crates register their definitions at link time, so naming them is all that it takes.
use taipan_builtin_code as _;
use taipan_builtin_containers as _;
use taipan_builtin_exceptions as _;
use taipan_builtin_frames as _;
use taipan_builtin_numbers as _;
use taipan_builtin_objects as _;
use taipan_builtin_text as _;
use taipan_capi as _;
use taipan_capi_functions as _;
use taipan_interp as _;
use taipan_intrinsics as _;
use taipan_jit as _;
use taipan_mod_asyncio as _;
use taipan_mod_binary as _;
use taipan_mod_collections as _;
use taipan_mod_compress as _;
use taipan_mod_ctypes as _;
use taipan_mod_datetime as _;
use taipan_mod_decimal as _;
use taipan_mod_digest as _;
use taipan_mod_greenlet as _;
use taipan_mod_intrinsics as _;
use taipan_mod_io as _;
use taipan_mod_json as _;
use taipan_mod_math as _;
use taipan_mod_memory as _;
use taipan_mod_os as _;
use taipan_mod_pickle as _;
use taipan_mod_profile as _;
use taipan_mod_runtime as _;
use taipan_mod_sqlite as _;
use taipan_mod_sre as _;
use taipan_mod_ssl as _;
use taipan_mod_syntax as _;
use taipan_mod_text as _;
use taipan_mod_tracemalloc as _;
use taipan_mod_typing as _;
use taipan_mod_uuid as _;
use taipan_mod_xml as _;

pub use taipan_embed::{Error, FromPython, Function, Interpreter, IntoPython, Object, Result};

/// Does what the `taipan` command does with the process's arguments, and returns the exit status.
pub use taipan_launch::main as run_command_line;
