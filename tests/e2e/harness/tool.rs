//! Finds the real programs. A missing one fails the test, and says what to install.

use std::process::Command;

/// A program from the PATH, by its full path, so that it is still found with an empty environment.
pub fn tool(name: &str) -> Command {
    let folders = std::env::var_os("PATH").unwrap_or_default();
    let found = std::env::split_paths(&folders)
        .map(|folder| folder.join(name))
        .find(|path| path.is_file());
    let package = match name {
        "kubectl" => "kubernetes-client",
        "kubelet" | "kube-proxy" => "kubernetes-node",
        "etcdctl" => "etcd",
        "helm" => "kubernetes-helm",
        _ if name.starts_with("kube-") => "kubernetes-server",
        _ => name,
    };
    let found = found.unwrap_or_else(|| {
        panic!(
            "{name} is not on the PATH: install the package {package}, \
             or run `make e2e` with micromamba on the PATH"
        )
    });
    Command::new(std::path::absolute(found).unwrap())
}
