//! What a job has printed.

use super::{
    Caller,
    errand::{Errand, ask},
    jobs::find_ended,
    refusal::{Refusal, Result},
};
use crate::{
    Format, PrintedKind,
    worker::{Kept, Page, Task},
};
use axum::{
    Extension,
    extract::{Path, Query},
    http::{StatusCode, header},
    response::{IntoResponse, Response},
};
use serde::{
    Deserialize,
    de::value::{self, StrDeserializer},
};
use utoipa::IntoParams;

const MOST_ROWS: usize = 10_000;
const XLSX: &str = "application/vnd.openxmlformats-officedocument.spreadsheetml.sheet";

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Path)]
pub struct Which {
    id: String,
    /// From 1, among the statements without `tofile`.
    n: usize,
}

async fn kept(caller: &Caller, Which { id, n }: &Which) -> Result<Kept> {
    let job = find_ended(caller, id.clone()).await?;
    let results = weir_ql::counted(job.output.results.len(), "result");
    let Some(printed) = job.output.results.into_iter().find(|printed| printed.number == *n) else {
        return Err(Refusal::new(StatusCode::NOT_FOUND, format!("there is no result {n}: the job printed {results}")));
    };
    Ok(Kept { folder: caller.tenant.results(&job.id), printed })
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Download {
    /// CSV unless given.
    #[param(value_type = Option<Format>, inline)]
    format: Option<String>,
}

fn format_named(name: &str) -> Result<Format> {
    Format::deserialize(StrDeserializer::<value::Error>::new(name)).map_err(|_| {
        let hint = match name {
            "parquet" => "end the query with tofile \"result.parquet\", and download /v1/files/result.parquet",
            _ => "the formats are `csv`, `tsv`, `json`, `jsonl`, `markdown`, `xlsx` and `cells`",
        };
        let message = format!("a printed result cannot be downloaded as `{}`", weir_spec::excerpt(name.as_bytes()));
        Refusal::new(StatusCode::BAD_REQUEST, message).hint(hint)
    })
}

/// Download a result
#[utoipa::path(
    get,
    path = "/v1/jobs/{id}/results/{n}",
    params(Which, Download),
    responses((status = OK, description = "The whole result", content(
        ("text/csv"), ("text/tab-separated-values"), ("application/json"), ("application/jsonl"), ("text/markdown"),
        ("application/vnd.openxmlformats-officedocument.spreadsheetml.sheet"), ("text/plain"),
    )))
)]
pub async fn download_result(
    Extension(caller): Extension<Caller>,
    Path(which): Path<Which>,
    Query(Download { format }): Query<Download>,
) -> Result<Response> {
    let format = format.as_deref().map(format_named).transpose()?;
    let kept = kept(&caller, &which).await?;
    let format = if kept.printed.kind == PrintedKind::Value { Format::Json } else { format.unwrap_or_default() };
    let (extension, media_type) = match format {
        Format::Csv => ("csv", "text/csv; charset=utf-8"),
        Format::Tsv => ("tsv", "text/tab-separated-values; charset=utf-8"),
        Format::Json => ("json", "application/json"),
        Format::Jsonl => ("jsonl", "application/jsonl"),
        Format::Markdown => ("md", "text/markdown; charset=utf-8"),
        Format::Xlsx => ("xlsx", XLSX),
        Format::Cells => ("txt", "text/plain; charset=utf-8"),
    };
    let body = Errand::start(&caller, Task::Export(kept, format)).await?.into_body().await?;
    let attachment = format!("attachment; filename=\"result-{}.{extension}\"", which.n);
    Ok(([(header::CONTENT_TYPE, media_type), (header::CONTENT_DISPOSITION, &attachment)], body).into_response())
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Rows {
    offset: Option<u64>,
    /// 100 unless given, and at most 10000. A page of long rows has fewer.
    limit: Option<usize>,
}

/// Show some rows of a result
#[utoipa::path(get, path = "/v1/jobs/{id}/results/{n}/rows", params(Which, Rows), responses((status = OK, body = Page)))]
pub async fn show_rows(
    Extension(caller): Extension<Caller>,
    Path(which): Path<Which>,
    Query(Rows { offset, limit }): Query<Rows>,
) -> Result<Response> {
    let (offset, limit) = (offset.unwrap_or(0), limit.unwrap_or(100).min(MOST_ROWS));
    ask(&caller, Task::Page { of: kept(&caller, &which).await?, offset, limit }).await
}
