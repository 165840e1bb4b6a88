//! A NetworkPolicy.

use super::metadata;
use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{CIDR, PORT_NAME};

pub fn policy(object: Field) {
    let spec = object.get("spec");
    metadata::selector(spec.get("podSelector"));
    for (direction, peers) in [("ingress", "from"), ("egress", "to")] {
        for rule in spec.get(direction).items() {
            rule.get("ports").items().for_each(port);
            rule.get(peers).items().for_each(peer);
        }
    }
}

fn port(port: Field) {
    let first = port.get("port").within(1, 65535).is(&PORT_NAME);
    let Some(last) = port.find("endPort") else {
        return;
    };
    match first.int() {
        Some(first) => drop(last.within(first, 65535)),
        None if first.is_placeholder() => {}
        None => last.forbidden("unless port is a number"),
    }
}

fn peer(peer: Field) {
    for key in ["namespaceSelector", "podSelector"] {
        metadata::selector(peer.get(key));
        peer.at_most_one_of(&["ipBlock", key]);
    }
    if let Some(block) = peer.find("ipBlock") {
        block.get("cidr").required().is(&CIDR);
        for range in block.get("except").items() {
            range.required().is(&CIDR);
        }
    } else if !peer.has("namespaceSelector") && !peer.has("podSelector") {
        let text = "needs ipBlock, namespaceSelector or podSelector";
        peer.missing(text, "Add one of them. `{}` selects all.");
    }
}
