//! Tells a slip of the keyboard from a word that a later Kubernetes might bring.

/// The known word that differs from `word` only by case and by a letter or two.
pub fn slip_for<'a>(word: &str, known: impl Iterator<Item = &'a str>) -> Option<&'a str> {
    let word = word.to_ascii_lowercase();
    let close = known.filter_map(|other| Some((slips(&word, other)?, other)));
    close.min().map(|(_, other)| other)
}

fn slips(lower_case: &str, known: &str) -> Option<usize> {
    let allowed = if known.len() < 6 { 1 } else { 2 };
    if lower_case.len().abs_diff(known.len()) > allowed {
        return None;
    }
    let distance = strsim::osa_distance(lower_case, &known.to_ascii_lowercase());
    (distance <= allowed).then_some(distance)
}
