//! Endpoints and EndpointSlices, which users write for a Service that has no selector.

use crate::engine::kinds::schema::field::Field;
use crate::engine::kinds::schema::formats::{DNS_LABEL, IP_ADDRESS};

pub fn endpoints(object: Field) {
    for subset in object.get("subsets").items() {
        if !subset.has("addresses") && !subset.has("notReadyAddresses") {
            subset.lacks("addresses");
        }
        for list in ["addresses", "notReadyAddresses"] {
            for address in subset.get(list).items() {
                address.get("ip").required().is(&IP_ADDRESS);
            }
        }
        for port in subset.get("ports").items() {
            port.get("name").is(&DNS_LABEL);
            port.get("port").required().within(1, 65535);
        }
    }
}

pub fn slice(object: Field) {
    let address_type = object.get("addressType").required();
    for endpoint in object.get("endpoints").items() {
        for address in endpoint.get("addresses").required().items() {
            if address_type.str().starts_with("IP") {
                address.required().is(&IP_ADDRESS);
            }
        }
    }
    for port in object.get("ports").items() {
        port.get("name").is(&DNS_LABEL);
    }
}
