//! The class `XMLParser`, which feeds a target. A plain `TreeBuilder` is fed directly, without calls.

use super::builder::TreeBuilder;
use super::{ParseError, plain};
use crate::expat::{self, Attributes, Detail, Event, Failure, Listener};
use crate::{Names, decode, optional_c_string, raise_at};
use std::cell::Cell;
use taipan_core::prelude::*;

const READ_SIZE: usize = 64 * 1024;
/// The short cut gives up at a token that is longer than this, since it cannot tell one from a fault.
const LONGEST_TOKEN: usize = 4 * READ_SIZE;
/// Expat's code for the error.
const UNDEFINED_ENTITY: i32 = 11;

/// Parses XML, and calls the methods of a target, which is a TreeBuilder by default.
#[class("xml.etree.ElementTree.XMLParser", subclassable)]
pub struct XmlParser {
    header: Header,
    /// Apart, so that a handler that calls `__init__` again cannot free the parser that is running.
    job: Field<Option<Ref<Job>>>,
}

/// The state of an XMLParser that has been initialised.
#[class("_elementtree._job")]
struct Job {
    header: Header,
    parser: expat::Parser,
    names: Names,
    entities: Ref<Dict>,
    target: Value,
    /// The target's methods. A plain builder needs none.
    methods: [Option<Value>; Step::COUNT],
    /// Whether the parser's own class has a `doctype` method, which is worth a warning.
    has_stray_doctype: bool,
    /// What a pull parser's events are appended with, and its names for those that it wants.
    report: Field<Option<Value>>,
    reported: [Field<Option<Value>>; Step::COUNT],
    /// Nothing has been fed, and no encoding was named.
    may_take_short_cut: Cell<bool>,
    /// What the short cut has read, and whether the document was then closed. Expat is given it if more is fed.
    unseen: Field<Option<(Value, bool)>>,
}

/// Hears nothing of what has been built already.
struct Deaf;

impl Listener for Deaf {
    fn start_element(&self, _: &Thread, _: &[u8], _: Attributes) -> PyResult<()> {
        Ok(())
    }

    fn end_element(&self, _: &Thread, _: &[u8]) -> PyResult<()> {
        Ok(())
    }

    fn text(&self, _: &Thread, _: &[u8]) -> PyResult<()> {
        Ok(())
    }

    fn event(&self, _: &Thread, _: Event, _: &[Detail]) -> PyResult<i32> {
        Ok(0)
    }
}

/// The bytes that Expat would be given for a piece of input, if that cannot change.
fn immutable_utf8(t: &Thread, piece: &Value) -> Option<Ref<Bytes>> {
    match piece.downcast_exact::<Str>() {
        Some(text) => text.encode(t, "utf-8", "strict").map_err(|_| t.clear_exception()).ok(),
        None => piece.downcast_exact().map(Bytes::to_ref),
    }
}

/// What a target is told of.
#[derive(Clone, Copy)]
enum Step {
    StartNamespace,
    EndNamespace,
    Start,
    Data,
    End,
    Comment,
    Instruction,
    Close,
    Doctype,
}

impl Step {
    const COUNT: usize = 9;

    fn method_names() -> [&'static Str; Self::COUNT] {
        [
            intern!("start_ns"),
            intern!("end_ns"),
            intern!("start"),
            intern!("data"),
            intern!("end"),
            intern!("comment"),
            intern!("pi"),
            intern!("close"),
            intern!("doctype"),
        ]
    }

    fn of_event(name: &[u8]) -> Option<Self> {
        Some(match name {
            b"start-ns" => Self::StartNamespace,
            b"end-ns" => Self::EndNamespace,
            b"start" => Self::Start,
            b"end" => Self::End,
            b"comment" => Self::Comment,
            b"pi" => Self::Instruction,
            _ => return None,
        })
    }
}

impl Job {
    #[inline]
    fn builder(&self) -> Option<&TreeBuilder> {
        self.target.downcast_exact()
    }

    /// Expat gives `namespace}name`.
    #[inline]
    fn name(&self, t: &Thread, utf8: &[u8]) -> PyResult<Ref<Str>> {
        self.names.get(utf8, || if utf8.contains(&b'}') { decode(t, &[b"{", utf8].concat()) } else { decode(t, utf8) })
    }

    /// `None` if the target lacks the method.
    fn tell(&self, t: &Thread, step: Step, arguments: &[Value]) -> PyResult<Option<Value>> {
        self.methods[step as usize].as_ref().map(|method| ops::call(t, method, Args::new(arguments))).transpose()
    }

