//! Lets a Python script decide prices, with a native module that it can ask for the tax.

use std::collections::BTreeMap;

use taipan::{Error, Interpreter};

const RULES: &str = "
import shop

def total(basket, country):
    net = sum(basket.values())
    return round(net * (1 + shop.tax_rate(country)), 2)
";

fn tax_rate(country: String) -> taipan::Result<f64> {
    match country.as_str() {
        "NZ" => Ok(0.15),
        "JP" => Ok(0.10),
        _ => Err(Error::new("LookupError", format!("no rate for {country}"))),
    }
}

fn main() -> taipan::Result<()> {
    let python = Interpreter::new()?;
    python.add_module("shop")?.set("tax_rate", &python.function(tax_rate)?)?;
    python.run(RULES)?;

    let total = python.eval("total")?;
    let basket = python.object(BTreeMap::from([("tea", 4.5), ("cups", 12.0)]))?;
    for country in ["NZ", "Atlantis"] {
        match total.call((&basket, country)) {
            Ok(price) => println!("{country}: {}", price.extract::<f64>()?),
            Err(error) => print!("{}", error.traceback),
        }
    }
    Ok(())
}
