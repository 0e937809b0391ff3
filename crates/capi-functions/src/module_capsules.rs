//! The tables that `datetime`, `_socket` and `unicodedata` offer to C in capsules.

use crate::capsule::Capsule;
use crate::prelude::*;
use taipan_capi::Outcome;
use taipan_core::import::import_attribute;
use taipan_mod_datetime::{DATETIME, Date, DateTime, Delta, FixedZone, Time, TzInfo, utc};
use taipan_mod_os::SOCKET;
use taipan_mod_text::unicodedata::UNICODEDATA;
use taipan_text::unicode;

/// The address of an object that C may borrow for ever.
fn lasting(object: impl Into<Value>) -> *const () {
    Exposed::new(object.into()).into_boxed().into_word() as *const ()
}

/// Makes an instance of `class` as the built-in class `C` does, without a subclass's own constructor.
fn construct<C: NativeClass>(class: &Type, fields: &[Value], fold: c_int) -> Option<Exposed> {
    let (t, new) = (Thread::current(), C::static_type().slots().new.get().expect("the class has a constructor"));
    Outcome::into_c(match fold {
        0 => new(t, &class.as_value(), Args::new(fields)),
        _ => new(
            t,
            &class.as_value(),
            Args::with_names(&[fields, &[fold.into()]].concat(), Some(&tuple![intern!("fold")])),
        ),
    })
}

extern "C" fn date(year: c_int, month: c_int, day: c_int, class: &Type) -> Option<Exposed> {
    construct::<Date>(class, &[year, month, day].map(Value::small), 0)
}

extern "C" fn folded_date_time(
    year: c_int,
    month: c_int,
    day: c_int,
    hour: c_int,
    minute: c_int,
    second: c_int,
    microsecond: c_int,
    zone: &Header,
    fold: c_int,
    class: &Type,
) -> Option<Exposed> {
    let (day, clock) = ([year, month, day], [hour, minute, second, microsecond]);
    DateTime::from_fields(Thread::current(), class, day, clock, &zone.as_value(), fold).into_c()
}

extern "C" fn date_time(
    year: c_int,
    month: c_int,
    day: c_int,
    hour: c_int,
    minute: c_int,
    second: c_int,
    microsecond: c_int,
    zone: &Header,
    class: &Type,
) -> Option<Exposed> {
    folded_date_time(year, month, day, hour, minute, second, microsecond, zone, 0, class)
}

extern "C" fn folded_time(
    hour: c_int,
    minute: c_int,
    second: c_int,
    microsecond: c_int,
    zone: &Header,
    fold: c_int,
    class: &Type,
) -> Option<Exposed> {
    let fields = [hour.into(), minute.into(), second.into(), microsecond.into(), zone.as_value().to_value()];
    construct::<Time>(class, &fields, fold)
}

extern "C" fn time(
    hour: c_int,
    minute: c_int,
    second: c_int,
    microsecond: c_int,
    zone: &Header,
    class: &Type,
) -> Option<Exposed> {
    folded_time(hour, minute, second, microsecond, zone, 0, class)
}

extern "C" fn delta(
    days: c_int,
    seconds: c_int,
    microseconds: c_int,
    _normalizes: c_int,
    class: &Type,
) -> Option<Exposed> {
    Delta::from_fields(Thread::current(), class, days, seconds, microseconds).into_c()
}

extern "C" fn zone(offset: &Header, name: Option<&Header>) -> Option<Exposed> {
    let arguments: Vec<_> = [offset].into_iter().chain(name).map(|it| it.as_value().to_value()).collect();
    construct::<FixedZone>(FixedZone::static_type(), &arguments, 0)
}

extern "C" fn from_timestamp(class: &Type, arguments: &Tuple, named: Option<&Dict>) -> Option<Exposed> {
    let t = Thread::current();
    let method = ops::get_attribute(t, &class.as_value(), intern!("fromtimestamp"));
    method.and_then(|method| ops::call_with_dict(t, &method, arguments.as_slice(), named)).into_c()
}

extern "C" fn date_from_timestamp(class: &Type, arguments: &Tuple) -> Option<Exposed> {
    from_timestamp(class, arguments, None)
}

/// `PyDateTime_CAPI`.
fn datetime_table(_t: &Thread) -> PyResult<Vec<*const ()>> {
    let classes = [Date::TYPE, DateTime::TYPE, Time::TYPE, Delta::TYPE, TzInfo::TYPE].map(|class| lasting(class.get()));
    let functions = [
        date as *const (),
        date_time as _,
        time as _,
        delta as _,
        zone as _,
        from_timestamp as _,
        date_from_timestamp as _,
        folded_date_time as _,
        folded_time as _,
    ];
    Ok([&classes[..], &[lasting(utc())], &functions].concat())
}

#[module_init(DATETIME)]
fn add_datetime_table(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add("datetime_CAPI", Capsule::of_table(c"datetime.datetime_CAPI", datetime_table));
    Ok(())
}

#[module_init(SOCKET)]
fn add_socket_table(_t: &Thread, module: &Module) -> PyResult<()> {
    let table = |t: &Thread| {
        ["socket", "error", "timeout"].map(|it| import_attribute(t, "_socket", it).map(lasting)).into_iter().collect()
    };
    module.add("CAPI", Capsule::of_table(c"_socket.CAPI", table));
    Ok(())
}

extern "C" fn name_of_character(code: u32, mut out: Room<u8>, room: c_int, _with_aliases: c_int) -> c_int {
    let name = unicode::name(code).map(|name| name + "\0");
    name.and_then(|name| out.first(room as isize).get_mut(..name.len()).map(|out| out.copy_from_slice(name.as_bytes())))
        .is_some()
        .into()
}

extern "C" fn character_of_name(name: Array<u8>, len: c_int, mut out: Out<u32>, _with_sequences: c_int) -> c_int {
    str::from_utf8(name.first(len as isize)).ok().and_then(unicode::lookup).map(|code| out.put(code)).is_some().into()
}

#[module_init(UNICODEDATA)]
fn add_name_table(_t: &Thread, module: &Module) -> PyResult<()> {
    let table = |_: &Thread| Ok(vec![name_of_character as *const (), character_of_name as _]);
    module.add("_ucnhash_CAPI", Capsule::of_table(c"unicodedata._ucnhash_CAPI", table));
    Ok(())
}