    #[inline]
    fn report(&self, t: &Thread, step: Step, subject: Value) -> PyResult<()> {
        let Some(event) = self.reported[step as usize].get() else { return Ok(()) };
        self.report.get().map_or(Ok(()), |append| call!(t, &append, (event, subject)).map(drop))
    }

    fn error(&self, t: &Thread, code: i32, reason: &str) -> Raised {
        let attributes = [("code", code.into()), ("position", (self.parser.line(), self.parser.column()).into())];
        raise_at(t, ParseError::static_type(), &self.parser, reason, &attributes)
    }

    fn check(&self, t: &Thread, outcome: Result<(), Failure>) -> PyResult<()> {
        outcome.map_err(|failure| match failure {
            Failure::Raised(raised) => raised,
            Failure::Rejected => self.error(t, self.parser.error_code(), self.parser.error_text()),
        })
    }

    /// The builder, if this is the one chance to give it a whole tree.
    fn builder_for_short_cut(&self) -> Option<&TreeBuilder> {
        self.builder().filter(|it| self.may_take_short_cut.take() && !self.report.is_set() && it.is_plain_and_unused())
    }

    /// Must come before any other use of Expat.
    fn catch_up(&self, t: &Thread) -> PyResult<()> {
        self.may_take_short_cut.set(false);
        let Some((document, is_closed)) = self.unseen.take() else { return Ok(()) };
        self.without_deferring(t, || self.parser.parse_value(t, &Deaf, &document, is_closed))
    }

    fn without_deferring(&self, t: &Thread, parse: impl FnOnce() -> Result<(), Failure>) -> PyResult<()> {
        let was_deferring = self.parser.defers_reparsing();
        self.parser.defer_reparsing(false);
        let outcome = parse();
        self.parser.defer_reparsing(was_deferring);
        self.check(t, outcome)
    }

    fn feed(&self, t: &Thread, data: &Value) -> PyResult<()> {
        if let Some(builder) = self.builder_for_short_cut()
            && let Some(utf8) = immutable_utf8(t, data)
            && let mut reader = plain::Reader::default()
            && reader.read(t, utf8.as_slice()) == 0
            && let Some(root) = reader.finish()
        {
            builder.adopt(root.into());
            self.unseen.set(Some((data.clone(), false)));
            return Ok(());
        }
        self.catch_up(t)?;
        self.check(t, self.parser.parse_value(t, self, data, false))
    }

    fn finish(&self, t: &Thread) -> PyResult<()> {
        if let Some((document, false)) = self.unseen.get() {
            self.unseen.set(Some((document, true)));
            return Ok(());
        }
        self.catch_up(t)?;
        self.check(t, self.parser.parse(t, self, b"", true))
    }

    /// Tries the short cut on a file, and otherwise feeds Expat what that has read. Says whether the file has ended.
    fn begin_file(&self, t: &Thread, read: &Value) -> PyResult<bool> {
        let Some(builder) = self.builder_for_short_cut() else { return Ok(false) };
        let (mut reader, mut pieces, mut unread) = (plain::Reader::default(), Vec::new(), Vec::new());
        let has_ended = loop {
            let piece = call!(t, read, READ_SIZE)?;
            if !ops::truth(t, &piece)? {
                break true;
            }
            let utf8 = immutable_utf8(t, &piece);
            pieces.push(piece);
            let Some(utf8) = utf8 else { break false };
            unread.extend_from_slice(utf8.as_slice());
            unread.drain(..unread.len() - reader.read(t, &unread));
            // A short piece may mean that the next is slow to come, and an error should not wait for it.
            if unread.len() > if utf8.len() < READ_SIZE { 0 } else { LONGEST_TOKEN } {
                break false;
            }
            t.check_signals()?;
        };
        if let Some(root) = reader.finish().filter(|_| has_ended && unread.is_empty()) {
            builder.adopt(root.into());
            // Any document will do for Expat to say that it has finished.
            self.unseen.set(Some(("<a/>".into(), false)));
            return Ok(true);
        }
        pieces.into_iter().try_for_each(|piece| self.feed(t, &piece)).map(|()| has_ended)
    }

    /// Expands a reference to an entity that the document does not define.
    fn expand(&self, t: &Thread, name: &[u8]) -> PyResult<()> {
        let name = decode(t, name)?;
        match (self.entities.get(t, &name.as_value())?, self.builder()) {
            (Some(text), Some(builder)) => builder.add_text(t, text),
            (Some(text), None) => self.tell(t, Step::Data, &[text]).map(drop),
            (None, _) => Err(self.error(t, UNDEFINED_ENTITY, &format!("undefined entity &{name};"))),
        }
    }

