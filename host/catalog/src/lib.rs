//! Tables: their definitions, their files, and inserts that appear whole.
