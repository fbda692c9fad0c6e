//! Follows scripts among made-up files: every schema is `record.proto`, and every component has the same functions.

#[path = "../../host/proto/src/layout.rs"]
mod layout;

use prost_reflect::{DescriptorPool, MessageDescriptor};
use std::{path::Path, sync::LazyLock};
use weir_ql::{
    script::{self, Arguments, Components, ProtoOptions, Step},
    settings::Settings,
};
use weir_spec::{Messages, UdfKind, UdfParameter, UdfSignature};

pub static RECORD: LazyLock<MessageDescriptor> = LazyLock::new(|| {
    let files = protox::compile(["record.proto"], [env!("CARGO_MANIFEST_DIR")]).unwrap();
    DescriptorPool::from_file_descriptor_set(files).unwrap().get_message_by_name("Record").unwrap()
});

pub static MESSAGES: LazyLock<Messages> = LazyLock::new(|| layout::messages(&RECORD));

const FUNCTIONS: [(&str, UdfKind, &[&str], &str); 6] = [
    ("to_array", UdfKind::Scalar, &["string", "string"], "json"),
    ("total", UdfKind::Scalar, &["array<long>"], "long"),
    ("longest", UdfKind::Aggregate, &["string"], "string"),
    ("tokens", UdfKind::Table, &["string"], "string"),
    ("count_words", UdfKind::Mapper, &["string"], "struct<key:string,value:long>"),
    ("add_up", UdfKind::Reducer, &["string", "long"], "struct<key:string,value:long>"),
];

struct MadeUp;

impl Components for MadeUp {
    fn exists(&self, _: &Path) -> weir_ql::Result<bool> {
        Ok(true)
    }

    fn schema(&self, _: &ProtoOptions, _: &[String]) -> weir_ql::Result<Messages> {
        Ok(MESSAGES.clone())
    }

    fn load(&self, _: &Path, _: &Settings) -> Result<(String, Vec<UdfSignature<String>>), String> {
        let parameter =
            |&ty: &&str| UdfParameter { name: "x".into(), ty: ty.into(), sees_null: false, must_be_constant: false };
        let signatures = FUNCTIONS.map(|(name, kind, parameters, returns)| UdfSignature {
            name: name.into(),
            about: String::new(),
            kind,
            parameters: parameters.iter().map(parameter).collect(),
            returns: returns.into(),
            state: (kind == UdfKind::Aggregate).then(|| returns.into()),
        });
        Ok((String::new(), signatures.into()))
    }
}

/// A column file's name is its text, with `|` between the lines.
pub fn resolve(text: &str) -> weir_ql::Result<Vec<Step>> {
    script::resolve(text, &Arguments::default(), &|name| Ok(name.replace('|', "\n")), &MadeUp)
}
