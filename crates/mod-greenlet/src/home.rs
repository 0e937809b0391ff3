//! What the greenlets of one thread share.

use crate::class::Greenlet;
use crate::switching::Message;
use std::cell::{Cell, RefCell};
use std::rc::Rc;
use taipan_core::prelude::*;

#[derive(Default)]
pub struct Home {
    pub thread_id: u64,
    /// These two are empty once the thread has ended.
    pub main: Field<Option<Ref<Greenlet>>>,
    pub current: Field<Option<Ref<Greenlet>>>,
    /// During a switch, the greenlet that it comes from and what it carries.
    pub arrival: Cell<Option<(Ref<Greenlet>, Message)>>,
    pub tracer: Field<Option<Value>>,
    /// Those whose last reference another thread dropped, and that only this one can end.
    pub abandoned: RefCell<Vec<Ref<Greenlet>>>,
}

/// The thread's dict holds this, so it dies with the thread.
#[class("greenlet.lease")]
struct Lease {
    header: Header,
    #[untraced]
    home: Rc<Home>,
}

impl Drop for Lease {
    fn drop(&mut self) {
        let home = &self.home;
        drop((home.current.take(), home.main.take(), home.tracer.take(), home.abandoned.take()));
    }
}

impl Home {
    #[inline]
    pub fn of(t: &Thread) -> Rc<Self> {
        let lease = t.dict.get().and_then(|dict| dict.get_str(intern!("greenlet")));
        lease.and_then(|it| Some(it.downcast_exact::<Lease>()?.home.clone())).unwrap_or_else(|| Self::found(t))
    }

    #[cold]
    fn found(t: &Thread) -> Rc<Self> {
        let home = Rc::new(Self { thread_id: t.id.get(), ..Self::default() });
        let (main, dict) = (Greenlet::main_of(home.clone()), t.dict.get().unwrap_or_else(Dict::new));
        home.current.set(Some(main.clone()));
        home.main.set(Some(main));
        dict.set_str(intern!("greenlet"), Lease { header: Header::new(), home: home.clone() }.allocate().into());
        t.dict.set(Some(dict));
        home
    }

    pub fn has_ended(&self) -> bool {
        !self.current.is_set()
    }

    pub fn current(&self) -> Ref<Greenlet> {
        self.current.get().expect("a thread that runs has not ended")
    }
}
