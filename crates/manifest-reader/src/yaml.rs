//! YAML as a tree that remembers its places. Scalars stay text, since the key says what each must be.

use std::collections::{HashMap, HashSet};
use std::rc::Rc;

use granit_parser::{Event, Parser, ScalarStyle, StrInput};

use crate::problems::{Problem, Span, Word};

pub const MAX_FILE_SIZE: usize = 1 << 20;
/// One for each value, and one for each byte of text, wherever aliases repeat them.
const MAX_EXPANDED_SIZE: usize = 2 * MAX_FILE_SIZE;
const MAX_DEPTH: usize = 32;

pub struct Node {
    pub at: Span,
    pub content: Content,
}

pub enum Content {
    Null,
    Text(String),
    List(Vec<Rc<Node>>),
    Map(Vec<(Word, Rc<Node>)>),
}

impl Node {
    pub fn word(&self) -> Option<Word> {
        let Content::Text(text) = &self.content else { return None };
        Some(Word { text: text.clone(), at: self.at.clone() })
    }

    pub fn items(&self) -> &[Rc<Self>] {
        if let Content::List(items) = &self.content { items } else { &[] }
    }
}

/// What an alias stands for, and what it adds towards the limits.
#[derive(Clone)]
struct Anchored {
    node: Rc<Node>,
    size: usize,
    height: usize,
}

struct Composer<'a> {
    events: Parser<'a, StrInput<'a>>,
    anchors: HashMap<usize, Anchored>,
    size: usize,
    /// The greatest depth within the node being read.
    deepest: usize,
    problems: &'a mut Vec<Problem>,
}

/// Fails at a problem after which nothing can be read, and adds any others to `problems`.
pub fn parse(text: &str, problems: &mut Vec<Problem>) -> Result<Rc<Node>, Problem> {
    let mut composer =
        Composer { events: Parser::new_from_str(text), anchors: HashMap::new(), size: 0, deepest: 0, problems };
    let root = composer.node(0)?.ok_or_else(|| Problem::new(&(0..0), "the manifest is empty"))?;
    while let Some(another) = composer.node(0)? {
        if !matches!(another.content, Content::Null) {
            return Err(Problem::new(&another.at, "a manifest is one YAML document, but a second starts here"));
        }
    }
    Ok(root)
}

impl Composer<'_> {
    /// `None` at the end of a list, a mapping or the file.
    fn node(&mut self, depth: usize) -> Result<Option<Rc<Node>>, Problem> {
        loop {
            let Some(event) = self.events.next() else { return Ok(None) };
            let (event, span) = event.map_err(|error| {
                let start = error.marker().byte_offset().unwrap_or(0);
                Problem::new(&(start..start), format!("this is not valid YAML: {}", error.info()))
            })?;
            let at = span.byte_range().unwrap_or_default();
            let (size_before, deepest_before) = (self.size, self.deepest);
            let (anchor, content) = match event {
                Event::SequenceEnd { .. } | Event::MappingEnd { .. } => return Ok(None),
                Event::Alias { anchor_id, .. } => {
                    let known = self.anchors.get(&anchor_id).cloned();
                    let known = known.ok_or_else(|| Problem::new(&at, "this alias is inside its own anchor"))?;
                    self.count(&at, known.size, depth + known.height)?;
                    return Ok(Some(known.node));
                }
                Event::Scalar { value, style, anchor_id, .. } => {
                    self.open(&at, value.len(), depth)?;
                    let is_null = matches!(style, ScalarStyle::Plain { .. })
                        && ["", "~", "null", "Null", "NULL"].contains(&&*value);
                    (anchor_id, if is_null { Content::Null } else { Content::Text(value.into()) })
                }
                Event::SequenceStart { anchor_id, .. } => (anchor_id, Content::List(self.children(&at, depth)?)),
                Event::MappingStart { anchor_id, .. } => {
                    let children = self.children(&at, depth)?;
                    (anchor_id, Content::Map(self.pair(&children)))
                }
                _ => continue,
            };
            let node = Rc::new(Node { at, content });
            if anchor != 0 {
                let (size, height) = (self.size - size_before, self.deepest - depth);
                self.anchors.insert(anchor, Anchored { node: node.clone(), size, height });
            }
            self.deepest = self.deepest.max(deepest_before);
            return Ok(Some(node));
        }
    }

    fn open(&mut self, at: &Span, text_size: usize, depth: usize) -> Result<(), Problem> {
        self.deepest = depth;
        self.count(at, 1 + text_size, depth)
    }

    fn count(&mut self, at: &Span, size: usize, depth: usize) -> Result<(), Problem> {
        (self.size, self.deepest) = (self.size + size, self.deepest.max(depth));
        if depth > MAX_DEPTH {
            return Err(Problem::new(at, format!("values are nested more than {MAX_DEPTH} deep")));
        }
        if self.size > MAX_EXPANDED_SIZE {
            return Err(Problem::new(at, format!("aliases expand to more than {} MiB", MAX_EXPANDED_SIZE >> 20)));
        }
        Ok(())
    }

    fn children(&mut self, at: &Span, depth: usize) -> Result<Vec<Rc<Node>>, Problem> {
        self.open(at, 0, depth)?;
        std::iter::from_fn(|| self.node(depth + 1).transpose()).collect()
    }

    /// A mapping's own entries, and then those that `<<` adds.
    fn pair(&mut self, children: &[Rc<Node>]) -> Vec<(Word, Rc<Node>)> {
        let (mut entries, mut merged, mut seen) = (Vec::new(), Vec::new(), HashSet::new());
        for [key, value] in children.as_chunks().0 {
            match key.word() {
                None => self.problems.push(Problem::new(&key.at, "a key must be text")),
                Some(key) if !seen.insert(key.text.clone()) => {
                    self.problems.push(key.problem(format!("{} is given twice", key.quoted())));
                }
                Some(key) if &*key == "<<" && matches!(value.content, Content::List(_)) => merged.extend(value.items()),
                Some(key) if &*key == "<<" => merged.push(value),
                Some(key) => entries.push((key, value.clone())),
            }
        }
        for other in merged {
            match &other.content {
                Content::Map(more) => entries.extend(more.iter().filter(|it| seen.insert(it.0.text.clone())).cloned()),
                _ => self.problems.push(Problem::new(&other.at, "only a mapping can be merged")),
            }
        }
        entries
    }
}
