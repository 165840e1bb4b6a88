//! `render`: what Helm is given, and where charts and repositories are.

use serde::Deserialize;

/// Paths are relative to the configuration.
#[derive(Clone, Debug, Default, Deserialize)]
#[serde(
    default,
    deny_unknown_fields,
    rename_all = "camelCase",
    expecting = "a mapping, such as one with `charts`; --render turns rendering on"
)]
pub struct Render {
    pub charts: Vec<Chart>,
    pub chart_folders: Vec<String>,
    pub api_versions: Vec<String>,
    /// Other URLs of this repository, such as a mirror's.
    #[serde(rename = "repositoryURLs")]
    pub repository_urls: Vec<String>,
}

/// One way in which a chart is installed.
#[derive(Clone, Debug, Deserialize)]
#[serde(deny_unknown_fields, rename_all = "camelCase")]
pub struct Chart {
    pub path: String,
    pub environment: Option<String>,
    #[serde(default)]
    pub values: Vec<String>,
    #[serde(default)]
    pub set: Vec<String>,
    pub namespace: Option<String>,
    pub release_name: Option<String>,
}
