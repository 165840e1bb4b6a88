//! One verdict: the same objects give the same findings in `check`, `audit` and the webhook.

mod built_in;
mod modes;
mod users_rules;
