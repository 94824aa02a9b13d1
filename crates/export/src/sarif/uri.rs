//! Turns a file's path into a URI reference.

/// An absolute path becomes a `file:` URI, and a relative path stays relative.
pub fn from_path(path: &str) -> String {
    let is_absolute = path.starts_with('/');
    let mut uri = String::from(if is_absolute { "file:///" } else { "" });
    for byte in resolved_segments(path, is_absolute).join("/").bytes() {
        if byte.is_ascii_alphanumeric() || b"/-._~".contains(&byte) {
            uri.push(byte.into());
        } else {
            uri += &format!("%{byte:02X}");
        }
    }
    uri
}

/// SARIF forbids `..` in an absolute path, so `..` stays only at the start of a relative one.
fn resolved_segments(path: &str, is_absolute: bool) -> Vec<&str> {
    let mut segments: Vec<&str> = Vec::new();
    for segment in path.split(['/', '\\']) {
        let can_go_up = is_absolute || segments.last().is_some_and(|&last| last != "..");
        match segment {
            "" | "." => {}
            ".." if can_go_up => {
                segments.pop();
            }
            _ => segments.push(segment),
        }
    }
    segments
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn a_path_becomes_a_valid_reference() {
        let uris = ["/a/build/../x.c", "./../src/./my file.f90", "/../x.c"].map(from_path);
        assert_eq!(uris, ["file:///a/x.c", "../src/my%20file.f90", "file:///x.c"]);
    }
}
