"""The experiments of the HSW report, on public data. `make experiments` runs them."""
