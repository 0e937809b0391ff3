//! `SSLError` and its subclasses, made from the library's queue of errors.

use super::constants::*;
use crate::crypto::ErrorCode;
use std::cell::OnceCell;
use taipan_core::exception::OSError;
use taipan_core::prelude::*;

pub const LIBRARY_PEM: i32 = 9;
pub const LIBRARY_SSL: i32 = 20;

/// Something went wrong in TLS or in the cryptography beneath it.
#[class("ssl.SSLError", base = OSError, subclassable)]
pub struct SslError;

/// The peer closed the TLS connection cleanly.
#[class("ssl.SSLZeroReturnError", base = SslError, subclassable)]
struct ZeroReturnError;

/// More must be read from the transport first.
#[class("ssl.SSLWantReadError", base = SslError, subclassable)]
struct WantReadError;

/// More must be written to the transport first.
#[class("ssl.SSLWantWriteError", base = SslError, subclassable)]
struct WantWriteError;

/// The transport failed.
#[class("ssl.SSLSyscallError", base = SslError, subclassable)]
struct SyscallError;

/// The transport ended without the TLS connection being closed.
#[class("ssl.SSLEOFError", base = SslError, subclassable)]
struct EofError;

static VERIFICATION_ERROR: PerInterpreter<OnceCell<Ref<Type>>> = PerInterpreter::new(OnceCell::new);

pub fn add_to(t: &Thread, module: &Module) -> PyResult<()> {
    module.add_class::<SslError>();
    module.add_class::<ZeroReturnError>();
    module.add_class::<WantReadError>();
    module.add_class::<WantWriteError>();
    module.add_class::<SyscallError>();
    module.add_class::<EofError>();
    module.add("SSLCertVerificationError", verification_error(t)?);
    Ok(())
}

fn verification_error(t: &Thread) -> PyResult<&'static Type> {
    if let Some(class) = VERIFICATION_ERROR.get() {
        return Ok(class);
    }
    let (bases, namespace) = ([SslError::static_type(), exception::ValueError::static_type()], Dict::new());
    namespace.set_str(intern!("__doc__"), "The peer's certificate could not be verified.".into());
    let class = Type::create(t, "ssl.SSLCertVerificationError", &bases, &namespace)?;
    Ok(VERIFICATION_ERROR.get_or_init(|| class))
}

#[slot(SslError, str)]
fn to_string(t: &Thread, this: &OSError) -> PyResult {
    match this.strerror.get().filter(Value::is_instance::<Str>) {
        Some(message) => Ok(message),
        None => ops::str(t, &this.base.args.get().into()).map(Value::from),
    }
}

fn library_name(code: ErrorCode) -> Option<&'static str> {
    const FROM_1: &str = "NONE SYS BN RSA DH EVP BUF OBJ PEM DSA X509 METH ASN1 CONF CRYPTO EC";
    const FROM_32: &str = "BIO PKCS7 X509V3 PKCS12 RAND DSO ENGINE OCSP UI COMP ECDSA ECDH OSSL_STORE FIPS CMS TS HMAC \
                           JPAKE CT ASYNC KDF SM2 ESS PROP CRMF PROV CMP OSSL_ENCODER OSSL_DECODER HTTP";
    match code.library() {
        0 => None,
        LIBRARY_SSL => Some("SSL"),
        128 => Some("USER"),
        number @ 32.. => FROM_32.split(' ').nth(number as usize - 32),
        number => FROM_1.split(' ').nth(number as usize - 1),
    }
}

/// The name of the reason's constant. The library makes a reason's text from that name, but for a few.
fn reason_name(code: ErrorCode) -> Option<String> {
    /// Reasons that every library shares have flags from this bit up, and no name here.
    const SHARED: i32 = 1 << 18;
    let irregular = match code.parts() {
        (_, SHARED..) => return None,
        (LIBRARY_SSL, 158) => "AT_LEAST_TLS_1_2_NEEDED_IN_SUITEB_MODE",
        (LIBRARY_SSL, 330) => "NO_GOST_CERTIFICATE_SENT_BY_PEER",
        (LIBRARY_SSL, 358) => "MISSING_SRP_PARAM",
        (LIBRARY_SSL, 361) => "SRP_A_CALC",
        (LIBRARY_SSL, 380) => "ILLEGAL_SUITEB_DIGEST",
        _ => {
            let text = code.reason_text()?.replace("ssl/tls alert", "sslv3 alert").to_ascii_uppercase();
            return Some(text.replace(|character: char| !character.is_ascii_alphanumeric(), "_"));
        }
    };
    Some(irregular.into())
}

/// Why a certificate was refused.
pub struct Refusal {
    pub code: i64,
    pub message: Option<String>,
}

