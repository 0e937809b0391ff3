//! `_csv`: readers and writers of delimited records.

mod dialect;
mod parser;
mod record;
mod syntax;

use dialect::Dialect;
use parser::Parser;
use record::Record;
use std::cell::Cell;
use syntax::Quoting;
use taipan_core::prelude::*;

native_module!(CSV, "_csv", "Reading and writing comma-separated values. Use it through `csv`.");

/// The data or the dialect does not allow a record to be read or written.
#[class("_csv.Error", base = exception::Exception, subclassable)]
struct Error;

static FIELD_LIMIT: PerInterpreter<Cell<isize>> = PerInterpreter::new(|| Cell::new(128 * 1024));

#[module_init(CSV)]
fn init(_t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<Dialect>();
    module.add_class::<Error>();
    module.add("Reader", Reader::static_type());
    module.add("Writer", Writer::static_type());
    module.add("_dialects", dialect::registry());
    Quoting::NAMED.into_iter().for_each(|(name, quoting)| module.add(name, quoting as u8));
    Ok(())
}

#[cold]
fn csv_error(t: &Thread, message: impl std::fmt::Display) -> Raised {
    error!(t, class = Error::static_type(), "{message}")
}

/// The most characters that a reader accepts in a field, before any change to new_limit.
#[function(CSV, "field_size_limit(new_limit=?)")]
fn field_size_limit(t: &Thread, limit: Option<&Value>) -> PyResult<isize> {
    match limit {
        None => Ok(FIELD_LIMIT.get()),
        Some(limit) if limit.is_exactly::<number::Int>() => Ok(FIELD_LIMIT.replace(number::to_isize(t, limit)?)),
        Some(_) => raise!(t, TypeError, "limit must be an integer"),
    }
}

/// An iterator over the records in some lines, each as a list of fields.
#[class("_csv.reader", subclassable)]
struct Reader {
    header: Header,
    dialect: Ref<Dialect>,
    lines: Value,
    lines_read: Cell<usize>,
    /// Changes whenever a record ends, which shows if fetching a line read from this reader too.
    records_read: Cell<usize>,
}

/// A reader of the records in an iterable of lines. Keywords override the dialect's settings.
#[function(CSV, "reader(iterable, /, dialect='excel', **fmtparams)")]
fn reader(t: &Thread, args: Args) -> PyResult<Ref<Reader>> {
    let (lines, dialect) = dialect::split_arguments(t, "reader", args)?;
    let lines = ops::iter(t, lines)?;
    Ok(Reader {
        header: Header::new(),
        dialect: dialect()?,
        lines,
        lines_read: Cell::new(0),
        records_read: Cell::new(0),
    }
    .allocate())
}

#[getter(Reader, "dialect")]
fn reader_dialect(this: &Reader) -> Ref<Dialect> {
    this.dialect.clone()
}

/// The number of lines read so far.
#[getter(Reader, "line_num")]
fn line_number(this: &Reader) -> usize {
    this.lines_read.get()
}

#[slot(Reader, iter)]
fn iter(this: &Value) -> Value {
    this.clone()
}

impl Reader {
    fn next_line(&self, t: &Thread) -> PyResult<Option<Ref<Str>>> {
        let records_read = self.records_read.get();
        let Some(line) = ops::next(t, &self.lines)? else { return Ok(None) };
        let line = line.into_ref().map_err(|line| {
            csv_error(
                t,
                format_args!(
                    "iterator should return strings, not {} (the file should be opened in text mode)",
                    line.type_name()
                ),
            )
        })?;
        if self.records_read.get() != records_read {
            return Err(csv_error(t, "iterator has already advanced the reader"));
        }
        self.lines_read.update(|count| count + 1);
        Ok(Some(line))
    }

    fn explain(&self, t: &Thread, error: parser::Error) -> Raised {
        let syntax = self.dialect.syntax;
        match error {
            parser::Error::Refused => Raised,
            parser::Error::FieldTooLong => {
                csv_error(t, format_args!("field larger than field limit ({})", FIELD_LIMIT.get()))
            }
            parser::Error::TextAfterQuote => {
                let [delimiter, quote] = [syntax.delimiter, syntax.quote.unwrap_or_default()].map(Str::from_code_point);
                csv_error(t, format_args!("'{delimiter}' expected after '{quote}'"))
            }
            parser::Error::TextAfterLineBreak => csv_error(
                t,
                "new-line character seen in unquoted field - do you need to open the file with newline=''?",
            ),
        }
    }
}

