//! Seeded properties of the numeric algorithms, checked against `std`, `dashu` or their own inverses.

use taipan_numeric::calendar::{self, Date};
use taipan_numeric::float::{self, Notation, Style};
use taipan_numeric::limbs::{self, Limbs};
use taipan_numeric::math::{ExactSum, combinatorics};
use taipan_numeric::twister::Twister;
use taipan_numeric::{BigInt, Sign, big, hash, iso8601, parse, small};

struct Source(Twister);

impl Source {
    /// Runs a property on a fixed sequence of random inputs.
    fn check(mut property: impl FnMut(&mut Self)) {
        let mut source = Self(Twister::from_key(&[2027]));
        (0..2000).for_each(|_| property(&mut source));
    }

    /// Favours the all-zero and all-one limbs that carries run through.
    fn big(&mut self) -> BigInt {
        let limb = |rng: &mut Twister| [0, u64::MAX, rng.next_bits(64), rng.next_bits(9)][rng.next_bits(2) as usize];
        let len = self.0.next_bits(5) >> self.0.next_bits(2);
        let limbs: Vec<u64> = (0..len).map(|_| limb(&mut self.0)).collect();
        BigInt::from_sign_words(Sign::from(self.0.next_bits(1) == 1), &limbs)
    }

    fn word(&mut self) -> i64 {
        self.0.next_bits(64) as i64 >> self.0.next_bits(6)
    }

    fn finite(&mut self) -> f64 {
        let candidates = [f64::from_bits(self.0.next_bits(64)), self.word() as f64 / 1024.0];
        Some(candidates[self.0.next_bits(1) as usize]).filter(|value| value.is_finite()).unwrap_or(0.0)
    }
}

#[test]
fn limb_arithmetic_agrees_with_big_arithmetic() {
    Source::check(|source| {
        let (a, b) = (source.big(), source.big());
        let (x, y) = (Limbs::from(&a), Limbs::from(&b));
        let mut out = vec![0; limbs::sum_len(x, y)];
        assert_eq!(Limbs::new(limbs::add(x, y, &mut out), &out).to_big(), &a + &b);
        if let Some(len) = limbs::product_len(x, y) {
            let mut out = vec![0; len];
            assert_eq!(Limbs::new(limbs::mul(x, y, &mut out), &out).to_big(), &a * &b);
        }
        let mut out = vec![0; limbs::sum_len(x, y)];
        assert_eq!(Limbs::new(limbs::combine_signed(x, y, &mut out, |a, b| a & b), &out).to_big(), &a & &b);
        assert_eq!(Limbs::new(limbs::combine_signed(x, y, &mut out, |a, b| a ^ b), &out).to_big(), &a ^ &b);
        for radix in [2, 8, 16] {
            assert_eq!(big::magnitude_in_radix(&a, radix), a.in_radix(radix).to_string().trim_start_matches('-'));
        }
        assert_eq!(x.compare(y), a.cmp(&b));
        assert_eq!(limbs::trim(&limbs::from_digits(&x.digits().collect::<Vec<_>>())), x.magnitude);
        let near_multiple = &b * source.word() + source.word() % 2;
        for dividend in [&a, &near_multiple] {
            if let Some(quotient) = limbs::short_floor_div(dividend.into(), y) {
                assert_eq!(Ok(quotient.into()), big::floor_div(dividend, &b));
            }
        }
        for dividend in [&a, &near_multiple, &(&a * &b - 1)] {
            if let Some(pair) = limbs::floor_div_mod(dividend.into(), y, |q, r| (q.to_big(), r.to_big())) {
                assert_eq!(Ok(pair), big::div_mod(dividend, &b));
            }
        }
    });
}

#[test]
fn word_arithmetic_agrees_with_big_arithmetic() {
    Source::check(|source| {
        let (a, b, c) = (source.word(), source.word(), source.word());
        let (x, y) = (BigInt::from(a), BigInt::from(b));
        assert_eq!(small::div_mod(a, b).map(|(q, r)| (q.into(), r.into())), big::div_mod(&x, &y).ok());
        assert_eq!(small::shr(a, b).map(BigInt::from), big::shr(&x, &y).ok());
        assert_eq!(BigInt::from(small::gcd(a.unsigned_abs(), b.unsigned_abs())), big::gcd(&x, &y));
        assert_eq!(hash::of_i64(a), hash::of_big(&x));
        assert_eq!(big::to_f64(&x), Ok(a as f64));
        if let Some(quotient) = small::true_div(a, b) {
            assert_eq!(Ok(quotient.to_bits()), big::true_div(&x, &y).map(f64::to_bits));
        }
        if let Some(power) = small::mod_pow(a, b, c) {
            assert_eq!(Ok(power.into()), big::mod_pow(&x, &y, &c.into()));
        }
    });
}

