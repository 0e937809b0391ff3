//! The table that `greenlet.h` describes, which gevent uses.

use crate::class::{self, Greenlet, Phase};
use crate::switching::{self, Message};
use crate::{Error, GreenletExit};
use taipan_capi::prelude::*;
use taipan_capi::{Outcome, unboxed};
use taipan_capi_functions::Capsule;

type Given<'a> = Option<Borrowed<'a>>;

pub fn capsule() -> Ref<Capsule> {
    Capsule::of_table(c"greenlet._C_API", |_| {
        let classes = [Greenlet::static_type(), Error::static_type(), GreenletExit::static_type()];
        let classes = classes.map(|class| Lent::object(class).as_ptr().as_ptr().cast_const().cast());
        let functions = [
            new as *const (),
            current as _,
            throw as _,
            switch as _,
            set_parent as _,
            is_main as _,
            has_started as _,
            is_active as _,
            parent as _,
        ];
        Ok([&classes[..], &functions].concat())
    })
}

fn with_greenlet<R: Outcome>(object: Given, work: impl FnOnce(&Thread, &Greenlet) -> PyResult<R>) -> R::C {
    let t = Thread::current();
    let greenlet = object.as_deref().and_then(Value::downcast);
    greenlet
        .ok_or_else(|| error!(t, TypeError, "bad argument type for built-in operation"))
        .and_then(|it| work(t, it))
        .into_c()
}

extern "C" fn new(run: Given, parent: Given) -> Option<Exposed> {
    let keywords = Dict::new();
    for (name, value) in [(intern!("run"), run), (intern!("parent"), parent)] {
        value.inspect(|value| keywords.set_str(name, value.to_value()));
    }
    ops::call_with_dict(Thread::current(), &Greenlet::static_type().as_value(), &[], Some(&keywords)).into_c()
}

extern "C" fn current() -> Option<Exposed> {
    crate::current(Thread::current()).into_c()
}

extern "C" fn throw(object: Given, kind: Given, value: Given, traceback: Given) -> Option<Exposed> {
    with_greenlet(object, |t, it| class::throw(t, it, kind.as_deref(), value.as_deref(), traceback.as_deref()))
}

extern "C" fn switch(object: Given, positional: Option<&Tuple>, keywords: Given) -> Option<Exposed> {
    let keywords = keywords.and_then(|it| it.to_value().into_ref().ok());
    let message = unboxed(positional.map_or(&[], Tuple::as_slice), |values| Message::of(values, keywords));
    with_greenlet(object, |t, it| switching::switch(t, it, message))
}

extern "C" fn set_parent(object: Given, parent: Given) -> c_int {
    with_greenlet(object, |t, it| class::set_parent(t, it, parent.as_deref()))
}

extern "C" fn is_main(object: Given) -> c_int {
    with_greenlet(object, |_, it| Ok(it.state.is_main))
}

extern "C" fn has_started(object: Given) -> c_int {
    with_greenlet(object, |_, it| Ok(it.state.phase.get() != Phase::Pending))
}

extern "C" fn is_active(object: Given) -> c_int {
    with_greenlet(object, |_, it| Ok(it.is_active()))
}

extern "C" fn parent(object: Given) -> Option<Exposed> {
    with_greenlet(object, |_, it| Ok(it.state.parent.get()))
}