    fn doctype(&self, t: &Thread, parts: [Option<&[u8]>; 3]) -> PyResult<()> {
        const WARNING: &str =
            "The doctype() method of XMLParser is ignored.  Define doctype() method on the TreeBuilder target.";
        let parts = parts.iter().map(|part| part.map(|part| decode(t, part)).transpose().map(Value::from));
        if self.tell(t, Step::Doctype, &parts.collect::<PyResult<Vec<_>>>()?)?.is_none() && self.has_stray_doctype {
            exception::warn(t, exception::RuntimeWarning::static_type(), WARNING, 1)?;
        }
        Ok(())
    }
}

impl Listener for Job {
    fn start_element(&self, t: &Thread, name: &[u8], attributes: Attributes) -> PyResult<()> {
        let (tag, count) = (self.name(t, name)?.into(), attributes.len());
        let dict = (count != 0).then(|| Dict::with_capacity(count));
        if let Some(dict) = &dict {
            for (name, value) in attributes {
                dict.set_str(&*self.name(t, name)?, decode(t, value)?.into());
            }
        }
        let node = match self.builder() {
            Some(builder) => builder.start(t, tag, dict)?,
            None => self.tell(t, Step::Start, &[tag, dict.unwrap_or_else(Dict::new).into()])?.into(),
        };
        self.report(t, Step::Start, node)
    }

    fn end_element(&self, t: &Thread, name: &[u8]) -> PyResult<()> {
        let node = match self.builder() {
            Some(builder) => builder.end(t)?,
            None => self.tell(t, Step::End, &[self.name(t, name)?.into()])?.into(),
        };
        self.report(t, Step::End, node)
    }

    fn text(&self, t: &Thread, text: &[u8]) -> PyResult<()> {
        match self.builder() {
            Some(builder) => builder.add_utf8(text),
            None => drop(self.tell(t, Step::Data, &[decode(t, text)?.into()])?),
        }
        Ok(())
    }

    fn event(&self, t: &Thread, event: Event, details: &[Detail]) -> PyResult<i32> {
        let string = |utf8: &Option<&[u8]>| decode(t, utf8.unwrap_or_default()).map(Value::from);
        let (step, subject) = match (event, details) {
            (Event::StartNamespaceDecl, [Detail::Name(prefix), Detail::Name(uri)]) => {
                let pair = [string(prefix)?, string(uri)?];
                let answer = self.tell(t, Step::StartNamespace, &pair)?;
                (Step::StartNamespace, answer.unwrap_or_else(|| Tuple::from_array(pair).into()))
            }
            (Event::EndNamespaceDecl, [Detail::Name(prefix)]) => {
                (Step::EndNamespace, self.tell(t, Step::EndNamespace, &[string(prefix)?])?.into())
            }
            (Event::Comment, [Detail::Text(text)]) => match self.builder() {
                Some(builder) => (Step::Comment, builder.comment(t, string(text)?)?),
                None => (Step::Comment, self.tell(t, Step::Comment, &[string(text)?])?.into()),
            },
            (Event::ProcessingInstruction, [Detail::Name(target), Detail::Text(text)]) => {
                let parts = [string(target)?, string(text)?];
                match self.builder() {
                    Some(builder) => (Step::Instruction, builder.instruction(t, parts)?),
                    None => (Step::Instruction, self.tell(t, Step::Instruction, &parts)?.into()),
                }
            }
            (Event::StartDoctypeDecl, &[Detail::Name(root), Detail::Name(system), Detail::Name(public), _]) => {
                return self.doctype(t, [root, public, system]).map(|()| 0);
            }
            (Event::DefaultExpand, [Detail::Text(Some([b'&', name @ .., b';']))]) => {
                return self.expand(t, name).map(|()| 0);
            }
            _ => return Ok(0),
        };
        self.report(t, step, subject).map(|()| 0)
    }
}

impl XmlParser {
    fn job(&self, t: &Thread) -> PyResult<Ref<Job>> {
        self.job.get().ok_or_else(|| error!(t, ValueError, "XMLParser.__init__() wasn't called"))
    }
}

#[slot(XmlParser, new)]
fn new(class: &Type, _args: Args) -> Ref<XmlParser> {
    XmlParser { header: Header::new(), job: Field::empty() }.allocate_as(class)
}

