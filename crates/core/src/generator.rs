//! Generators, coroutines and asynchronous generators. All three are a frame and the state of its suspension.

use crate::frame::Frame;
use crate::prelude::*;
use crate::thread::HandledException;
use crate::{Code, Function, heap};
use std::cell::{Cell, UnsafeCell};
use std::mem::{MaybeUninit, offset_of};
use std::ptr::NonNull;
use taipan_bytecode::CodeFlags;

#[derive(Clone, Copy, PartialEq, Eq, Debug)]
#[repr(u8)]
pub enum State {
    Created,
    Suspended,
    Running,
    /// The frame is gone.
    Finished,
}

/// An iterator that runs a function up to each of its yields.
#[class("generator", weakref, manual_trace, size = Generator::size)]
pub struct Generator {
    header: Header,
    pub state: Cell<State>,
    /// The rest of these flags are for asynchronous generators.
    pub hooks_called: Cell<bool>,
    pub closed: Cell<bool>,
    pub awaited: Cell<bool>,
    register_count: u32,
    pub handled: HandledException,
    pub name: Field<Ref<Str>>,
    pub qualname: Field<Ref<Str>>,
    pub code: Ref<Code>,
    /// Where a coroutine was created, or an asynchronous generator's finaliser hook.
    pub origin_or_finalizer: Field<Option<Value>>,
    frame: UnsafeCell<MaybeUninit<Frame>>,
}

/// The result of calling an `async def` function.
#[class("coroutine", weakref, size = |it: &Coroutine| it.generator.size())]
pub struct Coroutine {
    pub generator: Generator,
}

/// The result of calling an `async def` function that yields.
#[class("async_generator", weakref, size = |it: &AsyncGenerator| it.generator.size())]
pub struct AsyncGenerator {
    pub generator: Generator,
}

/// Tells a value that an asynchronous generator yields from one that passes through an `await`.
#[class("async_generator_wrapped_value")]
pub struct Yielded {
    header: Header,
    pub value: Value,
}

pub fn wrap_yielded(value: Value) -> Value {
    Yielded { header: Header::new(), value }.allocate().into()
}

impl Generator {
    pub const FRAME_OFFSET: usize = offset_of!(Self, frame);

    #[inline]
    fn size(&self) -> usize {
        Self::FRAME_OFFSET + Frame::size_with(self.register_count)
    }

    /// A generator of the kind that `code` asks for.
    ///
    /// # Safety
    /// `fill` must write an unlinked frame of `code` with that many registers, and run no Python.
    #[inline(always)]
    pub unsafe fn new(
        function: &Function,
        code: &Code,
        register_count: u32,
        fill: impl FnOnce(NonNull<Frame>),
    ) -> Ref<Self> {
        let payload = Self {
            header: Header::new(),
            state: Cell::new(State::Created),
            hooks_called: Cell::new(false),
            closed: Cell::new(false),
            awaited: Cell::new(false),
            register_count,
            handled: HandledException::default(),
            name: Field::new(function.name.get()),
            qualname: Field::new(function.qualname.get()),
            code: code.to_ref(),
            origin_or_finalizer: Field::empty(),
            frame: UnsafeCell::new(MaybeUninit::uninit()),
        };
        let class = match code.flags {
            flags if flags.contains(CodeFlags::COROUTINE) => Coroutine::static_type(),
            flags if flags.contains(CodeFlags::ASYNC_GENERATOR) => AsyncGenerator::static_type(),
            _ => Self::static_type(),
        };
        let this = heap::allocate(payload);
        fill(this.frame_pointer());
        // SAFETY: the frame has been written, and the three classes share one layout.
        unsafe {
            this.frame_pointer().as_ref().in_generator.set(true);
            this.header.set_class(class);
        }
        this
    }

    /// Moves a frame into a new generator.
    ///
    /// # Safety
    /// The frame must be unlinked, and its memory holds nothing afterwards.
    pub unsafe fn adopt(frame: NonNull<Frame>) -> Ref<Self> {
        // SAFETY: the frame is valid until it has been copied.
        unsafe {
            let source = frame.as_ref();
            source.previous.take();
            Self::new(&source.function, &source.code, source.register_count, |moved| {
                moved.cast::<u8>().copy_from_nonoverlapping(frame.cast(), Frame::size_with(source.register_count));
                source.object.get().inspect(|object| object.follow(moved.as_ref()));
            })
        }
    }

