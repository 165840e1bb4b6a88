//! Validates a document against a schema that has been checked.
//!
//! The score goes up by one for each group of keywords that applies, as it does in OPA.

use std::collections::BTreeMap;

use super::formats::has_format;
use super::report::{Place, Report};
use super::syntax::{Schema, type_names};
use crate::model::value::array;
use crate::model::{Fields, Value};
use crate::rego::budget;
use crate::rego::builtins::answer::{Answer, OrUndefined};
use crate::rego::builtins::bounds::{measured, room_for_depth, size};
use crate::rego::builtins::kinds::TypeSet;
use crate::rego::builtins::order::{are_equal, is_among};
use crate::rego::builtins::{format, json, numbers, regex};

pub fn errors(schema: &Schema, document: &Value) -> Answer<Vec<Value>> {
    Ok(validate(schema, schema.root, Place::root(document))?.errors)
}

fn validate<'a>(schema: &'a Schema<'a>, part: &'a Value, mut place: Place<'a>) -> Answer<Report> {
    place.depth += 1;
    room_for_depth(place.depth)?;
    if let Some(reference) = part.field("$ref").text() {
        budget::spend(reference.len())?;
        return validate(schema, schema.resolve(reference)?, place);
    }
    let report = Report::default();
    let mut validation = Validation {
        schema,
        part,
        place,
        report,
    };
    match part {
        Value::Bool(true) => {}
        Value::Bool(false) => validation.fail("false", "False always fails validation")?,
        _ => validation.all_keywords()?,
    }
    Ok(validation.report)
}

/// One part of the schema, applied to one part of the document.
struct Validation<'a> {
    schema: &'a Schema<'a>,
    part: &'a Value,
    place: Place<'a>,
    report: Report,
}