#[slot(XmlParser, init, "XMLParser(*, target=None, encoding=None)")]
fn init(t: &Thread, this: &XmlParser, target: Option<Value>, encoding: Option<&Value>) -> PyResult<()> {
    use Event::*;
    let encoding = optional_c_string(t, "XMLParser() argument 'encoding'", encoding)?;
    let parser = expat::Parser::new(t, encoding.as_deref(), Some(c"}"))?;
    let structure = [StartElement, EndElement, CharacterData, StartNamespaceDecl, EndNamespaceDecl];
    for event in structure.into_iter().chain([Comment, ProcessingInstruction, StartDoctypeDecl, DefaultExpand]) {
        parser.subscribe(event, true);
    }
    let target = target.unwrap_or_else(|| TreeBuilder::new().into());
    let mut methods = [const { None }; Step::COUNT];
    if !target.is_exactly::<TreeBuilder>() {
        for (method, name) in methods.iter_mut().zip(Step::method_names()) {
            *method = ops::find_attribute(t, &target, name)?;
        }
    }
    let has_stray_doctype = this.class().lookup(intern!("doctype")).is_some();
    let (header, names, report, reported, unseen) = <_>::default();
    let job = Job {
        header,
        parser,
        names,
        entities: Dict::new(),
        target,
        methods,
        has_stray_doctype,
        report,
        reported,
        may_take_short_cut: Cell::new(encoding.is_none()),
        unseen,
    };
    this.job.set(Some(job.allocate()));
    Ok(())
}

/// Parse the next part of the document.
#[method(XmlParser, "feed(self, data, /)")]
fn feed(t: &Thread, this: &XmlParser, data: &Value) -> PyResult<()> {
    this.job(t)?.feed(t, data)
}

/// Parse whatever input Expat has put off.
#[method(XmlParser, "flush(self, /)")]
fn flush(t: &Thread, this: &XmlParser) -> PyResult<()> {
    let job = this.job(t)?;
    job.catch_up(t)?;
    job.without_deferring(t, || job.parser.parse(t, &*job, b"", false))
}

/// End the document, and give what the target's `close` does.
#[method(XmlParser, "close(self, /)")]
fn close(t: &Thread, this: &XmlParser) -> PyResult {
    let job = this.job(t)?;
    job.finish(t)?;
    job.builder().map_or_else(|| job.tell(t, Step::Close, &[]).map(Value::from), |builder| Ok(builder.root()))
}

/// Parse all of a file, and give the root if the target is a TreeBuilder.
#[method(XmlParser, "_parse_whole(self, file, /)")]
fn parse_whole(t: &Thread, this: &XmlParser, file: &Value) -> PyResult {
    let (job, read) = (this.job(t)?, ops::get_attribute(t, file, intern!("read"))?);
    if !job.begin_file(t, &read)? {
        while let piece = call!(t, &read, job.parser.appetite(READ_SIZE))?
            && ops::truth(t, &piece)?
        {
            job.feed(t, &piece)?;
        }
    }
    job.finish(t).map(|()| job.builder().map(TreeBuilder::root).into())
}

/// Have a pair of a name and a subject appended to a queue for each event of the named kinds.
#[method(XmlParser, "_setevents(self, events_queue, events_to_report=None, /)")]
fn set_events(t: &Thread, this: &XmlParser, queue: &Value, events: Option<&Value>) -> PyResult<()> {
    let job = this.job(t)?;
    job.report.set(Some(ops::get_attribute(t, queue, intern!("append"))?));
    job.reported.iter().for_each(|event| event.set(None));
    for event in events.map_or_else(|| Ok(vec![intern!("end").into()]), |events| ops::collect(t, events))? {
        let name = match (event.downcast::<Str>(), event.downcast::<Bytes>()) {
            (Some(name), _) => name.to_str(t)?.as_bytes(),
            (_, Some(name)) => name.as_slice(),
            _ => raise!(t, ValueError, "invalid events sequence"),
        };
        let Some(step) = Step::of_event(name) else {
            raise!(t, ValueError, "unknown event '{}'", String::from_utf8_lossy(name));
        };
        job.reported[step as usize].set(Some(event));
    }
    Ok(())
}

/// The text of the entities that documents may use without defining them.
#[getter(XmlParser, "entity")]
fn entities(this: &XmlParser) -> Value {
    this.job.get().map(|job| job.entities.clone()).into()
}

/// What is told of the document.
#[getter(XmlParser, "target")]
fn target(this: &XmlParser) -> Value {
    this.job.get().map(|job| job.target.clone()).into()
}

/// The name and version of the underlying parser.
#[getter(XmlParser, "version")]
fn version(_this: &XmlParser) -> String {
    format!("Expat {}", expat::version_text())
}