    /// Any of the three kinds.
    #[inline]
    pub fn of(value: &Value) -> Option<&Self> {
        let coroutine = || Some(&value.downcast_exact::<Coroutine>()?.generator);
        value.downcast_exact().or_else(coroutine).or_else(|| Some(&value.downcast_exact::<AsyncGenerator>()?.generator))
    }

    /// The generator that a frame lies in, if any.
    #[inline(always)]
    pub fn around(frame: &Frame) -> Option<&Self> {
        // SAFETY: the flag is set only while the frame is a generator's field.
        frame.in_generator.get().then(|| unsafe { &*std::ptr::from_ref(frame).byte_sub(Self::FRAME_OFFSET).cast() })
    }

    /// Notes that this generator has been suspended in a `yield from` or an `await` of `delegate`, which its frame holds.
    /// The link among handled exceptions is free for that until the generator is woken, which overwrites it.
    #[inline(always)]
    pub fn note_delegate(&self, delegate: &Self) {
        self.handled.previous.set(Some(NonNull::from(delegate).cast()));
    }

    /// # Safety
    /// The generator must be created or suspended.
    #[inline(always)]
    pub unsafe fn noted_delegate<'a>(&self) -> Option<&'a Self> {
        // SAFETY: suspension clears the link, after which only `note_delegate` sets it.
        self.handled.previous.get().map(|delegate| unsafe { delegate.cast().as_ref() })
    }

    /// How messages name this kind of generator.
    pub fn kind(&self) -> &'static str {
        match () {
            () if self.is_coroutine() => "coroutine",
            () if self.is_async_generator() => "async generator",
            () => "generator",
        }
    }

    #[inline]
    pub fn is_coroutine(&self) -> bool {
        std::ptr::eq(self.class(), Coroutine::static_type())
    }

    #[inline]
    pub fn is_async_generator(&self) -> bool {
        std::ptr::eq(self.class(), AsyncGenerator::static_type())
    }

    /// Points to a frame only until the generator finishes.
    #[inline(always)]
    pub fn frame_pointer(&self) -> NonNull<Frame> {
        NonNull::from(&self.frame).cast()
    }

    /// The borrow must end before Python code runs, which may finish the generator.
    #[inline]
    pub fn frame(&self) -> Option<&Frame> {
        // SAFETY: the frame is there until the state says otherwise.
        (self.state.get() != State::Finished).then(|| unsafe { self.frame_pointer().as_ref() })
    }

    /// Releases the frame, which must not be linked.
    #[inline]
    pub fn finish(&self) {
        if self.state.get() != State::Finished {
            // SAFETY: any register may be live.
            unsafe { self.finish_with_live(self.register_count) };
        }
    }

    /// # Safety
    /// The generator must not have finished, and only its first `live` registers may hold counted references.
    pub unsafe fn finish_with_live(&self, live: u32) {
        self.state.set(State::Finished);
        heap::skip_finalizer(&self.header);
        // SAFETY: the frame was there, and the new state keeps everything away from it.
        unsafe { Frame::finish_with_live(self.frame_pointer(), live) };
        self.handled.exception.set(None);
    }
}

impl Trace for Generator {
    const HOLDS_REFERENCES: bool = true;

    fn trace(&self, visit: &mut Visitor) {
        self.name.trace(visit);
        self.qualname.trace(visit);
        self.origin_or_finalizer.trace(visit);
        self.handled.exception.trace(visit);
        // A running frame's references count as roots: compiled code may have borrowed them out of the registers.
        self.frame().filter(|_| self.state.get() != State::Running).inspect(|&frame| frame.trace(visit));
    }

    fn sever(&mut self) {
        self.origin_or_finalizer.sever();
        self.finish();
    }
}

impl Drop for Generator {
    fn drop(&mut self) {
        self.finish();
    }
}
