//! Calls. A Python function gets a frame on the thread's frame stack, which the loop then enters or compiled code reads
//! its arguments from; anything else is called on the native stack.

mod site;

use crate::cursor::{Cursor, Onward};
use crate::{Executable, binding, dispatch, generator, tier, tracing, transfer};
use std::ptr::NonNull;
use std::sync::atomic::{Ordering, compiler_fence};
use taipan_bytecode::CodeFlags;
use taipan_core::descriptor::{BuiltinFunction, MethodDescriptor};
use taipan_core::frame::{Caller, Frame, Register};
use taipan_core::prelude::*;
use taipan_core::thread::poll;
use taipan_core::types::SlotId;
use taipan_core::{Code, Function, hooks, instance};

/// A frame that is on the frame stack, and not yet linked.
pub struct Pending(NonNull<Frame>);

pub enum Started {
    Finished(Value),
    Frame(Pending),
}

impl Pending {
    #[inline(always)]
    fn new(
        t: &Thread,
        function: Ref<Function>,
        executable: &Executable,
        count: usize,
        argument: impl FnMut(usize) -> Value,
    ) -> Self {
        let frame = t.frame_stack.push(executable.register_count);
        // SAFETY: the frame stack made room for it.
        unsafe { write_frame(frame, function, executable, count, argument) };
        Self(frame)
    }

    #[inline(always)]
    fn bound(t: &Thread, function: &Function, first: Option<&Value>, args: Args) -> PyResult<Self> {
        // SAFETY: lowering runs no Python unless it fails, and then the frame holds the code.
        let executable = Executable::of(t, unsafe { function.peek_code() })?;
        let count = usize::from(first.is_some()) + args.values().len();
        if executable.simple_arity == count && !args.has_keywords() {
            return Ok(Self::new(t, function.to_ref(), executable, count, copier(first, args)));
        }
        Self::bound_slowly(t, function, first, args)
    }

    #[inline(never)]
    fn bound_slowly(t: &Thread, function: &Function, first: Option<&Value>, args: Args) -> PyResult<Self> {
        let count = usize::from(first.is_some()) + args.values().len();
        Self::binding(t, function.to_ref(), count, args.names(), copier(first, args))
    }

    /// `argument` gives each of `count` arguments at most once. The last ones have the `names`.
    #[inline(always)]
    fn binding(
        t: &Thread,
        function: Ref<Function>,
        count: usize,
        names: Option<&Tuple>,
        mut argument: impl FnMut(usize) -> Value,
    ) -> PyResult<Self> {
        // SAFETY: as in `bound`.
        let code = unsafe { &*std::ptr::from_ref(function.peek_code()) };
        let (executable, keywords) = (Executable::of(t, code)?, names.map_or(&[][..], Tuple::as_slice));
        let given = count - keywords.len();
        let pending = Self::new(t, function, executable, given.min(code.arg_count as usize), &mut argument);
        match binding::bind(t, pending.frame(), given, keywords, argument) {
            Ok(()) => Ok(pending),
            Err(raised) => {
                pending.discard(t);
                Err(raised)
            }
        }
    }

    #[inline(always)]
    fn frame(&self) -> &Frame {
        // SAFETY: the frame stays until it is discarded or entered, both of which consume `self`.
        unsafe { self.0.as_ref() }
    }

    /// Keeps the instance that an `__init__` is called for in the namespace, for which a function has no use.
    #[inline(always)]
    fn await_instance(&self, instance: Value) -> Caller {
        self.frame().namespace.set(Some(instance));
        Caller::Constructor
    }

    #[inline(always)]
    fn discard(self, t: &Thread) {
        // SAFETY: whatever was pushed after this frame has been popped, and only variables have been written.
        unsafe {
            Frame::finish_with_live(self.0, self.frame().code.slot_count);
            t.frame_stack.pop(self.0);
        }
    }

    /// Links the frame, unless the call can be finished without that.
    #[inline(always)]
    fn start(self, t: &Thread, caller: Caller) -> PyResult<Started> {
        let executable = Executable::running_in(self.frame());
        self.frame().caller.set(caller);
        if executable.turns_hot()
            || executable.compiled.get().is_some()
            || poll::is_requested()
            || !transfer::has_depth(t)
        {
            return self.start_slowly(t);
        }
        transfer::link(t, self.frame());
        Ok(Started::Frame(self))
    }

