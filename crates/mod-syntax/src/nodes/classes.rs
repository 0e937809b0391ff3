//! The classes of nodes. Programs may change them, so they are made as class statements would make them.

use super::{Ast, FieldType, base, grammar};
use std::cell::OnceCell;
use std::collections::HashMap;
use taipan_core::prelude::*;
use taipan_core::{BaseObject, Int};

pub const POSITIONS: [&str; 4] = ["lineno", "col_offset", "end_lineno", "end_col_offset"];

#[derive(Clone, Copy, PartialEq)]
pub enum Role {
    /// An abstract base.
    Family,
    Node,
    /// An operator or context, of which parsed trees share one instance.
    Singleton,
}

pub struct Spec {
    pub name: &'static str,
    pub base: &'static str,
    pub role: Role,
    pub is_located: bool,
    pub fields: &'static [(&'static str, FieldType)],
}

pub struct NodeField {
    pub name: &'static Str,
    pub holds: FieldType,
}

pub struct NodeClass {
    pub spec: &'static Spec,
    pub class: Ref<Type>,
    pub fields: Vec<NodeField>,
    pub singleton: Value,
}

pub struct Classes {
    pub root: Ref<Type>,
    pub list: Vec<NodeClass>,
    pub positions: [&'static Str; 4],
    by_address: HashMap<u64, usize>,
}

static CLASSES: Global<OnceCell<Classes>> = Global::new(OnceCell::new());

pub fn all(t: &Thread) -> PyResult<&'static Classes> {
    match CLASSES.get() {
        Some(classes) => Ok(classes),
        None => Classes::build(t).map(|classes| CLASSES.get_or_init(|| classes)),
    }
}

fn constant_name(name: &str) -> &'static Str {
    Str::interned(name).intern_for_ever()
}

impl Spec {
    /// Its fields, with the few distinctions that Python makes and the Rust types do not.
    fn fields(&self) -> impl Iterator<Item = NodeField> {
        self.fields.iter().map(|&(name, holds)| {
            let holds = match name {
                "type_comment" | "kind" | "tag" => FieldType { name: "string", ..holds },
                "level" => FieldType { is_optional: true, ..holds },
                _ => holds,
            };
            NodeField { name: constant_name(name.trim_start_matches("r#")), holds }
        })
    }

    /// Its declaration in the notation of the abstract grammar.
    fn declaration(&self) -> String {
        let field = |NodeField { name, holds }| {
            format!(
                "{}{}{} {name}",
                holds.name,
                if holds.is_optional { "?" } else { "" },
                if holds.is_list { "*" } else { "" }
            )
        };
        match self.role {
            Role::Family => {
                let members: Vec<_> = grammar::specs().iter().filter(|member| member.base == self.name).collect();
                let on_one_line = members[0].role == Role::Singleton;
                let bar = if on_one_line { " | ".to_owned() } else { format!("\n{:1$} | ", "", self.name.len()) };
                format!(
                    "{} = {}",
                    self.name,
                    members.iter().map(|member| member.declaration()).collect::<Vec<_>>().join(&bar)
                )
            }
            _ if self.fields.is_empty() => self.name.to_owned(),
            _ => format!("{}({})", self.name, self.fields().map(field).collect::<Vec<_>>().join(", ")),
        }
    }
}

impl Classes {
    fn build(t: &Thread) -> PyResult<Self> {
        let mut classes = Self {
            root: base::create_root(t)?,
            list: Vec::new(),
            positions: POSITIONS.map(constant_name),
            by_address: HashMap::new(),
        };
        for spec in grammar::specs() {
            let node = classes.create(t, spec)?;
            classes.by_address.insert(node.class.as_value().word(), classes.list.len());
            classes.list.push(node);
        }
        for node in classes.list.iter().filter(|node| node.spec.role != Role::Family) {
            let types = Dict::new();
            node.fields
                .iter()
                .try_for_each(|field| classes.annotation(t, field.holds).map(|it| types.set_str(field.name, it)))?;
            for attribute in [intern!("_field_types"), intern!("__annotations__")] {
                ops::set_attribute(t, &node.class.as_value(), attribute, &types.as_value())?;
            }
        }
        Ok(classes)
    }

    fn create(&self, t: &Thread, spec: &'static Spec) -> PyResult<NodeClass> {
        let fields: Vec<_> = spec.fields().collect();
        let (names, namespace) = (Tuple::from_fn(fields.len(), |at| fields[at].name.into()), Dict::new());
        namespace.set_str(intern!("_fields"), names.to_value());
        namespace.set_str(intern!("__match_args__"), names.into());
        namespace.set_str(intern!("__doc__"), spec.declaration().into());
        let optional = fields.iter().filter(|field| field.holds.is_optional && !field.holds.is_list);
        optional.for_each(|field| namespace.set_str(field.name, Value::none()));
        if spec.base == "AST" {
            let positions = if spec.is_located { &self.positions[..] } else { &[] };
            namespace
                .set_str(intern!("_attributes"), Tuple::from_fn(positions.len(), |at| positions[at].into()).into());
            // Type parameters, like patterns, must say where they end.
            let may_lack_end = !matches!(spec.name, "pattern" | "type_param");
            positions.iter().skip(2).filter(|_| may_lack_end).for_each(|name| namespace.set_str(name, Value::none()));
        }
        let class = Type::create(t, &format!("ast.{}", spec.name), &[self.named(spec.base)], &namespace)?;
        let singleton = (spec.role == Role::Singleton).then(|| Ast::new(&class, None)).into();
        Ok(NodeClass { spec, class, fields, singleton })
    }

    pub fn index_of(&self, name: &str) -> usize {
        self.list.iter().position(|node| node.spec.name == name).expect("the grammar names only its own classes")
    }

    pub fn named(&self, name: &str) -> &Type {
        match name {
            "AST" => &self.root,
            "identifier" | "string" => Str::static_type(),
            "int" => Int::static_type(),
            "constant" => BaseObject::static_type(),
            _ => &self.list[self.index_of(name)].class,
        }
    }

    fn annotation(&self, t: &Thread, holds: FieldType) -> PyResult {
        let class = self.named(holds.name).as_value();
        match holds {
            FieldType { is_list: true, .. } => ops::get_item(t, &List::static_type().as_value(), &class),
            FieldType { is_optional: true, .. } => ops::binary(t, ops::BinaryOp::Or, &class, &Value::none()),
            _ => Ok(class.to_value()),
        }
    }

    /// The member of `family` that `class` is or derives from.
    pub fn member_of(&self, family: &str, class: &Type) -> Option<&NodeClass> {
        let member = |class: &Value| {
            Some(&self.list[*self.by_address.get(&class.word())?]).filter(|node| node.spec.base == family)
        };
        member(&class.as_value()).or_else(|| class.mro().as_slice().iter().find_map(member))
    }
}
