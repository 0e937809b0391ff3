//! Passing a parser's events on to the handlers that a program has set.

use super::parser::{XmlParser, undeletable};
use crate::decode;
use crate::expat::{Attributes, Detail, Event, Listener, Model};
use taipan_core::prelude::*;

impl XmlParser {
    fn handler(&self, event: Event) -> &Field<Option<Value>> {
        &self.handlers[event as usize]
    }

    fn name(&self, t: &Thread, utf8: &[u8]) -> PyResult {
        let Some(intern) = &self.intern else { return decode(t, utf8).map(Value::from) };
        let name = self.names.get(utf8, || decode(t, utf8))?.into();
        intern.set_default(t, &name, &name)
    }

    /// Hands over the text that has been gathered.
    #[inline]
    pub fn flush(&self, t: &Thread) -> PyResult<()> {
        if self.gathered.borrow().is_empty() {
            return Ok(());
        }
        let text = decode(t, &self.gathered.borrow());
        self.gathered.borrow_mut().clear();
        self.deliver(t, text?)
    }

    fn deliver(&self, t: &Thread, text: Ref<Str>) -> PyResult<()> {
        self.handler(Event::CharacterData)
            .get()
            .map_or(Ok(()), |handler| self.call(t, &handler, &[text.into()]).map(drop))
    }

    /// A handler that raises ends the document, and silences all the others.
    #[inline]
    fn call(&self, t: &Thread, handler: &Value, arguments: &[Value]) -> PyResult {
        ops::call(t, handler, Args::new(arguments)).inspect_err(|_| {
            if self.parser.is_parsing() {
                self.parser.abort();
            }
            t.preserving_exception(|| self.handlers.iter().for_each(|handler| handler.set(None)));
        })
    }

    /// The handler of an event, once the text before it has been handed over.
    #[inline]
    fn prepare(&self, t: &Thread, event: Event) -> PyResult<Option<Value>> {
        if self.handler(event).is_set() {
            self.flush(t)?;
        }
        Ok(self.handler(event).get())
    }

    fn attributes(&self, t: &Thread, attributes: Attributes) -> PyResult {
        let count = match self.specified_attributes.get() {
            true => self.parser.specified_attribute_strings() as usize / 2,
            false => attributes.len(),
        };
        if self.ordered_attributes.get() {
            let list = List::new();
            for (name, value) in attributes.take(count) {
                list.push(self.name(t, name)?);
                list.push(decode(t, value)?.into());
            }
            return Ok(list.into());
        }
        let dict = Dict::with_capacity(count);
        attributes
            .take(count)
            .try_for_each(|(name, value)| dict.set(t, self.name(t, name)?, decode(t, value)?.into()))?;
        Ok(dict.into())
    }

    fn detail(&self, t: &Thread, detail: &Detail) -> PyResult {
        match *detail {
            Detail::Name(None) | Detail::Text(None) => Ok(Value::none()),
            Detail::Name(Some(name)) => self.name(t, name),
            Detail::Text(Some(text)) => decode(t, text).map(Value::from),
            Detail::Number(number) => Ok(number.into()),
            Detail::Model(model) => describe(t, model),
        }
    }
}

fn describe(t: &Thread, model: &Model) -> PyResult {
    t.check_stack(" in conv_content_model")?;
    let children = model.children().iter().map(|child| describe(t, child)).collect::<PyResult<_>>()?;
    let name = model.name().map(|name| decode(t, name)).transpose()?;
    Ok(tuple![model.kind, model.quantifier, name, Tuple::from_vec(children)].into())
}

impl Listener for XmlParser {
    fn start_element(&self, t: &Thread, name: &[u8], attributes: Attributes) -> PyResult<()> {
        let Some(handler) = self.prepare(t, Event::StartElement)? else { return Ok(()) };
        let attributes = self.attributes(t, attributes)?;
        self.call(t, &handler, &[self.name(t, name)?, attributes]).map(drop)
    }

    fn end_element(&self, t: &Thread, name: &[u8]) -> PyResult<()> {
        let Some(handler) = self.prepare(t, Event::EndElement)? else { return Ok(()) };
        self.call(t, &handler, &[self.name(t, name)?]).map(drop)
    }

    fn text(&self, t: &Thread, text: &[u8]) -> PyResult<()> {
        if self.gathered.borrow().len() + text.len() > self.buffer_size.get() {
            self.flush(t)?;
        }
        if !self.buffer_text.get() || text.len() > self.buffer_size.get() {
            return self.deliver(t, decode(t, text)?);
        }
        if self.handler(Event::CharacterData).is_set() {
            self.gathered.borrow_mut().extend_from_slice(text);
        }
        Ok(())
    }

    fn event(&self, t: &Thread, event: Event, details: &[Detail]) -> PyResult<i32> {
        let Some(handler) = self.prepare(t, event)? else { return Ok(0) };
        let arguments = details.iter().map(|detail| self.detail(t, detail)).collect::<PyResult<Vec<_>>>()?;
        let answer = self.call(t, &handler, &arguments)?;
        let is_question = matches!(event, Event::NotStandalone | Event::ExternalEntityRef);
        Ok((is_question && number::to_i64(t, &answer)? != 0).into())
    }
}

fn set_handler(t: &Thread, this: &XmlParser, event: Event, handler: Option<&Value>) -> PyResult<()> {
    let handler = undeletable(t, handler)?.unless_none();
    if event == Event::CharacterData {
        this.flush(t)?;
    }
    this.parser.subscribe(event, handler.is_some());
    this.handler(event).set(handler.cloned());
    Ok(())
}

macro_rules! handler_attributes {
    ($($event:ident $name:tt)*) => {$(
        const _: () = {
            #[getter(XmlParser, $name)]
            fn get(this: &XmlParser) -> Value {
                this.handler(Event::$event).get().into()
            }

            #[setter(XmlParser, $name)]
            fn set(t: &Thread, this: &XmlParser, handler: Option<&Value>) -> PyResult<()> {
                set_handler(t, this, Event::$event, handler)
            }
        };
    )*};
}

handler_attributes! {
    StartElement "StartElementHandler"
    EndElement "EndElementHandler"
    CharacterData "CharacterDataHandler"
    ProcessingInstruction "ProcessingInstructionHandler"
    Comment "CommentHandler"
    StartCdataSection "StartCdataSectionHandler"
    EndCdataSection "EndCdataSectionHandler"
    StartNamespaceDecl "StartNamespaceDeclHandler"
    EndNamespaceDecl "EndNamespaceDeclHandler"
    Default "DefaultHandler"
    DefaultExpand "DefaultHandlerExpand"
    XmlDecl "XmlDeclHandler"
    StartDoctypeDecl "StartDoctypeDeclHandler"
    EndDoctypeDecl "EndDoctypeDeclHandler"
    ElementDecl "ElementDeclHandler"
    AttlistDecl "AttlistDeclHandler"
    EntityDecl "EntityDeclHandler"
    UnparsedEntityDecl "UnparsedEntityDeclHandler"
    NotationDecl "NotationDeclHandler"
    SkippedEntity "SkippedEntityHandler"
    NotStandalone "NotStandaloneHandler"
    ExternalEntityRef "ExternalEntityRefHandler"
}