    #[inline(never)]
    fn start_slowly(self, t: &Thread) -> PyResult<Started> {
        let frame = self.frame();
        let executable = Executable::running_in(frame);
        let is_constructor = frame.caller.get() == Caller::Constructor;
        let ready = t.poll().and_then(|()| if transfer::has_depth(t) { Ok(()) } else { Err(transfer::too_deep(t)) });
        // Compiled code knows neither a namespace nor a code that the function no longer has.
        let is_ordinary =
            (is_constructor || !frame.namespace.is_set()) && frame.function.code().as_ptr() == frame.code.as_ptr();
        let is_ordinary = is_ordinary && !tracing::is_active();
        if tracing::is_active() && executable.countdown.get() == 0 {
            executable.put_off_compiling();
        }
        if executable.countdown.get() == 0 && is_ordinary {
            tier::HOT_CALL.installed().inspect(|hook| hook(t, &frame.function));
        }
        let entry =
            executable.compiled.get().filter(|_| is_ordinary && t.stack_remaining() > tier::STACK_FOR_COMPILED_CODE);
        let mut result = match (ready, entry) {
            (Err(raised), _) => Err(raised),
            (Ok(()), Some(entry)) => {
                // SAFETY: the entry is for this code, and every parameter is bound.
                unsafe { entry(t, &frame.function, frame.registers.as_ptr().cast()) }.ok_or(Raised)
            }
            (Ok(()), None) => {
                transfer::link(t, frame);
                return Ok(Started::Frame(self));
            }
        };
        if is_constructor {
            result = result.and_then(|result| check_init_result(t, &result)).map(|()| frame.namespace.take().into());
        }
        self.discard(t);
        result.map(Started::Finished)
    }

    /// Runs the frame to its end, in a loop of its own.
    #[inline(always)]
    fn run(self, t: &Thread) -> PyResult {
        let frame = match self.start(t, Caller::Native)? {
            Started::Finished(result) => return Ok(result),
            Started::Frame(Self(frame)) => frame,
        };
        // SAFETY: the frame is new and linked, and when the loop is done with it nothing has been pushed after it.
        unsafe {
            let result = dispatch::run(t, Some(Cursor::at(frame)));
            t.frame_stack.pop(frame);
            result
        }
    }

    /// Goes on in this frame, which `at` called.
    #[inline(always)]
    fn enter<'f>(self, t: &Thread, at: Cursor<'f>, caller: Caller) -> Onward<'f> {
        Some(match self.start(t, caller).ok()? {
            Started::Finished(result) => at.deliver(result),
            // SAFETY: the loop runs a linked frame until it leaves it.
            Started::Frame(Self(frame)) => unsafe { Cursor::at(frame) },
        })
    }
}

/// Gives the arguments of a call by their index, with `first` before the rest.
#[inline(always)]
fn copier<'a>(first: Option<&'a Value>, args: Args<'a>) -> impl Fn(usize) -> Value {
    let (values, skipped) = (args.values(), usize::from(first.is_some()));
    move |index| first.filter(|_| index == 0).unwrap_or_else(|| &values[index - skipped]).clone()
}

/// Writes a frame at the start of its code. `argument` gives the first `count` registers.
///
/// # Safety
/// `frame` must have room for the executable's registers, which must be the function's.
#[inline(always)]
pub unsafe fn write_frame(
    frame: NonNull<Frame>,
    function: Ref<Function>,
    executable: &Executable,
    count: usize,
    mut argument: impl FnMut(usize) -> Value,
) {
    let code = function.code();
    // SAFETY: the caller's promise; each register is written before any is read.
    unsafe {
        frame.write(Frame::head(function, code, executable.pc_at(0), executable.register_count));
        let registers = frame.add(1).cast::<Register>();
        clear_words(registers.add(count).cast(), executable.register_count as usize - count);
        for index in 0..count {
            registers.add(index).write(Register::new(Some(argument(index))));
        }
    }
}

/// A call to a generator function that needs no frame on the stack.
#[inline(always)]
fn start_generator(t: &Thread, function: &Function, args: Args) -> Option<Value> {
    let values = Some(args.values()).filter(|_| !args.has_keywords())?;
    generator::start_with(t, function, values.len(), |index| values[index].clone())
}

