"""A throwaway mail server and generated mail, for the demo, the tests and the benchmarks."""
