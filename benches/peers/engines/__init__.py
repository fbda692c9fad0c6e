"""weir and its peers. A peer's module is imported only in that peer's process."""
