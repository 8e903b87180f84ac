"""What the suites share: the binding to Krait, timing, tables and charts."""