/// Raises the subclass that goes with an `SSL_ERROR_*` status.
#[cold]
pub fn raise_status(t: &Thread, status: i32, code: ErrorCode) -> Raised {
    let (class, message) = match status {
        SSL_ERROR_ZERO_RETURN => (ZeroReturnError::static_type(), "TLS/SSL connection has been closed (EOF)"),
        SSL_ERROR_WANT_READ => (WantReadError::static_type(), "The operation did not complete (read)"),
        SSL_ERROR_WANT_WRITE => (WantWriteError::static_type(), "The operation did not complete (write)"),
        SSL_ERROR_WANT_X509_LOOKUP => (SslError::static_type(), "The operation did not complete (X509 lookup)"),
        SSL_ERROR_WANT_CONNECT => (SslError::static_type(), "The operation did not complete (connect)"),
        SSL_ERROR_EOF => (EofError::static_type(), "EOF occurred in violation of protocol"),
        SSL_ERROR_SYSCALL => return raise_described(t, SyscallError::static_type(), status, code, None, None),
        SSL_ERROR_SSL if code.is_set() => return raise_described(t, SslError::static_type(), status, code, None, None),
        SSL_ERROR_SSL => (SslError::static_type(), "A failure in the SSL library occurred"),
        _ => return raise_status_unknown(t, code),
    };
    raise_described(t, class, status, code, Some(message), None)
}

fn raise_status_unknown(t: &Thread, code: ErrorCode) -> Raised {
    raise_described(t, SslError::static_type(), SSL_ERROR_INVALID_ERROR_CODE, code, Some("Invalid error code"), None)
}

#[cold]
pub fn raise_refusal(t: &Thread, code: ErrorCode, refusal: Refusal) -> Raised {
    match verification_error(t) {
        Ok(class) => raise_described(t, class, SSL_ERROR_SSL, code, None, Some(refusal)),
        Err(raised) => raised,
    }
}

fn raise_described(
    t: &Thread,
    class: &Type,
    number: i32,
    code: ErrorCode,
    message: Option<&str>,
    refusal: Option<Refusal>,
) -> Raised {
    let library = library_name(code);
    let reason = library.and_then(|_| reason_name(code));
    let mut text = match (library, &reason) {
        (Some(library), Some(reason)) => format!("[{library}: {reason}] "),
        (Some(library), None) => format!("[{library}] "),
        (None, _) => String::new(),
    };
    match message {
        Some(message) => text += message,
        None => text += code.reason_text().as_deref().unwrap_or("unknown error"),
    }
    if let Some(Refusal { message: Some(detail), .. }) = &refusal {
        text = format!("{text}: {detail}");
    }
    let build = || {
        let error = exception::instantiate(t, class, &[number.into(), text.into()])?;
        ops::set_attribute(t, &error, intern!("reason"), &reason.into())?;
        ops::set_attribute(t, &error, intern!("library"), &library.into())?;
        if let Some(Refusal { code, message }) = refusal {
            ops::set_attribute(t, &error, intern!("verify_message"), &message.into())?;
            ops::set_attribute(t, &error, intern!("verify_code"), &code.into())?;
        }
        PyResult::Ok(error)
    };
    build().map_or(Raised, |error| exception::raise_instance(t, error))
}

#[cold]
pub fn raise_code(t: &Thread, code: ErrorCode) -> Raised {
    raise_described(t, SslError::static_type(), code.reason(), code, None, None)
}

/// Raises the newest queued error.
pub fn raise_queued(t: &Thread) -> Raised {
    raise_code(t, ErrorCode::take())
}

/// Raises an error that has `reason` and `library`, both `None`.
#[cold]
pub fn raise_message(t: &Thread, message: &str) -> Raised {
    ErrorCode::clear();
    raise_described(t, SslError::static_type(), 0, ErrorCode::default(), Some(message), None)
}

/// Raises an error whose only argument is `message`.
#[cold]
pub fn raise_plain(t: &Thread, message: &str) -> Raised {
    ErrorCode::clear();
    error!(t, class = SslError::static_type(), "{message}")
}

/// For functions that return a positive number on success.
pub fn check(t: &Thread, status: i32) -> PyResult<()> {
    if status > 0 { Ok(()) } else { Err(raise_queued(t)) }
}

/// As `check`, for a function that opens files: the system's complaint comes first.
pub fn check_file(t: &Thread, status: i32) -> PyResult<()> {
    if status > 0 {
        return Ok(());
    }
    let queued: Vec<_> = ErrorCode::drain().collect();
    Err(match queued.iter().find_map(|code| code.errno()) {
        Some(errno) => exception::os_error(t, errno, &[]),
        None => raise_code(t, queued.last().copied().unwrap_or_default()),
    })
}
