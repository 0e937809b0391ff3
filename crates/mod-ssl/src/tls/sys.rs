//! The functions and constants of OpenSSL 3 that TLS needs. Those of libcrypto are found through libssl.

use crate::crypto::opaque;
use std::ffi::{c_char, c_void};

opaque!(Ctx Ssl Method Session Cipher Bio BioMethod Stack Store StoreObject Lookup Param X509 Name NameEntry);
opaque!(Asn1String Asn1Object Dh Compression Verification);

#[repr(C)]
pub struct GeneralName {
    pub kind: i32,
    pub value: *mut c_void,
}

#[repr(C)]
pub struct AccessDescription {
    pub method: *mut Asn1Object,
    pub location: *mut GeneralName,
}

/// The first field of a `DIST_POINT`.
#[repr(C)]
pub struct DistributionPoint {
    pub name: *mut DistributionPointName,
}

#[repr(C)]
pub struct DistributionPointName {
    pub is_relative: i32,
    pub names: *mut Stack,
}

pub const VERIFY_PEER: i32 = 1;
pub const VERIFY_FAIL_IF_NO_PEER_CERT: i32 = 2;
pub const VERIFY_POST_HANDSHAKE: i32 = 8;
pub const RECEIVED_SHUTDOWN: i32 = 2;
pub const FILETYPE_PEM: i32 = 1;
pub const NID_SERVER_AUTH: i32 = 129;
pub const NID_CLIENT_AUTH: i32 = 130;

pub const MODE_ACCEPT_MOVING_WRITE_BUFFER: i64 = 2;
pub const MODE_AUTO_RETRY: i64 = 4;
pub const MODE_RELEASE_BUFFERS: i64 = 0x10;

pub const CTRL_SET_TMP_DH: i32 = 3;
pub const CTRL_SESS_NUMBER: i32 = 20;
pub const CTRL_MODE: i32 = 33;
pub const CTRL_SET_TLSEXT_SERVERNAME_CB: i32 = 53;
pub const CTRL_SET_TLSEXT_HOSTNAME: i32 = 55;
pub const CTRL_SET_GROUPS: i32 = 91;
pub const CTRL_SET_MIN_PROTO_VERSION: i32 = 123;
pub const CTRL_SET_MAX_PROTO_VERSION: i32 = 124;
pub const CTRL_GET_MIN_PROTO_VERSION: i32 = 130;
pub const CTRL_GET_MAX_PROTO_VERSION: i32 = 131;

pub const BIO_CTRL_EOF: i32 = 2;
pub const BIO_CTRL_INFO: i32 = 3;
pub const BIO_CTRL_PENDING: i32 = 10;
pub const BIO_CTRL_FLUSH: i32 = 11;
pub const BIO_C_SET_BUF_MEM_EOF_RETURN: i32 = 130;
pub const BIO_RETRY_READ: i32 = 0x09;
pub const BIO_RETRY_WRITE: i32 = 0x0a;
pub const BIO_RETRY_FLAGS: i32 = 0x0f;

pub type PasswordCallback = unsafe extern "C" fn(*mut u8, i32, i32, *mut c_void) -> i32;
pub type ServerNameCallback = unsafe extern "C" fn(*mut Ssl, *mut i32, *mut c_void) -> i32;
type AlpnCallback = unsafe extern "C" fn(*mut Ssl, *mut *const u8, *mut u8, *const u8, u32, *mut c_void) -> i32;
pub type MessageCallback = unsafe extern "C" fn(i32, i32, i32, *const u8, usize, *mut Ssl, *mut c_void);
type KeyLogCallback = unsafe extern "C" fn(*mut Ssl, *const c_char);
type PskClientCallback = unsafe extern "C" fn(*mut Ssl, *const c_char, *mut u8, u32, *mut u8, u32) -> u32;
type PskServerCallback = unsafe extern "C" fn(*mut Ssl, *const c_char, *mut u8, u32) -> u32;

