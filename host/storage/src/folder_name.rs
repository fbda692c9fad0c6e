//! Folders named `key=value`, as Hive writes them.

use crate::is_passed_over;
use percent_encoding::percent_decode_str;

const NULL: &str = "__HIVE_DEFAULT_PARTITION__";

/// One name that is never passed over as hidden or temporary. `None` is NULL.
pub fn encode_folder_name(key: &str, value: Option<&str>) -> String {
    let value = match value {
        None => NULL.into(),
        Some(NULL) => NULL.replacen('_', "%5F", 1),
        Some(value) => escape(value),
    };
    let mut name = format!("{}={value}", escape(key));
    if name.starts_with(['_', '.']) {
        name.replace_range(..1, &format!("%{:02X}", name.as_bytes()[0]));
    }
    if let Some(dot) = name.rfind('.').filter(|_| is_passed_over(&name)) {
        name.replace_range(dot..=dot, "%2E");
    }
    name
}

/// The key and the value, if the name has that form.
pub fn decode_folder_name(name: &str) -> Option<(String, Option<String>)> {
    let (key, value) = name.split_once('=').filter(|(key, _)| !key.is_empty())?;
    let unescape = |text: &str| percent_decode_str(text).decode_utf8().map_or_else(|_| text.into(), String::from);
    Some((unescape(key), (value != NULL).then(|| unescape(value))))
}

fn escape(text: &str) -> String {
    let mut escaped = String::with_capacity(text.len());
    for c in text.chars() {
        match c.is_ascii_control() || "\"#%'*/:=?\\{[]^".contains(c) {
            true => escaped += &format!("%{:02X}", u32::from(c)),
            false => escaped.push(c),
        }
    }
    escaped
}

#[cfg(test)]
mod tests {
    use super::*;

    #[test]
    fn names_are_hives() {
        assert_eq!(encode_folder_name("t", Some("2027-01-01 08:00:00")), "t=2027-01-01 08%3A00%3A00");
        assert_eq!(encode_folder_name("app", Some("Web/流量")), "app=Web%2F流量");
        assert_eq!(encode_folder_name("app", None), "app=__HIVE_DEFAULT_PARTITION__");
        assert_eq!(decode_folder_name("share=50%"), Some(("share".into(), Some("50%".into()))));
        assert_eq!(decode_folder_name("2027"), None);
    }

    #[test]
    fn any_text_makes_one_visible_name_and_comes_back() {
        let texts = ["a", "..", "../x", "_x", "x.tmp", "x._COPYING_", NULL, "%41", "a=b", "\0\n", " "];
        for (key, value) in texts.iter().flat_map(|key| texts.iter().chain(&[""]).map(move |value| (*key, *value))) {
            let name = encode_folder_name(key, Some(value));
            assert!(!is_passed_over(&name) && !name.contains(['/', '\0']), "{name}");
            assert_eq!(decode_folder_name(&name), Some((key.into(), Some(value.into()))));
        }
    }
}
