package(default_visibility = ["//:__subpackages__"])

config_setting(
    name = "cuda_off",
    define_values = {"cuda": "off"},
)

config_setting(
    name = "x86_64",
    values = {"cpu": "k8"},
)
