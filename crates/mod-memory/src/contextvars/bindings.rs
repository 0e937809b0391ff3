//! A persistent map from variables to values, so that copying a context costs nothing.
//!
//! It is a digital search tree: every node holds a binding, and successive digits of a variable's serial number choose
//! the path to it. Nodes never change, and an update copies the path that it walks.

use super::variable::Variable;
use taipan_core::prelude::*;

const BRANCHES: u64 = 4;

#[class("_contextvars.binding")]
pub struct Node {
    header: Header,
    pub variable: Ref<Variable>,
    pub value: Value,
    children: [Bindings; BRANCHES as usize],
}

#[derive(Clone, Default, Trace)]
pub struct Bindings(Option<Ref<Node>>);

impl Bindings {
    fn node(variable: &Variable, value: Value, children: [Self; BRANCHES as usize]) -> Self {
        Self(Some(Node { header: Header::new(), variable: variable.to_ref(), value, children }.allocate()))
    }

    pub fn get(&self, variable: &Variable) -> Option<Value> {
        let (mut node, mut path) = (self.0.as_ref()?, variable.serial);
        while node.variable.serial != variable.serial {
            (node, path) = (node.children[(path % BRANCHES) as usize].0.as_ref()?, path / BRANCHES);
        }
        Some(node.value.clone())
    }

    /// The map with `variable` bound to `value`, or unbound if there is none.
    pub fn with(&self, variable: &Variable, value: Option<Value>) -> Self {
        self.update(variable, variable.serial, value)
    }

    fn update(&self, variable: &Variable, path: u64, value: Option<Value>) -> Self {
        let Some(node) = &self.0 else {
            return value.map_or_else(Self::default, |value| Self::node(variable, value, Default::default()));
        };
        let mut children = node.children.clone();
        if node.variable.serial != variable.serial {
            let child = &mut children[(path % BRANCHES) as usize];
            *child = child.update(variable, path / BRANCHES, value);
            return Self::node(&node.variable, node.value.clone(), children);
        }
        value.map_or_else(|| Self::without_root(node), |value| Self::node(variable, value, children))
    }

    /// Any descendant may take a node's place, since its path runs through there.
    fn without_root(node: &Node) -> Self {
        let mut occupied = node.children.iter().enumerate().filter_map(|(at, child)| Some((at, child.0.as_ref()?)));
        let Some((at, heir)) = occupied.next() else { return Self::default() };
        let mut children = node.children.clone();
        children[at] = Self::without_root(heir);
        Self::node(&heir.variable, heir.value.clone(), children)
    }

    pub fn nodes(&self) -> Walk {
        Walk(self.0.iter().cloned().collect())
    }
}

/// Holds the subtrees that are still to be visited.
#[derive(Default, Trace)]
pub struct Walk(Vec<Ref<Node>>);

impl Iterator for Walk {
    type Item = Ref<Node>;

    fn next(&mut self) -> Option<Ref<Node>> {
        let node = self.0.pop()?;
        self.0.extend(node.children.iter().rev().filter_map(|child| child.0.clone()));
        Some(node)
    }
}
