//! Turns Wayeb's `.sre` files into the text of an experiment.
//!
//! `syntax` reads the files, `translate` rewrites patterns and predicates in our language, and
//! this module lays out the experiment around them.

mod file;
mod syntax;
#[cfg(test)]
mod tests;
mod translate;

pub use file::File;

use std::fmt::Display;

use portent_failure::Failure;
use syntax::Window;
use translate::Translator;

pub fn experiment(pattern: &File, declarations: Option<&File>) -> Result<String, Failure> {
    let (tree, options) = syntax::pattern(pattern)?;
    let extras = declarations
        .map(syntax::extras)
        .transpose()?
        .unwrap_or_default();

    let mut translator = Translator::new([pattern].into_iter().chain(declarations));
    let mut matching = translator.pattern(&tree)?;
    let mut features = Vec::new();
    for extra in &extras {
        features.push(format!("    {},\n", string(translator.condition(extra)?)));
    }

    let mut text = format!(
        "# Imported from Wayeb, whose files name no data and no horizon: set those here.\n\
         name = {}\n\n\
         [data]\n\
         path = \"events.csv\"\n\
         # columns = [\"timestamp\", \"…\"]   # for a file without a header\n",
        string(pattern.stem())
    );
    if let Some(key) = options.partition_by {
        text += &format!("key = {}\n", string(key));
    }
    text += match options.window {
        Some(Window::Seconds(_)) => "time = \"timestamp\"\n",
        _ => "# time = \"timestamp\"   # without it, events are taken in file order\n",
    };
    let definitions = translator.definitions();
    if !definitions.is_empty() {
        text += "\n[define]\n";
        for (name, expression) in definitions {
            text += &format!("{name} = {}\n", string(expression));
        }
    }

    if let Some(Window::Events(events)) = options.window {
        matching += &format!(" within {events} events");
    }
    text += &format!("\n[pattern]\nmatch = {}\n", string(matching));
    if let Some(Window::Seconds(seconds)) = options.window {
        text += &format!(
            "# Wayeb's window of {seconds} excludes its edge. This takes it to be in seconds.\n"
        );
        text += &format!("window = \"{}.999999s\"\n", seconds - 1);
    }
    if !features.is_empty() {
        text += &format!("features = [\n{}]\n", features.concat());
    }
    text += "horizon = 10   # forecast a match within this many events\n";
    if let Some(order) = options.order.map(|order| order.max(1)) {
        text += &format!("\n[space]\nmax_order = {order}   # remove this to tune the order too\n");
    }
    Ok(text)
}

fn string(text: impl Display) -> toml::Value {
    toml::Value::String(text.to_string())
}
