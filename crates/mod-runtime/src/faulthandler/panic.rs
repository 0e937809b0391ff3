//! What a user sees when Taipan itself is at fault.

use taipan_core::Thread;
use taipan_core::thread::reentry;
use taipan_os::c::STDERR_FILENO;

use super::dump::{Threads, print, print_stacks};

/// Adds the Python stack, and what to do about it, to the message of every panic.
pub fn explain_panics() {
    let describe = std::panic::take_hook();
    std::panic::set_hook(Box::new(move |panic| {
        describe(panic);
        let advice = "This is a bug in Taipan. Please report it with this whole message, the output of `taipan -VV` \
                      and, if you can, the program.\nSay whether it also happens with TAIPAN_JIT=off.";
        print(STDERR_FILENO, format_args!("\n{advice}\n\n"));
        if reentry::holds_gil() {
            print_stacks(STDERR_FILENO, Thread::current(), Threads::Current);
        }
    }));
}
