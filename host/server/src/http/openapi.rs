//! What the API's description needs besides its routes.

use utoipa::openapi::{
    ContentBuilder, Info, OpenApi, Ref, RefOr, ResponseBuilder,
    security::{Http, HttpAuthScheme, SecurityRequirement, SecurityScheme},
};

pub fn complete(mut api: OpenApi) -> OpenApi {
    api.info = Info::new("weir", env!("CARGO_PKG_VERSION"));
    let bearer = SecurityScheme::Http(Http::new(HttpAuthScheme::Bearer));
    api.components.get_or_insert_default().add_security_scheme("token", bearer);
    api.security = Some(vec![SecurityRequirement::new("token", [""; 0])]);

    let refusal = ContentBuilder::new().schema(Some(Ref::from_schema_name("Refusal"))).build();
    let refusal = ResponseBuilder::new().description("An error").content("application/json", refusal).build();
    for (path, mut item) in std::mem::take(&mut api.paths.paths) {
        for operation in [&mut item.get, &mut item.put, &mut item.post, &mut item.delete].into_iter().flatten() {
            for response in operation.responses.responses.values_mut() {
                // OpenAPI 3.1 wants one for each.
                if let RefOr::T(response) = response
                    && response.description.is_empty()
                {
                    response.description = "Done".into();
                }
            }
            operation.responses.responses.insert("default".into(), refusal.clone().into());
            operation.tags = None;
        }
        // OpenAPI has no mark for a parameter that may hold slashes.
        api.paths.paths.insert(path.replace("{*", "{"), item);
    }
    api
}