impl<'a> Validation<'a> {
    fn keyword(&self, name: &str) -> Option<&'a Value> {
        self.schema.keyword(self.part, name)
    }

    fn fail(&mut self, kind: &str, description: impl AsRef<str>) -> Answer<()> {
        self.report.add(&self.place, kind, description.as_ref())
    }

    fn here(&self, part: &Value) -> Answer<Report> {
        validate(self.schema, part, self.place)
    }

    fn at_index(&self, part: &Value, index: usize) -> Answer<Report> {
        let item = &self.place.value.items()[index];
        validate(self.schema, part, self.place.child(&index, item))
    }

    fn check_field(&mut self, part: &Value, key: &str, value: &Value) -> Answer<()> {
        let report = validate(self.schema, part, self.place.child(&key, value))?;
        self.report.merge(report);
        Ok(())
    }

    fn has_field(&self, key: &str) -> Answer<bool> {
        budget::spend(1 + key.len())?;
        Ok(*self.place.value.field(key) != Value::Undefined)
    }

    fn all_keywords(&mut self) -> Answer<()> {
        if !self.has_right_type()? {
            return Ok(());
        }
        self.any_of()?;
        self.one_of()?;
        self.all_of()?;
        self.not()?;
        self.dependencies()?;
        self.condition()?;
        match self.place.value {
            Value::Number(_) => self.number()?,
            Value::Array(_) => self.array()?,
            Value::Object(_) => self.object()?,
            _ => {}
        }
        self.allowed_values()?;
        match self.place.value {
            Value::String(text) => self.string(text)?,
            Value::Object(_) => self.properties()?,
            _ => {}
        }
        let has_own_keywords = !matches!(self.place.value, Value::Null | Value::Bool(_));
        self.report.score += 3 + i64::from(has_own_keywords);
        Ok(())
    }

    fn has_right_type(&mut self) -> Answer<bool> {
        let wanted = self.keyword("type").map_or(Ok(Vec::new()), type_names)?;
        let broad = TypeSet::of(self.place.value).names().next().defined()?;
        let is_integer = self
            .place
            .value
            .as_number()
            .is_ok_and(|own| own.is_integer());
        let given = if is_integer { "integer" } else { broad };
        if wanted.is_empty() || wanted.contains(&given) || wanted.contains(&broad) {
            return Ok(true);
        }
        let expected = match wanted[..] {
            [only] => only.to_owned(),
            _ => format!("[{}]", wanted.join(",")),
        };
        let description = format!("Invalid type. Expected: {expected}, given: {given}");
        self.fail("invalid_type", description)?;
        Ok(false)
    }

    fn any_of(&mut self) -> Answer<()> {
        let mut failed = Vec::new();
        for option in self.part.field("anyOf").items() {
            match self.here(option)? {
                report if report.is_valid() => return Ok(()),
                report => failed.push(report),
            }
        }
        if !failed.is_empty() {
            self.fail("number_any_of", "Must validate at least one schema (anyOf)")?;
            self.report.merge(Report::nearest(failed));
        }
        Ok(())
    }

    fn each_option(&self, keyword: &str) -> Answer<Vec<Report>> {
        let options = self.part.field(keyword).items();
        options.iter().map(|option| self.here(option)).collect()
    }

    fn one_of(&mut self) -> Answer<()> {
        let reports = self.each_option("oneOf")?;
        let valid = reports.iter().filter(|report| report.is_valid()).count();
        if !reports.is_empty() && valid != 1 {
            self.fail(
                "number_one_of",
                "Must validate one and only one schema (oneOf)",
            )?;
        }
        if valid == 0 {
            self.report.merge(Report::nearest(reports));
        }
        Ok(())
    }

    fn all_of(&mut self) -> Answer<()> {
        let reports = self.each_option("allOf")?;
        let is_valid = reports.iter().all(Report::is_valid);
        for report in reports {
            self.report.merge(report);
        }
        if !is_valid {
            self.fail("number_all_of", "Must validate all the schemas (allOf)")?;
        }
        Ok(())
    }

    fn not(&mut self) -> Answer<()> {
        if let Some(part) = self.keyword("not")
            && self.here(part)?.is_valid()
        {
            self.fail("number_not", "Must not validate the schema (not)")?;
        }
        Ok(())
    }

    fn dependencies(&mut self) -> Answer<()> {
        for (key, needed) in self.part.field("dependencies").entries() {
            if !self.has_field(key)? {
                continue;
            }
            if needed.as_array().is_err() {
                let report = self.here(needed)?;
                self.report.merge(report);
            }
            for name in needed.items().iter().map(Fields::str) {
                if !self.has_field(name)? {
                    self.fail("missing_dependency", format!("Has a dependency on {name}"))?;
                }
            }
        }
        Ok(())
    }

    fn condition(&mut self) -> Answer<()> {
        let Some(condition) = self.keyword("if") else {
            return Ok(());
        };
        let (branch, outcome) = match self.here(condition)?.is_valid() {
            true => ("then", "valid"),
            false => ("else", "not valid"),
        };
        let report = self.here(self.keyword(branch).unwrap_or(&Value::Bool(true)))?;
        if !report.is_valid() {
            let description = format!("Must validate \"{branch}\" as \"if\" was {outcome}");
            self.fail(&format!("condition_{branch}"), description)?;
            self.report.merge(report);
        }
        Ok(())
    }

    fn allowed_values(&mut self) -> Answer<()> {
        let value = self.place.value;
        if let Some(only) = self.keyword("const")
            && !are_equal(value, only)?
        {
            let only = json::compact(only)?;
            self.fail(
                "const",
                format!("{} does not match: {only}", self.place.field()),
            )?;
        }
        let listed = self.part.field("enum").items();
        if !listed.is_empty() && !is_among(value, listed)? {
            let each: Vec<_> = listed.iter().map(json::compact).collect::<Answer<_>>()?;
            let field = self.place.field();
            let all = each.join(", ");
            self.fail(
                "enum",
                format!("{field} must be one of the following: {all}"),
            )?;
        }
        if let Some((name, text)) = self.part.field("format").text().zip(value.text())
            && !has_format(text, name)?
        {
            self.fail("format", format!("Does not match format '{name}'"))?;
        }
        Ok(())
    }

    fn number(&mut self) -> Answer<()> {
        let value = self.place.value;
        if let Some(unit) = self.keyword("multipleOf")
            && !is_multiple(value, unit)?
        {
            self.fail_at_bound("multiple_of", "a multiple of", unit)?;
        }
        let [most, above] = self.bounds("maximum", "exclusiveMaximum");
        let [least, below] = self.bounds("minimum", "exclusiveMinimum");
        if let Some(bound) = most.filter(|bound| value > *bound) {
            self.fail_at_bound("number_lte", "less than or equal to", bound)?;
        }
        if let Some(bound) = above.filter(|bound| value >= *bound) {
            self.fail_at_bound("number_lt", "less than", bound)?;
        }
        if let Some(bound) = least.filter(|bound| value < *bound) {
            self.fail_at_bound("number_gte", "greater than or equal to", bound)?;
        }
        if let Some(bound) = below.filter(|bound| value <= *bound) {
            self.fail_at_bound("number_gt", "greater than", bound)?;
        }
        Ok(())
    }

    /// The bound that the number may reach, and the one that it may not.
    fn bounds(&self, inclusive: &str, exclusive: &str) -> [Option<&'a Value>; 2] {
        match self.keyword(exclusive) {
            Some(Value::Bool(true)) => [None, self.keyword(inclusive)],
            Some(Value::Bool(false)) => [self.keyword(inclusive), None],
            bound => [self.keyword(inclusive), bound],
        }
    }

    fn fail_at_bound(&mut self, kind: &str, relation: &str, bound: &Value) -> Answer<()> {
        let bound = format::sprintf(&["%g".into(), array([numbers::float(bound)])])?;
        self.fail(kind, format!("Must be {relation} {}", bound.str()))
    }

    /// The `min` keyword with this ending, if the count is below it.
    fn unmet_minimum(&self, ending: &str, count: usize) -> Option<u64> {
        let least = self.keyword(&format!("min{ending}"))?.as_u64().ok()?;
        (least > count as u64).then_some(least)
    }

    fn exceeded_maximum(&self, ending: &str, count: usize) -> Option<u64> {
        let most = self.keyword(&format!("max{ending}"))?.as_u64().ok()?;
        (most < count as u64).then_some(most)
    }

    fn string(&mut self, text: &str) -> Answer<()> {
        budget::spend(text.len())?;
        let length = text.chars().count();
        if let Some(least) = self.unmet_minimum("Length", length) {
            let description = format!("String length must be greater than or equal to {least}");
            self.fail("string_gte", description)?;
        }
        if let Some(most) = self.exceeded_maximum("Length", length) {
            let description = format!("String length must be less than or equal to {most}");
            self.fail("string_lte", description)?;
        }
        if let Some(pattern) = self.part.field("pattern").text()
            && !regex::compiled(pattern)?.is_match(text)?
        {
            self.fail("pattern", format!("Does not match pattern '{pattern}'"))?;
        }
        Ok(())
    }

    fn array(&mut self) -> Answer<()> {
        let count = size(self.place.value);
        self.items()?;
        if let Some(least) = self.unmet_minimum("Items", count) {
            self.fail(
                "array_min_items",
                format!("Array must have at least {least} items"),
            )?;
        }
        if let Some(most) = self.exceeded_maximum("Items", count) {
            self.fail(
                "array_max_items",
                format!("Array must have at most {most} items"),
            )?;
        }
        if self.part.field("uniqueItems").is_true() {
            self.unique_items()?;
        }
        self.keyword("contains")
            .map_or(Ok(()), |part| self.contains(part))
    }

    fn items(&mut self) -> Answer<()> {
        let (listed, others) = match self.keyword("items") {
            Some(Value::Array(listed)) if listed.is_empty() => return Ok(()),
            Some(Value::Array(listed)) => (listed.as_slice(), self.keyword("additionalItems")),
            all => (&[][..], all),
        };
        for index in 0..size(self.place.value) {
            let report = match listed.get(index).or(others) {
                None => break,
                Some(Value::Bool(false)) if !listed.is_empty() && index >= listed.len() => {
                    let description = "No additional items allowed on array";
                    return self.fail("array_no_additional_items", description);
                }
                Some(part) => self.at_index(part, index)?,
            };
            self.report.merge(report);
        }
        Ok(())
    }

    fn unique_items(&mut self) -> Answer<()> {
        let mut last_seen = BTreeMap::new();
        for (index, item) in self.place.value.items().iter().enumerate() {
            if let Some(earlier) = last_seen.insert(measured(item)?, index) {
                self.fail(
                    "unique",
                    format!("array items[{earlier},{index}] must be unique"),
                )?;
            }
        }
        Ok(())
    }

    fn contains(&mut self, part: &Value) -> Answer<()> {
        let mut failed = Vec::new();
        for index in 0..size(self.place.value) {
            match self.at_index(part, index)? {
                report if report.is_valid() => return Ok(()),
                report => failed.push(report),
            }
        }
        self.fail("contains", "At least one of the items must match")?;
        self.report.merge(Report::nearest(failed));
        Ok(())
    }

    fn object(&mut self) -> Answer<()> {
        let count = size(self.place.value);
        if let Some(least) = self.unmet_minimum("Properties", count) {
            self.fail(
                "array_min_properties",
                format!("Must have at least {least} properties"),
            )?;
        }
        if let Some(most) = self.exceeded_maximum("Properties", count) {
            self.fail(
                "array_max_properties",
                format!("Must have at most {most} properties"),
            )?;
        }
        for name in self.part.field("required").items().iter().map(Fields::str) {
            if self.has_field(name)? {
                self.report.score += 1;
            } else {
                self.fail("required", format!("{name} is required"))?;
            }
        }
        for (key, value) in self.place.value.entries() {
            self.unlisted_property(key, value)?;
        }
        self.keyword("propertyNames")
            .map_or(Ok(()), |part| self.property_names(part))
    }

    /// `patternProperties` and `additionalProperties`.
    fn unlisted_property(&mut self, key: &str, value: &Value) -> Answer<()> {
        budget::spend(1 + key.len())?;
        let mut fits_a_pattern = false;
        for (pattern, part) in self.part.field("patternProperties").entries() {
            if regex::compiled(pattern)?.is_match(key)? {
                fits_a_pattern = true;
                self.check_field(part, key, value)?;
            }
        }
        self.report.score += i64::from(fits_a_pattern);
        if fits_a_pattern || *self.part.at(&["properties", key]) != Value::Undefined {
            return Ok(());
        }
        match self.keyword("additionalProperties") {
            None => Ok(()),
            Some(Value::Bool(false)) => {
                let description = format!("Additional property {key} is not allowed");
                self.fail("additional_property_not_allowed", description)
            }
            Some(part) => self.check_field(part, key, value),
        }
    }

    fn property_names(&mut self, part: &Value) -> Answer<()> {
        for (key, _) in self.place.value.entries() {
            let name = key.into();
            let mut place = self.place;
            place.value = &name;
            let report = validate(self.schema, part, place)?;
            if !report.is_valid() {
                let description = format!("Property name of \"{key}\" does not match");
                self.fail("invalid_property_name", description)?;
                self.report.merge(report);
            }
        }
        Ok(())
    }

    fn properties(&mut self) -> Answer<()> {
        for (key, part) in self.part.field("properties").entries() {
            if self.has_field(key)? {
                self.check_field(part, key, self.place.value.field(key))?;
            }
        }
        Ok(())
    }
}

/// By their decimal digits, so that 0.3 is a multiple of 0.1.
fn is_multiple(value: &Value, unit: &Value) -> Answer<bool> {
    let both = [value.as_number().defined()?, unit.as_number().defined()?];
    let digits = both.map(|number| number.format_decimal());
    let parts = digits
        .each_ref()
        .map(|own| own.split_once('.').unwrap_or((own, "")));
    let decimals = parts[0].1.len().max(parts[1].1.len());
    let [value, unit] = parts.map(|(whole, fraction)| {
        Value::from_numeric_string(&format!("{whole}{fraction:0<decimals$}")).defined()
    });
    are_equal(&numbers::remainder(&[value?, unit?])?, &0.into())
}