/// Two words at a time: frames are too small to pay for a call to `memset`, which the loop would become but for the fence.
///
/// # Safety
/// `start` must have room for `count` words, and `count` must not be zero.
#[inline(always)]
unsafe fn clear_words(start: NonNull<u64>, count: usize) {
    // SAFETY: the first word and then the pairs, from the end, lie within `count` words.
    unsafe {
        start.write(0);
        let mut end = start.add(count);
        while end > start.add(1) {
            end = end.sub(2);
            end.cast::<[u64; 2]>().write([0; 2]);
            compiler_fence(Ordering::Release);
        }
    }
}

pub fn check_init_result(t: &Thread, result: &Value) -> PyResult<()> {
    if !result.is_none() {
        raise!(t, TypeError, "__init__() should return None, not '{}'", result.type_name());
    }
    Ok(())
}

/// The `__init__` of a class whose call is only an allocation and then that function.
#[inline(always)]
fn plain_initializer(class: &Type) -> Option<Ref<Function>> {
    if !class.dispatches(SlotId::init) || !class.has_object_new() || !class.has_type_call() {
        return None;
    }
    let init = class.lookup(intern!("__init__"))?.into_ref::<Function>().ok()?;
    // SAFETY: the borrow ends at once.
    let flags = unsafe { init.peek_code() }.flags & (CodeFlags::OPTIMIZED | CodeFlags::RESUMABLE);
    (flags == CodeFlags::OPTIMIZED).then_some(init)
}

/// Calls `callee`, or binds the arguments to a frame if that is a Python function's work.
#[inline(always)]
pub fn begin(t: &Thread, callee: &Value, args: Args) -> PyResult<Started> {
    let result = if let Some(builtin) = callee.downcast_exact::<BuiltinFunction>() {
        (builtin.call)(t, &builtin.this(), args)
    } else if let Some(method) = callee.downcast_exact::<MethodDescriptor>()
        && let Some((receiver, rest)) = args.split_first()
        && (std::ptr::eq(receiver.class(), method.owner()) || receiver.class().is_subtype(method.owner()))
    {
        (method.call)(t, receiver, rest)
    } else {
        return begin_other(t, callee, args);
    };
    result.map(Started::Finished)
}

#[inline(never)]
fn begin_other(t: &Thread, callee: &Value, args: Args) -> PyResult<Started> {
    if let Some((function, receiver)) = Function::behind(callee) {
        begin_function(t, function, receiver, args)
    } else if let Some(class) = callee.downcast::<Type>()
        && let Some(init) = plain_initializer(class)
    {
        let instance = instance::allocate(class);
        let pending = Pending::bound(t, &init, Some(&instance), args)?;
        pending.frame().caller.set(pending.await_instance(instance));
        Ok(Started::Frame(pending))
    } else {
        ops::call(t, callee, args).map(Started::Finished)
    }
}

/// The executable of a function that has been lowered. It must be used before any Python runs.
#[inline(always)]
fn executable_of<'a>(function: &Function) -> Option<&'a Executable> {
    // SAFETY: the function keeps its code for that long.
    Executable::if_lowered(unsafe { &*std::ptr::from_ref(function.peek_code()) })
}

/// The same, of a Python function whose parameters `count` positional arguments fill.
#[inline(always)]
fn exactly_fitting<'a>(callee: &Value, count: usize) -> Option<&'a Executable> {
    executable_of(callee.downcast_exact()?).filter(|executable| executable.simple_arity == count)
}

/// The compiled code for a call, which is counted, if `Pending::start` would do nothing but run that.
#[inline(always)]
fn ready_entry(t: &Thread, executable: &Executable) -> Option<tier::Entry> {
    let entry = executable.compiled.get().filter(|_| executable.taken_parameters.get() == 0)?;
    let is_quiet = executable.countdown.get() != 1 && !poll::is_requested() && !tracing::is_active();
    (is_quiet
        && transfer::has_depth(t)
        && t.stack_remaining() > tier::STACK_FOR_COMPILED_CODE
        && !executable.turns_hot())
    .then_some(entry)
}

/// # Safety
/// `entry` must be the function's, and `arguments` must fill its parameters.
#[inline(always)]
unsafe fn run_entry(t: &Thread, entry: tier::Entry, function: &Function, arguments: &[Value]) -> PyResult {
    // The code owns what is about to run, and the function may be given another meanwhile.
    let _code = function.code();
    // SAFETY: the caller's promise.
    unsafe { entry(t, function, arguments.as_ptr()) }.ok_or(Raised)
}

