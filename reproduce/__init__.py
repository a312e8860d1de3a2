"""The experiments of both papers, through wordlore's public API. See docs/shi-li.md and docs/faruqui-dyer.md."""