#[slot(Reader, next)]
fn next_record(t: &Thread, this: &Reader) -> PyResult<Option<Value>> {
    let (syntax, fields) = (this.dialect.syntax, List::new());
    let mut add_field = |text: Text, quoted: bool| {
        let field = match text.is_empty() {
            true if !quoted && syntax.quoting.has_null() => Ok(Value::none()),
            false if !quoted && syntax.quoting.has_numbers() => number::to_float(t, &text.into()),
            _ => Ok(text.into()),
        };
        field.and_then(|field| fields.try_push(t, field)).map_err(|_| parser::Error::Refused)
    };
    let mut parser = Parser::new(syntax, FIELD_LIMIT.get().max(0) as usize, &mut add_field);
    let mut is_complete = false;
    while !is_complete {
        let fed = match this.next_line(t)? {
            Some(line) => parser.feed(line.as_text()),
            None if !parser.is_inside_field() => return Ok(None),
            None if syntax.strict => return Err(csv_error(t, "unexpected end of data")),
            None => parser.finish_field().map(|()| true),
        };
        is_complete = fed.map_err(|error| this.explain(t, error))?;
    }
    this.records_read.update(|count| count + 1);
    Ok(Some(fields.into()))
}

/// Writes records to a file, one line each.
#[class("_csv.writer", subclassable)]
struct Writer {
    header: Header,
    dialect: Ref<Dialect>,
    write: Value,
}

/// A writer of records to anything that has a write method. Keywords override the dialect's settings.
#[function(CSV, "writer(fileobj, /, dialect='excel', **fmtparams)")]
fn writer(t: &Thread, args: Args) -> PyResult<Ref<Writer>> {
    let (file, dialect) = dialect::split_arguments(t, "writer", args)?;
    let Some(write) = ops::find_attribute(t, file, intern!("write"))?.filter(ops::is_callable) else {
        raise!(t, TypeError, "argument 1 must have a \"write\" method");
    };
    Ok(Writer { header: Header::new(), dialect: dialect()?, write }.allocate())
}

#[getter(Writer, "dialect")]
fn writer_dialect(this: &Writer) -> Ref<Dialect> {
    this.dialect.clone()
}

/// Write an iterable of fields as one record, and return what the file's write method did.
#[method(Writer, "writerow(self, row, /)")]
fn write_row(t: &Thread, this: &Writer, row: &Value) -> PyResult {
    let Some(fields) = t.catch::<exception::TypeError, _>(ops::iter(t, row))? else {
        return Err(csv_error(t, format_args!("iterable expected, not {}", row.type_name())));
    };
    let syntax = this.dialect.syntax;
    let mut record = Record::new(syntax, this.dialect.terminator.as_text());
    while let Some(field) = ops::next(t, &fields)? {
        let quoted = match syntax.quoting {
            Quoting::All => true,
            Quoting::NonNumeric => !number::is_real(&field) && !field.is_instance::<number::Complex>(),
            Quoting::Strings => field.downcast::<Str>().is_some(),
            Quoting::NotNull => !field.is_none(),
            Quoting::Minimal | Quoting::None => false,
        };
        let text =
            (!field.is_none()).then(|| field.into_ref::<Str>().or_else(|field| ops::str(t, &field))).transpose()?;
        record.push(text.as_deref().map(Str::as_text), quoted).map_err(|message| csv_error(t, message))?;
    }
    call!(t, &this.write, record.finish().map_err(|message| csv_error(t, message))?)
}

/// Write each row of an iterable as a record.
#[method(Writer, "writerows(self, rows, /)")]
fn write_rows(t: &Thread, this: &Writer, rows: &Value) -> PyResult<()> {
    ops::for_each(t, rows, |row| write_row(t, this, &row).map(drop))
}
