fn main() {
    // The built-in policies are embedded as a folder, which Cargo does not otherwise watch.
    println!("cargo::rerun-if-changed=policies");
}
