//! An S3 client, from the `AWS_*` variables.

use super::{STALLS_TO_RETRY, errors::root_cause, wrong};
use object_store::{
    BackoffConfig, Certificate, ClientOptions, RetryConfig,
    aws::{AmazonS3, AmazonS3Builder},
};
use std::{collections::BTreeMap, env, fs, io, time::Duration};

const METADATA_VARIABLE: &str = "WEIR_CLOUD_METADATA";
const MOST_RETRIES: usize = 8;

type Variables = BTreeMap<String, String>;

pub fn bucket(name: &str, stall: Duration) -> io::Result<AmazonS3> {
    let text = |(name, value): (std::ffi::OsString, std::ffi::OsString)| {
        name.into_string().ok().zip(value.into_string().ok().filter(|value| !value.is_empty()))
    };
    builder(name, stall, &env::vars_os().filter_map(text).collect())?.build().map_err(|error| wrong(root_cause(&error)))
}

fn builder(bucket: &str, stall: Duration, variables: &Variables) -> io::Result<AmazonS3Builder> {
    let is_plain = |c: char| c.is_ascii_alphanumeric() || ".-_".contains(c);
    if !bucket.starts_with(|c: char| c.is_ascii_alphanumeric()) || !bucket.chars().all(is_plain) {
        return Err(wrong("write s3://bucket/path; a server of your own goes in AWS_ENDPOINT_URL".into()));
    }
    let backoff = BackoffConfig { max_backoff: Duration::from_secs(5), ..BackoffConfig::default() };
    let retry = RetryConfig { backoff, max_retries: MOST_RETRIES, retry_timeout: stall * STALLS_TO_RETRY };
    let mut builder = AmazonS3Builder::new().with_retry(retry).with_client_options(client_options(stall, variables)?);
    for (name, value) in variables.iter().filter(|(name, _)| name.starts_with("AWS_")) {
        if let Ok(key) = name.to_ascii_lowercase().parse() {
            builder = builder.with_config(key, value);
        }
    }
    let has = |name: &str| variables.contains_key(name);
    let is_on =
        |name: &str| variables.get(name).is_some_and(|value| value == "1" || value.eq_ignore_ascii_case("true"));
    // Given none of these, the library would ask the cloud's metadata service.
    if is_on("AWS_SKIP_SIGNATURE") {
        builder = builder.with_access_key_id("unused").with_secret_access_key("unused");
    } else if !(has("AWS_ACCESS_KEY_ID") && has("AWS_SECRET_ACCESS_KEY")
        || has("AWS_WEB_IDENTITY_TOKEN_FILE") && has("AWS_ROLE_ARN")
        || is_on(METADATA_VARIABLE))
    {
        let message = format!(
            "there are no credentials for S3; set AWS_ACCESS_KEY_ID and AWS_SECRET_ACCESS_KEY, or \
             {METADATA_VARIABLE}=1 to use this machine's role, or AWS_SKIP_SIGNATURE=true for a public bucket"
        );
        return Err(io::Error::new(io::ErrorKind::PermissionDenied, message));
    }
    Ok(builder.with_bucket_name(bucket))
}

fn client_options(stall: Duration, variables: &Variables) -> io::Result<ClientOptions> {
    let mut options = ClientOptions::new().with_timeout_disabled().with_read_timeout(stall);
    let endpoint = ["AWS_ENDPOINT_URL_S3", "AWS_ENDPOINT_URL", "AWS_ENDPOINT"].iter().find_map(|it| variables.get(*it));
    match endpoint.map(|endpoint| endpoint.split_once("://").unwrap_or_default().0) {
        Some("http") => options = options.with_allow_http(true),
        Some("https") | None => {}
        Some(_) => return Err(wrong("AWS_ENDPOINT_URL must begin with https:// or http://".into())),
    }
    if let Some(path) = variables.get("AWS_CA_BUNDLE") {
        let unfit = |cause| wrong(format!("AWS_CA_BUNDLE names {path}: {cause}"));
        #[expect(clippy::disallowed_methods, reason = "the operator names it")]
        let pem = fs::read(path).map_err(|error| unfit(crate::cause(&error)))?;
        let certificates = Certificate::from_pem_bundle(&pem).map_err(|error| unfit(root_cause(&error)))?;
        options = certificates.into_iter().fold(options, ClientOptions::with_root_certificate);
    }
    Ok(options)
}

#[cfg(test)]
mod tests {
    use super::*;

    /// No client is made, so nothing is asked of anyone.
    fn is_accepted(bucket: &str, names: &[&str]) -> bool {
        builder(bucket, Duration::from_secs(1), &names.iter().map(|name| (name.to_string(), "1".into())).collect())
            .is_ok()
    }

    #[test]
    fn a_metadata_service_is_used_only_when_it_is_turned_on() {
        assert!(!is_accepted("logs", &[]));
        assert!(!is_accepted("logs", &["AWS_ACCESS_KEY_ID", "AWS_ROLE_ARN", "AWS_PROFILE"]));
        assert!(!is_accepted("logs", &["AWS_CONTAINER_CREDENTIALS_RELATIVE_URI", "AWS_METADATA_ENDPOINT"]));
        assert!(is_accepted("logs", &["AWS_ACCESS_KEY_ID", "AWS_SECRET_ACCESS_KEY"]));
        assert!(is_accepted("logs", &[METADATA_VARIABLE]));
    }

    #[test]
    fn a_buckets_name_cannot_change_the_requests_address() {
        assert!(
            ["", "..", "a@b", "a:9000", "a?b", "a#b"].iter().all(|name| !is_accepted(name, &["AWS_SKIP_SIGNATURE"]))
        );
    }
}
