//! Takes what they quote out of the errors of Helm and Kustomize.

use super::secrets::{REDACTED, regex};

/// The parts of an error of Helm or Kustomize that quote a file's content or a value. The first
/// group of each is what goes. Values may hold any character, so each takes as much as it can.
const QUOTATIONS: [&str; 12] = [
    r"literal sources (\[.*\]): invalid literal source",
    r"invalid literal source (.*), expected key=value",
    r"line (\[[\d ]*\] has invalid utf8 bytes.*)",
    r"\banchor ('.*')",
    r"(?:!!\w+|with config:) (`.*`)",
    r"invalid map key: (.*)",
    r"patch(?: from|:) (\[.*|\x22.*)",
    r"parsing --set[\w-]* data: (.*)",
    // The user and password in the URL of a chart repository.
    r"://([^/@\s]+)@",
    // JSON, and Go's own notation for a map.
    r"(\{\\?\x22.*\}|map\[[^\] ]+:.*\])",
    // A value that a chart's schema refuses.
    r"': ('.*') (?:does not match pattern|is not valid)",
    r"(\x22.*\x22) is not a valid key name",
];

/// An error of Helm or Kustomize, on one line, without the content that it quotes. Nothing tells
/// whether that content is a Secret's, so it always goes.
pub(super) fn redact_complaint(mut complaint: String) -> String {
    for quotation in QUOTATIONS {
        let quoted: Vec<_> = regex(quotation)
            .captures_iter(&complaint)
            .filter_map(|found| Some(found.get(1)?.range()))
            .collect();
        for range in quoted.into_iter().rev() {
            complaint.replace_range(range, REDACTED);
        }
    }
    complaint
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn every_url_of_a_complaint_loses_its_credentials() {
        let complaint = "from https://a:b@host/x: git fetch https://a:b@host/x";
        assert_eq!(
            redact_complaint(complaint.to_owned()),
            complaint.replace("a:b", REDACTED)
        );
    }

    #[test]
    fn a_complaint_that_quotes_nothing_stays() {
        for complaint in [
            "executing \"a.yaml\" at <.Values.a.b>: nil pointer evaluating interface {}.b",
            "You may need to run `helm dependency build` to fetch missing dependencies",
            "accumulating resources from 'gone.yaml': no such file or directory",
            "failed to find unique target for patch Deployment.v1.apps/web.[noNs]",
        ] {
            assert_eq!(redact_complaint(complaint.to_owned()), complaint);
        }
    }
}
