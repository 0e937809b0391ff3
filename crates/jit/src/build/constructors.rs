//! Calling a class that Python code has defined, through its metaclass's `__call__`, its `__new__` or its `__init__`.

use taipan_core::prelude::*;
use taipan_core::types::{SlotId, flags};
use taipan_core::watch::Subject;
use taipan_core::{BaseObject, Function};
use taipan_ir::{Cond, IntOp, Operands};
use taipan_layout::tag;

use super::calls::{Arguments, Target};
use super::inlining::Purpose;
use super::plans::Plan;
use super::values::CLASS;
use super::view::{Case, is};
use super::{Builder, V};
use crate::profile::{Detail, is_method_of_object};
use crate::reason::Reason;

/// More arguments than this may not fit a tuple that compiled code can do without.
const MOST_FIELDS: usize = 16;

/// The class whose native `__new__` any that are written in Python must come to in the end.
fn maker(class: &Type) -> Option<&Type> {
    class.lineage().find(|class| !class.dispatches(SlotId::new))
}

/// Whether `object.__new__` would simply allocate an instance.
fn is_made_by_object(class: &Type) -> bool {
    !class.has_flag(flags::IS_ABSTRACT | flags::FOREIGN)
        && maker(class).is_some_and(|maker| maker.slots().agree(BaseObject::static_type().slots(), SlotId::new))
}

/// Whether `tuple.__new__` makes the instances, and they have nothing that a tuple lacks.
fn is_bare_tuple(class: &Type) -> bool {
    class.has_flag(flags::HEAP_TYPE)
        && !class.has_flag(flags::FOREIGN)
        && class.has_flag(flags::HAVE_GC)
        && maker(class).is_some_and(is::<Tuple>)
        && class.dict_offset().is_none()
        && class.attributes_offset().is_none()
        && class.root_shape().is_none()
        && class.slot_offsets().next().is_none()
        && class.slots().finalize.get().is_none()
}

impl Builder<'_> {
    /// The path goes on unless calling the class comes down to calling Python functions.
    pub(super) fn construct(&mut self, class: &Type, arguments: &Arguments) {
        self.depend_on(Subject::class(class.class(), None));
        if !class.has_type_call() {
            let callee = self.constant(&class.as_value());
            self.call_instance(callee, class.class(), arguments);
        } else if class.has_object_new() {
            self.allocate_and_initialize(class, arguments);
        } else if class.dispatches(SlotId::new) {
            self.inline_new(class, arguments);
        }
    }

    fn allocate_and_initialize(&mut self, class: &Type, arguments: &Arguments) {
        if class.has_object_init() && arguments.values.is_empty() {
            return self.new_instance(class).into_iter().for_each(|instance| self.finish(Some(instance)));
        }
        if let Some(target) = self.initializer(class)
            && let Some(instance) = self.new_instance(class)
        {
            self.call_target(&target, &arguments.with_first(instance), Some(instance));
        }
    }

    fn initializer(&mut self, class: &Type) -> Option<Target> {
        self.python_method(class, intern!("__init__")).and_then(|init| self.target(&init))
    }

    /// The `__init__` that follows must be inlined too, if there is one.
    fn inline_new(&mut self, class: &Type, arguments: &Arguments) -> Option<()> {
        self.class_attribute(class, intern!("__init__")).filter(|_| arguments.values.len() <= MOST_FIELDS)?;
        if !class.has_object_init() {
            self.initializer(class).filter(|init| self.should_inline(init, &[]))?;
        }
        let case = Case { class: class.class().to_ref(), detail: Detail::of(&class.as_value()) };
        let Plan::Constant(new) = self.plan_load(&case, intern!("__new__"), false)?.plan else { return None };
        let target = self.target(new.downcast_exact::<Function>()?).filter(|target| self.should_inline(target, &[]))?;
        self.depend_on(Subject::class(class, None));
        let class = self.constant(&class.as_value());
        let parameters = self.bind(&target, &arguments.with_first(class))?;
        let names = self.constant(&arguments.names.clone().into());
        let for_init = self.new_tuple(&[names].iter().chain(&arguments.values).copied().collect::<Operands>());
        self.inline(&target, &parameters, [Some(class), Some(for_init)], Some(Purpose::New));
        Some(())
    }

    /// Returns from `__new__`, given what `inline_new` left with it.
    pub(super) fn return_from_new(&mut self, result: V, [class, for_init]: [V; 2]) {
        self.guard_made_by(result, class);
        let class = self.known(class).and_then(|class| class.into_ref::<Type>().ok()).expect("it is a constant");
        if class.has_object_init() {
            return self.return_with(result, |this| this.deliver(result));
        }
        let Some((init, parameters)) = self.bind_initializer(&class, result, for_init) else {
            return self.leave(Reason::Unsupported);
        };
        self.return_with(result, |this| this.inline(&init, &parameters, [Some(result), None], None));
    }

    fn bind_initializer(&mut self, class: &Type, instance: V, for_init: V) -> Option<(Target, Operands)> {
        let (init, items) = (self.initializer(class)?, self.tuple_items(for_init)?);
        let arguments =
            Arguments { names: self.known(items[0])?.into_ref().ok(), ..Arguments::positional(&items[1..]) };
        self.bind(&init, &arguments.with_first(instance)).map(|parameters| (init, parameters))
    }

    /// Guards that what `__new__` returns is of exactly the class.
    fn guard_made_by(&mut self, result: V, class: V) {
        let actual = match self.class_of(result) {
            Some(known) => self.constant(&known.as_value()),
            None => {
                let low_bits = self.int_op_with(IntOp::And, result, tag::MASK as i64);
                self.guard_that(Cond::Eq, low_bits, 0, Reason::Unsupported);
                self.load(CLASS, &[result])
            }
        };
        let is_exact = if actual == class { self.ir.bool(true) } else { self.compare(Cond::Eq, actual, class) };
        self.guard(is_exact, Reason::Unsupported);
    }

    /// The path goes on unless this is `object.__new__(class)` or `tuple.__new__(class, items)`, for a plain class.
    pub(super) fn call_native_new(&mut self, callee: &Value, arguments: &Arguments) {
        let is_of_tuple = || Tuple::static_type().lookup(intern!("__new__")).is_some_and(|new| new.is(callee));
        match arguments.values[..] {
            _ if arguments.names.is_some() => {}
            [class] if is_method_of_object(callee, intern!("__new__")) => {
                self.new_of_object(class, arguments.profiled_from as usize)
            }
            [class, items] if is_of_tuple() => self.new_of_tuple(class, items),
            _ => {}
        }
    }

    fn new_of_object(&mut self, value: V, position: usize) {
        let classes = self.view(position, value).few_class_objects();
        let is_plain = |class: &Ref<Type>| is_made_by_object(class) && Self::can_allocate(class);
        if let Some(classes) = classes.filter(|classes| classes.iter().all(is_plain)) {
            self.identity_cases(value, &classes, |this, position| {
                let instance = this.new_instance(&classes[position]).expect("it can be allocated");
                this.deliver(instance);
            });
        }
    }

    fn new_of_tuple(&mut self, class: V, items: V) {
        let class =
            self.known(class).and_then(|class| class.into_ref::<Type>().ok()).filter(|class| is_bare_tuple(class));
        if let Some((class, items)) = class.zip(self.tuple_items(items).filter(|items| items.len() <= MOST_FIELDS)) {
            self.depend_on(Subject::class(&class, None));
            let instance = self.allocate_tuple(&class, &items);
            self.deliver(instance);
        }
    }
}