taipan_dylib::library! {
    pub fn load() from ["libssl.so.3"];

    fn OPENSSL_init_ssl(options: u64, settings: *const c_void) -> i32;
    fn OpenSSL_version(kind: i32) -> *const c_char;
    fn OpenSSL_version_num() -> u64;
    fn OPENSSL_sk_num(stack: *const Stack) -> i32;
    fn OPENSSL_sk_value(stack: *const Stack, index: i32) -> *mut c_void;
    fn RAND_add(data: *const u8, len: i32, entropy: f64);
    fn RAND_bytes(out: *mut u8, len: i32) -> i32;
    fn RAND_status() -> i32;

    fn OBJ_nid2ln(nid: i32) -> *const c_char;
    fn OBJ_nid2obj(nid: i32) -> *mut Asn1Object;
    fn OBJ_nid2sn(nid: i32) -> *const c_char;
    fn OBJ_obj2nid(object: *const Asn1Object) -> i32;
    fn OBJ_obj2txt(out: *mut u8, len: i32, object: *const Asn1Object, numeric: i32) -> i32;
    fn OBJ_sn2nid(name: *const c_char) -> i32;
    fn OBJ_txt2obj(text: *const c_char, numeric: i32) -> *mut Asn1Object;
    fn ASN1_OBJECT_free(object: *mut Asn1Object);
    fn ASN1_OCTET_STRING_free(string: *mut Asn1String);
    fn ASN1_STRING_get0_data(string: *const Asn1String) -> *const u8;
    fn ASN1_STRING_length(string: *const Asn1String) -> i32;
    fn ASN1_STRING_to_UTF8(out: *mut *mut u8, string: *const Asn1String) -> i32;
    fn ASN1_STRING_type(string: *const Asn1String) -> i32;
    fn ASN1_TIME_print(out: *mut Bio, time: *const Asn1String) -> i32;
    fn a2i_IPADDRESS(text: *const c_char) -> *mut Asn1String;
    fn i2a_ASN1_INTEGER(out: *mut Bio, integer: *const Asn1String) -> i32;
    fn CRYPTO_free(memory: *mut u8, file: *const c_char, line: i32);

    fn BIO_clear_flags(bio: *mut Bio, flags: i32);
    fn BIO_ctrl(bio: *mut Bio, command: i32, number: i64, pointer: *mut c_void) -> i64;
    fn BIO_get_data(bio: *mut Bio) -> *mut c_void;
    fn BIO_meth_new(kind: i32, name: *const c_char) -> *mut BioMethod;
    fn BIO_meth_set_ctrl(method: *mut BioMethod, control: unsafe extern "C" fn(*mut Bio, i32, i64, *mut c_void) -> i64) -> i32;
    fn BIO_meth_set_read(method: *mut BioMethod, read: unsafe extern "C" fn(*mut Bio, *mut u8, i32) -> i32) -> i32;
    fn BIO_meth_set_write(method: *mut BioMethod, write: unsafe extern "C" fn(*mut Bio, *const u8, i32) -> i32) -> i32;
    fn BIO_new(method: *const BioMethod) -> *mut Bio;
    fn BIO_read_ex(bio: *mut Bio, out: *mut u8, len: usize, count: *mut usize) -> i32;
    fn BIO_s_mem() -> *const BioMethod;
    fn BIO_set_data(bio: *mut Bio, data: *mut c_void);
    fn BIO_set_flags(bio: *mut Bio, flags: i32);
    fn BIO_set_init(bio: *mut Bio, ready: i32);
    fn BIO_up_ref(bio: *mut Bio) -> i32;
    fn BIO_vfree(bio: *mut Bio);
    fn BIO_write(bio: *mut Bio, data: *const u8, len: i32) -> i32;

    fn AUTHORITY_INFO_ACCESS_free(stack: *mut Stack);
    fn CRL_DIST_POINTS_free(stack: *mut Stack);
    fn GENERAL_NAMES_free(stack: *mut Stack);
    fn GENERAL_NAME_print(out: *mut Bio, name: *const GeneralName) -> i32;
    fn DH_free(parameters: *mut Dh);
    fn PEM_def_callback(out: *mut u8, len: i32, writing: i32, data: *mut c_void) -> i32;
    fn PEM_read_bio_DHparams(input: *mut Bio, out: *mut *mut Dh, password: Option<PasswordCallback>, data: *mut c_void) -> *mut Dh;
    fn PEM_read_bio_X509(input: *mut Bio, out: *mut *mut X509, password: Option<PasswordCallback>, data: *mut c_void) -> *mut X509;
    fn PEM_write_bio_X509(out: *mut Bio, certificate: *const X509) -> i32;
    fn PEM_write_bio_X509_AUX(out: *mut Bio, certificate: *const X509) -> i32;
    fn PEM_read_bio(input: *mut Bio, label: *mut *mut c_char, headers: *mut *mut c_char, data: *mut *mut u8, len: *mut i64) -> i32;
    fn d2i_X509(out: *mut *mut X509, input: *mut *const u8, len: i64) -> *mut X509;
    fn d2i_X509_NAME(out: *mut *mut Name, input: *mut *const u8, len: i64) -> *mut Name;
    fn d2i_X509_bio(input: *mut Bio, out: *mut *mut X509) -> *mut X509;
    fn i2d_X509_bio(out: *mut Bio, certificate: *const X509) -> i32;

    fn X509_check_ca(certificate: *mut X509) -> i32;
    fn X509_cmp(a: *const X509, b: *const X509) -> i32;
    fn X509_free(certificate: *mut X509);
    fn X509_get0_notAfter(certificate: *const X509) -> *const Asn1String;
    fn X509_get0_notBefore(certificate: *const X509) -> *const Asn1String;
    fn X509_get0_serialNumber(certificate: *const X509) -> *const Asn1String;
    fn X509_get_default_cert_dir() -> *const c_char;
    fn X509_get_default_cert_dir_env() -> *const c_char;
    fn X509_get_default_cert_file() -> *const c_char;
    fn X509_get_default_cert_file_env() -> *const c_char;
    fn X509_get_ext_d2i(certificate: *const X509, nid: i32, critical: *mut i32, index: *mut i32) -> *mut Stack;
    fn X509_get_issuer_name(certificate: *const X509) -> *mut Name;
    fn X509_get_subject_name(certificate: *const X509) -> *mut Name;
    fn X509_get_version(certificate: *const X509) -> i64;
    fn X509_subject_name_hash(certificate: *mut X509) -> u64;
    fn X509_up_ref(certificate: *mut X509) -> i32;
    fn X509_verify_cert_error_string(code: i64) -> *const c_char;
    fn X509_LOOKUP_ctrl(lookup: *mut Lookup, command: i32, name: *const c_char, kind: i64, out: *mut *mut c_char) -> i32;
    fn X509_LOOKUP_file() -> *mut Method;
    fn X509_NAME_ENTRY_get_data(entry: *const NameEntry) -> *mut Asn1String;
    fn X509_NAME_ENTRY_get_object(entry: *const NameEntry) -> *mut Asn1Object;
    fn X509_NAME_ENTRY_set(entry: *const NameEntry) -> i32;
    fn X509_NAME_cmp(a: *const Name, b: *const Name) -> i32;
    fn X509_NAME_free(name: *mut Name);
    fn X509_NAME_entry_count(name: *const Name) -> i32;
    fn X509_NAME_get_entry(name: *const Name, index: i32) -> *mut NameEntry;
    fn X509_NAME_print_ex(out: *mut Bio, name: *const Name, indent: i32, flags: u64) -> i32;
    fn X509_OBJECT_get0_X509(object: *const StoreObject) -> *mut X509;
    fn X509_STORE_CTX_get0_store(check: *const Verification) -> *mut Store;
    fn X509_STORE_CTX_get1_certs(check: *mut Verification, subject: *const Name) -> *mut Stack;
    fn X509_STORE_CTX_get1_issuer(issuer: *mut *mut X509, check: *mut Verification, certificate: *mut X509) -> i32;
    fn X509_STORE_get_ex_data(store: *const Store, index: i32) -> *mut c_void;
    fn X509_STORE_set_ex_data(store: *mut Store, index: i32, data: *mut c_void) -> i32;
    fn X509_STORE_set_get_issuer(store: *mut Store, find: unsafe extern "C" fn(*mut *mut X509, *mut Verification, *mut X509) -> i32);
    fn X509_STORE_set_lookup_certs(store: *mut Store, find: unsafe extern "C" fn(*mut Verification, *const Name) -> *mut Stack);
    fn X509_STORE_add_cert(store: *mut Store, certificate: *mut X509) -> i32;
    fn X509_STORE_add_lookup(store: *mut Store, method: *mut Method) -> *mut Lookup;
    fn X509_STORE_get0_objects(store: *const Store) -> *mut Stack;
    fn X509_STORE_lock(store: *mut Store) -> i32;
    fn X509_STORE_unlock(store: *mut Store) -> i32;
    fn X509_VERIFY_PARAM_clear_flags(param: *mut Param, flags: u64) -> i32;
    fn X509_VERIFY_PARAM_get_flags(param: *const Param) -> u64;
    fn X509_VERIFY_PARAM_get_hostflags(param: *const Param) -> u32;
    fn X509_VERIFY_PARAM_set1_host(param: *mut Param, name: *const c_char, len: usize) -> i32;
    fn X509_VERIFY_PARAM_set1_ip_asc(param: *mut Param, address: *const c_char) -> i32;
    fn X509_VERIFY_PARAM_set_flags(param: *mut Param, flags: u64) -> i32;
    fn X509_VERIFY_PARAM_set_hostflags(param: *mut Param, flags: u32);

    fn SSL_CIPHER_description(cipher: *const Cipher, out: *mut c_char, len: i32) -> *const c_char;
    fn SSL_CIPHER_get_auth_nid(cipher: *const Cipher) -> i32;
    fn SSL_CIPHER_get_bits(cipher: *const Cipher, algorithm_bits: *mut i32) -> i32;
    fn SSL_CIPHER_get_cipher_nid(cipher: *const Cipher) -> i32;
    fn SSL_CIPHER_get_digest_nid(cipher: *const Cipher) -> i32;
    fn SSL_CIPHER_get_id(cipher: *const Cipher) -> u32;
    fn SSL_CIPHER_get_kx_nid(cipher: *const Cipher) -> i32;
    fn SSL_CIPHER_get_name(cipher: *const Cipher) -> *const c_char;
    fn SSL_CIPHER_get_version(cipher: *const Cipher) -> *const c_char;
    fn SSL_CIPHER_is_aead(cipher: *const Cipher) -> i32;
    fn SSL_COMP_get_name(method: *const Compression) -> *const c_char;

    fn SSL_CTX_callback_ctrl(ctx: *mut Ctx, command: i32, callback: Option<ServerNameCallback>) -> i64;
    fn SSL_CTX_check_private_key(ctx: *const Ctx) -> i32;
    fn SSL_CTX_clear_options(ctx: *mut Ctx, options: u64) -> u64;
    fn SSL_CTX_ctrl(ctx: *mut Ctx, command: i32, number: i64, pointer: *mut c_void) -> i64;
    fn SSL_CTX_free(ctx: *mut Ctx);
    fn SSL_CTX_get0_param(ctx: *mut Ctx) -> *mut Param;
    fn SSL_CTX_get_cert_store(ctx: *const Ctx) -> *mut Store;
    fn SSL_CTX_get_ciphers(ctx: *const Ctx) -> *mut Stack;
    fn SSL_CTX_get_num_tickets(ctx: *const Ctx) -> usize;
    fn SSL_CTX_get_options(ctx: *const Ctx) -> u64;
    fn SSL_CTX_get_security_level(ctx: *const Ctx) -> i32;
    fn SSL_CTX_get_verify_mode(ctx: *const Ctx) -> i32;
    fn SSL_CTX_load_verify_dir(ctx: *mut Ctx, path: *const c_char) -> i32;
    fn SSL_CTX_new(method: *const Method) -> *mut Ctx;
    fn SSL_CTX_set_alpn_protos(ctx: *mut Ctx, protocols: *const u8, len: u32) -> i32;
    fn SSL_CTX_set_alpn_select_cb(ctx: *mut Ctx, callback: AlpnCallback, data: *mut c_void);
    fn SSL_CTX_set_cipher_list(ctx: *mut Ctx, list: *const c_char) -> i32;
    fn SSL_CTX_set_default_passwd_cb(ctx: *mut Ctx, callback: Option<PasswordCallback>);
    fn SSL_CTX_set_default_passwd_cb_userdata(ctx: *mut Ctx, data: *mut c_void);
    fn SSL_CTX_set_default_verify_dir(ctx: *mut Ctx) -> i32;
    fn SSL_CTX_set_default_verify_store(ctx: *mut Ctx) -> i32;
    fn SSL_CTX_set_keylog_callback(ctx: *mut Ctx, callback: Option<KeyLogCallback>);
    fn SSL_CTX_set_num_tickets(ctx: *mut Ctx, count: usize) -> i32;
    fn SSL_CTX_set_options(ctx: *mut Ctx, options: u64) -> u64;
    fn SSL_CTX_set_psk_client_callback(ctx: *mut Ctx, callback: Option<PskClientCallback>);
    fn SSL_CTX_set_psk_server_callback(ctx: *mut Ctx, callback: Option<PskServerCallback>);
    fn SSL_CTX_set_verify(ctx: *mut Ctx, mode: i32, callback: *const c_void);
    fn SSL_CTX_use_PrivateKey_file(ctx: *mut Ctx, path: *const c_char, kind: i32) -> i32;
    fn SSL_CTX_use_certificate_chain_file(ctx: *mut Ctx, path: *const c_char) -> i32;
    fn SSL_CTX_use_psk_identity_hint(ctx: *mut Ctx, hint: *const c_char) -> i32;

    fn SSL_SESSION_free(session: *mut Session);
    fn SSL_SESSION_get_id(session: *const Session, len: *mut u32) -> *const u8;
    fn SSL_SESSION_get_ticket_lifetime_hint(session: *const Session) -> u64;
    fn SSL_SESSION_get_time(session: *const Session) -> i64;
    fn SSL_SESSION_get_timeout(session: *const Session) -> i64;
    fn SSL_SESSION_has_ticket(session: *const Session) -> i32;

    fn SSL_ctrl(ssl: *mut Ssl, command: i32, number: i64, pointer: *mut c_void) -> i64;
    fn SSL_do_handshake(ssl: *mut Ssl) -> i32;
    fn SSL_free(ssl: *mut Ssl);
    fn SSL_get0_alpn_selected(ssl: *const Ssl, data: *mut *const u8, len: *mut u32);
    fn SSL_get0_param(ssl: *mut Ssl) -> *mut Param;
    fn SSL_get0_peer_certificate(ssl: *const Ssl) -> *mut X509;
    fn SSL_get0_verified_chain(ssl: *const Ssl) -> *mut Stack;
    fn SSL_get1_session(ssl: *mut Ssl) -> *mut Session;
    fn SSL_get_ciphers(ssl: *const Ssl) -> *mut Stack;
    fn SSL_get_client_ciphers(ssl: *const Ssl) -> *mut Stack;
    fn SSL_get_current_cipher(ssl: *const Ssl) -> *const Cipher;
    fn SSL_get_current_compression(ssl: *const Ssl) -> *const Compression;
    fn SSL_get_error(ssl: *const Ssl, status: i32) -> i32;
    fn SSL_get_ex_data(ssl: *const Ssl, index: i32) -> *mut c_void;
    fn SSL_get_finished(ssl: *const Ssl, out: *mut u8, len: usize) -> usize;
    fn SSL_get_peer_cert_chain(ssl: *const Ssl) -> *mut Stack;
    fn SSL_get_peer_finished(ssl: *const Ssl, out: *mut u8, len: usize) -> usize;
    fn SSL_get_servername(ssl: *const Ssl, kind: i32) -> *const c_char;
    fn SSL_get_shutdown(ssl: *const Ssl) -> i32;
    fn SSL_get_verify_mode(ssl: *const Ssl) -> i32;
    fn SSL_get_verify_result(ssl: *const Ssl) -> i64;
    fn SSL_get_version(ssl: *const Ssl) -> *const c_char;
    fn SSL_is_init_finished(ssl: *const Ssl) -> i32;
    fn SSL_new(ctx: *mut Ctx) -> *mut Ssl;
    fn SSL_pending(ssl: *const Ssl) -> i32;
    fn SSL_read_ex(ssl: *mut Ssl, out: *mut u8, len: usize, count: *mut usize) -> i32;
    fn SSL_select_next_proto(out: *mut *const u8, out_len: *mut u8, ours: *const u8, our_len: u32, theirs: *const u8, their_len: u32) -> i32;
    fn SSL_session_reused(ssl: *const Ssl) -> i32;
    fn SSL_set_SSL_CTX(ssl: *mut Ssl, ctx: *mut Ctx) -> *mut Ctx;
    fn SSL_set_accept_state(ssl: *mut Ssl);
    fn SSL_set_bio(ssl: *mut Ssl, incoming: *mut Bio, outgoing: *mut Bio);
    fn SSL_set_connect_state(ssl: *mut Ssl);
    fn SSL_set_ex_data(ssl: *mut Ssl, index: i32, data: *mut c_void) -> i32;
    fn SSL_set_msg_callback(ssl: *mut Ssl, callback: Option<MessageCallback>);
    fn SSL_set_post_handshake_auth(ssl: *mut Ssl, enable: i32);
    fn SSL_set_session(ssl: *mut Ssl, session: *mut Session) -> i32;
    fn SSL_set_session_id_context(ssl: *mut Ssl, id: *const u8, len: u32) -> i32;
    fn SSL_set_shutdown(ssl: *mut Ssl, mode: i32);
    fn SSL_set_verify(ssl: *mut Ssl, mode: i32, callback: *const c_void);
    fn SSL_shutdown(ssl: *mut Ssl) -> i32;
    fn SSL_verify_client_post_handshake(ssl: *mut Ssl) -> i32;
    fn SSL_write_ex(ssl: *mut Ssl, data: *const u8, len: usize, count: *mut usize) -> i32;
}

/// # Safety
/// `stack` must be null, or a live stack of `T`.
pub unsafe fn items<T>(stack: *const Stack) -> Vec<*mut T> {
    // SAFETY: the caller's promise. A null stack has a negative length.
    unsafe { (0..OPENSSL_sk_num(stack)).map(|index| OPENSSL_sk_value(stack, index).cast()).collect() }
}
