//! The types of Kubernetes' authorizer library. Only the API server can ask its authorizers, so
//! `authorizer` is an unknown value, and none of these is ever called.

use super::operators::declared;
use super::overload::{Row, UNIT};

#[rustfmt::skip]
pub const ROWS: &[Row] = &[
    Row(".path(Authorizer, string) -> PathCheck", UNIT, declared),
    Row(".group(Authorizer, string) -> GroupCheck", UNIT, declared),
    Row(".serviceAccount(Authorizer, string, string) -> Authorizer", UNIT, declared),
    Row(".resource(GroupCheck, string) -> ResourceCheck", UNIT, declared),
    Row(".subresource .namespace .name(ResourceCheck, string) -> ResourceCheck", UNIT, declared),
    Row(".fieldSelector .labelSelector(ResourceCheck, string) -> ResourceCheck", UNIT, declared),
    Row(".check(T, string) -> Decision for PathCheck ResourceCheck", UNIT, declared),
    Row(".allowed .errored(Decision) -> bool", UNIT, declared),
    Row(".reason .error(Decision) -> string", UNIT, declared),
];
