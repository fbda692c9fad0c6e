//! Serves many tenants over HTTP.
