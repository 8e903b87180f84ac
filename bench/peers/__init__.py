"""The other libraries that Krait is compared with."""
