pub fn is_host(name: &str) -> bool {
    name.starts_with("moorline.")
}

pub fn is_function(name: &str) -> bool {
    is_host(name) || name == "print" || regorus::unstable::BUILTINS.contains_key(name)
}