#[test]
fn integers_survive_text_and_bytes() {
    Source::check(|source| {
        let value = source.big();
        assert_eq!(parse::int(big::to_decimal(&value, 0).unwrap().as_bytes(), 0, 0).as_ref(), Ok(&value));
        let mut bytes = vec![0; big::bit_length(&value) as usize / 8 + 1];
        big::to_bytes(&value, &mut bytes, false, true).unwrap();
        assert_eq!(big::from_bytes(&bytes, false, true), value);
    });
}

#[test]
fn floats_survive_text_and_ratios() {
    Source::check(|source| {
        let value = source.finite();
        assert_eq!(parse::float(float::repr(value).as_bytes()), Some(value));
        assert_eq!(float::from_hex(float::to_hex(value).as_bytes()), Ok(value));
        let (numerator, denominator) = float::as_integer_ratio(value).unwrap();
        assert_eq!(big::true_div(&numerator, &denominator), Ok(value));
        let (fraction, exponent) = float::frexp(value);
        assert_eq!(float::ldexp(fraction, exponent.into()), value);
        assert_eq!(hash::of_f64(value.trunc()), Some(hash::of_big(&big::from_f64(value).unwrap())));
    });
}

#[test]
fn fixed_notation_and_rounding_agree_with_std() {
    Source::check(|source| {
        let (value, places) = (source.finite(), source.0.next_bits(5) as usize);
        let mut text = String::new();
        float::write(&mut text, value, Notation::Fixed(places), Style::default());
        assert_eq!(text, format!("{value:.places$}"));
        let mut scientific = String::new();
        float::write(&mut scientific, value, Notation::Scientific(places), Style::default());
        let split =
            |text: &str| text.split_once('e').map(|(digits, exponent)| (digits.to_owned(), exponent.parse::<i32>()));
        assert_eq!(split(&scientific), split(&format!("{value:.places$e}")));
        assert_eq!(float::round(value, places as i64).ok(), text.parse().ok());
    });
}

#[test]
fn fmod_agrees_with_std() {
    Source::check(|source| {
        let (a, b) = (source.finite(), source.finite());
        for b in [b, a / (source.word() as f64 / 7.0)].into_iter().filter(|&b| b != 0.0 && !b.is_nan()) {
            assert_eq!(float::fmod(a, b).to_bits(), (a % b).to_bits(), "{a} % {b}");
        }
    });
}

#[test]
fn repr_switches_layout_where_python_does() {
    let texts = ["0.0", "-0.0", "0.0001", "1e-05", "1000000000000000.0", "1e+16", "5e-324", "2.9802322387695312e-08"];
    for text in texts {
        assert_eq!(float::repr(text.parse().unwrap()), text);
    }
}

#[test]
fn every_half_survives_widening() {
    for bits in 0..=u16::MAX {
        assert_eq!(float::to_half(float::from_half(bits)), Ok(bits));
    }
}

#[test]
fn exact_sum_rounds_once() {
    Source::check(|source| {
        let terms: Vec<f64> = (0..6).map(|_| source.word() as f64).collect();
        let mut sum = ExactSum::default();
        terms.iter().for_each(|&term| sum.add(term).unwrap());
        assert_eq!(sum.total(), Ok(terms.iter().map(|&term| term as i128).sum::<i128>() as f64));
    });
}

#[test]
fn combinations_are_ratios_of_factorials() {
    let factorial = |n| combinatorics::factorial(n).unwrap();
    for n in (0..200).step_by(7) {
        assert_eq!(factorial(n + 1), factorial(n) * (n + 1));
        for k in 0..=n {
            let ordered = factorial(n) / factorial(n - k);
            assert_eq!(combinatorics::combinations(&n.into(), k), Ok(&ordered / factorial(k)));
            assert_eq!(combinatorics::permutations(&n.into(), k), Ok(ordered));
        }
    }
}

#[test]
fn twister_gives_the_published_sequence() {
    let mut twister = Twister::from_key(&[0x123, 0x234, 0x345, 0x456]);
    assert_eq!([twister.next_u32(), twister.next_u32()], [1_067_595_299, 955_945_823]);
}

#[test]
fn dates_survive_ordinals_and_week_dates() {
    assert_eq!(Date { year: 1970, month: 1, day: 1 }.ordinal(), calendar::EPOCH_ORDINAL);
    assert_eq!(Date::from_ordinal(calendar::MAX_ORDINAL), Date { year: 9999, month: 12, day: 31 });
    for ordinal in (1..=calendar::MAX_ORDINAL).step_by(367) {
        let date = Date::from_ordinal(ordinal);
        assert_eq!(date.ordinal(), ordinal);
        assert!((1..=calendar::days_in_month(date.year, date.month)).contains(&date.day));
        let (year, week, weekday) = date.week_date();
        assert_eq!(iso8601::date(format!("{year:04}-W{week:02}-{weekday}").as_bytes()), Some(date));
    }
}
