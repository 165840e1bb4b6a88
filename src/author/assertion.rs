//! What a case of a gator Suite asserts about the violations that were found.

use regex::Regex;
use serde::Deserialize;

use crate::model::text::count;

#[derive(Deserialize)]
#[serde(deny_unknown_fields)]
pub struct Assertion {
    #[serde(default)]
    violations: serde_json::Value,
    /// Only the violations that match this regular expression count.
    message: Option<String>,
}

impl Assertion {
    pub fn check(&self, messages: &[&str]) -> Result<(), String> {
        let pattern = Regex::new(self.message.as_deref().unwrap_or_default())
            .map_err(|error| error.to_string())?;
        let found = messages.iter().filter(|own| pattern.is_match(own)).count();
        let Some(wanted) = self.unmet_by(found)? else {
            return Ok(());
        };
        let mut cause = format!("wanted {wanted}");
        if let Some(pattern) = &self.message {
            cause += &format!(" matching `{pattern}`");
        }
        cause += &format!(", and got {found}");
        for message in messages {
            cause += &format!("\nfound: {message}");
        }
        Err(cause)
    }

    /// What was wanted, unless this many violations are just that.
    fn unmet_by(&self, found: usize) -> Result<Option<String>, String> {
        let wanted = &self.violations;
        if let Some(exact) = wanted.as_u64() {
            return Ok((found as u64 != exact).then(|| count(exact as usize, "violation")));
        }
        // YAML reads a bare `yes` or `no` as a boolean.
        if wanted.is_null() || *wanted == true || wanted == "yes" {
            Ok((found == 0).then(|| "a violation".to_owned()))
        } else if *wanted == false || wanted == "no" {
            Ok((found > 0).then(|| "no violation".to_owned()))
        } else {
            Err(format!("`violations` is yes, no or a count, not {wanted}"))
        }
    }
}
