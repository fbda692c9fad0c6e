//! What an editor asks, without making a job.

use super::{
    Caller,
    errand::{Errand, ask},
    incoming::read_request,
    refusal::{Refusal, Result},
};
use crate::{
    LogKind, Problem, Request,
    worker::{Columns, Tables, Task},
};
use axum::{Extension, Json, body::Body, extract::Query, http::StatusCode, response::Response};
use serde::{Deserialize, Serialize};
use std::collections::BTreeMap;
use utoipa::{IntoParams, ToSchema};
use weir_kernels::functions::{AGGREGATES, scalars};
use weir_ql::cursor::{KEYWORDS, STATEMENTS, in_backticks};

#[derive(Serialize, ToSchema)]
pub struct Checked {
    error: Option<Problem>,
    notes: Vec<String>,
}

/// Find a script's first mistake, without running it
#[utoipa::path(post, path = "/v1/check", request_body = Request, responses((status = OK, body = Checked)))]
pub async fn check(Extension(caller): Extension<Caller>, body: Body) -> Result<Json<Checked>> {
    let seen = Errand::start(&caller, Task::Check(read_request(body).await?)).await?.end().await?;
    let notes = seen.output.log.into_iter().filter(|line| line.kind == LogKind::Note).map(|line| line.text).collect();
    Ok(Json(Checked { error: seen.summary.error, notes }))
}

#[derive(Deserialize, IntoParams)]
#[into_params(parameter_in = Query)]
pub struct Source {
    /// A file, a folder or a glob.
    path: Option<String>,
    /// A table, instead of a path.
    table: Option<String>,
    /// The path's column file.
    columns: Option<String>,
    /// The path's format, such as `combined`.
    format: Option<String>,
}

/// List the columns of some files, or of a table
#[utoipa::path(get, path = "/v1/columns", params(Source), responses((status = OK, body = Columns)))]
pub async fn columns(Extension(caller): Extension<Caller>, Query(source): Query<Source>) -> Result<Response> {
    let request = match source {
        Source { path: Some(path), table: None, columns, format } => {
            // The client's words go in as parameters, so they are never read as QL.
            let options = [("columns", columns), ("format", format)].into_iter();
            let mut params: BTreeMap<_, _> =
                options.filter_map(|(name, value)| Some((name.to_owned(), value?))).collect();
            let options: Vec<_> = params.keys().map(|name| format!("{name} = ${name}")).collect();
            let with = if options.is_empty() { String::new() } else { format!("with ({})", options.join(", ")) };
            params.insert("path".into(), path);
            Request { params, ..Request::of(format!("Describe \"${{path}}\" {with}")) }
        }
        Source { path: None, table: Some(table), .. } => Request::of(format!("Describe {}", in_backticks(&table))),
        _ => return Err(Refusal::new(StatusCode::BAD_REQUEST, "give either `path` or `table`")),
    };
    ask(&caller, Task::Describe(request)).await
}

/// List the tables, with their columns
#[utoipa::path(get, path = "/v1/tables", responses((status = OK, body = Tables)))]
pub async fn tables(Extension(caller): Extension<Caller>) -> Result<Response> {
    ask(&caller, Task::ListTables).await
}

#[derive(Serialize, ToSchema)]
pub struct Language {
    statements: Vec<&'static str>,
    keywords: Vec<&'static str>,
    functions: Vec<Function>,
}

#[derive(Serialize, ToSchema)]
struct Function {
    name: &'static str,
    signature: String,
    about: &'static str,
}

/// List QL's words and functions
#[utoipa::path(get, path = "/v1/language", responses((status = OK, body = Language)))]
pub async fn language() -> Json<Language> {
    let function = |name| {
        let docs = scalars().map(|scalar| scalar.doc).chain(AGGREGATES.iter().map(|aggregate| aggregate.doc));
        match docs.into_iter().find(|doc| doc.name == name && !doc.usage.is_empty()) {
            Some(doc) => Function { name, signature: doc.usage.into(), about: doc.about },
            None => Function { name, signature: format!("{name}(…)"), about: "" },
        }
    };
    Json(Language {
        statements: STATEMENTS.into(),
        keywords: KEYWORDS.split_whitespace().collect(),
        functions: weir_ql::plan::function_names().map(function).collect(),
    })
}