/// Calls a Python function from native code.
#[slot(Function, call, "function(*args, **kwargs)")]
pub fn call_function(t: &Thread, function: &Function, args: Args) -> PyResult {
    let Some(executable) = exactly_fitting(&function.as_value(), args.values().len()).filter(|_| !args.has_keywords())
    else {
        return bind_and_call(t, function, args);
    };
    if let Some(entry) = ready_entry(t, executable) {
        // SAFETY: the arguments fit exactly.
        return unsafe { run_entry(t, entry, function, args.values()) };
    }
    t.check_stack(" while calling a Python object")?;
    let values = args.values();
    Pending::new(t, function.to_ref(), executable, values.len(), |index| values[index].clone()).run(t)
}

#[inline(never)]
fn bind_and_call(t: &Thread, function: &Function, args: Args) -> PyResult {
    finish_call(t, start_function(t, function, None, args)?)
}

/// Calls a Python function, with `first` before the arguments. `release` is called once they are no longer borrowed.
#[inline]
pub fn call_releasing(
    t: &Thread,
    function: &Function,
    first: Option<&Value>,
    args: Args,
    release: impl FnOnce(),
) -> PyResult {
    let started = start_function(t, function, first, args);
    release();
    finish_call(t, started?)
}

/// `callee(*positional, **keywords)`, with `release` as for `call_releasing`.
#[inline]
pub fn spread_releasing(
    t: &Thread,
    callee: &Value,
    positional: &Value,
    keywords: Option<&Value>,
    release: impl FnOnce(),
) -> PyResult {
    let started = crate::semantics::spread(t, callee, positional, keywords, |args| match Function::behind(callee) {
        Some((function, receiver)) => start_function(t, function, receiver, args),
        None => ops::call(t, callee, args).map(Started::Finished),
    });
    release();
    finish_call(t, started?)
}

#[inline(always)]
fn begin_function(t: &Thread, function: &Function, first: Option<&Value>, args: Args) -> PyResult<Started> {
    match first.is_none().then(|| start_generator(t, function, args)).flatten() {
        Some(generator) => Ok(Started::Finished(generator)),
        None => Pending::bound(t, function, first, args).map(Started::Frame),
    }
}

/// For a frame that will run on the native stack, in a loop of its own.
fn start_function(t: &Thread, function: &Function, first: Option<&Value>, args: Args) -> PyResult<Started> {
    t.check_stack(" while calling a Python object")?;
    begin_function(t, function, first, args)
}

#[inline]
fn finish_call(t: &Thread, started: Started) -> PyResult {
    match started {
        Started::Finished(result) => Ok(result),
        Started::Frame(pending) => pending.run(t),
    }
}

/// Does what the function's `tier::Entry` would.
///
/// # Safety
/// The function must have been lowered, and the parameters must be as for its entry.
pub unsafe fn call_with_parameters(t: &Thread, function: &Function, parameters: &[Value]) -> PyResult {
    // SAFETY: the frame holds the code before any Python runs.
    let executable = Executable::if_lowered(unsafe { function.peek_code() }).expect("the caller's promise");
    let argument = |index: usize| match executable.taken_parameters.get().unbounded_shr(index as u32) & 1 {
        0 => parameters[index].clone(),
        // SAFETY: the caller has given up this reference.
        _ => unsafe { std::ptr::read(&parameters[index]) },
    };
    let pending = Pending::new(t, function.to_ref(), executable, parameters.len(), argument);
    if let Err(raised) = t.check_stack(" while calling a Python object") {
        pending.discard(t);
        return Err(raised);
    }
    pending.run(t)
}

#[hook(hooks::RUN_CODE)]
fn run_code(t: &Thread, code: &Code, globals: &Dict, locals: &Value, closure: Option<&Tuple>) -> PyResult {
    /// A new module has fewer entries than this.
    const FRESH_NAMESPACE: usize = 10;
    /// A long script may bind a few names over and over.
    const MOST_NAMES_EXPECTED: usize = 1000;
    t.check_stack(" while running code")?;
    let function = Function::new(t, code, globals);
    function.closure.set(closure.map(Tuple::to_ref));
    if let Some(fresh) = locals.downcast_exact::<Dict>().filter(|namespace| namespace.len() < FRESH_NAMESPACE) {
        fresh.reserve(t, Executable::of(t, code)?.binding_count().min(MOST_NAMES_EXPECTED))?;
    }
    let pending = Pending::bound(t, &function, None, Args::default())?;
    pending.frame().namespace.set(Some(locals.clone()));
    pending.run(t)
}
