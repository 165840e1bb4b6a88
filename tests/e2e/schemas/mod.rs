//! `invalid-object` and `removed-api` against the API server whose answer they foretell.

mod cluster;
mod damage;
mod embedded;
mod refusals;
