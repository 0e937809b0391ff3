use super::*;

fn words(line: &str) -> Vec<OsString> {
    line.split_whitespace().map(OsString::from).collect()
}

#[track_caller]
fn scans(line: &str, options: &[Opt], rest: &str) {
    let line = words(line);
    let mut scanner = Scanner::new(&line);
    assert_eq!(scanner.by_ref().collect::<Result<Vec<_>, _>>().unwrap(), options);
    assert_eq!(scanner.rest(), words(rest));
}

#[track_caller]
fn fails(line: &str, message: &[u8]) {
    let error = Scanner::new(&words(line)).find_map(Result::err).map(|error| error.message());
    assert_eq!(error.as_deref(), Some(message));
}

#[test]
fn letters_cluster_and_arguments_glue_on() {
    let ignore = Opt::Warning("ignore::DeprecationWarning".as_ref());
    scans("-bOO", &[Opt::Flag('b'), Opt::Flag('O'), Opt::Flag('O')], "");
    scans("-uWignore::DeprecationWarning x.py", &[Opt::Flag('u'), ignore], "x.py");
    scans("-W ignore::DeprecationWarning -X -u", &[ignore, Opt::Extension("-u".as_ref())], "");
}

#[test]
fn scanning_ends_where_the_program_begins() {
    scans("-c print(1) -u foo", &[Opt::Command("print(1)".as_ref())], "-u foo");
    scans("-Impip -V", &[Opt::Flag('I'), Opt::Module("pip".as_ref())], "-V");
    scans("x.py -u", &[], "x.py -u");
    scans("-u - -u", &[Opt::Flag('u')], "- -u");
    scans("-- -u", &[], "-u");
}

#[test]
fn long_options_are_spelt_in_full() {
    scans("--help --version --help-all", &[Opt::Flag('h'), Opt::Flag('V'), Opt::HelpAll], "");
    scans("-b-help-env --help-xoptions", &[Opt::Flag('b'), Opt::HelpEnv, Opt::HelpXOptions], "");
    scans("--check-hash-based-pycs never x.py", &[Opt::CheckHashBasedPycs("never".as_ref())], "x.py");
    fails("--vers", b"Unknown option: --vers\n");
    fails("--check-hash-based-pycs=never", b"Unknown option: --check-hash-based-pycs=never\n");
    fails("-b-help", b"Unknown option: -b-help\n");
}

#[test]
fn faults_have_pythons_wording() {
    fails("-bz", b"Unknown option: -z\n");
    fails("-é", b"Unknown option: -\xe9\n");
    fails("-c", b"Argument expected for the -c option\n");
    fails("--check-hash-based-pycs", b"Argument expected for the --check-hash-based-pycs options\n");
    fails("-b- x.py", b"Expected long option\n");
}
