import weir_udf


@weir_udf.scalar
def greet(name: str) -> str:
    """A greeting for someone."""
    return f"Hello {name}"
